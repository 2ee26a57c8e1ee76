"""Subsets of a list of trials by attribute, and how much harder than the whole each one is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.metrics.intervals import Rounds
from morphset.evaluation.metrics.rates import CurveRates, Sample
from morphset.manifests.inputs.columns import standard_name
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, MISSING, attribute_name
from morphset.sets.trial import Trial
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, unknown

MOST_GROUPS = 200
FEWEST_PEOPLE = 10
"""A subset with fewer people in a class gets no deviation, unless they are all the people of that class."""
_UNSEEN_IN_DEVIATIONS = 0.3
"""They raise both EERs, so a part of them is enough. `benchmarks/coverage.py` measures that."""
_OTHER_NAMES = {"retouching": "retouch", "species": "method"}


@dataclass(frozen=True)
class Group:
    attribute: str
    value: str
    members: Array
    of_attacks_only: bool = False
    """Then the members include all the bona fide trials, which have no such attribute."""


def attribute_names(trials: Sequence[Trial]) -> list[str]:
    return sorted(set().union(*(trial.attributes for trial in trials)))


def resolve_attribute(given: str, available: Sequence[str]) -> str:
    """The attribute that `by=` means."""
    name = standard_name(given)
    for candidate in (name, attribute_name(given), _OTHER_NAMES.get(name, name)):
        if candidate in available:
            return candidate
    raise MorphsetError(f"`by=`: {unknown('column', given, available)}")


def groups_of(trials: Sequence[Trial], attribute: str) -> Iterator[Group]:
    """An attribute that only attacks have, such as alpha, is tried against all the bona fide trials."""
    numbers: dict[tuple[str, ...] | None, int] = {}
    cell_of = np.array([numbers.setdefault(trial.attributes.get(attribute), len(numbers)) for trial in trials], int)
    cells_with: dict[str, list[int]] = defaultdict(list)
    for cell, number in numbers.items():
        for value in cell or ():
            cells_with[value].append(number)
    if len(cells_with) > MOST_GROUPS:
        count = len(cells_with)
        raise MorphsetError(f"The column {attribute!r} has {count:,} values; the limit is {MOST_GROUPS} groups.")
    lacks_it = cell_of == numbers.get(None, -1)
    bona_fide = np.array([not trial.is_attack for trial in trials], bool) if lacks_it.any() else ~lacks_it
    of_attacks_only = bool(lacks_it[bona_fide].all())
    for value in sorted(cells_with, key=lambda value: (value == MISSING, value)):
        members = np.isin(cell_of, cells_with[value])
        yield Group(attribute, value, members | bona_fide if of_attacks_only else members, of_attacks_only)


def compared_columns(trials: Sequence[Trial], asked: Sequence[str]) -> list[str]:
    """Those that were asked for, and gender, age and ethnicity where they vary."""

    def varies(column: str) -> bool:
        cells = {trial.attributes.get(column, ()) for trial in trials}
        return len(set().union(*cells) - {MISSING}) > 1

    return list(dict.fromkeys((*asked, *filter(varies, CORE_ATTRIBUTES))))


def why_no_deviation(sample: Sample, group: Group) -> str | None:
    if group.value == MISSING:
        return "the value is missing"
    for one_class in (sample.attack, ~sample.attack):
        people = sample.bootstrap.count_people(group.members & one_class)
        if people < min(FEWEST_PEOPLE, sample.bootstrap.count_people(one_class)):
            return f"fewer than {FEWEST_PEOPLE} people in a class"
    return None


def deviation_rounds(subset: CurveRates, overall: CurveRates) -> Rounds:
    """In percent. It is lowest with the unseen person wrong and outside the subset, and highest with them inside.

    The rounds also vary the subset's size, which moves the overall EER although the set has fixed it. So the part of
    the deviation that follows that size is taken out.
    """
    own, whole = subset.eer_rounds, overall.eer_rounds
    own_with_unseen = own.low + _UNSEEN_IN_DEVIATIONS * (own.high - own.low)
    whole_with_unseen = whole.low + _UNSEEN_IN_DEVIATIONS * (whole.high - whole.low)
    ratios = np.column_stack([own.low, own_with_unseen]) / np.maximum(whole_with_unseen, 1e-12)[:, None]
    sizes = (subset.class_weights / overall.class_weights).T
    sizes -= sizes.mean(axis=0)
    slopes = np.linalg.solve(sizes.T @ sizes + 1e-9 * np.eye(2), sizes.T @ ratios)
    low, high = 100 * (np.maximum(ratios - sizes @ slopes, 0) - 1).T
    return Rounds(low, high)
