"""Sealed releases: the test split with nothing public that tells a morph from a bona fide image."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

import pyrage

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.protocols.detection import Task, read_tasks, tasks_csv
from morphset.manifests.sharing.draw import Draw
from morphset.manifests.sharing.journal import read_handouts, register
from morphset.manifests.sharing.release import RELEASE, TRUTH, Release, Truth, read_key
from morphset.manifests.validate import problems_of
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import new_folder, sha256_bytes, sha256_file, write_atomic

_FILE_TIME = 946_684_800
_TASKS = ("smad", "dmad")


@dataclass(frozen=True)
class Sealed:
    release: Release
    images: int
    left_out: int
    new_key: bool


def seal(dataset: DatasetFolder, target: Path, key: Path, hosted: bool = False, task: str | None = None) -> Sealed:
    """`task` keeps only the smad or the dmad lists, which then get all the people."""
    if task not in (None, *_TASKS):
        raise MorphsetError(unknown("task", task, _TASKS))
    if key.resolve().is_relative_to(target.resolve()):
        raise MorphsetError(f"The key opens the answers, so it must lie outside the release: {key}")
    if problems := problems_of(dataset):
        raise MorphsetError(f"{dataset.root} does not verify: {some_of(problems, '; ')}")
    test = [record for record in dataset if record.split == "test"]
    secret = next((h.draw for h in read_handouts(dataset.root) if h.draw), secrets.token_hex(16))
    tasks = (task,) if task else _TASKS
    lists = _all_lists(dataset, tasks) if hosted else Draw(dataset, secret).lists(tasks)
    used = {path for rows in lists.values() for row in rows for path in (row.image, row.probe)}
    shown = [record for record in test if hosted or record.path in used]
    if not {"morph", "bona_fide"} <= {record.kind for record in shown}:
        raise MorphsetError("The test split has too few people to show both classes; add people, or use --hosted.")
    public = {
        r.path: f"{'probes' if r.kind == 'probe' else 'images'}/{secrets.token_hex(12)}{Path(r.path).suffix}"
        for r in shown
    }
    truth = Truth(
        salt=secrets.token_hex(32),
        records=[record.replace(path=public[record.path]) for record in shown],
        subjects=[
            dataset.subjects[n] for n in sorted({n for r in shown for n in r.subjects} & dataset.subjects.keys())
        ],
        protocols={name: sorted(_renamed(row, public) for row in rows) for name, rows in lists.items() if rows},
    )
    new_key = not key.exists()
    with new_folder(target) as folder:
        identity = _new_key(key) if new_key else read_key(key, tighten=True)
        # Written in the order of their random names, so that inode numbers and change times tell nothing.
        for record in sorted(shown, key=lambda record: public[record.path]):
            (folder / public[record.path]).parent.mkdir(exist_ok=True)
            shutil.copyfile(dataset.file(record), folder / public[record.path])
        release = _finish(folder, truth, identity, hosted)
        register(dataset.root, "sealed release", target, shown, secret)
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


def _all_lists(dataset: DatasetFolder, tasks: tuple[str, ...]) -> dict[str, list[Task]]:
    files = [Path(name) for name in dataset.info.files if name.endswith("/test.csv")]
    return {f.parent.name: read_tasks(dataset.root / f) for f in files if f.parent.name.startswith(tasks)}
