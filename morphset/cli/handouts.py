"""The `handouts` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphset
from morphset.cli.display import say, table

_USES = {
    "public": "a public test",
    "hosted": "a hosted test",
    "open": "open",
    "work": "for your printer, editors or reviewers",
}


def handouts(
    source: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, or a set that you have sealed.")],
    retire: Annotated[
        bool, typer.Option("--retire", help="End every sealed test so far, so that its people can be exported.")
    ] = False,
    destroyed: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Forget a handout of which no copy exists anywhere.")
    ] = None,
) -> None:
    """List the releases, exports and sheets that have left a dataset or a table."""
    entries = morphset.handouts(source, retire=retire, destroyed=destroyed)
    if not entries:
        say(f"Nothing has left {source}.")
        return
    table([["what", "use", "where", ""], *([one.kind, _USES[one.use], one.path, one.remark] for one in entries)])
