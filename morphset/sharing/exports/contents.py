"""What goes into an export, and under which names. Every format writes its lists from this."""

from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.disguise import Disguise
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.detection import met_by
from morphset.manifests.records import SPLITS, Record
from morphset.sharing.exports.card import card

SPLIT_FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
_FACTS = ("label", "medium", "method", "alpha", "retouch", "quality", "holder", "hidden")
_WITHHELD_ALPHA = -1.0


@dataclass(frozen=True)
class Credits:
    """What a description of the export says of its origin."""

    creator: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Contents:
    dataset: DatasetFolder
    target: Path
    """Where the export will lie once it is whole."""
    documents: list[Record]
    probes: dict[str, list[Record]]
    """By subject."""
    disguise: Disguise | None
    """Set if the test split leaves without its labels."""
    credits: Credits
    pseudonyms: dict[str, str]
    """By id. Empty if the ids themselves were asked for."""
    attributes: list[str]

    @property
    def columns(self) -> list[str]:
        """The keys of `facts`."""
        return [*_FACTS, *(f"{role}_{name}" for name in self.attributes for role in ("holder", "hidden"))]

    @property
    def card(self) -> str:
        details = [
            "A morph joins a document's holder and a hidden identity, and alpha is the hidden identity's share.",
            "Nobody is in two splits.",
        ]
        if self.pseudonyms:
            details.append("Where people are named, it is by pseudonyms.")
        if self.disguise:
            details.append("The test labels are withheld: where there is a label, it is empty, with alpha -1.")
        return card(self.dataset, self.images, details)

    @property
    def images(self) -> list[Record]:
        """In the order of their paths in the export, so that the order of writing tells nothing."""
        probes = [probe for own in self.probes.values() for probe in own]
        return sorted([*self.documents, *probes], key=self.path_of)

    @property
    def splits(self) -> list[str]:
        present = {record.split for record in self.documents}
        return [split for split in SPLITS if split in present]

    def of_split(self, split: str) -> list[Record]:
        return sorted((record for record in self.documents if record.split == split), key=self.path_of)

    def has_labels(self, split: str) -> bool:
        return self.disguise is None or split != "test"

    def path_of(self, record: Record) -> str:
        return f"{SPLIT_FOLDERS[record.split]}/{self.path_in_split(record)}"

    def path_in_split(self, record: Record) -> str:
        name = self.disguise.name_of(record) if self.disguise and record.split == "test" else record.id
        folder = "probes" if record.kind == "probe" else "images"
        return f"{folder}/{name}{Path(record.path).suffix}"

    def probes_for(self, document: Record) -> list[Record]:
        probes = [probe for name in met_by(document) for probe in self.probes.get(name, [])]
        if probes and self.disguise and document.split == "test":
            return [self.disguise.one_probe(document, probes)]
        return probes

    def facts(self, record: Record) -> dict[str, str | float]:
        """Every column has one type in every split, which `datasets` insists on; so none is ever null."""
        if not self.has_labels(record.split):
            withheld: dict[str, str | float] = dict.fromkeys(self.columns, "")
            return withheld | {"medium": record.medium, "alpha": _WITHHELD_ALPHA}
        facts: dict[str, str | float] = {
            "label": record.kind,
            "medium": record.medium,
            "method": record.method or "",
            "alpha": record.alpha or 0.0,
            "retouch": record.retouch,
            "quality": record.quality or "",
        }
        people = {"holder": record.holder, "hidden": record.hidden or ""}
        for role, person in people.items():
            facts[role] = self.pseudonyms[person] if self.pseudonyms and person else person
        for name in self.attributes:
            for role, person in people.items():
                subject = self.dataset.subjects.get(person)
                facts[f"{role}_{name}"] = subject.attributes.get(name, "") if subject else ""
        return facts
