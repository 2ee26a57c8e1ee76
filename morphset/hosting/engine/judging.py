"""Taking one entry from its upload to its totals."""

import re
from collections.abc import Callable
from pathlib import Path

from morphset.detectors.base import Detector, DetectorRejected, RunOptions
from morphset.detectors.load import load_detector
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.score import score
from morphset.evaluation.judge import judge as judge_scores
from morphset.evaluation.score_files.reading import read_scores
from morphset.evaluation.scores import Scores
from morphset.hosting.engine.benchmarks import open_benchmark
from morphset.hosting.engine.programs import detector_of
from morphset.hosting.engine.totals import rounds_of, totals_of
from morphset.hosting.engine.trial_run import EntryRejected, TrialLog
from morphset.hosting.folders import HeldBenchmark
from morphset.hosting.messages import Job, Progress, Rejected, Scored
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sets.training import training_set
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError
from morphset.support.progress import quiet

Tell = Callable[[Progress], None]
_ADVICE_ON_OPTIONS = re.compile(r"(?<=\.) [^.]*--(lenient|columns).*", re.DOTALL)
_SCORE_FILE_FORM = "It needs the columns task and score, and one row for each task."
_PERCENT_STEP = 5
"""Progress is coarse, so that an entry cannot signal what it sees by how long it takes over each image."""


def judge(job: Job, upload: Path, held: HeldBenchmark, secrets: list[Path], tell: Tell) -> Scored | Rejected:
    """`upload` lies in an empty folder, which is used as scratch space."""
    benchmark = open_benchmark(held)
    log = TrialLog()
    try:
        if job.kind == "baseline":
            tell(Progress(stage="running"))
            return _scored(benchmark, _baseline_scores(job.baseline, held, benchmark), log)
        if job.kind == "scores":
            return _scored(benchmark, _file_scores(upload, held, benchmark), log)
        limits = Limits(seconds=job.seconds, memory_mb=job.memory_mb, processes=job.processes, disk_mb=job.disk_mb)
        options = RunOptions(limits=limits, secrets=secrets, log=quiet, trial_log=log.write)
        return _sealed_run(detector_of(job, upload, benchmark, log), benchmark, options, log, tell)
    except (EntryRejected, DetectorRejected) as rejection:
        return Rejected(log=log.text, reason=str(rejection))


def _sealed_run(
    detector: Detector, benchmark: Benchmark, options: RunOptions, log: TrialLog, tell: Tell
) -> Scored | Rejected:
    """Of each attempt only the score and the time are kept. Why it failed is text that the entry chose."""

    def report(stage: str, done: int, total: int) -> None:
        percent = 100 * (done - 1) // total
        tell(Progress(stage="running", percent=percent - percent % _PERCENT_STEP, log=log.text))

    scores = score(detector, benchmark, options, report)
    return _scored(benchmark, Scores("entry", scores.values), log, scores.seconds, scores.over_limit)


def _scored(
    benchmark: Benchmark, scores: Scores, log: TrialLog, seconds: float | None = None, over_limit: int = 0
) -> Scored | Rejected:
    result = judge_scores(benchmark, [scores])
    if not result.detectors:
        return Rejected(log=log.text, reason=result.left_out[scores.detector])
    return Scored(log=log.text, totals=totals_of(result, seconds, over_limit), rounds=rounds_of(result))


def _file_scores(upload: Path, held: HeldBenchmark, benchmark: Benchmark) -> Scores:
    if held.offer.hosted:  # the messages below name tasks, which only a public release has handed out
        raise EntryRejected("This benchmark's images are not public, so it takes programs and no score files.")
    path = upload.rename(upload.with_name("scores.csv"))
    # The reader's messages go to the entrant and cost no quota, so it must not be given the labels.
    unlabelled = benchmark.with_tasks(Trial(task.task, task.image, task.probe) for task in benchmark.tasks)
    try:
        return read_scores(path, unlabelled)
    except MorphsetError as error:
        message = str(error).replace(str(path), "The score file")
        raise EntryRejected(f"{_ADVICE_ON_OPTIONS.sub('', message)} {_SCORE_FILE_FORM}") from error


def _baseline_scores(name: str, held: HeldBenchmark, benchmark: Benchmark) -> Scores:
    """Baselines run outside the sandbox, so the site may only pick among those that the host named on this machine."""
    if name not in held.offer.baselines:
        raise MorphsetError(f"The site asks for the baseline {name!r}, which was not added here.")
    detector = load_detector(name)
    if detector.learns:
        detector = detector.fit(training_set(benchmark, open_set(held.train or held.release)))
    return score(detector, benchmark)
