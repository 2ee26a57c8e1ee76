"""The `withdraw` command."""

from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, say
from morphset.cli.removing import YesOption, confirm_removal, say_images


def withdraw(
    dataset: DatasetArgument,
    subject: Annotated[str, typer.Argument(help="The id of the person who withdraws.")],
    yes: YesOption = False,
) -> None:
    """Remove a person, and all that was made from them, for good."""
    plan = morphset.withdraw(dataset, subject, yes=False)
    who = plan.ids[0] if len(plan.ids) == 1 else f"{' and '.join(plan.ids)} (one person)"
    say(f"This removes {who} from {dataset}:")
    say_images(plan.records)
    say(f"  {len(plan.derived)} latents, cached faces and features")
    for advice in plan.advice:
        say(advice)
    confirm_removal(yes)
    morphset.withdraw(dataset, subject)
    say("Done. Later builds leave the person out. The source photos and table are yours to delete.")
