"""What an audit looks at, whatever kind of dataset it came from, and what it says."""

from dataclasses import dataclass, field
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.inputs.subjects import Population, Subject
from morphset.manifests.records import Record, Threshold
from morphset.measurements.store import Measurement

ALL_MORPHS = "all morphs"
Scores = dict[str, list[list[float | None]]]
"""By matcher, by the image's people, by that person's real probes. None where no face was found."""


@dataclass(frozen=True)
class Item:
    """One image."""

    name: str
    path: Path
    kind: str
    subjects: list[str]
    """Empty where the dataset does not say."""
    split: str | None
    measured: Measurement
    record: Record | None = None
    factors: dict[str, str] = field(default_factory=dict)
    """How a morph was made: its method, and where known its alpha, retouching, medium and printer."""
    scores: Scores = field(default_factory=dict)
    quality: str | None = None
    headline: bool = True
    """Whether it is one of the images that the set's main results rest on."""

    @property
    def is_digital(self) -> bool:
        return self.record is None or self.record.medium == "digital"

    @property
    def is_photo(self) -> bool:
        """It shows one person as a camera saw them: no morph, print, edit, gate capture or generator's copy."""
        if self.record and (self.record.gate or self.record.editor or self.record.purpose != "detection"):
            return False
        return self.kind != "morph" and self.is_digital

    @property
    def people(self) -> list[str]:
        """For statistics. An image of nobody known counts as a person of its own."""
        return self.subjects or [self.measured.sha256]


@dataclass(frozen=True)
class Subset:
    """Morphs, with the bona fide images that they are to be told from."""

    name: str
    items: list[Item]
    blurred_by_design: bool = False
    imported: bool = False
    """Another tool made the morphs, and they were brought into one of our datasets."""
    generated: bool = False
    """A generator drew the morphs, and not the bona fide images."""
    set_apart: str | None = None
    """The batch whose own lists hold these morphs."""


@dataclass(frozen=True)
class Attempts:
    """A differential list: each document with the probe that it is compared with."""

    name: str
    pairs: list[tuple[Item, Item]]


@dataclass(frozen=True)
class Finding:
    """A fault has a severity above 0; 0 is worth knowing, but is no fault of the dataset."""

    severity: float
    area: str
    text: str
    advice: str
    examples: list[str] = field(default_factory=list)
    """Ids and file names, kept out of the text so that a shared report can drop them."""


@dataclass
class Material:
    title: str
    people: list[Subject]
    items: list[Item] = field(default_factory=list)
    subsets: list[Subset] = field(default_factory=list)
    attempts: list[Attempts] = field(default_factory=list)
    splits: dict[str, set[str]] = field(default_factory=dict)
    """Each person's splits, as the dataset states them."""
    left_out: dict[str, list[Subject]] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    portraits: dict[str, Path] = field(default_factory=dict)
    thresholds: dict[str, Threshold] = field(default_factory=dict)
    embedding_keys: dict[str, str] = field(default_factory=dict)
    """For each matcher whose embeddings the items have, the key that they are under."""
    same_person: dict[str, str] = field(default_factory=dict)
    """For each id of a person who has several, the first of them."""
    reading: list[str] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    """What came up while the material was gathered."""
    dataset: DatasetFolder | None = None
    population: Population | None = None
