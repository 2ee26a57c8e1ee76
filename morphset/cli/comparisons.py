"""The `comparisons` command."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.api.outputs import refuse_overwriting
from morphset.cli.display import DatasetArgument, say

if TYPE_CHECKING:
    pass


def comparisons(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The CSV file to write.")],
) -> None:
    """List the comparisons for a face matcher that morphset cannot call."""
    from morphset.manifests.comparisons import write_comparisons
    from morphset.pipelines.dataset import Dataset

    refuse_overwriting([out], [])
    opened = Dataset.open(dataset)
    listed = write_comparisons(out, opened.records, opened.ledger.duplicate_ids, opened.recipe.labelling.fmr)
    kinds = Counter(comparison.kind for comparison in listed)
    say(f"Wrote {out}: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())} comparisons.")
    say(f"Paths are relative to {dataset}. Fill in the scores, name the file in the recipe, and build again.")
