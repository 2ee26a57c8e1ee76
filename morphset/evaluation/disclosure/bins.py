"""Scores made so coarse that no few images stand apart."""

import itertools
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

import numpy as np

from morphset.evaluation.metrics.curves import Curve
from morphset.evaluation.metrics.distributions import Distribution
from morphset.sets.trial import Trial
from morphset.support.arrays import Array

FEWEST_IMAGES = 5
"""No figure about a sealed release describes fewer suspect images than this."""
_BINS_FOR_EACH_CLASS = 30
_LARGEST_SCORE = 1e9
_HOSTED_DIGITS = 5
_PUBLIC_DIGITS = 17
"""The entrant of a public release has seen the images, so their scores' digits can tell them nothing."""


class Images:
    """The suspect image of each task. Arguments called `tasks` or `members` are masks, or places."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        numbers: dict[str, int] = {}
        self._image = np.array([numbers.setdefault(trial.image, len(numbers)) for trial in trials])
        self.attack = np.array([trial.is_attack for trial in trials], bool)

    def count(self, tasks: Array) -> int:
        return len(np.unique(self._image[tasks]))

    def count_by_class(self, tasks: Array) -> tuple[int, int]:
        images, attack = self._image[tasks], self.attack[tasks]
        return len(np.unique(images[attack])), len(np.unique(images[~attack]))

    def may_be_counted(self, tasks: Array) -> bool:
        """Whether the number of attacks and of bona fide tasks among them may be told."""
        counts = self.count_by_class(tasks)
        return sum(counts) >= FEWEST_IMAGES and 1 not in counts

    def with_ends_tied(self, scores: Array, members: Array) -> Array:
        """The lowest few images get one score, and so do the highest, so that no threshold sets fewer apart."""
        order = _in_order(scores, members)
        lowest, highest = scores[self._fills_a_step(order)], scores[self._fills_a_step(order[::-1])]
        return np.clip(scores, lowest, highest)

    def _fills_a_step(self, order: Array) -> int:
        seen = set()
        for task in order:
            seen.add(self._image[task])
            if len(seen) == FEWEST_IMAGES:
                return int(task)
        return int(order[-1])

    def in_steps(self, scores: Array, members: Array, passing: int) -> Array:
        """Each member's score is lowered to the start of its step, which holds at least FEWEST_IMAGES images.

        The steps are laid without the labels, outwards from the threshold that lets about `passing` members pass.
        """
        order = _in_order(scores, members)
        ordered = scores[order]
        changes = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
        first_end = next(self._step_ends(order, ordered), len(order))
        last_start = len(order) - next(self._step_ends(order[::-1], ordered[::-1]), len(order))
        allowed = changes[(changes >= first_end) & (changes <= last_start)]
        starts = [0]
        if len(allowed):
            centre = int(allowed[np.argmin(np.abs(allowed - passing))])
            below = list(self._step_ends(order[:centre][::-1], ordered[:centre][::-1]))[:-1]
            above = list(self._step_ends(order[centre:], ordered[centre:]))[:-1]
            starts += [*(centre - end for end in reversed(below)), centre, *(centre + end for end in above)]
        stepped = scores.copy()
        stepped[order] = np.repeat(ordered[starts], np.diff([*starts, len(order)]))
        return stepped

    def _step_ends(self, order: Array, scores: Array) -> Iterator[int]:
        """After how many of these tasks each full step ends. Equal scores stay in one step."""
        seen: set[int] = set()
        is_last_of_its_score = np.append(scores[1:] != scores[:-1], True).tolist()
        for done, (image, may_end) in enumerate(zip(self._image[order].tolist(), is_last_of_its_score, strict=True), 1):
            seen.add(image)
            if may_end and len(seen) >= FEWEST_IMAGES:
                yield done
                seen = set()


def _in_order(scores: Array, members: Array) -> Array:
    places = np.flatnonzero(members)
    return places[np.argsort(scores[places], kind="stable")]


class Bins:
    """The one histogram that all figures about a sealed release are drawn from. Its edges are round numbers.

    A bin holds at least FEWEST_IMAGES images, and never exactly one of a class. On a public release a bin of one class
    would give away all its labels. So there the scores are cut once near the EER's threshold, which tells no more than
    the EER does, and further only into bins of twice as many images, with both classes in each.
    """

    def __init__(self, exact: Array, allowed: Array, members: Array, images: Images, public: bool) -> None:
        """An edge may lie only where the `allowed` scores change. Tasks outside `members` are failures."""
        self._images = images
        self._public = public
        answered = exact[np.isfinite(exact)].clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        self._order = _in_order(exact, members)
        self._scores = exact[self._order].clip(answered.min(), answered.max())
        steps = allowed[self._order]
        self._changes = np.flatnonzero((steps[1:] > steps[:-1]) & (self._scores[1:] > self._scores[:-1])) + 1
        attack = images.attack[self._order]
        self._attacks_below = np.append(0, attack.cumsum())
        self._bona_fide_below = np.append(0, (~attack).cumsum())
        self._attacks, self._bona_fide = int(images.attack.sum()), int((~images.attack).sum())

        ends = [0, *(self._first_cut() if public else []), len(self._order)]
        cuts = [cut for start, end in itertools.pairwise(ends) for cut in self._cuts_between(start, end)]
        self._bounds = sorted([*ends, *cuts])
        inner = [edge for cut in self._bounds[1:-1] if (edge := self._edge_at(cut)) is not None]
        shown = self._scores if public else images.with_ends_tied(exact, members)[members].clip(*self._scores[[0, -1]])
        self._edges = _with_outer_edges(inner, float(shown.min()), float(shown.max()))

    def _edge_at(self, cut: int) -> float | None:
        digits = _PUBLIC_DIGITS if self._public else _HOSTED_DIGITS
        return _round_number_between(float(self._scores[cut - 1]), float(self._scores[cut]), digits)

    def _first_cut(self) -> list[int]:
        apcer = self._attacks_below[self._changes] / self._attacks
        bpcer = 1 - self._bona_fide_below[self._changes] / self._bona_fide
        for cut in self._changes[np.argsort(np.abs(apcer - bpcer), kind="stable")].tolist():
            if all(self._images.may_be_counted(side) for side in (self._order[:cut], self._order[cut:])):
                return [cut]
        return []

    def _cuts_between(self, start: int, end: int) -> Iterator[int]:
        """From low to high, a bin is closed once it holds its share of either class and may be shown."""
        for cut in self._changes[(self._changes > start) & (self._changes < end)].tolist():
            attacks = self._attacks_below[cut] - self._attacks_below[start]
            bona_fide = self._bona_fide_below[cut] - self._bona_fide_below[start]
            if max(attacks / self._attacks, bona_fide / self._bona_fide) < 1 / _BINS_FOR_EACH_CLASS:
                continue
            if self._public and min(attacks, bona_fide) < 2:  # known without counting images
                continue
            if not self._may_be_shown(start, cut) or self._edge_at(cut) is None:
                continue
            if self._may_be_shown(cut, end):
                yield cut
                start = cut
            elif self._public:  # less would be left after any later cut
                return

    def _may_be_shown(self, start: int, end: int) -> bool:
        tasks = self._order[start:end]
        if not self._public:
            return self._images.may_be_counted(tasks)
        counts = self._images.count_by_class(tasks)
        return sum(counts) >= 2 * FEWEST_IMAGES and min(counts) >= 2

    def curve(self) -> Curve:
        """Failures that the bins leave out count as attacks at every threshold."""
        apcer = self._attacks_below[self._bounds] / self._attacks
        bpcer = (self._bona_fide - self._bona_fide_below[self._bounds]) / self._bona_fide
        return Curve(np.array(self._edges), apcer, bpcer)

    def distribution(self, attack_word: str, sign: int) -> Distribution:
        """On the detector's own scale."""
        bona_fide = np.diff(self._bona_fide_below[self._bounds]).tolist()
        attacks = np.diff(self._attacks_below[self._bounds]).tolist()
        edges = [sign * edge + 0.0 for edge in self._edges]
        return Distribution(edges[::sign], {"bona fide": bona_fide[::sign], attack_word: attacks[::sign]})


