"""What an audit looks at, whatever kind of dataset it came from, and what it says."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.records import Record
from morphset.manifests.subjects import CORE_ATTRIBUTES, Population, Subject
from morphset.measurements.store import Measurement

_COMMON = 5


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


@dataclass(frozen=True)
class Subset:
    """Morphs, with the bona fide images that they are to be told from."""

    name: str
    items: list[Item]
    blurred_by_design: bool = False


@dataclass
class Material:
    title: str
    people: list[Subject]
    items: list[Item] = field(default_factory=list)
    subsets: list[Subset] = field(default_factory=list)
    splits: dict[str, set[str]] = field(default_factory=dict)
    """Each person's splits, as the dataset states them."""
    left_out: dict[str, list[Subject]] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    portraits: dict[str, Path] = field(default_factory=dict)
    dataset: DatasetFolder | None = None
    population: Population | None = None


@dataclass(frozen=True)
class Finding:
    """A fault has a severity above 0; 0 is worth knowing, but is no fault of the dataset."""

    severity: float
    area: str
    text: str
    advice: str
    examples: list[str] = field(default_factory=list)
    """Ids and file names, kept out of the text so that a shared report can drop them."""


def anonymised(material: Material) -> Material:
    """Without what could name someone: rare values of further columns, and subsets named like people."""
    holders = Counter(item for subject in material.people for item in subject.attributes.items())
    ids = {subject.id for subject in material.people}

    def blurred(subject: Subject) -> Subject:
        kept = {
            name: value if name in CORE_ATTRIBUTES or (holders[name, value] >= _COMMON and value not in ids) else "rare"
            for name, value in subject.attributes.items()
        }
        return replace(subject, attributes=kept)

    subsets = [
        subset if material.dataset or subset.name == "all morphs" else replace(subset, name=f"subset {number}")
        for number, subset in enumerate(material.subsets, 1)
    ]
    left_out = {how: list(map(blurred, lost)) for how, lost in material.left_out.items()}
    return replace(material, people=list(map(blurred, material.people)), left_out=left_out, subsets=subsets)
