"""A benchmark's leaderboard, and its forms as CSV and JSON."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from morphset.evaluation.metrics.comparison import positions
from morphset.hosting.messages import METRICS, Estimate, Metric
from morphset.hosting.site.models import Benchmark, Entry, Run
from morphset.manifests.inputs.tables import to_csv

TITLES: dict[Metric, str] = {"eer": "EER", "bpcer10": "BPCER10", "bpcer20": "BPCER20", "bpcer100": "BPCER100"}


@dataclass(frozen=True)
class Row:
    run: Run
    rank: int | None
    """One more than the number of entries that are shown to be better. None if the sample cannot resolve the rate."""
    tied: bool = False

    @property
    def rates(self) -> list[tuple[str, Estimate]]:
        return titled_rates(self.run)


def titled_rates(run: Run) -> list[tuple[str, Estimate]]:
    return [(TITLES[metric], run.totals.rates[metric]) for metric in METRICS]


def leaderboard(benchmark: Benchmark, metric: Metric = "eer") -> list[Row]:
    return ranked(list(_public_results(benchmark).filter(release=benchmark.release)), metric)


def earlier_results(benchmark: Benchmark) -> list[Row]:
    """Of the entries that have no result on the current release. They are not ranked."""
    current = _public_results(benchmark).filter(release=benchmark.release).values("entry")
    newest = {run.entry_id: run for run in _public_results(benchmark).exclude(entry__in=current).order_by("id")}
    return [Row(run, None) for run in sorted(newest.values(), key=lambda run: run.totals.rates["eer"].value)]


def ranked(runs: list[Run], metric: Metric) -> list[Row]:
    """The runs must be of one release, since the test between them is paired."""
    runs = sorted(runs, key=lambda run: (run.totals.rates[metric].value, run.totals.rates["eer"].value, run.id))
    if not runs or runs[0].totals.rates[metric].needs:
        return [Row(run, None) for run in runs]
    ranks = _ranks(tuple(run.id for run in runs), metric, runs[0].release.people)
    holders = Counter(ranks.values())
    return [Row(run, ranks[run.id], tied=holders[ranks[run.id]] > 1) for run in runs]


@lru_cache(maxsize=256)
def _ranks(run_ids: tuple[int, ...], metric: Metric, people: int) -> dict[int, int]:
    """A result never changes, so neither do the ranks among the same results."""
    values, rounds = {}, {}
    stored = Run.objects.filter(id__in=run_ids).values_list(
        "id", f"stored_totals__rates__{metric}", f"rounds__{metric}"
    )
    for run_id, rate, its_rounds in stored:
        values[run_id] = rate["value"]
        rounds[run_id] = its_rounds["low"]
    found = positions(np.array(list(values.values())), np.array(list(rounds.values())), people)
    return {run_id: position.best for run_id, position in zip(values, found, strict=True)}


def _public_results(benchmark: Benchmark) -> Any:
    runs = Run.objects.filter(state=Run.SCORED, entry__in=Entry.objects.public().filter(benchmark=benchmark))
    return runs.select_related("entry__owner__entrant", "release")


def as_json(benchmark: Benchmark, metric: Metric) -> dict[str, Any]:
    release = benchmark.release
    return {
        "benchmark": benchmark.name,
        "protocol": release.protocol,
        "release": release.commitment,
        "morphs": release.morphs,
        "bona_fide": release.bona_fide,
        "people": release.people,
        "ranked_by": metric,
        "entries": [_described(row) for row in leaderboard(benchmark, metric)],
        "earlier_releases": [_described(row) for row in earlier_results(benchmark)],
    }


def _described(row: Row) -> dict[str, Any]:
    entry, totals = row.run.entry, row.run.totals
    return {
        "rank": row.rank,
        "tied": row.tied,
        "name": entry.name,
        "entrant": entry.author,
        "affiliation": entry.affiliation,
        "kind": entry.kind,
        "id": str(entry.id),
        "submitted": entry.submitted.date().isoformat(),
        "release": row.run.release.commitment,
        "rates": {metric: totals.rates[metric].model_dump() for metric in METRICS},
        "failures": totals.failures.model_dump(),
        "seconds": totals.seconds,
    }


def as_csv(benchmark: Benchmark, metric: Metric) -> str:
    """A rate that the sample cannot resolve is left empty."""
    columns = ["rank", "tied", "name", "entrant", "affiliation", "kind", "id", "submitted", "release"]
    columns += [f"{name}{part}" for name in METRICS for part in ("", "_low", "_high")]
    columns += ["failures", "failures_morph", "failures_bona_fide", "seconds"]
    lines: list[list[Any]] = [columns]
    for row in leaderboard(benchmark, metric):
        cells = _described(row)
        for name, rate in row.run.totals.rates.items():
            if not rate.needs:
                cells |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
        failures = row.run.totals.failures
        cells |= {
            "failures": failures.total,
            "failures_morph": failures.morph,
            "failures_bona_fide": failures.bona_fide,
        }
        lines.append([cells.get(column) for column in columns])
    return to_csv(lines)