def rounded(value: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> float:
    return float(Context(prec=digits, rounding=rounding).plus(Decimal(repr(value))))


def _round_number_between(low: float, high: float, most_digits: int) -> float | None:
    """Above `low`, at most `high`, and with as few digits as can be. Just below 1, leading nines are not counted."""
    middle = (low + high) / 2
    for digits in range(1, most_digits + 1):
        for rounding in (ROUND_FLOOR, ROUND_CEILING):
            if low < (number := rounded(middle, digits, rounding)) <= high:
                return number
            if 0.999 < middle < 1 and low < (number := 1 - rounded(1 - middle, min(digits, 2), rounding)) <= high:
                return number
    return high if most_digits == _PUBLIC_DIGITS else None


def _with_outer_edges(inner: list[float], lowest: float, highest: float) -> list[float]:
    """With as few digits as leave the scores most of the room."""
    lowest, highest = min([lowest, *inner]), max([highest, *inner])
    for digits in range(1, _HOSTED_DIGITS + 1):
        first, last = rounded(lowest, digits, ROUND_FLOOR), rounded(highest, digits, ROUND_CEILING)
        if not inner or last - first <= 2 * (highest - lowest):
            break
    margin = rounded((last - first) / 10 or abs(first) / 10, 1, ROUND_CEILING) or 0.1
    if first in (last, *inner):
        first -= margin
    if last in inner:
        last += margin
    return [first, *inner, last]
