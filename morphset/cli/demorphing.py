"""The command that scores demorphers."""

from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, JsonOption, refuse_overwriting, table
from morphset.support.files import write_atomic

SplitOption = Annotated[str, typer.Option(help="train, dev or test.")]


def demorphing(
    dataset: DatasetArgument,
    outputs: Annotated[Path, typer.Argument(help="A folder with <task>_1 and <task>_2 images for every task.")],
    protocol: Annotated[str, typer.Option(metavar="NAME")] = "demorph-unseen",
    split: SplitOption = "test",
    threshold: Annotated[float | None, typer.Option(help="SFace similarity. Default: the dataset's.")] = None,
    json_file: JsonOption = None,
) -> None:
    """Score a demorpher's outputs."""
    from dataclasses import asdict

    from morphset.evaluation.demorphing import score_demorpher
    from morphset.evaluation.reports.pages import to_json
    from morphset.manifests.folder import DatasetFolder

    refuse_overwriting([json_file], [])
    result = score_demorpher(DatasetFolder.open(dataset), outputs, protocol, split, threshold)
    table(
        [
            [name.replace("_", " "), f"{value:.4f}" if isinstance(value, float) else value]
            for name, value in asdict(result).items()
        ]
    )
    if json_file:
        write_atomic(json_file, to_json(result))
