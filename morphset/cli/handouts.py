"""The `handouts` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import say, table
from morphset.support.errors import MorphsetError

_USES = {"public": "a public test", "hosted": "a hosted test", "open": "open", "work": "for your printer or editors"}


def handouts(
    dataset: Annotated[Path, typer.Argument(metavar="DIR|TABLE", help="A dataset, or a set that you have sealed.")],
    retire: Annotated[
        bool, typer.Option("--retire", help="End every sealed test so far, so that its people can be exported.")
    ] = False,
    destroyed: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Forget a handout of which no copy exists anywhere.")
    ] = None,
) -> None:
    """List the releases, exports and sheets that have left a dataset."""
    from morphset.manifests.folder import DatasetFolder, read_info
    from morphset.manifests.lock import reopened_locked
    from morphset.sharing.journal import forget_destroyed, read_journal, retire_releases

    if dataset.exists() and not read_info(dataset):
        _handouts_of_table(dataset, retire, destroyed)
        return
    opened = DatasetFolder.open(dataset)
    if retire or destroyed:
        with reopened_locked(opened) as opened:
            if destroyed:
                forget_destroyed(opened, destroyed)
            if retire:
                retire_releases(opened)
    journal = read_journal(opened)
    if not journal:
        say(f"Nothing has left {dataset}.")
        return
    rows = [["what", "use", "where", ""]]
    for handout in journal:
        remark = "shows someone who has withdrawn" if handout.reissue else ""
        rows.append([handout.kind, _USES[handout.use], handout.path, remark])
    table(rows)


def _handouts_of_table(source: Path, retire: bool, destroyed: Path | None) -> None:
    from morphset.sharing.tables.journal import TableJournal

    if retire:
        raise MorphsetError(f"--retire frees a dataset's people for exports, and {source} is no dataset.")
    journal = TableJournal(source)
    if destroyed:
        journal.forget_destroyed(destroyed)
    rows = [["sealed release", _USES["hosted" if one.hosted else "public"], one.path] for one in journal.entries()]
    if rows:
        table([["what", "use", "where"], *rows])
    else:
        say(f"No release has been sealed from {source}.")
