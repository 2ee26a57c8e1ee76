"""Deciding whose probes are replaced by simulated gate captures in the D-MAD lists, and saying why."""

from collections import defaultdict
from dataclasses import dataclass, field

from morphset.cameras.settings import Gates
from morphset.cameras.sitting import MOST_PEOPLE, compare_sittings
from morphset.faces.matchers import get_matcher
from morphset.faces.store import FaceStore
from morphset.manifests.inputs.subjects import Photo, Subject
from morphset.pipelines.build.inspection import surround_of
from morphset.pipelines.build.intake import Admitted
from morphset.support.arrays import Array


@dataclass
class GateChoice:
    simulated: set[str] = field(default_factory=set)
    """The people who get gate captures."""
    reasons: list[str] = field(default_factory=list)


def choose_gates(subjects: list[Subject], gates: Gates, store: FaceStore) -> GateChoice:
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
    choice = GateChoice()
    for site, sample in sorted(samples.items()):
        sitting = compare_sittings([(surround_of(store, a.sha256), surround_of(store, b.sha256)) for a, b in sample])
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
