"""Taking one entry from its upload to its totals. `morphset.evaluate` scores it, so the board shows what that gives."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from morphset.api.evaluate import IncompleteResults, evaluate
from morphset.api.results import Results
from morphset.detectors.base import DetectorRejected, RunOptions
from morphset.detectors.sandbox.limits import Limits
from morphset.hosting.engine.baselines import learns
from morphset.hosting.engine.benchmarks import open_benchmark
from morphset.hosting.engine.programs import in_plain_words
from morphset.hosting.engine.totals import rounds_of, totals_of
from morphset.hosting.engine.trial_run import EntryRejected, TrialLog
from morphset.hosting.engine.uploads import detector_of
from morphset.hosting.folders import HeldBenchmark
from morphset.hosting.messages import Job, Progress, Rejected, Scored
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report, quiet

Tell = Callable[[Progress], None]
_ENTRY = "entry"
_ADVICE_ON_KEYWORDS = re.compile(r"[^.;]*`[a-z_]+=[^`]*`[^.]*\.?")
_SCORE_FILE_FORM = "It needs the columns task and score, and one row for each task."
_PERCENT_STEP = 5
"""Progress is coarse, so that an entry cannot signal what it sees by how long it takes over each image."""


def judge(
    job: Job, upload: Path, held: HeldBenchmark, secrets: list[Path], tell: Tell, resume: Path | None
) -> Scored | Rejected:
    """`upload` lies in an empty folder, which is used as scratch space. `resume` keeps the outcomes so far."""
    benchmark = open_benchmark(held)
    log = TrialLog()
    limits = Limits(seconds=job.seconds, memory_mb=job.memory_mb, processes=job.processes, disk_mb=job.disk_mb)
    try:
        if job.kind == "scores":
            return _outcome(job, _of_a_score_file(upload, held), log)
        if job.kind == "baseline":
            return _outcome(job, _of_a_baseline(job.baseline, held, secrets, tell), log)
        options = RunOptions(limits=limits, secrets=secrets, resume=resume, log=quiet, trial_log=log.write)
        detector = detector_of(job, upload, benchmark, log)
        detector.name = _ENTRY
        return _outcome(job, _evaluated(held, detectors=detector, run_options=options, report=_told(tell, log)), log)
    except (EntryRejected, DetectorRejected) as rejection:
        return Rejected(log=log.text, reason=in_plain_words(str(rejection)))


def _evaluated(held: HeldBenchmark, **options: Any) -> Results:
    try:
        results = evaluate(held.release, key=held.key, protocols=held.offer.protocol, **options)
    except IncompleteResults as incomplete:
        results = incomplete.results
    assert isinstance(results, Results)
    return results


def _of_a_score_file(upload: Path, held: HeldBenchmark) -> Results:
    if held.offer.hosted:  # the messages below name tasks, which only a public release has handed out
        raise EntryRejected("This benchmark's images are not public, so it takes programs and no score files.")
    path = upload.rename(upload.with_name("scores.csv"))
    try:
        return _evaluated(held, scores={_ENTRY: path})
    except MorphsetError as error:
        message = _ADVICE_ON_KEYWORDS.sub("", str(error).replace(str(path), "The score file"))
        raise EntryRejected(f"{message.rstrip(' .;')}. {_SCORE_FILE_FORM}") from error


def _of_a_baseline(name: str, held: HeldBenchmark, secrets: list[Path], tell: Tell) -> Results:
    """Baselines run outside the sandbox, so the site may only pick among those that the host named on this machine."""
    if name not in held.offer.baseline_names:
        raise MorphsetError(f"The site asks for the baseline {name!r}, which was not added here.")

    def report(stage: str, done: int, total: int) -> None:
        tell(Progress(stage="running"))

    train = held.train if learns(name) else None
    return _evaluated(
        held, detectors={_ENTRY: name}, train=train, run_options=RunOptions(secrets=secrets), report=report
    )


def _told(tell: Tell, log: TrialLog) -> Report:
    """The entry's attempts are the first work that is reported. The matcher's may follow."""
    stages: list[str] = []

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages.append(stage)
        percent = 100 * done // total if stage == stages[0] else 100
        tell(Progress(stage="running", percent=percent - percent % _PERCENT_STEP, log=log.text))

    return report


def _outcome(job: Job, results: Results, log: TrialLog) -> Scored | Rejected:
    (part,) = results.parts
    if _ENTRY not in part.result.rounds:
        # The commonest cause is text that the entry chose after it had seen sealed images, so it stays here.
        reason = f"It failed on all {len(part.benchmark.tasks):,} tasks, so it has no rates."
        return Rejected(log=log.text, reason=reason, met_sealed_data=job.kind != "scores")
    seconds, over_limit = None, 0
    if job.kind in ("onnx", "archive"):
        seconds, over_limit = part.computed[0].seconds, part.computed[0].over_limit
    totals = totals_of(part.result, _ENTRY, seconds, over_limit)
    return Scored(log=log.text, totals=totals, rounds=rounds_of(part.result, _ENTRY))
