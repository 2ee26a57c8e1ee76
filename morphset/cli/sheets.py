"""The `sheets` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, progress, say
from morphset.cli.options import Ids, InHouse, Methods, Quality, Splits, say_held_back


def sheets(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The PDF.")],
    paper: Annotated[str, typer.Option(help="a4, letter or 10x15.")] = "a4",
    splits: Splits = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
    in_house: InHouse = False,
) -> None:
    """Lay images out at 35 x 45 mm for a real printer."""
    with progress() as report:
        written = morphset.sheets(
            dataset,
            out,
            paper=paper,
            splits=splits or (),
            methods=methods or (),
            quality=quality,
            ids=ids,
            in_house=in_house,
            report=report,
        )
    say(f"Wrote {written.images} photos on {written.pages} pages to {out}. Print at 100%; scan at 300 to 1200 dpi.")
    say_held_back(written.held_back)
