"""The `withdraw` command."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.cli.display import DatasetArgument, say
from morphset.support.errors import MorphsetError

if TYPE_CHECKING:
    pass


def withdraw(
    dataset: DatasetArgument,
    subject: Annotated[str, typer.Argument(help="The id of the person who withdraws.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove a person, and all that was made from them, for good."""
    from morphset.pipelines import withdrawal
    from morphset.pipelines.dataset import Dataset

    plan = withdrawal.plan_withdrawal(Dataset.open(dataset, to_finish=True), subject)
    kinds = Counter(record.kind.replace("_", " ") for record in plan.records)
    listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    who = plan.ids[0] if len(plan.ids) == 1 else f"{' and '.join(plan.ids)} (one person)"
    say(f"This removes {who} from {dataset}:")
    say(f"  {len(plan.records)} images ({listed or 'none was made'}), with their embeddings and protocol rows")
    say(f"  {sum(record.origin == 'imported' for record in plan.records)} of them imported, which cannot be made again")
    say(f"  {len(plan.derived)} latents and cached faces")
    for advice in dict.fromkeys(handout.advice for handout in plan.handouts):
        say(advice)
    if not yes:
        print("Remove them? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise MorphsetError("Nothing was removed. Answer y, or pass --yes.")
    withdrawal.withdraw(dataset, subject)
    say("Done. Later builds here leave the person out. The source photos and table are yours to delete.")
