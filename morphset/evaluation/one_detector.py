"""One detector's scores and decisions, held against the truth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.disclosure.full import FullView
from morphset.evaluation.metrics.detection import Result, Subset
from morphset.evaluation.metrics.differences import Outcomes, Trials, find_differences
from morphset.evaluation.metrics.intervals import Rate, Rounds
from morphset.evaluation.metrics.rates import OPERATING_POINTS, CurveRates, apcer_by_species, decision_rates
from morphset.evaluation.metrics.subsets import Group, deviation_rounds, why_no_deviation

_MOST_CAUSES = 5


@dataclass(frozen=True)
class Columns:
    """The attributes that results are broken down by."""

    groups: Mapping[str, list[Group]]
    with_all_rates: Sequence[str]
    compared: Sequence[str]
    """Their groups get the EER and the rates at the threshold, at least."""


class OneDetector:
    def __init__(self, view: FullView, threshold: float | None, remarks: Sequence[str] = ()) -> None:
        """`threshold` is on the detector's own scale."""
        self._view = view
        self._sample = sample = view.sample
        self._scores = scores = view.scores
        self._overall = CurveRates(sample, view.values, sample.everyone)
        self._remarks = [*scores.remarks, *self._causes(), *self._doubts(), *remarks]
        self.deviations: dict[tuple[str, str], tuple[float, Rounds]] = {}
        """By attribute and value, once `result` has been called."""

        if threshold is None and scores.decisions is not None:
            self._threshold = None
            flagged = scores.decisions | view.failed
        else:
            exact = self._default_threshold() if threshold is None else threshold
            self._threshold = view.own_threshold(exact) if threshold is None else exact
            flagged = (scores.values >= scores.sign * exact) | view.failed
        self.flagged = view.decisions(flagged)
        """Which tasks count as called attacks."""
        if moved := int((self.flagged != flagged).sum()):
            self._remarks.append(
                f"Its errors at the threshold are those of the nearest one that the release allows, "
                f"which decides {moved:,} of the tasks otherwise."
            )

    def _default_threshold(self) -> float:
        answered = ~self._view.failed
        given = self._scores.as_given[answered]
        if ((given >= 0) & (given <= 1)).all():
            return 0.5
        self._remarks.append("Scores are not from 0 to 1, so decisions are taken at the EER's threshold.")
        highest = self._scores.values[answered].max()
        passing = self._view.values < self._overall.curve.eer_threshold
        return self._scores.sign * float(self._scores.values[answered & ~passing].min(initial=highest)) + 0.0

    def _causes(self) -> list[str]:
        commonest = Counter(self._view.causes()).most_common(_MOST_CAUSES)
        return [f"{count} tasks failed with {cause}" for cause, count in commonest]

    def _doubts(self) -> Iterator[str]:
        curve = self._view.curve_of_answers()
        if curve is not None and round(curve.auc, 2) < 0.5:
            doubt = f"It does worse than chance (AUC {curve.auc:.2f})."
            if self._scores.high_means is None:
                doubt += " Its sign may be reversed: if a high score means bona fide, add `high_is_bona_fide=True`."
            yield doubt
        answered = self._scores.values[~self._view.failed]
        if (distinct := len(np.unique(answered))) <= 2 < len(answered):
            count = "one value" if distinct == 1 else "two values"
            yield f"Its scores take only {count}, like decisions. The EER and the curves need graded scores."

    def rounds(self) -> dict[str, Rounds]:
        """Of the EER and of the error at each operating point."""
        at_points = {name: self._overall.rounds_at(point) for name, point in OPERATING_POINTS.items()}
        return {"eer": self._overall.eer_rounds} | at_points

    def result(self, columns: Columns, caveats: Sequence[str]) -> Result:
        view, sample = self._view, self._sample
        subsets: list[Subset] = []
        questions: list[Outcomes] = []
        for attribute, groups in columns.groups.items():
            shown = view.shown(groups)
            is_compared = attribute in columns.compared
            has_rates = is_compared or attribute in columns.with_all_rates
            rated = view.with_decisions(shown, self.flagged) if has_rates else []
            rated_values = {group.value for group in rated}
            for group in shown:
                if group.value in rated_values or self._has_both_classes(group):
                    subsets.append(self._subset(group, group.value in rated_values, columns))
            if is_compared and rated:
                questions += self._questions(attribute, rated)
        curve, distribution = view.figures(self._overall.curve)
        result = Result(
            detector=self._scores.detector,
            rates=self._overall.all() | decision_rates(sample, self.flagged, sample.everyone),
            threshold=self._threshold,
            apcer_by_method=apcer_by_species(sample, self.flagged, sample.everyone),
            failures=view.failures(sample.everyone),
            subsets=subsets,
            remarks=self._remarks,
            auc=self._overall.curve.auc,
            curve=curve,
            distribution=distribution,
            differences=find_differences(questions),
            failed=int(view.failed.sum()),
            high_means=self._scores.high_means or "attack",
            caveats=list(caveats),
        )
        return view.finished(result)

    def _questions(self, attribute: str, groups: Sequence[Group]) -> Iterator[Outcomes]:
        sample = self._sample
        wrong = self.flagged != sample.attack
        classes = {"apcer": sample.attack}
        if not groups[0].of_attacks_only:
            classes["bpcer"] = ~sample.attack
        for rate, tasks in classes.items():
            members = {group.value: group.members[tasks] for group in groups}
            yield Outcomes.among(attribute, rate, Trials(wrong[tasks], sample.bootstrap.people[tasks]), members)

    def _has_both_classes(self, group: Group) -> bool:
        classes = self._sample.attack[group.members]
        return bool(classes.any() and not classes.all())

    def _subset(self, group: Group, has_rates: bool, columns: Columns) -> Subset:
        sample, members = self._sample, group.members
        on_curve = None
        if members.all():
            on_curve = self._overall
        elif self._has_both_classes(group):
            on_curve = CurveRates(sample, self._view.values_for(members, self.flagged), members)
        rates: dict[str, Rate] = {}
        if has_rates:
            if on_curve:
                rates = on_curve.all() if group.attribute in columns.with_all_rates else {"eer": on_curve.eer()}
            rates |= decision_rates(sample, self.flagged, members)
        overall_eer = self._overall.curve.eer
        no_deviation = why_no_deviation(sample, group) if overall_eer else "the overall EER is 0"
        deviation, interval = None, None
        if members.all() and not no_deviation:
            deviation, interval = 0.0, (0.0, 0.0)
        elif on_curve and not no_deviation:
            deviation = 100 * (on_curve.curve.eer - overall_eer) / overall_eer
            rounds = deviation_rounds(on_curve, self._overall)
            interval = rounds.interval(deviation)
            self.deviations[group.attribute, group.value] = deviation, rounds
        return Subset(
            attribute=group.attribute,
            value=group.value,
            morphs=int((members & sample.attack).sum()),
            bona_fide=int((members & ~sample.attack).sum()),
            eer=on_curve.eer() if on_curve else None,
            deviation=deviation,
            deviation_interval=interval,
            no_deviation=no_deviation,
            rates=rates,
            failures=self._view.failures(members),
            curve=self._view.group_curve(on_curve.curve) if on_curve and group.attribute in columns.compared else None,
        )
