"""The view of a detector's scores that hides nothing. Every figure of a result is worked out through a view."""

from collections.abc import Sequence

import numpy as np

from morphset.evaluation.metrics.curves import Curve, CurvePoints, curve_of
from morphset.evaluation.metrics.detection import Failures, Result
from morphset.evaluation.metrics.distributions import Distribution, distribution
from morphset.evaluation.metrics.rates import Sample
from morphset.evaluation.metrics.subsets import Group
from morphset.evaluation.scores import Scores
from morphset.support.arrays import Array

_GROUP_CURVE_POINTS = 200


class FullView:
    def __init__(self, sample: Sample, scores: Scores) -> None:
        self.sample = sample
        self.scores = scores
        self.failed = np.isnan(scores.values)
        self.values = np.where(self.failed, np.inf, scores.values)
        """The scores that the rates rest on, with each failure above every threshold."""

    def values_for(self, members: Array, flagged: Array) -> Array:
        """The same for the rates of one subset."""
        return self.values

    def decisions(self, flagged: Array) -> Array:
        """Which tasks count as called attacks."""
        return flagged

    def shown(self, groups: Sequence[Group]) -> list[Group]:
        """The groups of one attribute that may be listed."""
        return list(groups)

    def with_decisions(self, groups: Sequence[Group], flagged: Array) -> list[Group]:
        """Those of them that may have rates at the threshold."""
        return list(groups)

    def failures(self, members: Array) -> Failures:
        failed = self.sample.attack[members & self.failed]
        return {"morph": int(failed.sum()), "bona_fide": int((~failed).sum())}

    def curve_of_answers(self) -> Curve | None:
        """Without the failures, to tell whether the scores point the right way."""
        return curve_of(self.values[~self.failed], self.sample.attack[~self.failed])

    def causes(self) -> dict[str, int]:
        return self.scores.causes

    def figures(self, curve: Curve) -> tuple[CurvePoints, Distribution]:
        given, attack = self.scores.as_given, self.sample.attack
        by_class = {"bona fide": given[~attack], self.sample.attack_word: given[attack]}
        return curve.points(self.scores.sign), distribution(by_class)

    def group_curve(self, curve: Curve) -> CurvePoints | None:
        return curve.points(self.scores.sign, _GROUP_CURVE_POINTS)

    def own_threshold(self, value: float) -> float:
        """A threshold that was taken from the scores themselves, as it may be told."""
        return value

    def finished(self, result: Result) -> Result:
        return result
