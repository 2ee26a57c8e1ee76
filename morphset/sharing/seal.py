"""Sealed releases: a test with nothing public that tells an attack from a bona fide image."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from morphset.manifests.folder import PROTOCOLS, DatasetFolder
from morphset.manifests.handouts import Handout, ReleasedTask
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.lock import reopened_locked
from morphset.manifests.protocols.specs import TASK_KINDS
from morphset.sets.attacks.task_lists import trials_csv
from morphset.sets.release import Release, TableTruth, Truth
from morphset.sets.trial import Trial
from morphset.sets.trial_set import TrialSet
from morphset.sharing.dataset_material import DatasetMaterial
from morphset.sharing.draw import same_tasks_again
from morphset.sharing.entrant_files import entrant_files
from morphset.sharing.handing_out import handing_out, sharing_people
from morphset.sharing.material import Copy, Material, TaskLists, copies_of
from morphset.sharing.ownership import refuse_if_owned
from morphset.sharing.release_folder import (
    check_key_place,
    key_for_sealing,
    level_file_times,
    needs_new_key,
    seal_folder,
)
from morphset.sharing.table_material import TableMaterial
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import write_atomic
from morphset.support.folders import is_partial, require_empty
from morphset.support.progress import Report, silent


@dataclass(frozen=True)
class Sealed:
    path: Path
    release: Release
    images: int
    held_back: int
    """The images that it could not hold, since someone in them did not agree to publication."""
    new_key: bool
    classes: dict[str, Counter[str]]
    """The number of tasks of each class, by protocol. It is secret."""
    notes: list[str]
    """What the host should know."""


def seal(
    source: DatasetFolder | TrialSet,
    target: Path,
    key: Path,
    hosted: bool = False,
    task: str | None = None,
    protocols: Sequence[str] = (),
    split: str = "",
    keep_sizes: bool = False,
    report: Report = silent,
) -> Sealed:
    """`task` keeps only the smad or the dmad lists, which in a first public release get all the people."""
    refuse_if_owned(target)
    check_key_place(key, target)
    if not is_partial(target):  # what an interrupted seal left goes with its entry, under the lock
        require_empty(target)
    with _material_of(source, target, hosted, task, protocols, split, keep_sizes, report) as material:
        earlier = material.journal.entries()
        for handout in earlier:
            check_key_place(key, Path(handout.path))
        lists = _choose(material, target)
        handout = material.entry_for(lists, target)
        if not hosted:
            handout.tasks = sorted(_released(material, name, trial) for name in lists for trial in lists[name])
        new_key = needs_new_key(key)
        with handing_out(material.journal, handout) as folder:
            public = _write_images(folder, material, lists, report)
            truth = _write_lists(folder, material, lists, public)
            release = seal_folder(folder, truth, key_for_sealing(key), hosted, material.table, material.about)
    level_file_times(target)
    classes = {name: Counter(trial.label for trial in lists[name]) for name in release.protocols}
    return Sealed(target, release, len(public), material.held_back, new_key, classes, _notes(material, earlier))


@contextmanager
def _material_of(
    source: DatasetFolder | TrialSet,
    target: Path,
    hosted: bool,
    task: str | None,
    protocols: Sequence[str],
    split: str,
    keep_sizes: bool,
    report: Report,
) -> Iterator[Material]:
    if isinstance(source, DatasetFolder):
        if task not in (None, *TASK_KINDS):
            raise MorphsetError(unknown("task", task, TASK_KINDS))
        with reopened_locked(source) as dataset:
            yield DatasetMaterial(dataset, hosted, (task,) if task else TASK_KINDS)
        return
    if source.path.is_dir() and target.resolve().is_relative_to(source.path):
        raise MorphsetError(f"{target} lies inside {source.path}, where its images would be taken for the set's.")
    material = TableMaterial(source, hosted, protocols or ([task] if task else []), split, keep_sizes, report)
    with material.locked():
        yield material


def _choose(material: Material, target: Path) -> TaskLists:
    related = sharing_people(material.all_its_people(target), material.journal)
    # A dataset cannot reissue a table's release, nor the reverse. `handing_out` refuses a new draw beside it.
    public = [one for one in related if one.use == "public" and bool(one.table) == bool(material.table)]
    if material.hosted:
        lists = material.whole()
    elif public:
        lists = same_tasks_again(material, public)
        material.notes.append(
            f"This reissues {public[0].path}: it has the same images in the same tasks, less anyone who has gone."
        )
    else:
        lists = material.drawn(secrets.token_hex(16))
    _require_both_classes(material, lists)
    return {name: trials for name, trials in lists.items() if trials}


def _require_both_classes(material: Material, lists: TaskLists) -> None:
    """A dataset's lists count together, since a withdrawal may take the last morph of one, and a reissue is owed."""
    tests = list(lists.values()) if material.table else [[trial for trials in lists.values() for trial in trials]]
    needed = 1 if material.table == "verification" else 2
    if not tests or any(len({trial.is_attack for trial in trials}) < needed for trials in tests):
        held = f" {count_of(material.held_back, 'image')} may not be published." if material.held_back else ""
        advice = "Add people." if material.hosted else "Add people, or use `hosted=True`."
        raise MorphsetError(
            f"The test of {material.journal.source} has too few people to show both classes.{held} {advice}"
        )


