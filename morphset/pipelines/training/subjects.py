"""Whom a stream may use from one source: the asked split, and nobody who withdrew."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from morphset.faces.matchers import BUILT_IN, get_matcher
from morphset.faces.store import FaceStore
from morphset.manifests.folder import LATENTS, read_info
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.consent import CONSENT
from morphset.manifests.inputs.plausibility import require_one_person_each
from morphset.manifests.inputs.subjects import Role, Subject, read_subjects, require_files
from morphset.manifests.known_datasets import custody_of
from morphset.manifests.ledger import Ledger, first_ids
from morphset.manifests.permissions import refusing
from morphset.manifests.records import SPLITS
from morphset.manifests.splits import stated_splits
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.inspection import analyse_missing
from morphset.pipelines.build.intake import admit, hash_photos, source_of
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.runner import Runner
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.lookalikes import codes, likeness
from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.pipelines.recipe import Recipe
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.files import user_cache
from morphset.support.folders import make_private
from morphset.support.progress import Report


@dataclass(frozen=True)
class StreamSubjects:
    """The usable people of one dataset, table or folder."""

    source: Path
    is_dataset: bool
    subjects: list[Subject]
    person: dict[str, str]
    """For each id, a name that all ids of one person share."""
    splits: dict[str, set[str]]
    """For each photo's hash, every split that its person is known to be in."""
    paths: dict[str, Path]
    store: FaceStore
    latents: Path
    reading: list[str] = field(default_factory=list)
    """How a table was read."""
    warnings: list[str] = field(default_factory=list)
    """Who was left out, and why."""

    @property
    def person_count(self) -> int:
        return len({self.person[subject.id] for subject in self.subjects})

    def hashes(self, role: Role) -> list[str]:
        return [photo.sha256 for subject in self.subjects for photo in subject.with_role(role)]

    def only(self, ids: Collection[str]) -> "StreamSubjects":
        subjects = [subject for subject in self.subjects if subject.id in ids]
        paths = {photo.sha256: self.paths[photo.sha256] for subject in subjects for photo in subject.photos}
        return replace(self, subjects=subjects, paths=paths)

    def with_probes(self) -> "StreamSubjects":
        return replace(self, subjects=[subject for subject in self.subjects if subject.with_role("probe")])

    def lookalikes(self, count: int) -> list[list[int]]:
        """For each subject, the rows of the other people who look most like them."""
        found = [self.store.known(source_of(subject).sha256).embeddings for subject in self.subjects]
        features = likeness({name: np.array([own[name] for own in found], float) for name in BUILT_IN})
        person: Array = codes([self.person[subject.id] for subject in self.subjects])
        rows, _ = nearest(replace(Candidates.unconstrained(features), differ=person[:, None]), count)
        return [[row for row in own if row >= 0] for own in rows.tolist()]

    def probe_distances(self) -> dict[str, float]:
        """For each probe's hash, its dlib distance to the enrolment photo."""
        distances = {}
        for subject in self.subjects:
            enrolled = self.store.known(source_of(subject).sha256).embeddings["dlib"]
            for probe in subject.with_role("probe"):
                seen = self.store.known(probe.sha256).embeddings["dlib"]
                distances[probe.sha256] = get_matcher("dlib").score(enrolled, seen)
        return distances

    def anyone_withdrew(self) -> bool:
        """Since these subjects were gathered."""
        hashes = {photo.sha256 for subject in self.subjects for photo in subject.photos}
        if self.is_dataset:
            return any(map(Dataset.open(self.source).ledger.shows_withdrawn, hashes))
        return bool(custody_of(hashes, self.source).withdrawn)


def gather_subjects(
    sources: list[Path],
    split: str,
    photos: str | PathLike[str] | None,
    columns: GivenColumns,
    runner: Runner,
    report: Report,
) -> list[StreamSubjects]:
    """A person who is in several of the sources is used only if all of them agree on the split."""
    if split not in (*SPLITS, "all"):
        raise MorphsetError(unknown("split", split, (*SPLITS, "all")))
    gathered = [
        _from_dataset(source, photos) if read_info(source) else _from_table(source, columns, runner, report)
        for source in sources
    ]
    splits: dict[str, set[str]] = defaultdict(set)
    for everyone in gathered:
        for sha256, own in everyone.splits.items():
            splits[sha256] |= own
    chosen = [_in_split(everyone, split, splits) for everyone in gathered]
    for own_people in chosen:
        analyse_missing(own_people.paths, list(BUILT_IN), own_people.store, runner, report)
    return chosen


