"""The command that scores demorphers."""

import math
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.api.outputs import refuse_overwriting
from morphset.cli.display import DatasetArgument, JsonOption, progress, say, table
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.progress import Report

if TYPE_CHECKING:
    from morphset.evaluation.demorphing.scoring import DemorphingTest, Restoration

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
    from morphset.evaluation.demorphing.scoring import DemorphingTest
    from morphset.evaluation.reports.pages import to_json
    from morphset.pipelines.dataset import Dataset

    if (outputs is None) == (demorpher is None):
        raise MorphsetError("Give a folder of outputs or --demorpher, but not both.")
    if save and not demorpher:
        raise MorphsetError("--save needs a --demorpher.")
    if threshold is not None and not math.isfinite(threshold):
        raise MorphsetError(f"The threshold must be a finite number, not {threshold}")
    refuse_overwriting([json_file], [Path(demorpher)] if demorpher else [])
    opened = Dataset.open(dataset)
    test = DemorphingTest(opened, protocol, split, matcher, threshold, opened.photo_paths)
    with progress() as report:
        if outputs:
            result = test.score(outputs, report=report)
        else:
            assert demorpher
            result = _run(test, demorpher, time_limit, save, report)
    if json_file:
        write_atomic(json_file, to_json(result))
    _print(result)


def _run(test: "DemorphingTest", demorpher: str, seconds: float, save: Path | None, report: Report) -> "Restoration":
    from morphset.detectors.demorphers import load_demorpher, run_demorpher
    from morphset.sharing.ownership import refuse_if_owned
    from morphset.support.folders import new_folder

    if save:
        refuse_if_owned(save)
    demorph = load_demorpher(demorpher, seconds)
    morphs = {morph.id: test.dataset.file(morph) for morph in test.morphs}
    with new_folder(save) if save else tempfile.TemporaryDirectory() as folder:
        failed = run_demorpher(demorph, morphs, Path(folder), report)
        result = test.score(Path(folder), failed, report)
    causes = Counter(failed.values()).most_common(5)
    return replace(result, remarks=[f"{count} morphs score 0, since it failed: {cause}" for cause, count in causes])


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
