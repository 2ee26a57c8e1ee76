"""Scoring detectors, or face matchers, on any set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from morphset.api.matcher_results import MatcherResults, evaluate_matchers
from morphset.api.named import Given, named
from morphset.api.outputs import check_outputs, refuse_overwriting, write_into
from morphset.api.results import Results
from morphset.detectors.base import Detector, RunOptions
from morphset.detectors.load import load_detector
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.study.plan import Plan
from morphset.detectors.study.request import Request
from morphset.evaluation.metrics.thresholds import parse_threshold
from morphset.evaluation.score_files.matching import GivenFile
from morphset.evaluation.score_files.reading import SCORE_COLUMNS
from morphset.evaluation.score_files.submission import FormCheck, check_form
from morphset.evaluation.scores import Direction
from morphset.evaluation.verification.systems import PAIR_COLUMNS
from morphset.manifests.inputs.columns import Columns, GivenColumns
from morphset.sets.naming import distinct_names
from morphset.sets.open import GivenPath, GivenPaths, GivenWords, are_for_matchers, as_list, open_set
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.files import write_atomic
from morphset.support.progress import Report, Tell, quiet, silent

GivenSets = GivenPath | TrialSet | Sequence[GivenPath | TrialSet] | None
_DIRECTIONS: dict[bool | None, Direction | None] = {True: "bona_fide", False: "attack", None: None}


class IncompleteResults(MorphsetError):
    """A detector or a score file got no rates. `results` holds those of the others, and the outputs are written."""

    results: Results


def evaluate(
    sets: GivenSets,
    detectors: Given = None,
    *,
    scores: Given = None,
    protocols: GivenWords = None,
    split: str | None = None,
    # What the detectors learn from
    train: GivenSets = None,
    folds: int | None = None,
    trained_elsewhere: bool = False,
    # What is counted
    by: GivenWords = None,
    threshold: float | str | None = None,
    matcher: bool = True,
    full: bool = False,
    # How the sets and the score files are read
    key: GivenPath | None = None,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    bona_fide: GivenWords = None,
    people: str | None = None,
    high_is_bona_fide: bool | None = None,
    lenient: bool = False,
    order: GivenPath | None = None,
    # How the detectors run
    time_limit: float = 60,
    memory_limit: int = 4096,
    keep_alive: bool = False,
    detector_folder: GivenPath | None = None,
    trust: bool = False,
    run_options: RunOptions | None = None,
    # What is written
    out: GivenPath | None = None,
    json: GivenPath | None = None,
    tables: GivenPath | None = None,
    save_scores: GivenPath | None = None,
    report: Report = silent,
    tell: Tell = quiet,
) -> Results | MatcherResults | FormCheck:
    """Error rates by protocol. On a release without its `key`, only the form of the score files is checked.

    `detectors` and `scores` are each one, a list, or a mapping from the names that the tables shall show.
    `run_options` are the hosting engine's, and stand in place of `trust` and the limits.
    """
    given_detectors = named(detectors)
    files = [GivenFile(Path(path).expanduser(), name) for name, path in named(scores)]
    wanted = as_list(protocols)
    key, order, page, json, tables, save_scores = map(_path, (key, order, out, json, tables, save_scores))
    given_columns = Columns.parse(columns)
    set_columns = given_columns.without([*SCORE_COLUMNS, *PAIR_COLUMNS]) if files else given_columns

    if (morphs or probes) and len(_several(sets)) > 1:
        raise MorphsetError(
            "`morphs=` and `probes=` go with one folder of bona fide images. Give several sets as tables."
        )
    tested = [
        open_set(one, key, set_columns, morphs, probes, bona_fide=bona_fide, people=people, protocols=wanted)
        for one in _several(sets)
    ]
    tested, learnt_from = _with_training_sets(tested, _several(train), set_columns)
    reads_tables = any(data.origin == "foreign" and data.path.is_file() for data in (*tested, *learnt_from))
    score_columns = given_columns.only([*SCORE_COLUMNS, *PAIR_COLUMNS]) if reads_tables else given_columns

    inputs = [key, order, *(data.path for data in (*tested, *learnt_from)), *(file.path for file in files)]
    inputs += [Path(one) for _, one in given_detectors if isinstance(one, str | Path)]
    check_outputs(page, [tables])
    refuse_overwriting([page, json], inputs)

    results: Results | MatcherResults
    if any(not data.has_answers for data in tested):
        if given_detectors or not files or len(tested) > 1 or page or json or tables or save_scores:
            raise MorphsetError("A release's labels need `key=`. Without it, only the form of `scores=` is checked.")
        return check_form(tested[0], wanted, files, score_columns, order)
    if are_for_matchers(wanted) or any(data.kind == "verification" for data in tested):
        if len(tested) > 1 or folds or train or by or save_scores or threshold is not None:
            raise MorphsetError(
                "Matchers are scored on one set, without `folds=`, `train=`, `by=`, `threshold=` or `save_scores=`."
            )
        results = evaluate_matchers(
            tested[0],
            wanted,
            split,
            given_detectors,
            files,
            columns=score_columns,
            order=order,
            is_similarity=high_is_bona_fide,
            lenient=lenient,
            full=full,
            inputs=inputs,
            report=report,
            tell=tell,
        )
    else:
        loaded, not_loaded = _load(given_detectors, _path(detector_folder), keep_alive)
        secrets = [*filter(None, [key]), *(data.path for data in learnt_from)]
        request = Request(
            sets=tested,
            protocols=wanted,
            split=split,
            detectors=loaded,
            not_loaded=not_loaded,
            score_files=files,
            score_columns=score_columns,
            train_sets=learnt_from,
            folds=folds,
            trained_elsewhere=trained_elsewhere,
            with_matcher=matcher,
            by=as_list(by),
            threshold=parse_threshold(threshold),
            high_means=_DIRECTIONS[high_is_bona_fide],
            lenient=lenient,
            full=full,
            options=run_options or RunOptions(trust, Limits(seconds=time_limit, memory_mb=memory_limit), secrets),
        )
        results = _run(request, save_scores, inputs, [page, json], report, tell)

    if json:
        write_atomic(json, results.json())
    if page:
        write_atomic(page, results.page())
    if tables:
        results.write_tables(tables)
    if isinstance(results, Results):
        _require_complete(results)
    return results


def _load(
    given: Sequence[tuple[str | None, Any]], folder: Path | None, keep_alive: bool
) -> tuple[list[Detector], dict[str, MorphsetError]]:
    """One that cannot be loaded does not stop the others."""
    loaded = []
    errors = {}
    for name, one in given:
        try:
            loaded.append(load_detector(one, name, folder=folder, keep_alive=keep_alive))
        except MorphsetError as error:
            errors[name or str(one)] = error
    return loaded, errors


def _run(
    request: Request,
    saved: Path | None,
    inputs: list[Path | None],
    outputs: list[Path | None],
    report: Report,
    tell: Tell,
) -> Results:
    to_one_file = saved is not None and _is_one_file(saved, request)
    if to_one_file:
        refuse_overwriting([saved, *outputs], inputs)
    else:
        check_outputs(None, [saved])
    plan = Plan(request, report)
    for line in plan.reading():
        tell(line)
    found = plan.run()
    results = Results(request.sets, found.parts, found.cross_database, found.left_out, [*inputs, *outputs, saved])
    if saved and to_one_file:
        for _, content in results.score_files():
            write_atomic(saved, content)
    elif saved:
        write_into(saved, results.score_files(), [*inputs, *outputs])
    return results


def _is_one_file(saved: Path, request: Request) -> bool:
    """Whether the scores go to a file of this name, and not into a folder."""
    detectors = len(request.detectors) + len(request.not_loaded)
    if not detectors:
        raise MorphsetError("`save_scores=` needs a detector.")
    is_one_run = detectors == len(request.sets) == 1 and len(request.train_sets) <= 1
    if saved.is_dir() or not is_one_run or len(request.protocols) > 1:
        if saved.suffix.lower() == ".csv":
            raise MorphsetError("With several detectors or protocols, `save_scores=` takes a folder.")
        return False
    if not request.protocols and len(request.sets[0].default_protocols()) > 1:
        raise MorphsetError("To save scores to one file, name one protocol with `protocols=`.")
    return True


def _require_complete(results: Results) -> None:
    try:
        results.raise_if_incomplete()
    except MorphsetError as error:
        incomplete = IncompleteResults(str(error))
        incomplete.results = results
        raise incomplete from None


def _with_training_sets(
    tested: list[TrialSet], train: Sequence[GivenPath | TrialSet], columns: Columns
) -> tuple[list[TrialSet], list[TrialSet]]:
    """The sets to test on and to learn from, each opened once and with a title of its own."""
    if not tested:
        raise MorphsetError("Name a set to test on.")
    opened = {data.path: data for data in tested}
    tested = list(opened.values())
    learnt_from = {}
    for one in train:
        path = one.path if isinstance(one, TrialSet) else Path(one).expanduser().resolve()
        if path not in opened:
            opened[path] = open_set(one, columns=columns)
        if opened[path].sealed:
            raise MorphsetError(f"{path} is a sealed release, so nothing may be trained on it.")
        learnt_from[path] = opened[path]
    for path, title in distinct_names(list(opened)).items():
        opened[path].title = title
    return tested, list(learnt_from.values())


def _several(given: GivenSets) -> Sequence[GivenPath | TrialSet]:
    if given is None:
        return []
    return given if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def _path(given: GivenPath | None) -> Path | None:
    return None if given is None else Path(given).expanduser()
