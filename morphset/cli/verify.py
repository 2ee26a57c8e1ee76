"""The `verify` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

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
    from morphset.sets.release import is_release, release_problems

    problems = release_problems(folder, key, truth) if is_release(folder) else _dataset_problems(folder, quick)
    for problem in problems[:_MOST_SHOWN]:
        say(problem)
    if problems:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        raise MorphsetError(f"{folder} has {count}.")
    say(f"{folder} is sound.")


def _dataset_problems(folder: Path, quick: bool) -> list[str]:
    from morphset.pipelines.dataset import Dataset
    from morphset.sharing.journal import read_journal
    from morphset.support.folders import is_open_to_others

    dataset = Dataset.open(folder)
    if os.name == "posix" and is_open_to_others(dataset.root):
        say(f"Other users of this machine can read the faces and labels. To keep them private: chmod 700 {folder}")
    for advice in dict.fromkeys(handout.advice for handout in read_journal(dataset) if handout.reissue):
        say(f"{advice} (it shows someone who has withdrawn)")
    return dataset.verify(read_images=not quick)
