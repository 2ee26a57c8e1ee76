"""Showing what a command is about to remove, and asking first."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.cli.display import say
from morphset.support.errors import MorphsetError

if TYPE_CHECKING:
    from morphset.manifests.records import Record

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before removing.")]


def say_images(records: "Sequence[Record]") -> None:
    kinds = Counter(record.kind.replace("_", " ") for record in records)
    listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    say(f"  {len(records)} images ({listed or 'none was made'}), with their embeddings and protocol rows")
    say(f"  {sum(record.origin == 'imported' for record in records)} of them imported, which cannot be made again")


def confirm_removal(yes: bool) -> None:
    if not yes:
        print("Remove them? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise MorphsetError("Nothing was removed. Answer y, or pass --yes.")
