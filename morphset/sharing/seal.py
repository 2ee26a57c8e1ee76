"""Sealed releases: the test split with nothing public that tells a morph from a bona fide image."""

import secrets
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.lock import reopened_locked
from morphset.manifests.protocols.detection import Task, read_tasks
from morphset.manifests.protocols.specs import TASK_KINDS, protocol_specs
from morphset.manifests.records import Record
from morphset.manifests.validate import content_problems
from morphset.sets.release import Release, Truth
from morphset.sharing.draw import Draw
from morphset.sharing.handout import Handout, ReleasedTask
from morphset.sharing.journal import handing_out, settle_journal
from morphset.sharing.kept import keep
from morphset.sharing.ownership import refuse_if_owned
from morphset.sharing.reissue import reissued_lists
from morphset.sharing.release_folder import (
    check_key_place,
    key_for_sealing,
    level_file_times,
    needs_new_key,
    write_release,
)
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.folders import require_empty


@dataclass(frozen=True)
class Sealed:
    release: Release
    images: int
    left_out: int
    new_key: bool
    classes: dict[str, Counter[str]]
    """The number of tasks of each class, by protocol."""
    earlier: list[Handout]
    """The journal as it was before."""


def seal(dataset: DatasetFolder, target: Path, key: Path, hosted: bool = False, task: str | None = None) -> Sealed:
    """`task` keeps only the smad or the dmad lists, which in a first public release get all the people."""
    if task not in (None, *TASK_KINDS):
        raise MorphsetError(unknown("task", task, TASK_KINDS))
    refuse_if_owned(target)
    check_key_place(key, target)
    with reopened_locked(dataset) as dataset:
        earlier = settle_journal(dataset)
        require_empty(target)
        for handout in earlier:
            check_key_place(key, Path(handout.path))
        if problems := content_problems(dataset):
            raise MorphsetError(f"{dataset.root} does not verify: {some_of(problems, '; ')}")
        lists, shown = _choose(dataset, earlier, hosted, (task,) if task else TASK_KINDS)
        if not {"morph", "bona_fide"} <= {record.kind for record in shown}:
            raise MorphsetError("The test split has too few people to show both classes; add people, or use --hosted.")
        handout = Handout.of("sealed release", "hosted" if hosted else "public", target, shown)
        if not hosted:
            handout.tasks = _released_tasks(lists, shown)
        public = {record.path: _random_path(record) for record in shown}
        truth = _truth(dataset, lists, shown, public)
        new_key = needs_new_key(key)
        with handing_out(dataset, handout) as folder:
            if not hosted:
                keep(dataset, shown)
            files = {public[record.path]: dataset.file(record) for record in shown}
            release = write_release(folder, files, truth, key_for_sealing(key), hosted)
    level_file_times(target)
    classes = {name: Counter(row.label for row in rows) for name, rows in truth.protocols.items()}
    left_out = sum(record.split == "test" and record.path not in public for record in dataset)
    return Sealed(release, len(shown), left_out, new_key, classes, earlier)


def _choose(
    dataset: DatasetFolder, earlier: list[Handout], hosted: bool, task_kinds: tuple[str, ...]
) -> tuple[dict[str, list[Task]], list[Record]]:
    test = [record for record in dataset if record.split == "test" and record.purpose != "demorph-truth"]
    if hosted:
        files = [Path(name) for name in dataset.info.files if name.endswith("/test.csv")]
        specs = protocol_specs(dataset.records, dataset.info.easy_methods)
        files = [file for file in files if file.parent.name in specs and specs[file.parent.name].task in task_kinds]
        return {file.parent.name: read_tasks(dataset.root / file) for file in files}, test
    if public := [handout for handout in earlier if handout.use == "public"]:
        return reissued_lists(dataset, public, task_kinds)
    lists = Draw(dataset, secrets.token_hex(16)).lists(task_kinds)
    used = {path for rows in lists.values() for row in rows for path in (row.image, row.probe)}
    return lists, [record for record in test if record.path in used]


def _released_tasks(lists: dict[str, list[Task]], shown: list[Record]) -> list[ReleasedTask]:
    hashes = {record.path: record.sha256 for record in shown}
    return sorted(
        ReleasedTask(name, hashes[row.image], hashes.get(row.probe, "")) for name, rows in lists.items() for row in rows
    )


def _random_path(record: Record) -> str:
    folder = "probes" if record.kind == "probe" else "images"
    return f"{folder}/{secrets.token_hex(12)}{Path(record.path).suffix}"


def _truth(dataset: DatasetFolder, lists: dict[str, list[Task]], shown: list[Record], public: dict[str, str]) -> Truth:
    people = {name for record in shown for name in record.subjects}
    return Truth(
        salt=secrets.token_hex(32),
        records=[record.replace(path=public[record.path]) for record in shown],
        subjects=[subject for subject in dataset.subjects.values() if subject.id in people],
        protocols={name: sorted(_renamed(row, public) for row in rows) for name, rows in lists.items() if rows},
    )


def _renamed(task: Task, public: dict[str, str]) -> Task:
    image = public[task.image]
    probe = public.get(task.probe, "")
    name = "-".join(Path(path).stem for path in (image, probe) if path)
    return Task(name, image, probe, task.label)
