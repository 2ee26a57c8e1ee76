"""`morphset.comparisons`."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.manifests.comparisons import write_comparisons
from morphset.pipelines.dataset import Dataset


@dataclass(frozen=True)
class ComparisonList:
    file: Path
    counts: dict[str, int]
    """Of the kinds `morph`, `genuine` and `impostor`."""


def comparisons(dataset: str | PathLike[str], out: str | PathLike[str]) -> ComparisonList:
    """Write the comparisons that a face matcher must make, if morphset cannot call it, as a CSV file."""
    target = Path(out).expanduser()
    refuse_overwriting([target], [])
    opened = Dataset.open(dataset)
    listed = write_comparisons(target, opened.records, opened.ledger.duplicate_ids, opened.recipe.labelling.fmr)
    return ComparisonList(target, dict(Counter(comparison.kind for comparison in listed)))
