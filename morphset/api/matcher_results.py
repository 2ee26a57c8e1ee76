"""The part of `evaluate` that scores face matchers on mask matrices, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from morphset import __version__
from morphset.api.by_protocol import ByProtocol
from morphset.detectors.study.matchers import run_matcher
from morphset.evaluation.reports.document import Document, Section
from morphset.evaluation.reports.screen import aligned
from morphset.evaluation.score_files.matching import GivenFile, names_of
from morphset.evaluation.verification.masks import Masks
from morphset.evaluation.verification.order import require_order
from morphset.evaluation.verification.rates import Comparisons
from morphset.evaluation.verification.result import FARS, Verification
from morphset.evaluation.verification.systems import read_system
from morphset.faces.matchers import BUILT_IN
from morphset.manifests.inputs.columns import Columns
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, Tell


@dataclass(frozen=True, repr=False, eq=False)
class MatcherResults(ByProtocol[Verification]):
    """By the protocol's name."""

    title: str
    results: dict[str, Verification]
    with_tiers: Sequence[Comparisons]
    """Those whose pairs may be written with their tiers."""
    inputs: Sequence[Path | None]

    @property
    def by_protocol(self) -> dict[str, Verification]:
        return self.results

    def to_dict(self) -> dict[str, Any]:
        protocols = [result.to_dict() for result in self.values()]
        return protocols[0] if len(protocols) == 1 else {"version": __version__, "protocols": protocols}

    def text(self) -> str:
        blocks = []
        for result in self.values():
            blocks.append(f"{result.heading}: {result.summary}")
            for table in result.tables():
                blocks += [table.caption, aligned(table.text())]
        return "\n\n".join(blocks)

    def _files(self) -> list[tuple[str, str | bytes]]:
        tiers = [
            (f"{one.protocol}-tiers-at-far-{name}.csv", one.tier_matrix(far).as_csv())
            for one in self.with_tiers
            for name, far in FARS.items()
        ]
        return [*super()._files(), *tiers]

    def document(self) -> Document:
        sections = [Section(one.protocol, one.heading, one.summary, tables=list(one.tables())) for one in self.values()]
        return Document(f"Verification results on {self.title}", f"Made by morphset {__version__}.", sections)


def evaluate_matchers(
    data: TrialSet,
    protocols: Sequence[str],
    split: str | None,
    matchers: Sequence[tuple[str | None, Any]],
    files: Sequence[GivenFile],
    *,
    columns: Columns,
    order: Path | None,
    is_similarity: bool | None,
    lenient: bool,
    full: bool,
    inputs: Sequence[Path | None],
    report: Report,
    tell: Tell,
) -> MatcherResults:
    """With neither `matchers` nor `files`, the built-in matchers are run."""
    masks = Masks.of(data, protocols, split or "")
    for line in data.reading:
        tell(line)
    scorable = []
    for protocol, matrix in masks.matrices.items():
        if (comparisons := Comparisons(protocol, matrix)).has_both_classes:
            scorable.append(comparisons)
        else:
            tell(f"{protocol}/{masks.split} is left out: it does not have both genuine and impostor pairs.")
    if not scorable:
        raise MorphsetError(f"{data.path} has nothing to score.")

    by_name = {name or str(matcher): str(matcher) for name, matcher in matchers}
    if not matchers and not files:
        by_name = {name: name for name in BUILT_IN}
    systems = []
    for file, name in names_of(files).items():
        system = read_system(file.path, file.path.name if name in by_name else name, masks.layout, columns, order)
        require_order(system, list(masks.matrices.values()))
        tell(system.reading)
        systems.append(system if system.is_similarity is not None else replace(system, is_similarity=is_similarity))
    systems += [run_matcher(name, matcher, data, masks.layout, report) for name, matcher in by_name.items()]

    is_sealed = bool(data.sealed) and not full
    results = {}
    for comparisons in scorable:
        for system in systems:
            comparisons.add(system, lenient)
        result = comparisons.result(masks.split)
        results[comparisons.protocol] = result.for_entrants() if is_sealed else result
    return MatcherResults(data.title, results, scorable if len(systems) > 1 and not is_sealed else [], inputs)
