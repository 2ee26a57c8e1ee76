"""The command that scores demorphers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, JsonOption, progress, say, table

if TYPE_CHECKING:
    from morphset.evaluation.demorphing.scoring import Restoration

_TITLES = {
    "restoration_accuracy": "Restoration accuracy",
    "tmr_at_fmr_10": "TMR at FMR 10%",
    "ssim": "SSIM",
    "psnr": "PSNR",
    "bw_ssim": "BW(SSIM)",
    "bw_psnr": "BW(PSNR)",
    "similarity_of_outputs": "Similarity of the two outputs",
    "outputs_without_face": "Outputs without a face",
}


def demorphing(
    dataset: DatasetArgument,
    outputs: Annotated[
        Path | None, typer.Argument(help="A folder with <task>_1 and <task>_2 images for every task.")
    ] = None,
    demorpher: Annotated[
        str | None, typer.Option(metavar="FUNCTION|ONNX|COMMAND", help="Run this in place of reading a folder.")
    ] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME")] = "demorph-unseen",
    split: Annotated[str, typer.Option(help="train, dev or test.")] = "test",
    matcher: Annotated[str, typer.Option(metavar="NAME", help="One that gives a cosine similarity.")] = "sface",
    threshold: Annotated[float | None, typer.Option(help="The matcher's. Default: the dataset's.")] = None,
    time_limit: Annotated[float, typer.Option(min=0.01, help="A command's seconds for one morph.")] = 60,
    save: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the demorpher's outputs here.")] = None,
    json_file: JsonOption = None,
) -> None:
    """Score a demorpher, beside one that copies the morph."""
    with progress() as report:
        result = morphset.demorphing(
            dataset,
            outputs,
            demorpher=demorpher,
            protocol=protocol,
            split=split,
            matcher=matcher,
            threshold=threshold,
            time_limit=time_limit,
            save=save,
            json=json_file,
            report=report,
        )
    _print(result)


def _print(result: "Restoration") -> None:
    def cell(value: float | None) -> str:
        if value is None:
            return "n/a"
        return f"{value:.4f}" if isinstance(value, float) else str(value)

    say(f"{result.protocol}: {result.morphs} morphs. Matcher: {result.matcher}, threshold {result.threshold:.4f}.")
    rows = [[title, cell(getattr(result, name)), cell(getattr(result.copy, name))] for name, title in _TITLES.items()]
    table([["", "Demorpher", "Copy of the morph"], *rows])
    if result.bw_ssim <= result.copy.bw_ssim:
        say("By BW(SSIM), it does no better than giving the morph back twice.")
    for remark in result.remarks:
        say(remark)
