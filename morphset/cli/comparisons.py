"""The `comparisons` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, say


def comparisons(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The CSV file to write.")],
) -> None:
    """List the comparisons for a face matcher that morphset cannot call."""
    kinds = morphset.comparisons(dataset, out).counts
    say(f"Wrote {out}: {', '.join(f'{count:,} {kind}' for kind, count in kinds.items())} comparisons.")
    say(f"Paths are relative to {dataset}. Fill in the scores, name the file in the recipe, and build again.")
