"""Deciding whose probes are replaced by simulated gate captures in the D-MAD lists, and saying why."""

import io
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from morphset.cameras.settings import Gates
from morphset.cameras.sitting import MOST_PEOPLE, compare_sittings, surround
from morphset.faces import regions
from morphset.faces.matchers import get_matcher
from morphset.faces.store import FaceStore
from morphset.manifests.inputs.subjects import Photo, Population, Subject
from morphset.pipelines.build.intake import Admitted
from morphset.pipelines.execution.runner import Runner, chunks, run_stage
from morphset.support.arrays import Array
from morphset.support.files import write_atomic
from morphset.support.progress import Report

_BATCH = 16


@dataclass
class GateChoice:
    simulated: set[str] = field(default_factory=set)
    """The people who get gate captures."""
    reasons: list[str] = field(default_factory=list)


def choose_gates(
    subjects: list[Subject], population: Population, gates: Gates, store: FaceStore, runner: Runner, report: Report
) -> GateChoice:
    """Each site is judged by itself, since one lab may have real gate photos and another none."""
    sites: dict[str, list[Subject]] = defaultdict(list)
    for subject in subjects:
        if subject.with_role("probe"):
            sites[subject.site or ""].append(subject)
    if not sites:
        return GateChoice()
    simulating = f"use {gates.captures} simulated gate captures a person. Quality labels stay on the real probes."
    if gates.mode == "never":
        return GateChoice(reasons=["The dmad- lists use the probes as they are, because gates.mode is never."])
    if gates.mode == "always":
        everyone = {subject.id for people in sites.values() for subject in people}
        return GateChoice(everyone, [f"Because gates.mode is always, the dmad- lists {simulating}"])
    samples = {site: sorted(map(_two_photos, people), key=_by_hash)[:MOST_PEOPLE] for site, people in sites.items()}
    photos = {photo.sha256: photo for sample in samples.values() for both in sample for photo in both}
    waiting = [(population.locate(photo), sha256) for sha256, photo in photos.items() if not _file(store, sha256)]
    run_stage(runner, report, "Comparing sittings", partial(_measure, store), chunks(waiting, _BATCH))
    choice = GateChoice()
    for site, sample in sorted(samples.items()):
        sitting = compare_sittings([(_load(store, enrolled), _load(store, probe)) for enrolled, probe in sample])
        where = f"At {site or 'no site'}: " if len(sites) > 1 else ""
        if sitting.shared:
            choice.simulated |= {subject.id for subject in sites[site]}
            choice.reasons.append(f"{where}{sitting.explanation} So the dmad- lists {simulating}")
        else:
            choice.reasons.append(f"{where}{sitting.explanation} So the dmad- lists use the probes as they are.")
    return choice


@dataclass(frozen=True)
class AtGates:
    """What shapes one person's captures."""

    embedding: Array
    """dlib's, of a probe. The document has no say in the capture's hair."""
    distances: dict[str, float]
    """By probe's hash: dlib's distance from the bona fide photo. A hard probe gets a milder capture."""


def people_at_gates(admitted: Admitted, people: set[str]) -> dict[str, AtGates]:
    dlib = get_matcher("dlib")
    at_gates = {}
    for subject in admitted.subjects:
        if subject.id in people:
            enrolled = admitted.embeddings[subject.with_role("enrolment")[-1].sha256]["dlib"]
            distances = {
                probe.sha256: round(dlib.score(enrolled, admitted.embeddings[probe.sha256]["dlib"]), 3)
                for probe in subject.with_role("probe")
            }
            if distances:
                at_gates[subject.id] = AtGates(admitted.embeddings[min(distances)]["dlib"], distances)
    return at_gates


def _two_photos(subject: Subject) -> tuple[Photo, Photo]:
    """The photo of the bona fide image, and a probe."""
    return subject.with_role("enrolment")[-1], subject.with_role("probe")[0]


def _by_hash(photos: tuple[Photo, Photo]) -> str:
    return photos[0].sha256


def _file(store: FaceStore, sha256: str) -> Path | None:
    path = store.folder / f"{sha256}.surround.npy"
    if path.exists():
        return path
    return _file(store.beneath, sha256) if store.beneath else None


def _load(store: FaceStore, photo: Photo) -> Array:
    path = _file(store, photo.sha256)
    assert path, f"no worker measured {photo.path}: do all workers see {store.folder}?"
    return np.load(path)


def _measure(store: FaceStore, photos: list[tuple[Path, str]]) -> None:
    for path, sha256 in photos:
        eyes = regions.eye_centres(store.known(sha256).landmarks.mesh)
        stored = io.BytesIO()
        np.save(stored, surround(store.pixels(path, sha256), eyes))
        write_atomic(store.folder / f"{sha256}.surround.npy", stored.getvalue())
