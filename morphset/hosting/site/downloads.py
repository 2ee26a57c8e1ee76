"""A board as JSON and as CSV. Both hold the rows of its page, in their order, and no figure that the page withholds."""

import json
from typing import Any

from morphset.hosting.messages import METRICS, Estimate, Metric
from morphset.hosting.site.board import Row, rate_of
from morphset.hosting.site.models import Benchmark
from morphset.manifests.inputs.tables import to_csv

_COLUMNS = [
    *("rank", "tied", "name", "entrant", "affiliation", "kind", "id", "submitted", "release"),
    *(f"{metric}{part}" for metric in METRICS for part in ("", "_low", "_high")),
    *("failures", "failures_morph", "failures_bona_fide", "seconds", "best_rank", "worst_rank", "earlier_release"),
    "caveats",
]


def described(benchmark: Benchmark, metric: Metric, rows: list[Row], earlier: list[Row]) -> dict[str, Any]:
    release = benchmark.release
    return {
        "benchmark": benchmark.name,
        "protocol": release.protocol,
        "release": release.commitment,
        "morphs": release.morphs,
        "bona_fide": release.bona_fide,
        "people": release.people,
        "ranked_by": metric,
        "entries": [_entry(row) for row in rows],
        "earlier_releases": [_entry(row) for row in earlier],
    }


def as_json(board: dict[str, Any]) -> str:
    return json.dumps(board)


def as_csv(board: dict[str, Any]) -> str:
    lines: list[list[Any]] = [_COLUMNS]
    for part in ("entries", "earlier_releases"):
        for entry in board[part]:
            cells = entry | {"earlier_release": part == "earlier_releases", "caveats": "; ".join(entry["caveats"])}
            for metric, rate in entry["rates"].items():
                cells |= {metric: rate["value"], f"{metric}_low": rate["low"], f"{metric}_high": rate["high"]}
            failures = entry["failures"]
            cells["failures"] = failures["total"]
            cells["failures_morph"] = failures["morph"]
            cells["failures_bona_fide"] = failures["bona_fide"]
            lines.append([cells[column] for column in _COLUMNS])
    return to_csv(lines)


def _entry(row: Row) -> dict[str, Any]:
    entry = row.run.entry
    return {
        "rank": row.place.rank,
        "best_rank": row.place.best,
        "worst_rank": row.place.worst,
        "tied": row.place.tied,
        "name": entry.name,
        "entrant": entry.author,
        "affiliation": entry.affiliation,
        "kind": entry.kind,
        "id": str(entry.id),
        "submitted": entry.submitted.date().isoformat(),
        "release": row.run.release.commitment,
        "rates": {metric: _rate(rate_of(row.run, metric)) for metric in METRICS},
        "failures": row.run.totals.failures.model_dump(),
        "seconds": row.run.totals.seconds,
        "caveats": row.run.totals.caveats,
    }


def _rate(rate: Estimate) -> dict[str, Any]:
    if rate.needs:
        return {"value": None, "low": None, "high": None, "needs": rate.needs}
    return rate.model_dump()
