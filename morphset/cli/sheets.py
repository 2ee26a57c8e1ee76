"""The `sheets` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, progress, say
from morphset.cli.options import Ids, Methods, Quality, Splits


def sheets(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The PDF.")],
    paper: Annotated[str, typer.Option(help="a4, letter or 10x15.")] = "a4",
    splits: Splits = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Lay images out at 35 x 45 mm for a real printer."""
    from morphset.pipelines.dataset import Dataset
    from morphset.pipelines.round_trips.paper import write_sheets
    from morphset.pipelines.round_trips.selection import Selection

    opened = Dataset.open(dataset)
    records = Selection(splits or (), methods or (), quality, ids).of(opened)
    with progress() as report:
        pages = write_sheets(opened, records, out, paper, report)
    say(f"Wrote {len(records)} photos on {pages} pages to {out}. Print at 100%; scan at 300 to 1200 dpi.")
