"""Dealing groups of people into train, dev and test, in balance."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from morphset.manifests.records import SPLITS, Split
from morphset.manifests.subjects import CORE_ATTRIBUTES, Subject, group_of
from morphset.support.arrays import Array
from morphset.support.seeds import digest

_SIZE_WEIGHT = 12.0
"""The splits' sizes matter this much more than any one attribute."""
_MOST_KINDS = 400


def deal(units: Sequence[list[Subject]], fixed: Sequence[Split | None], shares: Array, seed: int) -> list[Split]:
    """A split for each unit of people who must stay together. Units that are `fixed` count, and never move."""
    counts = _counts(units)
    weights = np.concatenate([[_SIZE_WEIGHT] * 2, np.ones(counts.shape[1] - 2)]) / np.maximum(counts.sum(axis=0), 1)
    counts = counts * np.sqrt(weights)
    chosen = np.array([-1 if split is None else SPLITS.index(split) for split in fixed])
    excess = np.zeros((len(SPLITS), counts.shape[1]))
    free = np.flatnonzero(chosen < 0).tolist()
    free.sort(key=lambda i: (-len(units[i]), digest(seed, "split", units[i][0].id)))
    for i in [*np.flatnonzero(chosen >= 0).tolist(), *free]:
        excess -= shares[:, None] * counts[i]
        if chosen[i] < 0:
            chosen[i] = np.argmin(np.where(shares > 0, (excess * counts[i]).sum(axis=1).round(9), np.inf))
        excess[chosen[i]] += counts[i]
    _improve(counts, chosen, free, excess, shares)
    return [SPLITS[index] for index in chosen]


def _counts(units: Sequence[list[Subject]]) -> Array:
    """For each unit: its people, its paired people, and its people in each common group."""
    groups = [
        Counter((name, group_of(subject, name)) for subject in unit for name in CORE_ATTRIBUTES) for unit in units
    ]
    common = sorted(key for key, _ in Counter(key for unit in groups for key in unit).most_common(60))
    rows = [
        [len(unit), len(unit) * (len(unit) > 1), *(counted[key] for key in common)]
        for unit, counted in zip(units, groups, strict=True)
    ]
    return np.array(rows, float)


def _improve(counts: Array, chosen: Array, free: list[int], excess: Array, shares: Array) -> None:
    """Swap two units, or move one, for as long as that lessens the squared imbalance."""
    for _ in range(200):
        kinds = {(chosen[i], counts[i].tobytes()): i for i in free[-20_000:]}
        members = list(kinds.values())[:_MOST_KINDS]
        if not members:
            return
        open_splits = np.flatnonzero(shares > 0)
        vectors = np.concatenate([counts[members], np.zeros((len(open_splits), counts.shape[1]))])
        homes = np.concatenate([chosen[members], open_splits])
        moved = vectors[None] - vectors[:, None]
        gain = -((moved + excess[homes][:, None] - excess[homes][None]) * moved).sum(axis=2).round(9)
        i, j = np.unravel_index(np.argmax(gain), gain.shape)
        if gain[i, j] <= 0:
            return
        excess[homes[i]] += moved[i, j]
        excess[homes[j]] -= moved[i, j]
        for one, other in ((i, j), (j, i)):
            if one < len(members):
                chosen[members[one]] = homes[other]
