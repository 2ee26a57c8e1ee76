"""Intervals over subjects. Images of the same people are not independent, so people are drawn, not images."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from morphset.support.arrays import Array
from morphset.support.seeds import generator

_LARGEST_SHARE = 0.25


def clusters(subjects: Sequence[Sequence[str]]) -> dict[str, int]:
    """A number for each person, shared by those whom morphs link.

    Where morphs chain most people together, there would be nothing to draw, so each person stands alone.
    """
    linked = DisjointSet(sorted({name for names in subjects for name in names}))
    for names in subjects:
        linked.merge(names[0], names[-1])
    roots = {name: linked[name] for name in linked}
    if max(Counter(roots.values()).values(), default=0) > max(2, _LARGEST_SHARE * len(roots)):
        roots = {name: name for name in roots}
    numbers: dict[str, int] = {}
    return {name: numbers.setdefault(root, len(numbers)) for name, root in roots.items()}


def draws(subjects: Sequence[Sequence[str]], rounds: int) -> Iterator[Array]:
    """How often each item is drawn in each round of a bootstrap. The same items give the same draws."""
    numbers = clusters(subjects)
    own, count = np.array([numbers[names[0]] for names in subjects]), max(numbers.values()) + 1
    rng = generator("bootstrap")
    for _ in range(rounds):
        yield np.bincount(rng.integers(count, size=count), minlength=count)[own].astype(float)


def interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The middle 95%."""
    if len(values) < 20:
        return None
    low, high = np.percentile(values, [2.5, 97.5]).round(6).tolist()
    return low, high


def share_interval(hits: Array, subjects: Sequence[Sequence[str]], rounds: int = 400) -> tuple[float, float] | None:
    """With all hits or none a bootstrap has no spread, so the rule of three over the people's clusters stands in."""
    if hits.all() or not hits.any():
        margin = round(min(1.0, 3 / len(set(clusters(subjects).values()))), 6)
        return (1 - margin, 1.0) if hits.all() else (0.0, margin)
    return interval([(w * hits).sum() / w.sum() for w in draws(subjects, rounds) if w.any()])
