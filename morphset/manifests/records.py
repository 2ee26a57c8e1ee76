"""The manifest's record: what an image is, and all that is needed to make it again."""

from collections.abc import Iterable
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict

from morphset.manifests.steps import (
    PNG,
    AnyStep,
    EncodeStep,
    FrameStep,
    GateStep,
    MorphStep,
    PrintScanStep,
    ReconstructStep,
    Step,
)
from morphset.manifests.verdicts import Faults, Review, Verdict

S = TypeVar("S", bound=Step)
Kind = Literal["bona_fide", "morph", "probe"]
Split = Literal["train", "dev", "test"]
Medium = Literal["field", "digital", "printscan"]
KINDS: tuple[Kind, ...] = get_args(Kind)
SPLITS: tuple[Split, ...] = get_args(Split)
MEDIA: tuple[Medium, ...] = get_args(Medium)
UNPAIRED = "unpaired"
SAME_PERSON = "same_person"
"""Reasons in the rejects file for people who stay in the dataset."""


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Record(Stored):
    id: str
    path: str
    sha256: str = ""
    kind: Kind
    subjects: list[str]
    """The document holder, then the hidden identity."""
    sites: list[str] = []
    """Where each subject was photographed. Empty if the table names no sites."""
    method: str | None = None
    alpha: float | None = None
    quality: Literal["high", "low", "unknown"] | None = None
    retouch: Literal["none", "auto", "manual"] = "none"
    medium: Medium = "digital"
    split: Split
    sources: list[str]
    """SHA-256 of each subject's photo."""
    parent: str | None = None
    parent_sha256: str | None = None
    """Of an import: the file that was printed or exported."""
    origin: Literal["simulated", "imported"] = "simulated"
    field_camera: str | None = None
    """Of a field image: the kind of camera."""
    printer: str | None = None
    """The simulated profile, or the real printer's name."""
    scanner: str | None = None
    editor: str | None = None
    gate: str | None = None
    """Of a probe that is a simulated capture: the gate's profile."""
    purpose: Literal["detection", "control", "demorph-seen", "demorph-one-seen", "demorph-truth"] = "detection"
    set_apart: str | None = None
    """Its batch, if the audit finds a shortcut in that. It is then in the batch's own lists, and no headline list."""
    steered_by: list[str] = []
    steps: list[AnyStep]
    geometry: dict[str, float] = {}
    icao_failures: list[str] = []
    verdict: Verdict | None = None
    """Of the photo checks, on a document's stored file. Measures that a recipe or a reviewer waives do not count."""
    faults: Faults = {}
    reviews: list[Review] = []
    """What people decided about it, its pair or its photos."""
    refused: bool = False
    """It fails the checks or was rejected in a review, so it is in no detection list."""
    scores: dict[str, list[list[float | None]]] = {}
    """By matcher, by subject, by that subject's real probes in manifest order. Null where no face was found."""
    gate_scores: dict[str, list[list[float | None]]] = {}
    """The same against each subject's gate captures. Empty if neither subject has one."""

    @property
    def holder(self) -> str:
        """The person whose document this is."""
        return self.subjects[0]

    @property
    def hidden(self) -> str | None:
        """The second person in a morph."""
        return self.subjects[1] if len(self.subjects) > 1 else None

    @property
    def is_portrait(self) -> bool:
        """It is its person's bona fide image, as it was before any camera, printer or editor."""
        return self.kind == "bona_fide" and self.medium == "digital" and self.purpose == "detection" and not self.editor

    def step(self, kind: type[S]) -> S | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def encoding(self) -> EncodeStep:
        return self.step(EncodeStep) or PNG

    @property
    def output_size(self) -> tuple[int, int]:
        """(width, height) of a simulated image."""
        sized = self.step(PrintScanStep) or self.step(GateStep) or self.step(FrameStep)
        assert sized
        return sized.size

    @property
    def made_outside(self) -> bool:
        """It is an import, or was made from one."""
        return any(step.outside for step in self.steps)

    @property
    def morpher(self) -> str | None:
        """The method that making the image runs: a morph's, or the generator of a control image."""
        step = self.step(MorphStep) or self.step(ReconstructStep)
        return step.method if step and not self.made_outside else None

    def steps_followed_by(self, *later: Step) -> list[Step]:
        """The steps of an image that is made from this one's pixels, before they are encoded."""
        return [*(step for step in self.steps if not isinstance(step, EncodeStep)), *later]

    def replace(self, **changes: Any) -> "Record":
        return self.model_copy(update=changes)


class Threshold(Stored):
    value: float
    is_similarity: bool
    source: Literal["calibrated", "london", "maker", "given"] = "given"
    comparisons: int | None = None

    def accepts(self, score: Any) -> Any:
        """Strictly beyond the threshold. Takes a score or an array of them."""
        if score is None:
            return False
        return score > self.value if self.is_similarity else score < self.value


class Reject(Stored):
    """A photo, person or pair that was left out."""

    subject: str
    path: str = ""
    reason: str
    detail: str
    other: str = ""
    """The second person, where the reason is about two."""


def unpaired(subject: str) -> Reject:
    return Reject(subject=subject, reason=UNPAIRED, detail="has no partner, so appears as bona fide only")


def probes_by_subject(records: Iterable[Record]) -> dict[str, list[Record]]:
    """The real probe photos, on which quality labels rest."""
    return _by_holder(record for record in records if record.kind == "probe" and not record.gate)


def captures_by_subject(records: Iterable[Record]) -> dict[str, list[Record]]:
    return _by_holder(record for record in records if record.gate)


def presented_probes(records: list[Record]) -> dict[str, list[Record]]:
    """What each person shows a differential detector: their gate captures, or without any their real probes."""
    return probes_by_subject(records) | captures_by_subject(records)


def _by_holder(records: Iterable[Record]) -> dict[str, list[Record]]:
    grouped: dict[str, list[Record]] = {}
    for record in records:
        grouped.setdefault(record.holder, []).append(record)
    return grouped
