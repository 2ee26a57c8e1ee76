"""One protocol's tables, figures and findings, as a section of a document."""

from collections.abc import Iterator

from morphset.evaluation.metrics.detection import Evaluation, Result
from morphset.evaluation.reports import findings
from morphset.evaluation.reports.detection_tables import all_tables, column_stems
from morphset.evaluation.reports.document import Section, file_names
from morphset.evaluation.reports.figures import (
    Figure,
    det_figure,
    distribution_figure,
    intervals_figure,
    threshold_figure,
)
from morphset.manifests.inputs.subjects import MISSING

_MOST_SERIES = 8
"""Figures by group show the best detectors and the largest groups, as many as there are colours."""
_MOST_ROWS = 24


def detection_section(name: str, title: str, evaluation: Evaluation) -> Section:
    results = evaluation.detectors
    stems = dict(zip((one.detector for one in results), file_names([one.detector for one in results]), strict=True))
    figures = {"det": det_figure({result.detector: result.curve for result in results})}
    binned = evaluation.sealed is not None
    for result in results:
        stem = stems[result.detector]
        figures[f"threshold-{stem}"] = threshold_figure(result.detector, result.curve, result.threshold, binned)
        figures[f"scores-{stem}"] = distribution_figure(result.detector, result.distribution, result.threshold)
    best = findings.in_order(evaluation)[:_MOST_SERIES]
    for column, column_stem in column_stems(evaluation).items():
        for rate, figure in _rates_by_group(column, best):
            figures[f"by-{column_stem}-{rate}"] = figure
        for result in best:
            if det := _det_by_group(column, result):
                figures[f"by-{column_stem}-det-{stems[result.detector]}"] = det

    sentences = [findings.summary(evaluation), evaluation.failure_rule, findings.ISO_NAMES]
    if evaluation.tiers:
        easy, medium, hard = (len(tasks) for tasks in evaluation.tiers.values())
        sentences.append(
            f"All detectors decide {easy:,} tasks rightly (easy), at least half of them {medium:,} (medium), "
            f"and fewer {hard:,} (hard)."
        )
    tables = list(all_tables(evaluation))
    return Section(name, title, " ".join(sentences), findings.all_findings(evaluation), tables, figures)


def _rates_by_group(column: str, results: list[Result]) -> Iterator[tuple[str, Figure]]:
    for stem, name, title in (("apcer", "apcer_weighted", "APCER (MACER)"), ("bpcer", "bpcer", "BPCER (BSCER)")):
        rows: dict[str, dict[str, tuple[float, float, float]]] = {}
        for result in results:
            for subset in result.subsets:
                rate = subset.rates.get(name)
                if subset.attribute == column and subset.value != MISSING and rate and rate.interval:
                    rows.setdefault(subset.value, {})[result.detector] = (rate.value, *rate.interval)
        if len(rows) > 1:
            caption = f"{title} by {column} at each detector's threshold, with 95% intervals."
            yield stem, intervals_figure(caption, f"{title}, %", dict(list(rows.items())[:_MOST_ROWS]))


def _det_by_group(column: str, result: Result) -> Figure | None:
    groups = [one for one in result.subsets if one.attribute == column and one.value != MISSING]
    largest = sorted(groups, key=lambda one: -min(one.morphs, one.bona_fide))[:_MOST_SERIES]
    curves = {one.value: one.curve for one in groups if one.curve and one in largest}
    return det_figure(curves, f"{result.detector}: DET curves by {column}.") if len(curves) > 1 else None
