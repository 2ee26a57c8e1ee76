"""What all runners have in common, and the loop over the attempts."""

import math
import queue
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from morphset.detectors.base import Attempt, Failure, Log, Outcome, Outcomes
from morphset.detectors.sandbox.limits import AttemptFailed, LimitExceeded
from morphset.pipelines.execution.workers import as_they_end
from morphset.support.progress import quiet

_LONGEST_CAUSE = 500


class Runner(ABC):
    """The detector's faults raise AttemptFailed."""

    log: Log = staticmethod(quiet)
    """Told what the detector writes to standard error."""
    output_log: Log = staticmethod(quiet)
    """Told what a command writes to standard output."""

    def load(self) -> None:  # noqa: B027 (a command has nothing to load)
        """Do now what the first attempt would have to."""

    @abstractmethod
    def score(self, attempt: Attempt) -> float: ...

    def close(self) -> None:  # noqa: B027
        """End its process. Another thread may call this during an attempt, which then fails."""


def outcome_of(runner: Runner, attempt: Attempt) -> Outcome:
    started = time.monotonic()
    value: float | Failure
    try:
        score = runner.score(attempt)
        value = score if math.isfinite(score) else Failure(f"the score is {score}")
    except AttemptFailed as failure:
        value = Failure(str(failure)[:_LONGEST_CAUSE], over_limit=isinstance(failure, LimitExceeded))
    return Outcome(value, time.monotonic() - started)


def run_attempts(runners: Sequence[Runner], attempts: Sequence[Attempt]) -> Outcomes:
    """Each runner takes the next attempt as soon as it is free. All are closed at the end."""
    try:
        if len(runners) == 1:
            for place, attempt in enumerate(attempts):
                yield place, outcome_of(runners[0], attempt)
        else:
            yield from _side_by_side(runners, attempts)
    finally:
        for runner in runners:
            runner.close()


def _side_by_side(runners: Sequence[Runner], attempts: Sequence[Attempt]) -> Outcomes:
    free: queue.SimpleQueue[Runner] = queue.SimpleQueue()
    for runner in runners:
        free.put(runner)

    def on_a_free_runner(place: int) -> tuple[int, Outcome]:
        runner = free.get()
        try:
            return place, outcome_of(runner, attempts[place])
        finally:
            free.put(runner)

    with ThreadPoolExecutor(len(runners)) as threads:
        try:
            for future in as_they_end([threads.submit(on_a_free_runner, place) for place in range(len(attempts))]):
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for runner in runners:
                runner.close()
