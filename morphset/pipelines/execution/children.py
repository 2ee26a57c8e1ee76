"""A Python process of our own, and the two ends of the pipes that carry pickles to it and back."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from morphset.support.errors import MorphsetError
from morphset.support.processes import own_group


class Disconnected(Exception):
    """The process at the other end of the pipe has ended."""


class Child:
    """Runs the function `serve` of a module in a new process."""

    def __init__(
        self, module: str, environment: dict[str, str], *, folder: Path | None = None, apart: bool = False
    ) -> None:
        """`folder` is its current folder. With `apart`, it gets a process group of its own."""
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path if entry)
        options = own_group() if apart else {}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {module} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**os.environ, **environment, "PYTHONPATH": search_path},
            **options,
        )

    def send(self, message: object) -> None:
        assert self.process.stdin
        _write(self.process.stdin, message)

    def receive(self) -> Any:
        assert self.process.stdout
        return _read(self.process.stdout)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            assert pipe
            with suppress(OSError):
                pipe.close()


class Parent:
    """The child's end of the pipes. `on_orphaned` is called as soon as the parent is gone, even in mid-task."""

    def __init__(self, on_orphaned: Callable[[], object]) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        # Libraries must not touch the pipes. What they print would spoil a message, and on Windows
        # loading a library can wait for ever while another thread reads standard input.
        os.dup2(2, 1)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        self._lock = threading.Lock()
        self.inbox: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._listen, args=(incoming, on_orphaned), daemon=True).start()

    def _listen(self, pipe: IO[bytes], on_orphaned: Callable[[], object]) -> None:
        try:
            while True:
                self.inbox.put(_read(pipe))
        except Disconnected:
            pass
        except Exception:
            traceback.print_exc()
        on_orphaned()

    def send(self, message: object) -> None:
        """If the parent is gone, the message is dropped: `on_orphaned` is about to end this process."""
        with self._lock, suppress(Disconnected):
            _write(self._outgoing, message)


def _write(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message)
    try:
        pipe.write(data)
        pipe.flush()
    except OSError as error:  # a broken pipe, which Windows reports as an invalid argument
        raise Disconnected from error


def _read(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        raise Disconnected from error


def portable(error: BaseException) -> BaseException:
    """An error that survives pickling. A fault of ours keeps its traceback."""
    if isinstance(error, MorphsetError):
        return MorphsetError(str(error))
    if isinstance(error, OSError):
        return error
    return RuntimeError("".join(traceback.format_exception(error)))
