"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import morphset
from morphset.cli.display import JsonOption, progress, say
from morphset.cli.options import BonaFideOption, ColumnsOption, MorphsOption, PeopleOption, ProbesOption
from morphset.cli.results import ByOption, PageOption, TablesOption, say_where_the_rest_is

_LEARNING = "What the detectors learn from"
_READING = "How score files are read"
_RUNNING = "How the detectors run"


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def evaluate(
    sets: Annotated[
        list[Path],
        typer.Argument(metavar="DIR|RELEASE|TABLE|FOLDER...", help="The sets to test on: ours, or someone else's."),
    ],
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]SPEC",
            help="prnu, sse, deep, mblbp, bsif, dfr, wl, dr, fade, fusion, matcher, a trained file, module:function "
            "or a command. Repeatable.",
        ),
    ] = None,
    scores: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]FILE", help="A score table or NIST log. Repeatable.")
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Such as smad-field. Repeatable. Default: the headline protocols."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, dev, test, or all for detectors trained elsewhere. Default: test.")
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A release's key. Without it, only the form of score files is checked."),
    ] = None,
    by: ByOption = None,
    threshold: Annotated[
        str | None,
        typer.Option(metavar="NUMBER|dev", help="For APCER and BPCER: a number (0.5), dev, or such as dev:bpcer=5%."),
    ] = None,
    matcher: Annotated[bool, typer.Option(help="Show the face matcher alone in every D-MAD table.")] = True,
    full: Annotated[bool, typer.Option("--full", help="On a release, the exact figures, for its host alone.")] = False,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    bona_fide: BonaFideOption = None,
    people: PeopleOption = None,
    out: PageOption = None,
    json_file: JsonOption = None,
    tables: TablesOption = None,
    save_scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Write one detector's scores to a file, or those of all to a folder."),
    ] = None,
    train: Annotated[list[Path] | None, _option(_LEARNING, "Another set. Repeatable.", metavar="DIR|TABLE")] = None,
    folds: Annotated[
        int | None, _option(_LEARNING, "Test on everyone, in folds of people.", min=2, metavar="K")
    ] = None,
    trained_elsewhere: Annotated[
        bool, _option(_LEARNING, "With --folds: no ready detector has seen these people.", "--trained-elsewhere")
    ] = False,
    high_is_bona_fide: Annotated[
        bool | None,
        _option(_READING, "The direction of your scores.", "--high-is-bona-fide/--high-is-morph", show_default=False),
    ] = None,
    lenient: Annotated[bool, _option(_READING, "Count missing and NaN scores as failures.", "--lenient")] = False,
    order: Annotated[Path | None, _option(_READING, "The images of a bare matrix, one a line.", metavar="FILE")] = None,
    time_limit: Annotated[float, _option(_RUNNING, "Seconds for one attempt.", min=0.01)] = 60,
    memory_limit: Annotated[int, _option(_RUNNING, "A sandboxed detector's memory.", min=64, metavar="MB")] = 4096,
    keep_alive: Annotated[
        bool, _option(_RUNNING, "Start a command once, and send it one line for each attempt.", "--keep-alive")
    ] = False,
    detector_folder: Annotated[
        Path | None, _option(_RUNNING, "The one folder that the sandbox shows the detector.", metavar="DIR")
    ] = None,
    trust: Annotated[bool, _option(_RUNNING, "On a release, run detectors without the sandbox.", "--trust")] = False,
) -> None:
    """Score morph and attack detectors, where a high score means attack; or face matchers, on mask matrices."""
    from morphset.api.evaluate import IncompleteResults
    from morphset.evaluation.score_files.submission import FormCheck

    try:
        with progress() as report:
            results = morphset.evaluate(
                sets,
                detector,
                scores=scores,
                protocols=protocol,
                split=split,
                train=train,
                folds=folds,
                trained_elsewhere=trained_elsewhere,
                by=by,
                threshold=threshold,
                matcher=matcher,
                full=full,
                key=key,
                columns=columns,
                morphs=morphs,
                probes=probes,
                bona_fide=bona_fide,
                people=people,
                high_is_bona_fide=high_is_bona_fide,
                lenient=lenient,
                order=order,
                time_limit=time_limit,
                memory_limit=memory_limit,
                keep_alive=keep_alive,
                detector_folder=detector_folder,
                trust=trust,
                out=out,
                json=json_file,
                tables=tables,
                save_scores=save_scores,
                report=report,
                tell=say,
            )
    except IncompleteResults as error:
        say(f"\n{error.results.text()}")
        raise
    say(f"\n{results.text()}")
    if not isinstance(results, FormCheck):
        say_where_the_rest_is(out, json_file, tables)
