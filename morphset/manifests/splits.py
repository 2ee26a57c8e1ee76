"""Dealing groups of people into train, dev and test, in balance; and the splits that a table states."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, SITE, Subject, group_of
from morphset.manifests.records import SPLITS, Split
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown
from morphset.support.seeds import digest

BALANCED_BY_DEFAULT = (*CORE_ATTRIBUTES, SITE)
_SIZE_WEIGHT = 12.0
"""The splits' sizes matter this much more than any one attribute."""
_SITE_WEIGHT = 6.0
"""A site is a camera, which a detector learns more readily than a demographic group."""
_MOST_GROUPS = 60
_MOST_KINDS = 400
_MOST_SWAPS = 200
_UNDEALT = -1


def stated_splits(subjects: Iterable[Subject]) -> dict[str, Split]:
    """By id, for those who have a value in the table's `split` column."""
    stated: dict[str, Split] = {}
    for subject in subjects:
        for photo in subject.photos:
            given = photo.attributes.get("split") or subject.attributes.get("split")
            if given is None:
                continue
            where = f"Subject {subject.id}, row {photo.row}"
            split = next((name for name in SPLITS if name == split_name(given)), None)
            if split is None:
                cause = unknown("split", given, SPLITS)
                raise MorphsetError(f'{where}: {cause}. To have splits dealt instead, add `columns="split="`')
            if stated.setdefault(subject.id, split) != split:
                raise MorphsetError(
                    f"{where}: the split is {split} here but {stated[subject.id]} before. All photos of a person "
                    'belong in one split. To have splits dealt instead, add `columns="split="`'
                )
    return stated


def deal(
    units: Sequence[list[Subject]],
    fixed: Sequence[Split | None],
    shares: Array,
    seed: int,
    balance: Sequence[str] = BALANCED_BY_DEFAULT,
) -> list[Split]:
    """A split for each unit of people who must stay together. Units that are `fixed` count, and never move.

    Each split gets its share of the people, of the paired people, and of each group of the columns in `balance`.
    """
    counts = _weighted_counts(units, balance)
    chosen = np.array([_UNDEALT if split is None else SPLITS.index(split) for split in fixed])
    settled = np.flatnonzero(chosen != _UNDEALT).tolist()
    free = np.flatnonzero(chosen == _UNDEALT).tolist()
    free.sort(key=lambda unit: (-len(units[unit]), digest(seed, "split", units[unit][0].id)))
    excess = np.zeros((len(SPLITS), counts.shape[1]))  # how much more of each count a split has than its share
    for unit in settled + free:
        excess -= shares[:, None] * counts[unit]
        if chosen[unit] == _UNDEALT:
            crowding = (excess * counts[unit]).sum(axis=1).round(9)
            chosen[unit] = np.argmin(np.where(shares > 0, crowding, np.inf))
        excess[chosen[unit]] += counts[unit]
    _improve(counts, chosen, free, excess, shares)
    if SITE in balance:
        _put_each_site_in_each_split(units, counts, chosen, free, excess, shares)
    return [SPLITS[index] for index in chosen]


def _weighted_counts(units: Sequence[list[Subject]], balance: Sequence[str]) -> Array:
    """A row for each unit: its people, its paired people, and its people in each common group."""
    if not any(subject.site for unit in units for subject in unit):
        balance = [name for name in balance if name != SITE]
    memberships = [Counter((name, group_of(subject, name)) for subject in unit for name in balance) for unit in units]
    frequencies = Counter(group for membership in memberships for group in membership)
    sites = sorted(group for group in frequencies if group[0] == SITE)[:_MOST_GROUPS]
    for site in sites:
        del frequencies[site]
    groups = sorted(group for group, _ in frequencies.most_common(_MOST_GROUPS))
    rows = []
    for unit, membership in zip(units, memberships, strict=True):
        paired = len(unit) if len(unit) > 1 else 0
        rows.append([len(unit), paired, *(membership[group] for group in groups + sites)])
    counts = np.array(rows, float)
    importance = np.array([_SIZE_WEIGHT, _SIZE_WEIGHT] + [1.0] * len(groups) + [_SITE_WEIGHT] * len(sites))
    return counts * np.sqrt(importance / np.maximum(counts.sum(axis=0), 1))


def _improve(counts: Array, chosen: Array, free: list[int], excess: Array, shares: Array) -> None:
    """Swap two units, or move one, for as long as that lessens the squared imbalance."""
    open_splits = np.flatnonzero(shares > 0)
    for _ in range(_MOST_SWAPS):
        # Units with the same counts in the same split are alike, so one of each kind is enough to try.
        kinds = {(chosen[unit], counts[unit].tobytes()): unit for unit in free[-20_000:]}
        candidates = list(kinds.values())[:_MOST_KINDS]
        if not candidates:
            return
        # A move is a swap with an empty unit, of which each split has one.
        vectors = np.concatenate([counts[candidates], np.zeros((len(open_splits), counts.shape[1]))])
        homes = np.concatenate([chosen[candidates], open_splits])
        change = vectors[None] - vectors[:, None]
        gain = -((change + excess[homes][:, None] - excess[homes][None]) * change).sum(axis=2).round(9)
        first, second = np.unravel_index(np.argmax(gain), gain.shape)
        if gain[first, second] <= 0:
            return
        excess[homes[first]] += change[first, second]
        excess[homes[second]] -= change[first, second]
        for one, other in ((first, second), (second, first)):
            if one < len(candidates):
                chosen[candidates[one]] = homes[other]


def _put_each_site_in_each_split(
    units: Sequence[list[Subject]], counts: Array, chosen: Array, free: list[int], excess: Array, shares: Array
) -> None:
    """A small site's share of a split may round to nothing. If it has a pair for each split, it gets one there."""
    open_splits = np.flatnonzero(shares > 0).tolist()
    movable = set(free)
    pairs_by_site: dict[str, list[int]] = {}
    for index, unit in enumerate(units):
        if len(unit) > 1 and unit[0].site:
            pairs_by_site.setdefault(unit[0].site, []).append(index)
    for pairs in pairs_by_site.values():
        if len(pairs) < len(open_splits):
            continue
        for split in open_splits:
            held = Counter(chosen[pairs].tolist())
            spare = [unit for unit in pairs if unit in movable and held[chosen[unit]] > 1]
            if held[split] or not spare:
                continue
            costs = [((counts[unit] + excess[split] - excess[chosen[unit]]) * counts[unit]).sum() for unit in spare]
            unit_to_move = spare[np.argmin(np.round(costs, 9))]
            excess[chosen[unit_to_move]] -= counts[unit_to_move]
            excess[split] += counts[unit_to_move]
            chosen[unit_to_move] = split
