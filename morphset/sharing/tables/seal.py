"""Sealing the test of a table or a folder: nothing public tells an attack from a bona fide image but its pixels."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from morphset.manifests.folder import PROTOCOLS, DatasetFolder, read_info
from morphset.manifests.inputs.tables import count_of
from morphset.sets.attacks.modalities import modality_of
from morphset.sets.attacks.task_lists import trials_csv
from morphset.sets.release import Release, TableTruth
from morphset.sets.trial import Trial
from morphset.sets.trial_set import TrialSet
from morphset.sharing.entrant_files import entrant_files
from morphset.sharing.journal import read_journal
from morphset.sharing.ownership import refuse_if_owned
from morphset.sharing.release_folder import (
    check_key_place,
    key_for_sealing,
    level_file_times,
    needs_new_key,
    seal_folder,
)
from morphset.sharing.tables.choosing import TaskLists, describe, one_task_a_person, same_tasks_again
from morphset.sharing.tables.images import ImageForm, Images
from morphset.sharing.tables.journal import TableHandout, TableJournal
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, write_atomic
from morphset.support.folders import new_folder, require_empty
from morphset.support.progress import Report, silent

_PROBES = "probes"
_IMAGES = "images"


@dataclass(frozen=True)
class SealedTable:
    release: Release
    images: int
    new_key: bool
    classes: dict[str, Counter[str]]
    """The number of tasks of each class, by protocol."""
    notes: list[str]


@dataclass(frozen=True)
class _Copy:
    """An image of the set, as a suspect image or as a probe."""

    folder: str
    path: str


def seal_table(
    lists: TrialSet,
    target: Path,
    key: Path,
    hosted: bool = False,
    protocols: Sequence[str] = (),
    split: str = "",
    keep_sizes: bool = False,
    report: Report = silent,
) -> SealedTable:
    refuse_if_owned(target)
    check_key_place(key, target)
    if lists.path.is_dir() and target.resolve().is_relative_to(lists.path):
        raise MorphsetError(f"{target} lies inside {lists.path}, where its images would be taken for the set's.")
    require_empty(target)
    names = lists.for_release(protocols, public=not hosted)
    candidates = {
        name: lists.release_trials(*lists.resolve(name, split or lists.default_split), public=not hosted)
        for name in names
    }
    _require_both_classes(lists, candidates)
    images = Images(lists.root)
    paths = sorted({copy.path for copy in _copies_in(candidates)})
    for done, path in enumerate(paths, 1):
        images.look_at(path)
        report("Reading images", done, len(paths))
    entry = TableHandout(path=str(target.absolute()), source=str(lists.path), hosted=hosted)
    journal = TableJournal(lists.path)
    with journal.locked():
        chosen = candidates
        notes: list[str] = []
        if not hosted:
            _refuse_sealed_datasets(images, paths)
            entry.places = [images.place(path) for path in paths]
            chosen, notes = _public_tasks(lists, candidates, images, entry, journal)
            _require_both_classes(lists, chosen)
            describe(entry, {name: [*candidates[name], *chosen[name]] for name in names}, chosen, images)
        for earlier in journal.entries():
            check_key_place(key, Path(earlier.path))
        forms = _forms(lists, chosen, images, entry, keep_sizes or lists.kind == "verification")
        notes += _notes_on_sizes(forms, images)
        new_key = needs_new_key(key)
        journal.add(entry)
        try:
            with new_folder(target) as folder:
                truth = _write_tasks(folder, chosen, forms, images, report)
                if not hosted:
                    for name, text in entrant_files(truth.protocols, lists.kind):
                        write_atomic(folder / name, text)
                release = seal_folder(folder, truth, key_for_sealing(key), hosted, lists.kind)
        except BaseException:
            journal.remove(entry)
            raise
    level_file_times(target)
    classes = {name: Counter(trial.label for trial in trials) for name, trials in chosen.items()}
    return SealedTable(release, len(forms), new_key, classes, notes)


def _require_both_classes(lists: TrialSet, tasks: TaskLists) -> None:
    for name, trials in tasks.items():
        if lists.kind != "verification" and len({trial.is_attack for trial in trials}) < 2:
            raise MorphsetError(
                f"The test of {name} in {lists.path} would not show both classes. Add people, or use --hosted."
            )


def _refuse_sealed_datasets(images: Images, paths: Sequence[str]) -> None:
    """A table may list a dataset's own images, and so get round that dataset's journal."""
    folders = {images.file(path).resolve().parent for path in paths}
    for root in {above for folder in folders for above in folder.parents if read_info(above)}:
        if sealed := [handout for handout in read_journal(DatasetFolder.open(root)) if handout.is_sealed_test]:
            raise MorphsetError(
                f"These images belong to the dataset {root}, and could give away the answers of {sealed[0].title}. "
                "Seal the dataset itself."
            )


def _public_tasks(
    lists: TrialSet, candidates: TaskLists, images: Images, entry: TableHandout, journal: TableJournal
) -> tuple[TaskLists, list[str]]:
    """With notes for the host. A reissue also gives `entry` the earlier release's forms of image."""
    places = frozenset(entry.places)
    hashes = {images.look_at(copy.path).pixels for copy in _copies_in(candidates)}
    for earlier in journal.entries(places):
        if earlier.hosted or (hashes.isdisjoint(earlier.images) and places.isdisjoint(earlier.places)):
            continue
        entry.forms = dict(earlier.forms)
        note = f"This reissues {earlier.path}: it has the same images in the same tasks, less anyone who has gone."
        return same_tasks_again(lists, list(candidates), earlier, images), [note]
    if lists.kind != "morphs":
        return candidates, []
    [(name, trials)] = candidates.items()
    if not all(trial.people for trial in trials):
        return candidates, [
            "The set does not say who is in every image, so all were sealed. Entrants could link a morph to its "
            "holder's photo; with the columns subject and subject_b, each person is shown once."
        ]
    chosen = one_task_a_person(trials)
    left_out = count_of(len(trials) - len(chosen), "task")
    return {name: chosen}, [f"Left out, so that no two documents can be linked: {left_out}."]


