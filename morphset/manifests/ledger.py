"""What is frozen at a dataset's first build: splits, pairs and thresholds. Later builds only add to it."""

from typing import Literal

from pydantic import BaseModel

from morphset.manifests.records import Split, Threshold
from morphset.manifests.subjects import Subject
from morphset.support.seeds import digest


class Member(BaseModel):
    split: Split
    turn: int
    """Its place in the order of joining its split, by which printers are dealt out evenly."""
    photos: list[str] = []
    """Hashes of all its photos so far, so that a new id for the same photo changes nothing."""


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


class Ledger(BaseModel):
    members: dict[str, Member] = {}
    pairs: list[Pair] = []
    pairs_given: bool = False
    partners: int = 1
    twins: list[list[str]] = []
    """Ids that are one person."""
    crossings: list[list[str]] = []
    """Two ids found to be one person after their splits were frozen apart. One of them is left out."""
    thresholds: dict[str, Threshold] = {}
    withdrawn: list[str] = []
    """Digests of the ids and of the photo hashes of people who withdrew."""

    def has_withdrawn(self, subject: Subject) -> bool:
        """Under this id, or under another with the same enrolment photo."""
        enrolled = (photo.sha256 for photo in subject.with_role("enrolment"))
        return bool(self.withdrawn) and (
            digest("subject", subject.id) in self.withdrawn or any(map(self.shows_withdrawn, enrolled))
        )

    def shows_withdrawn(self, photo: str) -> bool:
        return bool(self.withdrawn) and digest("photo", photo) in self.withdrawn

    def ids_of(self, subject: str) -> list[str]:
        """Every id of this person."""
        ids = {subject}
        while more := {name for group in self.twins + self.crossings if ids & set(group) for name in group} - ids:
            ids |= more
        return sorted(ids)


def first_ids(twins: list[list[str]]) -> dict[str, str]:
    """For each id of a person who has several, the first of them."""
    return {name: group[0] for group in twins for name in group}


def withdrawal_marks(subject: str, photos: list[str]) -> list[str]:
    return [digest("subject", subject), *(digest("photo", sha256) for sha256 in photos)]
