"""Verification results as JSON and as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from morphset import __version__
from morphset.evaluation.reports.document import Document, Section
from morphset.evaluation.reports.pages import to_json
from morphset.evaluation.reports.tables import Cell, ResultTable
from morphset.evaluation.verification.rates import FARS, Verification
from morphset.manifests.protocols.specs import TIERS

_TITLES = {"gar": "GAR", "lookalikes": "Look-alikes accepted", "morphs": "Morphs accepted"}


@dataclass(frozen=True)
class _SeveralProtocols:
    version: str
    protocols: list[Verification]


def as_json(results: list[Verification]) -> str:
    return to_json(results[0] if len(results) == 1 else _SeveralProtocols(__version__, results))


def as_document(title: str, results: Sequence[Verification]) -> Document:
    sections = [Section(one.protocol, heading(one), summary(one), tables=list(tables(one))) for one in results]
    return Document(f"Verification results on {title}", f"Made by morphset {__version__}.", sections)


def heading(result: Verification) -> str:
    return f"{result.protocol}/{result.split}"


def summary(result: Verification) -> str:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in result.pairs.items() if count)
    return f"Pairs: {counts}. FAR counts impostors and look-alikes. A comparison that fails is a rejection."


def tables(result: Verification) -> Iterator[ResultTable]:
    systems = result.detectors
    rows: list[list[Cell]] = []
    for rate, title in _TITLES.items():
        for far in FARS:
            if (name := f"{rate}_at_far_{far}") in systems[0].rates:
                rows.append([f"{title} at FAR {far}%", *(system.rates[name] for system in systems)])
    rows.append(["Failed comparisons", *(sum(system.failures.values()) for system in systems)])
    yield ResultTable(
        name="rates",
        caption=f"Verification on {heading(result)}, in percent, with 95% intervals over people at the threshold "
        "found. A rate that needs more impostor pairs is n/a.",
        header=["Rate", *(system.detector for system in systems)],
        rows=rows,
    )
    if not result.tiers:
        return
    rows = []
    for tiers in result.tiers:
        rows.append([f"{100 * tiers.far:g}%", "genuine", *tiers.genuine.values()])
        rows.append([f"{100 * tiers.far:g}%", "impostor", *tiers.impostor.values()])
    caption = (
        f"Pairs that all of {', '.join(result.tiers[0].systems)} decide rightly (easy), that at least half of them "
        "do (medium), and that fewer do (hard)."
    )
    yield ResultTable("tiers", caption, ["FAR", "Pairs", *TIERS], rows, keys=2)
