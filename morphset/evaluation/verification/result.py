"""What face matchers reach on one protocol. These classes are what the JSON holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.reports.tables import Cell, ResultTable
from morphset.manifests.protocols.specs import TIERS
from morphset.support.errors import MorphsetError, unknown

FARS = {"1": 0.01, "0.1": 0.001}
"""By their names, in percent."""
_TITLES = {"gar": "GAR", "lookalikes": "Look-alikes accepted", "morphs": "Morphs accepted"}


@dataclass(frozen=True)
class SystemResult:
    detector: str
    rates: dict[str, Rate]
    """`gar_at_far_1` and its like, and at the same thresholds the shares of look-alikes and morphs that pass."""
    thresholds: dict[str, float | None]
    """On the system's own scale; a match lies strictly beyond. None if every score is a match."""
    failures: dict[str, int]


@dataclass(frozen=True)
class Tiers:
    far: float
    systems: list[str]
    genuine: dict[str, int]
    impostor: dict[str, int]
    """The number of pairs in each tier."""


@dataclass(frozen=True)
class Verification:
    protocol: str
    split: str
    pairs: dict[str, int]
    detectors: list[SystemResult]
    tiers: list[Tiers]
    """Empty for a single system."""

    def to_dict(self) -> dict[str, Any]:
        return dict(TypeAdapter(Verification).dump_python(self, mode="json"))

    def table(self, name: str) -> list[dict[str, object]]:
        """The rows of `rates` or `tiers`."""
        tables = {table.name: table for table in self.tables()}
        if name not in tables:
            raise MorphsetError(unknown("table", name, tables))
        return tables[name].records()

    def for_entrants(self) -> "Verification":
        """Of a sealed release: rates in whole percent, and no threshold or count that would point to single pairs."""

        def coarse(rate: Rate) -> Rate:
            interval = rate.interval and (round(rate.interval[0], 2), round(rate.interval[1], 2))
            return replace(rate, value=round(rate.value, 2), interval=interval)

        systems = [
            SystemResult(one.detector, {name: coarse(rate) for name, rate in one.rates.items()}, {}, {})
            for one in self.detectors
        ]
        return replace(self, detectors=systems, tiers=[])

    @property
    def heading(self) -> str:
        return f"{self.protocol}/{self.split}"

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in self.pairs.items() if count)
        return f"Pairs: {counts}. FAR counts impostors and look-alikes. A comparison that fails is a rejection."

    def tables(self) -> Iterator[ResultTable]:
        yield self._rates_table()
        if self.tiers:
            yield self._tiers_table()

    def _rates_table(self) -> ResultTable:
        systems = self.detectors
        rows: list[list[Cell]] = []
        for rate, title in _TITLES.items():
            for far in FARS:
                if (name := f"{rate}_at_far_{far}") in systems[0].rates:
                    rows.append([f"{title} at FAR {far}%", *(system.rates[name] for system in systems)])
        if systems[0].failures:
            rows.append(["Failed comparisons", *(sum(system.failures.values()) for system in systems)])
        return ResultTable(
            name="rates",
            caption=f"Verification on {self.heading}, in percent, with 95% intervals over people at the threshold "
            "found. A rate that needs more impostor pairs is n/a.",
            header=["Rate", *(system.detector for system in systems)],
            rows=rows,
        )

    def _tiers_table(self) -> ResultTable:
        rows: list[list[Cell]] = []
        for tiers in self.tiers:
            rows.append([f"{100 * tiers.far:g}%", "genuine", *tiers.genuine.values()])
            rows.append([f"{100 * tiers.far:g}%", "impostor", *tiers.impostor.values()])
        caption = (
            f"Pairs that all of {', '.join(self.tiers[0].systems)} decide rightly (easy), that at least half of them "
            "do (medium), and that fewer do (hard)."
        )
        return ResultTable("tiers", caption, ["FAR", "Pairs", *TIERS], rows, keys=2)
