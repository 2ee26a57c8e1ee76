"""An evaluation as tables and as a page, with the detectors side by side."""

from collections.abc import Sequence

from morphset.evaluation.benchmark import Benchmark
from morphset.evaluation.metrics.curves import Ranking
from morphset.evaluation.metrics.detection import TITLES, Evaluation, Subset, ranked
from morphset.evaluation.reports.pages import det_plot, histogram, render_page
from morphset.evaluation.scores import Scores

Rows = list[list[str]]


def rate_rows(evaluation: Evaluation) -> Rows:
    results = evaluation.detectors
    rows = [["", *(result.detector for result in results)]]
    rows += [[title, *(str(result.rates[name]) for result in results)] for name, title in TITLES.items()]
    for method in results[0].apcer_by_method:
        rows.append([f"APCER, {method}", *(str(result.apcer_by_method[method]) for result in results)])
    rows.append(["Threshold", *("own decisions" if r.threshold is None else f"{r.threshold:.4g}" for r in results)])
    for kind, total in (("morph", evaluation.morphs), ("bona_fide", evaluation.bona_fide)):
        rows.append([f"Failed, {kind.replace('_', ' ')}", *(f"{r.failures[kind]} of {total}" for r in results)])
    return rows


def subset_rows(evaluation: Evaluation) -> Rows:
    def cell(subset: Subset) -> str:
        return f"{subset.eer}" + ("" if subset.deviation is None else f" ({subset.deviation:+.0f}%)")

    rows = [["EER (deviation)", "Morphs", *(result.detector for result in evaluation.detectors)]]
    for same in zip(*(result.subsets for result in evaluation.detectors), strict=True):
        rows.append([f"{same[0].attribute}: {same[0].value}", str(same[0].morphs), *map(cell, same)])
    return rows


def evaluation_page(evaluation: Evaluation, benchmark: Benchmark, scores: Sequence[Scores]) -> str:
    curves = [(one.detector, Ranking(ranked(one), benchmark.morph).curve()) for one in scores]
    plots = [det_plot([(name, curve.apcer, curve.bpcer) for name, curve in curves if curve])]
    for one, result in zip(scores, evaluation.detectors, strict=True):
        groups = {"bona fide": one.values[~benchmark.morph], "morph": one.values[benchmark.morph]}
        plots.append(histogram(one.detector, groups, result.threshold))
    tables = {"rates": rate_rows(evaluation), "subsets": subset_rows(evaluation)}
    return render_page("evaluation.html", evaluation=evaluation, plots=plots, **tables)
