"""The command that scores detectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphset.api.outputs import check_outputs, refuse_overwriting, write_document, write_into
from morphset.cli.display import JsonOption, progress, say
from morphset.cli.options import ColumnsOption, say_reading
from morphset.cli.results import (
    ByOption,
    MorphsOption,
    PageOption,
    ProbesOption,
    TablesOption,
    say_where_the_rest_is,
)
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic

if TYPE_CHECKING:
    from morphset.detectors.base import Detector
    from morphset.evaluation.scores import Direction, Scores
    from morphset.sets.benchmark import Benchmark


def evaluate(
    sets: Annotated[
        list[Path],
        typer.Argument(metavar="DIR|RELEASE|TABLE|FOLDER...", help="The sets to test on: ours, or someone else's."),
    ],
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Such as smad-digital. Repeatable. Default: the headline protocols."),
    ] = None,
    scores: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A score table or NIST log. Repeatable.")
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|COMMAND",
            help="prnu, sse, deep, mblbp, bsif, dfr, wl, dr, fade, fusion, a trained file, module:function "
            "or a command. Repeatable.",
        ),
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A release's key. Without it, only the form of score files is checked."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, dev, test, or all for detectors trained elsewhere. Default: test.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="K", help="Test on everyone, with baselines cross-validated by person.")
    ] = None,
    train: Annotated[
        list[Path] | None, typer.Option(metavar="DIR|TABLE", help="A set that baselines learn from. Repeatable.")
    ] = None,
    by: ByOption = None,
    threshold: Annotated[float | None, typer.Option(help="For APCER, BPCER and ACER. Default: 0.5.")] = None,
    high_is_bona_fide: Annotated[
        bool | None,
        typer.Option("--high-is-bona-fide/--high-is-morph", help="The direction of your scores.", show_default=False),
    ] = None,
    lenient: Annotated[bool, typer.Option("--lenient", help="Count missing and NaN scores as failures.")] = False,
    order: Annotated[Path | None, typer.Option(metavar="FILE", help="The images of a bare matrix, one a line.")] = None,
    columns: ColumnsOption = None,
    morphs: MorphsOption = None,
    probes: ProbesOption = None,
    time_limit: Annotated[
        float, typer.Option("--time-limit", "--timeout", min=0.01, help="A detector's seconds for one attempt.")
    ] = 60,
    trust: Annotated[
        bool, typer.Option("--trust", help="On a release, run detectors as you, without the sandbox.")
    ] = False,
    keep_alive: Annotated[
        bool, typer.Option("--keep-alive", help="Start a command once, and send it one line for each attempt.")
    ] = False,
    memory_limit: Annotated[int, typer.Option(min=64, metavar="MB", help="A sandboxed detector's memory.")] = 4096,
    out: PageOption = None,
    json_file: JsonOption = None,
    tables: TablesOption = None,
    save_scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Write one detector's scores to a file, or those of all to a folder."),
    ] = None,
) -> None:
    """Score morph and attack detectors, where a high score means attack; or face matchers, on mask matrices."""
    from morphset.api.results import Results
    from morphset.detectors.base import RunOptions
    from morphset.detectors.sandbox.limits import Limits
    from morphset.detectors.score import score
    from morphset.detectors.study import Plan, Request, open_sets
    from morphset.evaluation.score_files.reading import SCORE_COLUMNS
    from morphset.evaluation.verification.systems import PAIR_COLUMNS
    from morphset.manifests.inputs.columns import Columns
    from morphset.sets.open import are_for_matchers
    from morphset.sets.release import is_release

    scores = scores or []
    detector = detector or []
    train = train or []
    protocol = protocol or []
    given = Columns.parse(columns)
    high_means: Direction | None = None
    if high_is_bona_fide is not None:
        high_means = "bona_fide" if high_is_bona_fide else "attack"
    set_columns = given.without([*SCORE_COLUMNS, *PAIR_COLUMNS]) if scores else given
    sources, train_sources = open_sets(sets, train, key, set_columns, morphs or [], probes or [], protocol)
    if are_for_matchers(protocol) or any(source.kind == "verification" for source in sources):
        from morphset.cli.verification import VerificationRun

        if len(sets) > 1 or folds or train or by or save_scores or threshold is not None:
            raise MorphsetError(
                "Matchers are scored on one set, without --folds, --train, --by, --threshold or --save-scores."
            )
        VerificationRun(
            data=sources[0],
            protocols=protocol,
            split=split,
            key=key,
            score_files=scores,
            matchers=detector,
            columns=given,
            is_similarity=high_is_bona_fide,
            lenient=lenient,
            order=order,
        ).write(out, json_file, tables)
        return
    if key is None and any(map(is_release, sets)):
        if detector or not scores or len(sets) > 1 or out or json_file or tables or save_scores:
            raise MorphsetError("A release's labels need --key FILE. Without it, only --scores FILE can be checked.")
        _check_submissions(sets[0], protocol, scores, columns)
        return

    if save_scores and not detector:
        raise MorphsetError("--save-scores needs a --detector.")
    is_one_run = len(detector) == len(sets) == 1 and len(protocol) <= 1 and len(train) <= 1
    score_folder = save_scores if save_scores and (save_scores.is_dir() or not is_one_run) else None
    score_file = None if score_folder else save_scores
    if score_folder and score_folder.suffix.lower() == ".csv":
        raise MorphsetError("With several detectors or protocols, --save-scores takes a folder.")
    inputs = [key, *sets, *train, *scores, *map(Path, detector)]
    check_outputs(out, [tables, score_folder])
    refuse_overwriting([out, json_file, score_file], inputs)

    reads_tables = any(source.origin == "foreign" and source.path.is_file() for source in (*sources, *train_sources))
    if score_file and not protocol and len(sources[0].default_protocols()) > 1:
        raise MorphsetError("To save scores to one file, name one --protocol.")
    plan = Plan(
        Request(
            sources=sources,
            protocols=protocol,
            split=split,
            score_files=scores,
            detectors=detector,
            train_sources=train_sources,
            folds=folds,
            by=by or [],
            threshold=threshold,
            high_means=high_means,
            lenient=lenient,
            keep_alive=keep_alive,
            score_columns=given.only(SCORE_COLUMNS) if reads_tables else given,
        )
    )
    say_reading(plan.reading())
    with progress() as report:

        def run(loaded: "Detector", test: "Benchmark", learning: "Benchmark | None") -> "Scores":
            trained = loaded.fit(learning, learning.dev, report) if learning else loaded
            limits = Limits(seconds=time_limit, memory_mb=memory_limit)
            return score(trained, test, RunOptions(trust, limits, [*filter(None, [key]), *train]), report)

        study = Results(sources, *plan.run(run, report))

    if score_file:
        for _, content in study.score_files():
            write_atomic(score_file, content)
    if score_folder:
        write_into(score_folder, study.score_files(), [*inputs, out, json_file])
    if json_file:
        write_atomic(json_file, study.json())
    if out or tables:
        write_document(study.document(), out, tables, [*inputs, json_file, score_file])
    say()
    say(study.text())
    say_where_the_rest_is(out, json_file, tables)
    study.raise_if_incomplete()


def _check_submissions(release: Path, protocols: Sequence[str], files: Sequence[Path], columns: ColumnsOption) -> None:
    from morphset.evaluation.score_files.submission import check_submissions

    checked = check_submissions(release, protocols, files, columns)
    say_reading(checked.reading)
    if checked.refused:
        raise MorphsetError("\n".join(checked.refused.values()))
    say("The form is right. Error rates need the release's --key, which its organisers hold.")
