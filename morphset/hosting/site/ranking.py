"""Ranking the public results whenever they change, and storing each board for the visitors who read it."""

import json
from collections import defaultdict

import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from filelock import FileLock

from morphset import __version__
from morphset.evaluation.metrics.comparison import positions
from morphset.hosting.messages import METRICS, Metric
from morphset.hosting.site.board import Place, Row, rate_of
from morphset.hosting.site.downloads import as_csv, as_json, described
from morphset.hosting.site.models import Benchmark, Board, Entry, Run, StoredRounds
from morphset.support.files import sha256_bytes

_SHOWN = ("id", "entry__name", "entry__owner__username", "entry__owner__entrant__affiliation")
"""All that can change in a row, since a result never does."""


def update_boards() -> None:
    """It finds out by itself which boards are out of date, so no change can be forgotten, or lost in a crash."""
    if _out_of_date():
        with FileLock(settings.SITE_FOLDER / "ranking.lock"):
            for benchmark_id, fingerprint in _out_of_date().items():
                _store_boards(Benchmark.objects.select_related("release").get(id=benchmark_id), fingerprint)


def ranked(runs: list[Run], metric: Metric) -> list[Row]:
    """The runs must be of one release, since the test between them is paired."""

    def order(run: Run) -> tuple[bool, float, float, int]:
        rate = rate_of(run, metric)
        return bool(rate.needs), 0 if rate.needs else rate.value, rate_of(run, "eer").value, run.id

    runs = sorted(runs, key=order)
    resolved = [run for run in runs if not rate_of(run, metric).needs]
    places = {place.run_id: place for place in _places(resolved, metric)}
    return [Row(run, places.get(run.id, Place(run.id))) for run in runs]


def _places(runs: list[Run], metric: Metric) -> list[Place]:
    if not runs:
        return []
    release = runs[0].release
    people = release.people or release.morphs + release.bona_fide  # a set need not say who is shown
    stored = dict(StoredRounds.objects.filter(run__in=runs, metric=metric).values_list("run", "low"))
    runs = [run for run in runs if run.id in stored]  # an account may have been closed meanwhile
    rounds = np.array([np.frombuffer(stored[run.id], StoredRounds.NUMBERS) for run in runs], float)
    values = np.array([rate_of(run, metric).value for run in runs])
    found = positions(values, rounds, people) if runs else []
    return [Place(run.id, one.rank, one.best, one.worst) for run, one in zip(runs, found, strict=True)]


def _public_results() -> QuerySet:
    return Run.objects.filter(state=Run.SCORED, entry__in=Entry.objects.public()).order_by("id")


def _out_of_date() -> dict[int, str]:
    """For each benchmark whose stored boards were made from something else, the fingerprint of what it has now."""
    shown = defaultdict(list)
    for benchmark_id, *row in _public_results().values_list("entry__benchmark", *_SHOWN):
        shown[benchmark_id].append(row)
    fingerprints = {
        benchmark_id: sha256_bytes(json.dumps([__version__, release_id, shown[benchmark_id]]).encode())
        for benchmark_id, release_id in Benchmark.objects.values_list("id", "release")
    }
    stored = set(Board.objects.values_list("metric", "fingerprint"))
    return {
        benchmark_id: fingerprint
        for benchmark_id, fingerprint in fingerprints.items()
        if any((metric, fingerprint) not in stored for metric in METRICS)
    }


def _store_boards(benchmark: Benchmark, fingerprint: str) -> None:
    """No transaction is open while it ranks, so engines and entrants can go on writing."""
    results = _public_results().filter(entry__benchmark=benchmark)
    results = results.select_related("entry__owner__entrant", "release").defer("log")
    newest = {run.entry_id: run for run in results}.values()
    current = [run for run in newest if run.release_id == benchmark.release_id]
    outdated = [run for run in newest if run.release_id != benchmark.release_id]
    earlier = [Row(run, Place(run.id)) for run in sorted(outdated, key=lambda run: rate_of(run, "eer").value)]
    for metric in METRICS:
        rows = ranked(current, metric)
        board = described(benchmark, metric, rows, earlier)
        contents = {
            "fingerprint": fingerprint,
            "places": [row.place for row in rows],
            "earlier_places": [row.place for row in earlier],
            "csv": as_csv(board),
            "json": as_json(board),
        }
        Board.objects.update_or_create(benchmark=benchmark, metric=metric, defaults=contents)
