"""A function that is loaded once, and of which a copy is forked for each attempt.

The loaded process never sees an image. It is the detector's own code, though, so nothing that it does is trusted:
`sandbox/template.py` checks from outside that a copy can pass nothing back.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from morphset.detectors.base import Attempt
from morphset.detectors.runners.workers import DetectorRaised, Setup, WorkerRunner, request_for, score_in
from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.limits import AttemptFailed, Limits
from morphset.detectors.sandbox.process import Process
from morphset.detectors.sandbox.template import CannotCopy, Template
from morphset.detectors.worker import REQUEST


class CopyingRunner(WorkerRunner):
    """A detector that cannot be copied, or that fails only as a copy, is loaded again for each attempt."""

    _sandbox: Sandbox

    def __init__(self, setup: Setup, limits: Limits, sandbox: Sandbox) -> None:
        super().__init__(replace(setup, copies=True), limits, sandbox)
        self._unforked = WorkerRunner(setup, limits, sandbox)
        self._inbox = tempfile.TemporaryDirectory()
        self._template: Template | None = None
        self._copies = True
        self._has_scored = False
        self._ended = False

    def score(self, attempt: Attempt) -> float:
        if not self._copies:
            return self._score_unforked(attempt)
        try:
            score = self._score_in_a_copy(attempt)
        except CannotCopy as reason:
            self._stop_copying(str(reason))
            return self._score_unforked(attempt)
        except AttemptFailed as failure:
            if self._ended or (self._has_scored and isinstance(failure, DetectorRaised)):
                raise
            # A copy lacks the threads that the load has started, and may fail for that alone.
            score = self._score_unforked(attempt)
            self._stop_copying("it fails in a forked process")
        self._has_scored = True
        return score

    def close(self) -> None:
        self._ended = True
        self._drop()
        self._unforked.close()
        self._inbox.cleanup()

    def _start(self) -> Process:
        self._template = None
        inbox = {str(Path(REQUEST).parent): Path(self._inbox.name)}
        return self._sandbox.start(self._setup.words, mounts=inbox, takes_input=False)

    def _score_in_a_copy(self, attempt: Attempt) -> float:
        request = request_for(attempt)
        process = self._loaded()
        template = self._template = self._template or Template(process, self._limits)
        file = Path(self._inbox.name, Path(REQUEST).name)
        try:
            copy = template.next_copy()
            file.write_bytes(request)
            copy.wake()
            answer = self._read_answer(process, self._limits.seconds, copy.is_gone)
        finally:
            file.unlink(missing_ok=True)
        if not template.start_afresh():
            self._drop()
        self.log(process.take_log())
        return score_in(answer)

    def _score_unforked(self, attempt: Attempt) -> float:
        self._unforked.log = self.log
        try:
            return self._unforked.score(attempt)
        finally:
            self._unforked.close()

    def _stop_copying(self, reason: str) -> None:
        self._copies = False
        self._drop()
        self.log(f"The detector is loaded again for each attempt, since {reason}.\n")
