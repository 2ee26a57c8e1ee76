"""Commands that score detectors, matchers and demorphers."""

import math
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, JsonOption, progress, refuse_overwriting, say, table
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic

SplitOption = Annotated[str, typer.Option(help="train, dev or test.")]


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR|RELEASE")],
    protocol: Annotated[str, typer.Option(metavar="NAME", help="Such as smad-digital or dmad-printscan.")],
    scores: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A score table or NIST log. Repeatable.")
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|COMMAND", help="mblbp, dfr, fade, module:function or a command. Repeatable."),
    ] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="The key of a sealed release.")] = None,
    split: SplitOption = "test",
    train: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset that baselines learn from.")] = None,
    threshold: Annotated[float | None, typer.Option(help="For APCER, BPCER and ACER. Default: 0.5.")] = None,
    time_limit: Annotated[
        float, typer.Option("--time-limit", "--timeout", min=0.01, help="A command's seconds a task.")
    ] = 60,
    lenient: Annotated[bool, typer.Option("--lenient", help="Count missing and NaN scores as failures.")] = False,
    out: Annotated[Path | None, typer.Option("-o", "--html", metavar="FILE", help="Also write an HTML page.")] = None,
    json_file: JsonOption = None,
    save_scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one detector's scores as CSV.")
    ] = None,
) -> None:
    """Score morph detectors on a protocol. A high score means morph."""
    from morphset.detectors.runners import run_detector
    from morphset.evaluation.benchmark import Benchmark
    from morphset.evaluation.metrics import detection
    from morphset.evaluation.reports import detection_report
    from morphset.evaluation.reports.pages import to_json
    from morphset.evaluation.scores import read_scores

    if not scores and not detector:
        raise MorphsetError("Give --scores FILE or --detector NAME.")
    if save_scores and len(detector or []) != 1:
        raise MorphsetError("--save-scores needs exactly one --detector.")
    if threshold is not None and not math.isfinite(threshold):
        raise MorphsetError(f"The threshold must be a finite number, not {threshold}")
    refuse_overwriting([out, json_file, save_scores], [key, *(scores or [])])
    benchmark = Benchmark.open(folder, protocol, split, key)
    results = [read_scores(path, benchmark, lenient) for path in scores or []]
    with progress() as report:
        results += [run_detector(name, benchmark, train, time_limit, report) for name in detector or []]
    if save_scores:
        write_atomic(save_scores, results[-1].as_csv(benchmark))
    evaluation = detection.evaluate(benchmark, results, threshold)
    say(
        f"{benchmark.protocol}/{benchmark.split}: {evaluation.morphs} morph and {evaluation.bona_fide} bona fide tasks."
    )
    table(detection_report.rate_rows(evaluation))
    table(detection_report.subset_rows(evaluation))
    say(f"Brackets hold 95% intervals over subjects. {evaluation.failure_rule}")
    for result in evaluation.detectors:
        for remark in result.remarks:
            say(f"{result.detector}: {remark}")
    if json_file:
        write_atomic(json_file, to_json(evaluation))
    if out:
        write_atomic(out, detection_report.evaluation_page(evaluation, benchmark, results))


def vulnerability(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset, or a folder of score files.")],
    matchers: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON with each matcher's threshold.")] = None,
    json_file: JsonOption = None,
) -> None:
    """Measure how often morphs get past face matchers."""
    from morphset.evaluation.reports.pages import to_json
    from morphset.evaluation.vulnerability import of_dataset, of_score_files
    from morphset.manifests.folder import DatasetFolder, read_info

    refuse_overwriting([json_file], [matchers])
    result = of_dataset(DatasetFolder.open(folder), matchers) if read_info(folder) else of_score_files(folder, matchers)
    say(
        f"{result.morphs:,} morphs"
        + f"; {result.without_probes} more have no probes" * bool(result.without_probes)
        + "."
    )
    rows = [["matcher", "MinMax-MMPMR", "ProdAvg-MMPMR", "FMMPMR paired", "FMMPMR all pairs", "FNMR", "RMMR"]]
    for name, r in result.matchers.items():
        rates = (r.minmax_mmpmr, r.prodavg_mmpmr, r.fmmpmr_paired, r.fmmpmr_all_pairs, r.fnmr, r.rmmr)
        rows.append(
            [name + "*" * bool(r.steered_morphs), *("unknown" if rate is None else f"{rate:.2%}" for rate in rates)]
        )
    table(rows)
    say("Attack potential: morphs that at least c matchers accept for at least r probes of each person.")
    table([["r \\ c", *range(1, len(result.matchers) + 1)], *([r, *row] for r, row in enumerate(result.map_counts, 1))])
    if result.subsets:
        by_kind = [
            [
                kind,
                part.morphs,
                *(f"{r.minmax_mmpmr:.1%}{'*' * bool(r.steered_morphs)}" for r in part.matchers.values()),
            ]
            for kind, part in result.subsets.items()
        ]
        table([["MinMax-MMPMR", "morphs", *result.matchers], *by_kind])
    if any(rates.steered_morphs for rates in result.matchers.values()):
        say("* This matcher steered some of these morphs, so its scores are not independent.")
    if json_file:
        write_atomic(json_file, to_json(result))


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
