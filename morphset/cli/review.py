"""The `review` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, progress, say
from morphset.cli.options import Methods, Splits


def review(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The page.")] = Path("review.html"),
    splits: Splits = None,
    methods: Methods = None,
    in_house: Annotated[
        bool, typer.Option("--in-house", help="The page stays in the lab: also show those who may not be published.")
    ] = False,
) -> None:
    """Write a page on which a person reviews pairs, morphs and doubtful photos."""
    with progress() as report:
        page = morphset.review(
            dataset, out, splits=splits or (), methods=methods or (), in_house=in_house, report=report
        )
    say(f"Wrote {out}, which holds faces. Pairs: {page.pairs:,}; morphs: {page.morphs:,}; photos: {page.photos:,}.")
    if page.held_back:
        say(f"People who have not agreed to publication are left off ({page.held_back}). --in-house shows them.")
    if page.sealed:
        say(f"People in a sealed release are left off ({page.sealed}), since the page would give its answers away.")
    say(f"Open it in a browser, save your decisions, and run: morphset import {dataset} decisions.csv")