def _released(material: Material, protocol: str, trial: Trial) -> ReleasedTask:
    probe = material.hash_of(trial.probe) if trial.probe else ""
    return ReleasedTask(protocol, material.hash_of(trial.image), probe, tuple(map(material.hash_of, trial.more_images)))


def _write_images(folder: Path, material: Material, lists: TaskLists, report: Report) -> dict[Copy, str]:
    """Returns each one's path in the release."""
    public = {
        copy: f"{copy.folder}/{secrets.token_hex(12)}{material.suffix_of(copy)}"
        for copy in sorted(material.copies(lists))
    }
    # Written in the order of their random names, so that inode numbers and change times tell nothing.
    for done, copy in enumerate(sorted(public, key=public.__getitem__), 1):
        (folder / copy.folder).mkdir(exist_ok=True)
        (folder / public[copy]).write_bytes(material.file_for(copy))
        report("Writing images", done, len(public))
    return public


def _write_lists(folder: Path, material: Material, lists: TaskLists, public: dict[Copy, str]) -> Truth | TableTruth:
    renamed = {
        name: sorted((_renamed(trial, public) for trial in trials), key=lambda trial: trial.task)
        for name, trials in lists.items()
    }
    for name, trials in renamed.items():
        write_atomic(folder / PROTOCOLS / f"{name}.csv", trials_csv(trials, labelled=False))
    if not material.hosted:
        for name, text in entrant_files(renamed, material.table or "morphs"):
            write_atomic(folder / name, text)
    return material.truth(secrets.token_hex(32), renamed, public, folder)


def _renamed(trial: Trial, public: dict[Copy, str]) -> Trial:
    paths = [public[copy] for copy in copies_of(trial)]
    task = "-".join(Path(path).stem for path in paths)
    probe = paths.pop() if trial.probe else ""
    return replace(trial, task=task, image=paths[0], more_images=tuple(paths[1:]), probe=probe)


def _notes(material: Material, earlier: list[Handout]) -> list[str]:
    notes = list(material.notes)
    if material.held_back:
        images = count_of(material.held_back, "image")
        notes.append(f"Held back {images} of people who did not agree to publication. They serve in a hosted release.")
    if material.hosted:
        notes.append("Do not hand this release out: comparing its lists and images gives the classes away.")
    if any(handout.use == "work" for handout in earlier):
        notes.append("Sheets or exports for editors have left this set. Whoever saw its test there must not enter.")
    return notes