def _from_dataset(root: Path, photos: str | PathLike[str] | None) -> StreamSubjects:
    dataset = Dataset.open(root)
    ledger = dataset.ledger
    used = {sha256 for record in dataset for sha256 in record.sources}
    refused = refusing(dataset, CONSENT) & dataset.subjects.keys()
    subjects = []
    for subject in (dataset.subjects[name] for name in dataset.subjects if name not in refused):
        usable = replace(subject, photos=[photo for photo in subject.photos if photo.sha256 in used])
        if subject.split and usable.with_role("enrolment") and not ledger.has_withdrawn(subject):
            subjects.append(usable)
    return StreamSubjects(
        source=root,
        is_dataset=True,
        subjects=subjects,
        person=_people(subjects, ledger),
        splits={photo.sha256: {str(subject.split)} for subject in subjects for photo in subject.photos},
        paths=dataset.photo_paths([subject.id for subject in subjects], photos),
        store=face_store(dataset.root),
        latents=dataset.root / LATENTS,
        warnings=[f"{root}: left out {len(refused)} who have not given consent."] if refused else [],
    )


def _from_table(source: Path, columns: GivenColumns, runner: Runner, report: Report) -> StreamSubjects:
    """People keep the split that the table states or that a dataset gave them. The others get a default build's."""
    population = read_subjects(source, columns)
    require_files(population, source)
    stated = stated_splits(population.subjects)
    listed = hash_photos(population, Ledger())
    custody = custody_of({photo.sha256 for subject in listed for photo in subject.photos if photo.sha256}, source)
    staying = [subject for subject in listed if custody.withdrawn.isdisjoint(p.sha256 for p in subject.photos)]
    warnings = []
    if population.without_consent:
        warnings.append(f"{source}: left out {len(population.without_consent)} who have not given consent.")
    if len(staying) < len(listed):
        warnings.append(f"{source}: left out {len(listed) - len(staying)} who withdrew from a dataset of these photos.")
    if not staying:
        raise MorphsetError(f"Everyone in {source} has withdrawn from a dataset of these photos.")

    store = FaceStore(make_private(user_cache() / "faces"))
    population = replace(population, subjects=staying)
    require_one_person_each(population)
    admitted = admit(population, Recipe(), Ledger(), store, runner, report)
    unusable = [f"{reject.path} ({reject.detail})" for reject in admitted.rejects]
    ledger = allocate(admitted, Recipe(), Ledger())
    if unusable:
        warnings.append(f"{source}: left out {len(unusable)} of the photos: {some_of(unusable, '; ')}")

    person = _people(admitted.everyone, ledger)
    known: dict[str, set[str]] = defaultdict(set)
    for subject in admitted.everyone:
        for photo in subject.photos:
            known[person[subject.id]] |= custody.splits.get(photo.sha256, set())
    if any(known.values()):
        datasets = some_of([str(path) for path in custody.datasets])
        warnings.append(f"{source}: people keep the splits that they have in {datasets}.")
        if newcomers := sum(not known[person[subject.id]] for subject in admitted.subjects):
            warnings.append(f"{source}: {newcomers} are in no dataset yet, and a build may give them another split.")
    for subject in admitted.everyone:
        if subject.id in stated:
            known[person[subject.id]].add(stated[subject.id])
    splits: dict[str, set[str]] = {}
    for subject in admitted.subjects:
        own = known[person[subject.id]] or {ledger.members[subject.id].split}
        splits |= {photo.sha256: set(own) for photo in subject.photos}
    return StreamSubjects(
        source=source,
        is_dataset=False,
        subjects=admitted.subjects,
        person=person,
        splits=splits,
        paths={photo.sha256: population.locate(photo) for subject in admitted.subjects for photo in subject.photos},
        store=store,
        latents=make_private(user_cache() / LATENTS),
        reading=population.reading,
        warnings=warnings,
    )


def _people(subjects: list[Subject], ledger: Ledger) -> dict[str, str]:
    first = first_ids(ledger.duplicate_ids)
    return {subject.id: first.get(subject.id, subject.id) for subject in subjects}


def _in_split(everyone: StreamSubjects, split: str, splits: dict[str, set[str]]) -> StreamSubjects:
    subjects = []
    disputed = 0
    for subject in everyone.subjects:
        own = set().union(*(splits[photo.sha256] for photo in subject.photos))
        if split == "all" or own == {split}:
            subjects.append(subject)
        elif split in own:
            disputed += 1
    warnings = list(everyone.warnings)
    if disputed:
        warnings.append(
            f"{everyone.source}: left out {disputed} who are in {split} here and in another split elsewhere."
        )
    paths = {photo.sha256: everyone.paths[photo.sha256] for subject in subjects for photo in subject.photos}
    return replace(everyone, subjects=subjects, paths=paths, warnings=warnings)
