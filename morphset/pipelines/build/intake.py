"""Intake: who can be used, who is left out and why, and which ids are one person."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from morphset.faces.decode import MAX_BYTES, PhotoRejected
from morphset.faces.face import check_template, load_template
from morphset.faces.landmarks import template_beside
from morphset.faces.matchers import Embeddings, get_matcher, same_person_pairs
from morphset.faces.store import Analysis, FaceStore
from morphset.manifests.ledger import Ledger
from morphset.manifests.records import Reject
from morphset.manifests.subjects import Photo, Population, Subject
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.pipelines.recipe import Intake, Recipe
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_file
from morphset.support.progress import Report

_SOMEONE_ELSE = {"dlib": 0.6, "sface": 0.28}
"""Both matchers must be far from a match, so that a merely hard probe stays."""
_PROBE_LIMITS = Intake(least_eye_distance=30, most_yaw=45, most_pitch=45)


@dataclass
class Admitted:
    everyone: list[Subject]
    """All but those who withdrew, with all their photos."""
    subjects: list[Subject] = field(default_factory=list)
    """Those who can be used, with the photos that can."""
    embeddings: dict[str, Embeddings] = field(default_factory=dict)
    templates: dict[str, str] = field(default_factory=dict)
    """Hashes of supplied landmark files. This and `embeddings` are by photo hash."""
    rejects: list[Reject] = field(default_factory=list)
    twins: list[list[str]] = field(default_factory=list)

    def matrix(self, matcher: str, photos: list[Photo]) -> Array:
        return np.array([self.embeddings[photo.sha256][matcher] for photo in photos])

    def reject(self, subject: str, reason: str, detail: str, photo: Photo | None = None, other: str = "") -> None:
        path = photo.path if photo else ""
        self.rejects.append(Reject(subject=subject, path=path, reason=reason, detail=detail, other=other))


def source_of(subject: Subject) -> Photo:
    """The photo that is morphed. With two enrolment photos, the other one is the bona fide image."""
    return subject.with_role("enrolment")[0]


def hash_photos(population: Population, ledger: Ledger) -> list[Subject]:
    """Everyone who has not withdrawn, under this id or another. A file that cannot be read keeps no hash."""
    for subject in population.subjects:
        for photo in subject.photos:
            path = population.locate(photo)
            try:
                photo.sha256 = sha256_file(path) if path.stat().st_size <= MAX_BYTES else ""
            except OSError:
                photo.sha256 = ""
    return [subject for subject in population.subjects if not ledger.has_withdrawn(subject)]


def analyse_missing(
    paths: dict[str, Path], matchers: list[str], store: FaceStore, runner: Runner, report: Report
) -> None:
    waiting = [(path, sha256) for sha256, path in paths.items() if store.get(sha256, matchers) is None]
    batches = chunks(waiting, min(32, len(waiting) // 12 + 1))
    run_stage(runner, report, "Finding faces", partial(store.analyse, matchers), batches)


def admit(
    population: Population, recipe: Recipe, ledger: Ledger, store: FaceStore, runner: Runner, report: Report
) -> Admitted:
    admitted = Admitted(hash_photos(population, ledger))
    known = {photo for member in ledger.members.values() for photo in member.photos}
    if known and known.isdisjoint(photo.sha256 for subject in admitted.everyone for photo in subject.photos):
        raise MorphsetError("None of these photos is in the dataset, which is of other people; choose a new folder.")
    for subject in admitted.everyone:
        for photo in [photo for photo in subject.photos if ledger.shows_withdrawn(photo.sha256)]:
            admitted.reject(subject.id, "withdrawn", "it shows someone who has withdrawn", photo)
            subject.photos.remove(photo)
    paths = {p.sha256: population.locate(p) for subject in admitted.everyone for p in subject.photos if p.sha256}
    analyse_missing(paths, recipe.matchers, store, runner, report)
    for subject in admitted.everyone:
        kept: list[Photo] = []
        for photo in sorted(subject.photos, key=lambda photo: photo.role):
            try:
                analysis = _usable(photo, kept, recipe.intake, store.get(photo.sha256))
                _require_same_person(analysis, [admitted.embeddings[p.sha256] for p in kept if p.role == "enrolment"])
                if recipe.morphing.landmarks == "supplied" and not kept:
                    admitted.templates[photo.sha256] = _template_hash(paths[photo.sha256], analysis)
            except PhotoRejected as error:
                admitted.reject(subject.id, error.reason, error.detail, photo)
            else:
                admitted.embeddings[photo.sha256] = analysis.embeddings
                kept.append(photo)
        if kept:
            admitted.subjects.append(replace(subject, photos=kept))
    admitted.twins = _twins(admitted)
    return admitted


def _usable(photo: Photo, kept: list[Photo], limits: Intake, found: Analysis | PhotoRejected | None) -> Analysis:
    if found is None:
        raise PhotoRejected("unreadable", f"the file cannot be read, or is over the limit of {MAX_BYTES >> 30} GiB")
    if isinstance(found, PhotoRejected):
        raise found
    if photo.role == "probe" and not kept:
        raise PhotoRejected("no_enrolment", "the subject has no usable enrolment photo")
    if same := next((other for other in kept if other.sha256 == photo.sha256), None):
        raise PhotoRejected("duplicate", f"the same file as {same.path}")
    if photo.role == "enrolment" and len(kept) == 2:
        raise PhotoRejected("surplus", "two enrolment photos a subject are used: one to morph, one as bona fide")
    limits, marks = limits if photo.role == "enrolment" else _PROBE_LIMITS, found.landmarks
    if marks.eye_distance < limits.least_eye_distance:
        detail = f"the eyes are {marks.eye_distance:.0f} px apart; {limits.least_eye_distance:g} are needed"
        raise PhotoRejected("face_too_small", detail)
    if abs(marks.yaw) > limits.most_yaw or abs(marks.pitch) > limits.most_pitch:
        raise PhotoRejected(
            "not_frontal", f"the head is turned by {marks.yaw:.0f} and bent by {marks.pitch:.0f} degrees"
        )
    return found


def _require_same_person(analysis: Analysis, enrolled: list[Embeddings]) -> None:
    def plainly_differ(other: Embeddings) -> bool:
        dlib, sface = (get_matcher(n).score(analysis.embeddings[n], other[n]) for n in ("dlib", "sface"))
        return dlib > _SOMEONE_ELSE["dlib"] and sface < _SOMEONE_ELSE["sface"]

    if enrolled and all(map(plainly_differ, enrolled)):
        raise PhotoRejected("someone_else", "both matchers see another person than in the enrolment photo")


def _template_hash(photo: Path, analysis: Analysis) -> str:
    points, path = load_template(photo, True), template_beside(photo)
    assert points is not None and path
    check_template(points, analysis.landmarks)
    return sha256_file(path)


def _twins(admitted: Admitted) -> list[list[str]]:
    subjects = admitted.subjects
    if not subjects:
        return []
    owners = np.array([i for i, subject in enumerate(subjects) for _ in subject.photos])
    ends = owners[same_person_pairs([admitted.embeddings[p.sha256] for s in subjects for p in s.photos])].T
    _, labels = connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(subjects),) * 2))
    repeated = np.flatnonzero(np.bincount(labels) > 1)
    return [[subjects[i].id for i in np.flatnonzero(labels == label)] for label in repeated]
