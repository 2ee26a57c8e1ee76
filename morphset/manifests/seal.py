"""Sealed releases: the test split with nothing public that tells a morph from a bona fide image."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import SystemRandom

import pyrage

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.handouts import register
from morphset.manifests.protocols import HEADLINE, Task, is_headline, met_by, read_tasks, tasks_csv
from morphset.manifests.records import Record, probes_by_subject
from morphset.manifests.release import RELEASE, TRUTH, Release, Truth, read_key
from morphset.manifests.verify import problems_of
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import new_folder, sha256_bytes, sha256_file, write_atomic

_FILE_TIME = 946_684_800
_random = SystemRandom()


@dataclass(frozen=True)
class Sealed:
    release: Release
    images: int
    left_out: int
    new_key: bool


def seal(dataset: DatasetFolder, target: Path, key: Path, hosted: bool = False) -> Sealed:
    if key.resolve().is_relative_to(target.resolve()):
        raise MorphsetError(f"The key opens the answers, so it must lie outside the release: {key}")
    if problems := problems_of(dataset):
        raise MorphsetError(f"{dataset.root} does not verify: {some_of(problems, '; ')}")
    test = [record for record in dataset if record.split == "test"]
    lists = _all_lists(dataset) if hosted else _unlinkable_lists(test, dataset.info.easy_methods)
    used = {path for tasks in lists.values() for task in tasks for path in (task.image, task.probe)}
    shown = [record for record in test if hosted or record.path in used]
    if not {"morph", "bona_fide"} <= {record.kind for record in shown}:
        raise MorphsetError("The test split has too few people to show both classes; add people, or use --hosted.")
    public = {
        r.path: f"{'probes' if r.kind == 'probe' else 'images'}/{secrets.token_hex(12)}{Path(r.path).suffix}"
        for r in shown
    }
    truth = Truth(
        salt=secrets.token_hex(32),
        records=[record.but(path=public[record.path]) for record in shown],
        subjects=[
            dataset.subjects[n] for n in sorted({n for r in shown for n in r.subjects} & dataset.subjects.keys())
        ],
        protocols={name: sorted(_renamed(task, public) for task in tasks) for name, tasks in lists.items() if tasks},
    )
    new_key = not key.exists()
    with new_folder(target) as folder:
        identity = _new_key(key) if new_key else read_key(key, tighten=True)
        # Written in the order of their random names, so that inode numbers and change times tell nothing.
        for record in sorted(shown, key=lambda record: public[record.path]):
            (folder / public[record.path]).parent.mkdir(exist_ok=True)
            shutil.copyfile(dataset.file(record), folder / public[record.path])
        release = _finish(folder, truth, identity, hosted)
        register(dataset.root, "sealed release", target, shown)
    os.utime(target, (_FILE_TIME, _FILE_TIME))
    return Sealed(release, len(shown), len(test) - len(shown), new_key)


def _finish(folder: Path, truth: Truth, identity: pyrage.x25519.Identity, hosted: bool) -> Release:
    for name, tasks in truth.protocols.items():
        write_atomic(folder / PROTOCOLS / f"{name}.csv", tasks_csv(tasks, labelled=False))
    plain = truth.model_dump_json().encode()
    plain = plain.ljust(1 << (len(plain) - 1).bit_length())  # its length would hint at the number of morphs
    write_atomic(folder / TRUTH, pyrage.encrypt(plain, [identity.to_public()]))
    files = {p.relative_to(folder).as_posix(): sha256_file(p) for p in sorted(folder.rglob("*")) if p.is_file()}
    release = Release(hosted=hosted, protocols=sorted(truth.protocols), commitment=sha256_bytes(plain), files=files)
    write_atomic(folder / RELEASE, release.model_dump_json(indent=1) + "\n")
    for path in folder.rglob("*"):
        os.utime(path, (_FILE_TIME, _FILE_TIME))
    return release


def _new_key(path: Path) -> pyrage.x25519.Identity:
    identity = pyrage.x25519.Identity.generate()
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f"# public key: {identity.to_public()}\n{identity}\n")
        file.flush()
        os.fsync(file.fileno())
    return identity


def _renamed(task: Task, public: dict[str, str]) -> Task:
    image, probe = public[task.image], public.get(task.probe, "")
    return Task("-".join(Path(path).stem for path in (image, probe) if path), image, probe, task.label)


def _all_lists(dataset: DatasetFolder) -> dict[str, list[Task]]:
    files = [Path(name) for name in dataset.info.files if name.endswith("/test.csv")]
    return {f.parent.name: read_tasks(dataset.root / f) for f in files if f.parent.name.startswith(("smad", "dmad"))}


def _unlinkable_lists(test: list[Record], easy_methods: list[str]) -> dict[str, list[Task]]:
    """Each person stands behind one document, which has as many images and attempts as every other."""
    probes = probes_by_subject(test)
    headline = [record for record in test if is_headline(record, easy_methods)]
    copies: dict[str, dict[tuple[str | None, ...], Record]] = {r.id: {(): r} for r in headline if r.medium == "digital"}
    for record in headline:
        if record.medium == "printscan" and record.parent in copies:
            route = (record.printer, record.scanner) if record.origin == "imported" else ("simulated",)
            copies[record.parent][route] = record
    documents = [versions[()] for versions in copies.values()]
    if probes:  # a document that no one presents would stand out
        documents = [record for record in documents if all(name in probes for name in met_by(record))]
    chosen = _one_document_a_person(documents, {key: len(versions) for key, versions in copies.items()})
    routes = set.intersection(*(set(copies[record.id]) for record in chosen)) if chosen else set()
    lists: dict[str, list[Task]] = {name: [] for name in HEADLINE}
    for document in chosen:
        probe = _random.choice(probes[_random.choice(met_by(document))]) if probes else None
        for record in (copies[document.id][route] for route in routes):
            lists[f"smad-{record.medium}"].append(Task("", record.path, "", record.kind))
            if probe:
                lists[f"dmad-{record.medium}"].append(Task("", record.path, probe.path, record.kind))
    return lists


def _one_document_a_person(documents: list[Record], versions: dict[str, int]) -> list[Record]:
    """A morph uses up both its people: a second image of either would be linked to it by face or by background."""
    _random.shuffle(documents)
    documents.sort(key=lambda record: -versions[record.id])
    # A morph takes two people and a bona fide image one, so a third gives even classes. The count is
    # drawn, or it would be known to all.
    people = len({name for record in documents for name in record.subjects})
    wanted = max(1, min(round(people * _random.uniform(0.27, 0.37)), (people - 1) // 2))
    taken: set[str] = set()
    chosen: list[Record] = []
    for kind in ("morph", "bona_fide"):
        for record in documents:
            if record.kind == kind and taken.isdisjoint(record.subjects) and (kind != "morph" or len(chosen) < wanted):
                chosen.append(record)
                taken.update(record.subjects)
    return chosen
