"""The result of detectors on one protocol, as Python users get it."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from morphset.evaluation.metrics.detection import Evaluation, Result
from morphset.evaluation.metrics.intervals import Rounds
from morphset.evaluation.reports.detection_tables import all_tables
from morphset.evaluation.reports.screen import screenful
from morphset.evaluation.reports.tables import records_of
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError, unknown


@dataclass(frozen=True, repr=False)
class ProtocolResult(Evaluation):
    """Its own two fields are for whoever ran the detectors, and are in no output."""

    failed: dict[str, str]
    """Detectors that got no rates, each with the cause, which `left_out` may have to withhold."""
    rounds: dict[str, dict[str, Rounds]] = field(compare=False)
    """By detector and rate, for paired tests between results on the same trials."""

    def __repr__(self) -> str:
        return screenful(f"{self.protocol}/{self.split}", self)

    def detector(self, name: str) -> Result:
        found = {result.detector: result for result in self.detectors}
        if name not in found:
            raise MorphsetError(self.failed.get(name) or unknown("detector", name, list(found)))
        return found[name]

    def to_dict(self) -> dict[str, Any]:
        """What the JSON file holds for this protocol. Rates are shares from 0 to 1."""
        return dict(TypeAdapter(Evaluation).dump_python(self, mode="json"))

    def table(self, name: str) -> list[dict[str, Any]]:
        """The rows of a table such as `rates` or `ranking`, as its CSV file has them. Rates are in percent."""
        return records_of(all_tables(self), name)


@dataclass(frozen=True)
class Scored:
    """One protocol of one set."""

    benchmark: Benchmark
    computed: list[Scores]
    """Of the detectors that were run, as opposed to read from files."""
    result: ProtocolResult
