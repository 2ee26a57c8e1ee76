"""Worker processes that can be killed one by one, and that never outlive whoever started them.

Unlike multiprocessing's, they do not import the caller's script again, and one death spoils no other's work.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import IO, Any, Self

from morphset.support.errors import MorphsetError

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
_TRIES = 3


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Child:
    """A Python module run in a process of its own, spoken to in pickles over its private pipes."""

    def __init__(self, module: str, environment: dict[str, str], own_group: bool = False) -> None:
        search = os.pathsep.join(filter(None, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {module} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **environment, "PYTHONPATH": search},
            start_new_session=own_group,
        )

    def send(self, message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(pickle.dumps(message))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        return pickle.load(self.process.stdout)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()


GONE = (EOFError, BrokenPipeError, pickle.UnpicklingError)
"""What talking to a dead child raises."""


class Parent:
    """The child's end of the pipes. `orphaned` is called as soon as the parent is gone, even in mid-task."""

    def __init__(self, orphaned: Callable[[], object]) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._out, self._lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
        os.dup2(2, 1)  # whatever a library prints must not land in the pipe
        self.inbox: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._listen, args=(os.fdopen(os.dup(0), "rb"), orphaned), daemon=True).start()

    def _listen(self, pipe: IO[bytes], orphaned: Callable[[], object]) -> None:
        try:
            while True:
                self.inbox.put(pickle.load(pipe))
        except GONE:
            pass
        except Exception:
            traceback.print_exc()
        orphaned()

    def send(self, message: object) -> None:
        with self._lock:
            self._out.write(pickle.dumps(message))
            self._out.flush()


def portable(error: BaseException) -> BaseException:
    """An error that survives pickling. A fault of ours keeps its traceback."""
    if isinstance(error, MorphsetError):
        return MorphsetError(str(error))
    return error if isinstance(error, OSError) else RuntimeError("".join(traceback.format_exception(error)))


class Pool:
    """A runner. Workers start when first needed."""

    def __init__(self, size: int) -> None:
        self.size, self._closed = size, False
        self._idle: queue.LifoQueue[Child | None] = queue.LifoQueue()
        self._all: list[Child] = []
        for _ in range(size):
            self._idle.put(None)

    def run(self, work: Callable[[Any], Any], batch: Any) -> Any:
        child = self._idle.get()
        try:
            for _ in range(_TRIES):
                if self._closed:
                    raise MorphsetError("The work was stopped.")
                if child is None:
                    self._all.append(child := Child(__name__, _ONE_THREAD))
                try:
                    child.send((work, batch))
                    result, error = child.receive()
                except GONE:
                    child.end()
                    child = None
                    continue
                if error:
                    raise error
                return result
            raise MorphsetError(f"A worker died {_TRIES} times on one batch. Out of memory? Try fewer --workers.")
        finally:
            self._idle.put(child)

    def warm(self, work: Callable[[Any], Any], argument: Any) -> None:
        """Have every worker do something in the background. If it fails, the real work will say why."""
        threads = ThreadPoolExecutor(self.size)
        for _ in range(self.size):
            threads.submit(self.run, work, argument)
        threads.shutdown(wait=False)

    def __call__(self, stage: str, work: Callable[[Any], Any], batches: Sequence[Any]) -> Iterator[int]:
        threads = ThreadPoolExecutor(self.size)
        try:
            futures = {threads.submit(self.run, work, batch): index for index, batch in enumerate(batches)}
            for future in as_completed(futures):
                future.result()
                yield futures[future]
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def stop(self) -> None:
        self._closed = True
        for child in list(self._all):
            child.process.kill()

    def __exit__(self, *_: object) -> None:
        self.stop()
        for child in self._all:
            child.end()


def serve() -> None:
    parent = Parent(lambda: os._exit(0))
    while True:
        work, batch = parent.inbox.get()
        try:
            parent.send((work(batch), None))
        except Exception as error:
            parent.send((None, portable(error)))
