"""Intake: who can be used, who is left out and why, and which ids are one person."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from morphset.faces.decode import MAX_BYTES, PhotoRejected, read_image, upright_size
from morphset.faces.face import Landmarks, check_template, load_template
from morphset.faces.landmarks import template_beside
from morphset.faces.matchers import Embeddings, same_person_pairs
from morphset.faces.matchers.identity import match_together, plainly_differ
from morphset.faces.store import Analysis, FaceStore
from morphset.manifests.decisions import photo_item
from morphset.manifests.inputs.subjects import Photo, Population, Subject
from morphset.manifests.ledger import Ledger
from morphset.manifests.records import Reject
from morphset.manifests.verdicts import PhotoVerdict
from morphset.pipelines.build.inspection import analyse_missing, inspection_of
from morphset.pipelines.execution.runner import Runner
from morphset.pipelines.recipe import Intake, Recipe
from morphset.support.arrays import Array, Size
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_file
from morphset.support.progress import Report

MAYBE_SOMEONE_ELSE = "maybe_someone_else"
"""A reason in the rejects file for a photo that stays in the dataset."""
FAILED_CHECK = "failed_check"
KEEPING_THEM = "To use photos that fail the checks, set keep_failing or ignore in the recipe's [checks]."
_PROBE_LIMITS = Intake(least_eye_distance=30, most_yaw=45, most_pitch=45)
_MOST_CUT_OFF = {"enrolment": 0.03, "probe": 0.15}
"""How far the face may pass the photo's edge, in distances between the eyes. Landmarks err by about the first."""


@dataclass
class Admitted:
    everyone: list[Subject]
    """All but those who withdrew, with all their photos."""
    subjects: list[Subject] = field(default_factory=list)
    """Those who can be used, with the photos that can."""
    embeddings: dict[str, Embeddings] = field(default_factory=dict)
    templates: dict[str, str] = field(default_factory=dict)
    """Hashes of supplied landmark files. This, `embeddings` and `headroom` are by photo hash."""
    headroom: dict[str, float | None] = field(default_factory=dict)
    rejects: list[Reject] = field(default_factory=list)
    duplicate_ids: list[list[str]] = field(default_factory=list)
    """Each list holds the ids of one person."""

    def matrix(self, key: str, photos: list[Photo]) -> Array:
        """The photos' embeddings by one matcher, as rows."""
        return np.array([self.embeddings[photo.sha256][key] for photo in photos])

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


class _Counter:
    """Judges enrolment photos as a passport office would, with the recipe's and the reviewers' exceptions."""

    def __init__(self, recipe: Recipe, ledger: Ledger, store: FaceStore, admitted: Admitted) -> None:
        self._checks = recipe.checks
        self._store = store
        self._admitted = admitted
        self._decisions = {decision.item: decision for decision in ledger.decisions}
        self._in_the_dataset = {photo for member in ledger.members.values() for photo in member.photos}

    def require_accepted(self, photo: Photo) -> None:
        """A photo that an earlier build took stays, so that no check costs a dataset its people."""
        found = inspection_of(self._store, photo.sha256)
        checked = found.checked.without(self._checks.ignore)
        photo.check = PhotoVerdict(checked.verdict, checked.faults, checked.reasons)
        self._admitted.headroom[photo.sha256] = found.headroom
        decision = self._decisions.get(photo_item(photo.sha256))
        if decision and decision.decision == "reject":
            raise PhotoRejected("rejected_in_review", f"{decision.reviewer} rejected it. {decision.note}".strip())
        excused = decision or self._checks.keep_failing or photo.sha256 in self._in_the_dataset
        if checked.verdict == "fail" and not excused:
            raise PhotoRejected(FAILED_CHECK, " ".join(checked.reasons))


def admit(
    population: Population, recipe: Recipe, ledger: Ledger, store: FaceStore, runner: Runner, report: Report
) -> Admitted:
    admitted = Admitted(hash_photos(population, ledger))
    _refuse_other_people(admitted, ledger)
    paths = {}
    for subject in admitted.everyone:
        for photo in list(subject.photos):
            if ledger.shows_withdrawn(photo.sha256):
                admitted.reject(subject.id, "withdrawn", "it shows someone who has withdrawn", photo)
                subject.photos.remove(photo)
            elif photo.sha256:
                paths[photo.sha256] = population.locate(photo)
    enrolled = {photo.sha256 for subject in admitted.everyone for photo in subject.with_role("enrolment")}
    analyse_missing(paths, recipe.matcher_keys, store, runner, report, {sha256: sha256 in enrolled for sha256 in paths})
    counter = _Counter(recipe, ledger, store, admitted)
    for subject in admitted.everyone:
        if photos := _usable_photos(subject, admitted, recipe, store, paths, counter):
            admitted.subjects.append(replace(subject, photos=photos))
    _tell_people_apart(admitted)
    return admitted


def _refuse_other_people(admitted: Admitted, ledger: Ledger) -> None:
    known = {photo for member in ledger.members.values() for photo in member.photos}
    listed = {photo.sha256 for subject in admitted.everyone for photo in subject.photos}
    if known and known.isdisjoint(listed):
        raise MorphsetError("None of these photos is in the dataset, which is of other people; choose a new folder.")


