"""The `verify` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import say
from morphset.support.errors import MorphsetError

_MOST_SHOWN = 50


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset or a sealed release.")],
    quick: Annotated[bool, typer.Option("--quick", help="Do not read the images.")] = False,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a release's truth with its key.")] = None,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a truth that the host revealed.")] = None,
) -> None:
    """Check hashes, references, splits, protocols, imports and handouts."""
    verified = morphset.verify(folder, quick=quick, key=key, truth=truth)
    for line in (*verified.advice, *verified.problems[:_MOST_SHOWN]):
        say(line)
    if count := len(verified.problems):
        raise MorphsetError(f"{folder} has {count} problem{'s' if count > 1 else ''}.")
    say(f"{folder} is sound.")
