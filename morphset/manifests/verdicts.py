"""What the photo checks and the reviewers say of a photo or a document."""

from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

Verdict = Literal["pass", "doubtful", "fail"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Faults = dict[str, Verdict]
"""The verdict of each measure that does not pass."""


def verdict_of(faults: Faults) -> Verdict:
    return max(faults.values(), key=VERDICTS.index, default="pass")


@dataclass(frozen=True)
class PhotoVerdict:
    verdict: Verdict
    faults: Faults
    reasons: list[str]


class Review(BaseModel):
    about: Literal["photo", "pair", "morph"]
    decision: Literal["accept", "reject", "retouch"]
    reviewer: str
    note: str = ""
