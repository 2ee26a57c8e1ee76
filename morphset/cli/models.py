"""The `models` command."""

from typing import Annotated

import typer

import morphset
from morphset.cli.display import say, table


def models(
    names: Annotated[list[str] | None, typer.Argument(help="Which. Default: all.")] = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Download what is missing from its maker.")] = False,
) -> None:
    """List the model files, or fetch them."""
    names = names or []
    if names[:1] in (["fetch"], ["list"]):
        verb = names.pop(0)
        fetch = fetch or verb == "fetch"
    files = morphset.models(names, fetch=fetch)
    say(f"Model folder: {files[0].path.parent} (set MORPHSET_MODELS to change it)")
    rows = ([file.name, file.state, file.needed_by, file.licence] for file in files)
    table([["model", "state", "needed by", "licence"], *rows])
