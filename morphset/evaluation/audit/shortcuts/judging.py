"""Whether a trait tells the classes apart better than chance explains, counting people and not images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from morphset.evaluation.metrics.intervals import TAIL
from morphset.support.arrays import Array, linked_groups
from morphset.support.seeds import generator

T = TypeVar("T")
LIMIT = 0.62
"""An AUC above this is a shortcut, if chance cannot explain it."""
_SIGMAS = 3.5
_CHANCE = 5e-4
"""Many traits and subsets are tried, so one of them must stand this far from chance, or be this unlikely."""
_FEWEST_FAMILIES = 6
_ENOUGH_FOR_AN_INTERVAL = 30
_MOST_OF_A_CLASS = 3000
_LARGEST_FAMILY = 0.25
_FOLDS = 5
_ROUNDS = 200


@dataclass(frozen=True)
class Shortcut:
    trait: str
    auc: float
    """A single trait is read in whichever direction separates better, so its AUC is 0.5 or more."""
    interval: tuple[float, float] | None
    flagged: bool
    expected: bool = False
    """The subset is blurred by design, and this trait measures blur."""


@dataclass(frozen=True)
class SubsetShortcuts:
    subset: str
    morphs: int
    bona_fide: int
    traits: list[Shortcut]
    """Without those that the subset is too small to judge."""
    judged: bool
    """Whether it has enough people to judge every trait."""
    task: str = "smad"
    """With `dmad`, the traits compare a document with a probe, and the counts are of attempts."""
    imported: bool = False
    generated: bool = False
    set_apart: str | None = None
    resaved_auc: float | None = None
    """Of the model on residuals, once both classes have been saved again."""


def at_most(members: list[T]) -> list[T]:
    """All of one class, or a fixed sample of a large one."""
    chosen = generator("shortcuts").permutation(len(members))[:_MOST_OF_A_CLASS]
    return [members[index] for index in sorted(chosen)]


def as_columns(rows: Sequence[dict[str, float]]) -> dict[str, Array]:
    """Each trait's values. An image that lacks a trait gets the median."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: with_median_in_gaps(np.array([row.get(name, np.nan) for row in rows])) for name in names}


def with_median_in_gaps(values: Array) -> Array:
    return np.where(np.isnan(values), np.nanmedian(values), values)


class Judge:
    """Judges traits of one list of images, which must hold both classes.

    People whom morphs link form a family. Their images are not independent, so a family counts once.
    """

    def __init__(self, is_morph: Array, people: Sequence[Sequence[str]]) -> None:
        self.is_morph = is_morph
        self._people = people
        self._family = _families(people)
        morphs = len(set(self._family[is_morph]))
        bona_fide = len(set(self._family[~is_morph]))
        self._families = min(morphs, bona_fide)
        deviation_by_chance = np.sqrt((morphs + bona_fide + 1) / (12 * morphs * bona_fide))
        self._beyond_chance = min(0.99, max(LIMIT, 0.5 + _SIGMAS * deviation_by_chance))
        in_rounds = generator("bootstrap").exponential(size=(self._family.max() + 1, _ROUNDS))[self._family]
        weights = np.column_stack([np.ones(len(is_morph)), in_rounds])
        self._weights_by_class = weights * is_morph[:, None], weights * ~is_morph[:, None]

    @property
    def has_enough_people(self) -> bool:
        return self._families >= _FEWEST_FAMILIES

    def trait(self, name: str, values: Array) -> Shortcut:
        auc, rounds = self.aucs(values)
        if auc < 0.5:
            auc, rounds = 1 - auc, 1 - rounds
        return self.verdict(name, auc, rounds)

    def software_trait(self, name: str, values: Array) -> Shortcut | None:
        """For what an encoder sets, where images are independent: whether one class's usual value marks it."""
        from scipy.stats import fisher_exact

        for own in (~self.is_morph, self.is_morph):
            unusual = values != Counter(values[own].tolist()).most_common(1)[0][0]
            table = [[(unusual & side).sum(), (~unusual & side).sum()] for side in (self.is_morph, ~self.is_morph)]
            result = self.trait(name, unusual.astype(float))
            if result.auc > LIMIT and fisher_exact(table).pvalue < _CHANCE:
                return Shortcut(name, result.auc, result.interval, flagged=True)
        return None

    def verdict(self, name: str, auc: float, rounds: Array) -> Shortcut:
        low, high = np.quantile(rounds, [TAIL, 1 - TAIL]).round(6).tolist()
        flagged = auc > self._beyond_chance or self.surely_over(LIMIT, auc, rounds)
        if self._families >= _ENOUGH_FOR_AN_INTERVAL and low > LIMIT:
            flagged = True
        return Shortcut(name, round(auc, 4), (low, high), bool(flagged))

    def surely_over(self, bound: float, value: float, rounds: Array) -> bool:
        """By Student's t over the families, which finds a steady effect even among few."""
        from scipy.special import stdtrit

        return bool(value - stdtrit(max(self._families - 1, 1), 1 - _CHANCE) * rounds.std() > bound)

    def aucs(self, values: Array) -> tuple[float, Array]:
        """The chance that a morph has the higher value: in the sample, and in each round of a bootstrap."""
        order = np.argsort(values, kind="stable")
        starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
        morphs, bona_fide = (weights[order] for weights in self._weights_by_class)
        if len(starts) < len(values):  # tied values count as one step
            morphs, bona_fide = np.add.reduceat(morphs, starts), np.add.reduceat(bona_fide, starts)
        beaten = bona_fide.cumsum(axis=0) - bona_fide / 2
        aucs = (morphs * beaten).sum(axis=0) / (morphs.sum(axis=0) * bona_fide.sum(axis=0))
        return float(aucs[0]), aucs[1:]

    def model_scores(self, features: Array) -> Array:
        """Logistic regression. An image is scored in its holder's fold, by a model that saw none of that fold's people.

        A fold that leaves only one class to learn from scores 0, which is no opinion.
        """
        from sklearn.linear_model import LogisticRegression

        scores = np.zeros(len(features))
        for fold in range(_FOLDS):
            test = self._family % _FOLDS == fold
            tested_people = {name for index in np.flatnonzero(test).tolist() for name in self._people[index]}
            train = np.array([tested_people.isdisjoint(names) for names in self._people])
            if test.any() and len(set(self.is_morph[train])) == 2:
                model = LogisticRegression(class_weight="balanced", max_iter=500)
                with _thread_pools().limit(limits=1):  # at this size, more threads only wait for each other
                    model.fit(features[train], self.is_morph[train])
                scores[test] = model.decision_function(features[test]).round(6)
        return scores


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than a fit."""
    return ThreadpoolController()


def _families(people: Sequence[Sequence[str]]) -> Array:
    """A number for each image. Where morphs chain most people together, each holder stands alone."""
    numbers: dict[str, int] = {}
    for name in sorted({name for names in people for name in names}):
        numbers[name] = len(numbers)
    pairs = np.array([(numbers[names[0]], numbers[names[-1]]) for names in people])
    groups = linked_groups(pairs, len(numbers))
    if np.bincount(groups).max() > max(2, _LARGEST_FAMILY * len(numbers)):
        groups = np.arange(len(numbers))
    return np.unique(groups[pairs[:, 0]], return_inverse=True)[1]
