"""A detector's scores for the tasks of one protocol."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from morphset.manifests.inputs.tables import to_csv
from morphset.sets.benchmark import Benchmark
from morphset.support.arrays import Array

Direction = Literal["attack", "bona_fide"]
Scale = Literal["livdet"]


@dataclass(frozen=True)
class Scores:
    detector: str
    values: Array
    """For each task, high for an attack. NaN where the detector failed to process it."""
    decisions: Array | None = None
    """For each task, whether the detector itself called it an attack."""
    remarks: list[str] = field(default_factory=list)
    high_means: Direction | None = None
    """What a high score meant as the detector gave it. None if nobody has said, and attack is assumed."""
    causes: dict[str, int] = field(default_factory=dict)
    """Why tasks failed, and how many for each cause. The detector may have chosen these words."""
    scale: Scale | None = None
    """A convention that the scores follow, with a threshold of its own."""
    seconds: float | None = None
    """The median time of an attempt, where they were timed."""
    over_limit: int = 0
    """How many attempts were ended for their time, memory or processes."""

    @property
    def sign(self) -> int:
        """`values` are the detector's own scores times this."""
        return -1 if self.high_means == "bona_fide" else 1

    @property
    def as_given(self) -> Array:
        return self.sign * self.values

    def meaning(self, high_means: Direction | None) -> "Scores":
        """The same scores of the detector, read in this direction."""
        values = -self.as_given if high_means == "bona_fide" else self.as_given
        return replace(self, values=values, high_means=high_means)

    def as_csv(self, benchmark: Benchmark) -> str:
        """The header carries the direction, so that the file is read back as it was meant."""
        rows: list[tuple[object, ...]] = [("task", "bona_fide_score" if self.sign < 0 else "score", "return_code")]
        for task, value in zip(benchmark.tasks, self.as_given.tolist(), strict=True):
            rows.append((task.task, "", 1) if np.isnan(value) else (task.task, value, 0))
        return to_csv(rows)