def _usable_photos(
    subject: Subject, admitted: Admitted, recipe: Recipe, store: FaceStore, paths: dict[str, Path], counter: _Counter
) -> list[Photo]:
    kept: list[Photo] = []
    for photo in subject.with_role("enrolment") + subject.with_role("probe"):
        try:
            analysis = _analysis_of(photo, store)
            _require_room(photo, kept)
            _require_frontal(analysis.landmarks, recipe.intake if photo.role == "enrolment" else _PROBE_LIMITS)
            _require_whole_face(analysis.landmarks, paths[photo.sha256], _MOST_CUT_OFF[photo.role])
            enrolled = [admitted.embeddings[other.sha256] for other in kept if other.role == "enrolment"]
            if enrolled and all(plainly_differ(analysis.embeddings, other) for other in enrolled):
                raise PhotoRejected("someone_else", "both matchers see another person than in the enrolment photo")
            if photo.role == "enrolment":
                counter.require_accepted(photo)
            if recipe.morphing.landmarks == "supplied" and not kept:
                admitted.templates[photo.sha256] = _template_hash(paths[photo.sha256], analysis)
        except PhotoRejected as error:
            admitted.reject(subject.id, error.reason, error.detail, photo)
        else:
            admitted.embeddings[photo.sha256] = analysis.embeddings
            kept.append(photo)
    return kept


def _analysis_of(photo: Photo, store: FaceStore) -> Analysis:
    found = store.get(photo.sha256)
    if found is None:
        raise PhotoRejected("unreadable", f"the file cannot be read, or is over the limit of {MAX_BYTES >> 30} GiB")
    if isinstance(found, PhotoRejected):
        raise found
    return found


def _require_room(photo: Photo, kept: list[Photo]) -> None:
    """Whether the photo has a use beside those of the subject that were kept before it."""
    if photo.role == "probe" and not kept:
        raise PhotoRejected("no_enrolment", "the subject has no usable enrolment photo")
    for other in kept:
        if other.sha256 == photo.sha256:
            raise PhotoRejected("duplicate", f"the same file as {other.path}")
    if photo.role == "enrolment" and len(kept) == 2:
        raise PhotoRejected("surplus", "two enrolment photos a subject are used: one to morph, one as bona fide")


def _require_frontal(landmarks: Landmarks, limits: Intake) -> None:
    if landmarks.eye_distance < limits.least_eye_distance:
        detail = f"the eyes are {landmarks.eye_distance:.0f} px apart; {limits.least_eye_distance:g} are needed"
        raise PhotoRejected("face_too_small", detail)
    if abs(landmarks.yaw) > limits.most_yaw or abs(landmarks.pitch) > limits.most_pitch:
        detail = f"the head is turned by {landmarks.yaw:.0f} and bent by {landmarks.pitch:.0f} degrees"
        raise PhotoRejected("not_frontal", detail)


def _require_whole_face(landmarks: Landmarks, path: Path, allowed: float) -> None:
    """Landmarks are placed beyond a photo's edge too, where a portrait would show only smeared padding."""
    if _overhang(landmarks, upright_size(path))[0] <= allowed:
        return
    height, width = read_image(path).shape[:2]  # the pixels have the last word over the header
    overhang, edge = _overhang(landmarks, (width, height))
    if overhang > allowed:
        raise PhotoRejected("face_cut_off", f"the {edge} edge of the photo cuts off part of the face")


def _overhang(landmarks: Landmarks, size: Size) -> tuple[float, str]:
    """The edge that the face passes furthest, and by how many distances between the eyes."""
    left, top = -landmarks.mesh.min(axis=0)
    right, bottom = landmarks.mesh.max(axis=0) - size
    pixels, edge = max((left, "left"), (top, "top"), (right, "right"), (bottom, "bottom"))
    return pixels / landmarks.eye_distance, edge


def _template_hash(photo: Path, analysis: Analysis) -> str:
    points = load_template(photo, True)
    path = template_beside(photo)
    assert points is not None
    assert path is not None
    check_template(points, analysis.landmarks)
    return sha256_file(path)


def _tell_people_apart(admitted: Admitted) -> None:
    """Find the ids that are one person, and the photos that may be filed under the wrong id.

    A photo that does not match its own enrolment photo may merely be hard, so it is named and kept. If it plainly
    shows another subject, it is left out, and it is no sign that the two ids are one person.
    """
    photos = [(subject, photo) for subject in admitted.subjects for photo in subject.photos]
    if not photos:
        return
    doubtful = {index for index, (subject, photo) in enumerate(photos) if _is_doubtful(photo, subject, admitted)}
    people = DisjointSet(subject.id for subject in admitted.subjects)
    really_shows = {}
    for first, second in same_person_pairs([admitted.embeddings[photo.sha256] for _, photo in photos]).tolist():
        first_id = photos[first][0].id
        second_id = photos[second][0].id
        if first_id == second_id:
            continue
        if first in doubtful and second not in doubtful:
            really_shows[first] = second_id
        elif second in doubtful and first not in doubtful:
            really_shows[second] = first_id
        else:  # the same face is under both ids, so they must share a split
            people.merge(first_id, second_id)
    for index in sorted(doubtful):
        subject, photo = photos[index]
        other = really_shows.get(index)
        if other is None or people.connected(subject.id, other):
            detail = "it does not match the enrolment photo; kept, since it may merely be hard"
            admitted.reject(subject.id, MAYBE_SOMEONE_ELSE, detail, photo)
        else:
            admitted.reject(subject.id, "someone_else", "it shows the other subject", photo, other)
            subject.photos.remove(photo)
    admitted.duplicate_ids = sorted(sorted(ids) for ids in people.subsets() if len(ids) > 1)


def _is_doubtful(photo: Photo, subject: Subject, admitted: Admitted) -> bool:
    if photo is source_of(subject):
        return False
    enrolled = [other for other in subject.with_role("enrolment") if other is not photo]
    own = admitted.embeddings[photo.sha256]
    return not any(match_together(own, admitted.embeddings[other.sha256]) for other in enrolled)
