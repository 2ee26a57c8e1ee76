"""What the photo checks say of a document."""

from typing import Literal, get_args

Verdict = Literal["pass", "doubtful", "fail"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Faults = dict[str, Verdict]
"""The verdict of each measure that does not pass."""


def verdict_of(faults: Faults) -> Verdict:
    return max(faults.values(), key=VERDICTS.index, default="pass")