def _copies_of(trial: Trial) -> list[_Copy]:
    copies = [_Copy(_IMAGES, path) for path in (trial.image, *trial.more_images)]
    if trial.probe:
        copies.append(_Copy(_PROBES, trial.probe))
    return copies


def _copies_in(tasks: TaskLists) -> Iterator[_Copy]:
    for trials in tasks.values():
        for trial in trials:
            yield from _copies_of(trial)


def _forms(
    lists: TrialSet, chosen: TaskLists, images: Images, entry: TableHandout, keep_sizes: bool
) -> dict[_Copy, ImageForm]:
    """Images share a form with all others of their modality, if every presentation has every modality."""
    modalities = {image.image: modality_of(image) for image in lists.images()} if lists.has_whole_samples else {}
    groups: dict[str, set[_Copy]] = defaultdict(set)
    for copy in _copies_in(chosen):
        groups[f"{copy.folder}/{modalities.get(copy.path, '')}"].add(copy)
    forms = {}
    for group, copies in groups.items():
        if group not in entry.forms:
            entry.forms[group] = images.common_form([copy.path for copy in copies], keep_sizes)
        forms.update(dict.fromkeys(copies, entry.forms[group]))
    return forms


def _notes_on_sizes(forms: dict[_Copy, ImageForm], images: Images) -> list[str]:
    resized = [form.size for copy, form in forms.items() if form.size and form.size != images.look_at(copy.path).size]
    if not resized:
        return []
    sizes = ", ".join(f"{width} x {height}" for width, height in sorted(set(resized)))
    return [
        f"A size could tell the class, so {count_of(len(resized), 'image')} had to be cropped and scaled to {sizes}. "
        "--keep-sizes leaves them as they are."
    ]


def _write_tasks(
    folder: Path, chosen: TaskLists, forms: dict[_Copy, ImageForm], images: Images, report: Report
) -> TableTruth:
    public = {copy: f"{copy.folder}/{secrets.token_hex(12)}.png" for copy in forms}
    truth = TableTruth(salt=secrets.token_hex(32), protocols={}, files={}, originals={})
    # Written in the order of their random names, so that inode numbers and change times tell nothing.
    for done, copy in enumerate(sorted(public, key=public.__getitem__), 1):
        data = images.rewritten(copy.path, forms[copy])
        write_atomic(folder / public[copy], data)
        truth.files[public[copy]] = sha256_bytes(data)
        truth.originals[public[copy]] = copy.path
        report("Writing images", done, len(public))
    for name, trials in chosen.items():
        renamed = [_renamed(trial, public) for trial in trials]
        truth.protocols[name] = sorted(renamed, key=lambda trial: trial.task)
        write_atomic(folder / PROTOCOLS / f"{name}.csv", trials_csv(truth.protocols[name], labelled=False))
    return truth


def _renamed(trial: Trial, public: dict[_Copy, str]) -> Trial:
    paths = [public[copy] for copy in _copies_of(trial)]
    task = "-".join(Path(path).stem for path in paths)
    probe = paths.pop() if trial.probe else ""
    return replace(trial, task=task, image=paths[0], more_images=tuple(paths[1:]), probe=probe)
