"""The manifest's record: what an image is, and all that is needed to make it again."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict

Kind = Literal["bona_fide", "morph", "probe"]
Split = Literal["train", "dev", "test"]
Medium = Literal["digital", "printscan"]
SPLITS: tuple[Split, ...] = get_args(Split)
MEDIA: tuple[Medium, ...] = get_args(Medium)
UNPAIRED, SAME_PERSON = "unpaired", "same_person"
"""Reasons in the rejects file for people who stay in the dataset."""


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Step(Stored):
    name: str
    params: dict[str, Any]


class Record(Stored):
    id: str
    path: str
    sha256: str = ""
    kind: Kind
    subjects: list[str]
    """The document holder, then the hidden identity."""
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
    printer: str | None = None
    """The simulated profile, or the real printer's name."""
    scanner: str | None = None
    editor: str | None = None
    purpose: Literal["detection", "control", "demorph-seen", "demorph-one-seen"] = "detection"
    steered_by: list[str] = []
    steps: list[Step]
    geometry: dict[str, float] = {}
    icao_failures: list[str] = []
    scores: dict[str, list[list[float | None]]] = {}
    """By matcher, by subject, by that subject's probes in manifest order. Null where no face was found."""

    @property
    def holder(self) -> str:
        """The person whose document this is."""
        return self.subjects[0]

    @property
    def hidden(self) -> str | None:
        """The second person in a morph."""
        return self.subjects[1] if len(self.subjects) > 1 else None

    def step(self, name: str) -> Step | None:
        return next((step for step in self.steps if step.name == name), None)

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


def probes_by_subject(records: list[Record]) -> dict[str, list[Record]]:
    probes: dict[str, list[Record]] = {}
    for record in records:
        if record.kind == "probe":
            probes.setdefault(record.subjects[0], []).append(record)
    return probes
