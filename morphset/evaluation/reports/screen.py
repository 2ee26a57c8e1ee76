"""A screenful about one protocol: the ranking, the headline rates and the findings."""

from collections.abc import Sequence

from morphset.evaluation.metrics.detection import ACCEPTED, Evaluation, Result
from morphset.evaluation.metrics.intervals import Rate, percent
from morphset.evaluation.metrics.rates import TITLES
from morphset.evaluation.reports import findings
from morphset.evaluation.reports.tables import Cell, ResultTable

HOW_TO_READ = (
    "Rates are in percent. Brackets hold 95% intervals over people, and for a rank the positions that the sample "
    "allows.\nAPCER and BPCER are at each detector's threshold, and a task that failed counts as called an attack."
)
_MOST_DETECTORS = 30
_MOST_SENTENCES = 4
"""Of each kind."""


def screenful(title: str, evaluation: Evaluation) -> str:
    lines = [f"{title}: {findings.summary(evaluation)}", ""]
    if evaluation.detectors:
        lines += [aligned(_ranking(evaluation).text()), ""]
    lines += [
        *findings.against_the_matcher(evaluation),
        *_first(findings.differences_shown(evaluation), "differences between groups"),
        *findings.differences_not_shown(evaluation),
        *findings.unbounded_rates(evaluation, findings.HEADLINE_RATES, mark="* "),
        *evaluation.notes,
        *_first(findings.remarks(evaluation), "remarks"),
    ]
    return "\n".join(lines).rstrip()


def aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _first(sentences: list[str], kind: str) -> list[str]:
    if len(sentences) <= _MOST_SENTENCES + 1:
        return sentences
    return [*sentences[:_MOST_SENTENCES], f"{len(sentences) - _MOST_SENTENCES:,} more {kind} are in the full results."]


def _ranking(evaluation: Evaluation) -> ResultTable:
    """Columns in which no detector has a figure are left out."""
    results = findings.in_order(evaluation)
    columns: dict[str, list[Cell]] = {}
    if len(results) > 1:
        columns["Rank"] = [str(place) for place in evaluation.ranking]
    columns["Detector"] = [result.detector for result in results]
    for name in findings.HEADLINE_RATES:
        columns[TITLES[name]] = [_short(result.rates[name]) for result in results]
    columns["EER, accepted"] = [_on_accepted(result) for result in results]
    columns["APCER (MACER)"] = [result.rates["apcer_weighted"] for result in results]
    columns["BPCER (BSCER)"] = [result.rates["bpcer"] for result in results]
    if evaluation.attack_word == "attack":
        columns["ACER"] = [result.rates["acer"] for result in results]
    columns["Failed"] = [result.failed for result in results]
    columns["Note"] = ["; ".join(findings.beside(result, evaluation)) for result in results]
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    matcher = findings.line_to_beat(evaluation)
    kept = [place for place, one in enumerate(results) if place < _MOST_DETECTORS or one.detector == matcher]
    rows: list[list[Cell]] = [[cells[place] for cells in shown.values()] for place in kept]
    if len(kept) < len(results):
        rows.append(["", f"and {len(results) - len(kept):,} more", *[""] * (len(shown) - 2)])
    return ResultTable("", "", list(shown), rows)


def _short(rate: Rate) -> Cell:
    if rate.needs:
        return None
    return f"{percent(rate.value)}*" if rate.people_to_bound else rate


def _on_accepted(result: Result) -> Rate | None:
    return next((one.eer for one in result.subsets if (one.attribute, one.value) == (ACCEPTED, "yes")), None)
