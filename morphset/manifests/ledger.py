"""What is frozen at a dataset's first build: splits, pairs and thresholds. Later builds only add to it."""

import base64
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from morphset.manifests.decisions import Decision
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.records import Record, Split, Threshold
from morphset.support.arrays import Array
from morphset.support.seeds import digest


def mark_of(sha256: str) -> str:
    """What is kept of a photo or an image of someone who has withdrawn. No cached file is named by it."""
    return digest("photo", sha256)


def unpacked_face(face: dict[str, str]) -> dict[str, Array]:
    return {name: np.frombuffer(base64.b64decode(text), "<f2").astype(np.float32) for name, text in face.items()}


class Member(BaseModel):
    split: Split
    turn: int
    """Its place in the order of joining its split, by which printers are dealt out evenly."""
    photos: list[str] = []
    """Hashes of all its photos so far, so that a new id for the same photo changes nothing."""
    face: dict[str, str] = {}
    """Embeddings of its enrolment photo, by which it is known again under another id or in another file."""
    headroom: float | None = None
    """For the frame of all its documents, if its hair needs more than is usual."""


class Pair(BaseModel):
    a: str
    b: str
    split: Split
    turn: int
    purpose: Literal["detection", "demorph-seen", "demorph-one-seen"] = "detection"
    scores: dict[str, float] = {}
    """Between the two enrolment photos."""
    already_match: bool = False
    """Every labelling matcher accepts one's unmorphed photo as the other."""

    @property
    def subjects(self) -> tuple[str, str]:
        return self.a, self.b


class Withdrawn(BaseModel):
    """A person who withdraws."""

    ids: list[str]
    photos: list[str]

    def is_in(self, record: Record) -> bool:
        """By photo, since a stored record may be from before the ids changed."""
        return not set(record.sources).isdisjoint(self.photos)

    @property
    def marks(self) -> list[str]:
        return [*(digest("subject", name) for name in self.ids), *map(mark_of, self.photos)]


class Ledger(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    members: dict[str, Member] = {}
    pairs: list[Pair] = []
    pairs_given: bool = False
    partners: int = 1
    duplicate_ids: list[list[str]] = Field(default=[], alias="twins")
    """Ids that are one person."""
    crossings: list[list[str]] = []
    """Two ids found to be one person after their splits were frozen apart. One of them is left out."""
    thresholds: dict[str, Threshold] = {}
    decisions: list[Decision] = []
    withdrawn: list[str] = []
    """Digests of the ids and of the photo hashes of people who withdrew."""
    withdrawn_elsewhere: frozenset[str] = Field(default=frozenset(), exclude=True)
    """During a build: the digests of those who withdrew from a copy of the dataset. Only their photos count."""

    def has_withdrawn(self, subject: Subject) -> bool:
        """Under another id with the same enrolment photo, or under this id, unless it has passed to a member."""
        if not (self.withdrawn or self.withdrawn_elsewhere):
            return False
        enrolled = {photo.sha256 for photo in subject.with_role("enrolment")}
        if any(self.shows_withdrawn(photo) for photo in enrolled):
            return True
        if subject.id in self.members or digest("subject", subject.id) not in self.withdrawn:
            return False
        return all(enrolled.isdisjoint(member.photos) for member in self.members.values())

    def shows_withdrawn(self, photo: str) -> bool:
        if not (self.withdrawn or self.withdrawn_elsewhere):
            return False
        return mark_of(photo) in self.withdrawn_elsewhere or mark_of(photo) in self.withdrawn

    def ids_of(self, subject: str) -> list[str]:
        """Every id of this person."""
        ids = {subject}
        while (
            more := {name for group in self.duplicate_ids + self.crossings if ids & set(group) for name in group} - ids
        ):
            ids |= more
        return sorted(ids)

    @property
    def couples(self) -> list[tuple[str, str]]:
        """Those who must not be paired again: they are a pair, or were one until a reviewer parted them."""
        owner = {photo: name for name, member in self.members.items() for photo in member.photos}
        parted = [one.photos for one in self.decisions if (one.about, one.decision) == ("pair", "reject")]
        former = [(owner[a], owner[b]) for a, b in parted if a in owner and b in owner]
        return [*(pair.subjects for pair in self.pairs), *former]

    def unpaired(self, usable: set[str]) -> list[str]:
        """Those among the usable people who have no usable partner."""
        pairs = [pair for pair in self.pairs if pair.purpose == "detection" and usable.issuperset(pair.subjects)]
        return sorted(usable - {name for pair in pairs for name in pair.subjects})

    def renamed(self, new_ids: dict[str, str]) -> "Ledger":
        def now(name: str) -> str:
            return new_ids.get(name, name)

        changes = {
            "members": {now(name): member for name, member in self.members.items()},
            "pairs": [pair.model_copy(update={"a": now(pair.a), "b": now(pair.b)}) for pair in self.pairs],
            "duplicate_ids": sorted(sorted(map(now, group)) for group in self.duplicate_ids),
            "crossings": [sorted(map(now, group)) for group in self.crossings],
        }
        return self.model_copy(update=changes)

    def without(self, person: Withdrawn) -> "Ledger":
        gone = set(person.ids)
        members = {
            name: member.model_copy(update={"photos": sorted(set(member.photos).difference(person.photos))})
            for name, member in self.members.items()
            if name not in gone
        }
        changes = {
            "members": members,
            "pairs": [pair for pair in self.pairs if gone.isdisjoint(pair.subjects)],
            "duplicate_ids": [group for group in self.duplicate_ids if gone.isdisjoint(group)],
            "crossings": [group for group in self.crossings if gone.isdisjoint(group)],
            "decisions": [decision for decision in self.decisions if set(decision.photos).isdisjoint(person.photos)],
            "withdrawn": sorted({*self.withdrawn, *person.marks}),
        }
        return self.model_copy(update=changes)


def first_ids(duplicate_ids: list[list[str]]) -> dict[str, str]:
    """For each id of a person who has several, the first of them."""
    return {name: group[0] for group in duplicate_ids for name in group}
