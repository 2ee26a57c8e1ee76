"""A detector's process: talking to it under a time limit, and ending it with all that it started."""

import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any, Self

import psutil

from morphset.detectors.sandbox.limits import AttemptFailed, LimitExceeded
from morphset.support.errors import MorphsetError
from morphset.support.processes import kill_tree, own_group

_KEPT_BYTES = 1 << 16
_CHECK_SECONDS = 0.05


class Process:
    """Only the end of each output is kept, so a detector that prints without pause fills neither memory nor disk."""

    def __init__(self, words: Sequence[str], takes_input: bool = True, **popen_options: Any) -> None:
        pipe = subprocess.PIPE
        stdin = pipe if takes_input else subprocess.DEVNULL
        try:
            self._popen = subprocess.Popen(
                words, stdin=stdin, stdout=pipe, stderr=pipe, bufsize=0, **own_group(), **popen_options
            )
        except OSError as error:
            raise MorphsetError(f"{words[0]} cannot be started: {error.strerror}") from error
        self._changed = threading.Condition()
        self._output = bytearray()
        self._errors = bytearray()
        self._exited = self._stopped = False
        self._readers = [
            _in_thread(self._collect, self._popen.stdout, self._output),
            _in_thread(self._collect, self._popen.stderr, self._errors),
        ]
        _in_thread(self._note_exit)

    def send(self, data: bytes) -> None:
        """Returns at once, even if the detector never reads."""
        _in_thread(self._write, data)

    def read_line(self, seconds: float, is_gone: Callable[[], bool] = lambda: False) -> str:
        """`is_gone` tells if the one that should answer, where that is not the process itself, has ended."""
        self.wait_until(lambda: b"\n" in self._output or self._exited or is_gone(), seconds)
        if b"\n" not in self._output and self._exited:
            self._finish()
        with self._changed:
            line, newline, rest = self._output.partition(b"\n")
            self._output[:] = rest
        if not newline:
            raise AttemptFailed(f"it ended without an answer ({self._exit_cause()})")
        return line.decode(errors="replace")

    def read_to_end(self, seconds: float) -> str:
        """The end of the output of a program that takes no input and must exit with status 0."""
        if self._popen.stdin:
            self._popen.stdin.close()
        self.wait_until(lambda: self._exited, seconds)
        self._finish()
        if self._popen.returncode:
            raise AttemptFailed(self._exit_cause())
        return self._output.decode(errors="replace")

    def take_log(self) -> str:
        """What it has written to standard error since the last call."""
        return self._take(self._errors)

    def take_output(self) -> str:
        return self._take(self._output)

    def _take(self, kept: bytearray) -> str:
        with self._changed:
            text = kept.decode(errors="replace")
            kept.clear()
        return text

    @property
    def pipes(self) -> list[IO[bytes]]:
        """Those that carry its output."""
        return [pipe for pipe in (self._popen.stdout, self._popen.stderr) if pipe]

    def stop(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        descendants = self.descendants()
        kill_tree(self._popen.pid)
        for descendant in descendants:  # some may have left the process group, as bubblewrap's do
            with suppress(psutil.Error):
                descendant.kill()
        self._popen.wait()
        for reader in self._readers:
            reader.join(timeout=2)
        if self._popen.stdin:
            self._popen.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _check_running(self) -> None:
        """Called often while we wait. The sandbox checks its limits here."""

    def _finish(self) -> None:
        """Called once the process has exited by itself."""
        self.stop()

    def descendants(self) -> list[psutil.Process]:
        if self._exited:
            return []
        try:
            return psutil.Process(self._popen.pid).children(recursive=True)
        except psutil.NoSuchProcess:
            return []

    def _exit_cause(self) -> str:
        last_lines = self._errors.decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"exit status {self._popen.returncode}", *last_lines])

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            with self._changed:
                if self._changed.wait_for(condition, min(_CHECK_SECONDS, deadline - time.monotonic())):
                    return
            if time.monotonic() >= deadline:
                raise LimitExceeded(f"no answer in {seconds:g} s")
            self._check_running()

    def _collect(self, pipe: IO[bytes], kept: bytearray) -> None:
        with pipe:
            while chunk := pipe.read(_KEPT_BYTES):
                with self._changed:
                    kept += chunk
                    del kept[:-_KEPT_BYTES]
                    self._changed.notify_all()

    def _note_exit(self) -> None:
        self._popen.wait()
        with self._changed:
            self._exited = True
            self._changed.notify_all()

    def _write(self, data: bytes) -> None:
        unsent = memoryview(data)
        # A detector that has ended closes the pipe. Whoever waits for its answer reports that.
        with suppress(OSError, ValueError):
            while unsent and self._popen.stdin:
                unsent = unsent[self._popen.stdin.write(unsent) :]


def _in_thread(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
