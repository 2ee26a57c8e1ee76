"""A benchmark's leaderboard as visitors read it. `ranking` has made it beforehand."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.core.paginator import Page, Paginator

from morphset.evaluation.metrics.rates import TITLES as ALL_TITLES
from morphset.hosting.messages import METRICS, Estimate, Metric
from morphset.hosting.site.baselines import LINE_TO_BEAT
from morphset.hosting.site.models import Benchmark, Board, Entry, Run

TITLES = {metric: ALL_TITLES[metric] for metric in METRICS}
ROWS_A_PAGE = 50
_NOT_MEASURED = Estimate(value=1, low=0, high=1, needs="a newer run")


class Place(NamedTuple):
    """A result has no rank if the sample cannot resolve its rate, or if it is not compared with the others."""

    run_id: int
    rank: int | None = None
    best: int | None = None
    worst: int | None = None
    """The range of ranks that the sample cannot rule out."""

    @property
    def tied(self) -> bool:
        return self.best != self.worst


@dataclass(frozen=True)
class Row:
    run: Run
    place: Place

    @property
    def rates(self) -> list[tuple[str, Estimate]]:
        return titled_rates(self.run)


def rate_of(run: Run, metric: str) -> Estimate:
    """A result may be older than the metric."""
    return run.totals.rates.get(metric, _NOT_MEASURED)


def titled_rates(run: Run) -> list[tuple[str, Estimate]]:
    return [(TITLES[metric], rate_of(run, metric)) for metric in METRICS]


def rows_at(places: list[Place]) -> list[Row]:
    runs = Run.objects.select_related("entry__owner__entrant").in_bulk([place.run_id for place in places])
    return [Row(runs[place.run_id], place) for place in places if place.run_id in runs]


class Leaderboard:
    def __init__(self, benchmark: Benchmark, metric: Metric = "eer") -> None:
        self.benchmark = benchmark
        stored = Board.objects.defer("csv", "json").filter(benchmark=benchmark, metric=metric).first()
        self.stored = stored or Board(places=[], earlier_places=[])  # for the moment until a new benchmark has one

    @cached_property
    def places(self) -> list[Place]:
        return [Place(*place) for place in self.stored.places]

    def page(self, number: str | None) -> Page:
        return Paginator(self.places, ROWS_A_PAGE).get_page(number)

    def earlier_page(self, number: str | None) -> Page:
        return Paginator([Place(*place) for place in self.stored.earlier_places], ROWS_A_PAGE).get_page(number)

    def leaders(self) -> list[Row]:
        return rows_at(self.places[:3])

    def place_of(self, run: Run) -> Place | None:
        return next((place for place in self.places if place.run_id == run.id), None)

    @cached_property
    def baselines(self) -> list[Row]:
        entries = Entry.objects.public().filter(benchmark=self.benchmark, kind="baseline")
        runs = set(Run.objects.filter(entry__in=entries).values_list("id", flat=True))
        return rows_at([place for place in self.places if place.run_id in runs])

    @property
    def line_to_beat(self) -> Row | None:
        return next((row for row in self.baselines if row.run.entry.name == LINE_TO_BEAT), None)
