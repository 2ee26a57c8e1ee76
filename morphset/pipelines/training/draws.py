"""Single random numbers. The generator's own methods take several times as long for one."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def between(low: float, high: float, rng: np.random.Generator) -> float:
    return low + (high - low) * rng.random()


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.random() * 2**48)


def one_of(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.random() * len(items))]
