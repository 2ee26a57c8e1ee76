"""Worker processes that can be killed one by one, and that never outlive whoever started them.

multiprocessing's workers import the caller's script again. With loky 3.7, killing one of two workers failed all six
tasks that were running or queued, and both workers of a killed parent were still alive ten seconds later.
"""

import os
import queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from morphset.pipelines.execution.children import Child, Disconnected, Parent, portable
from morphset.support.errors import MorphsetError

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""Otherwise glibc hands each image's memory back to the system, which must clear it for the next image."""
_TRIES = 3
_WAKE_SECONDS = 0.2


def thread_limits(count: int) -> dict[str, str]:
    """The environment that holds a new process's libraries to so many threads."""
    return dict.fromkeys(_THREAD_LIMITS, str(count))


def all_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def as_they_end(futures: Iterable[Future[Any]]) -> Iterator[Future[Any]]:
    """Like `concurrent.futures.as_completed`, but it wakes often, since on Windows Ctrl-C cannot break a wait."""
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    pending = set(futures)
    for future in pending:
        future.add_done_callback(ended.put)
    while pending:
        with suppress(queue.Empty):
            future = ended.get(timeout=_WAKE_SECONDS)
            pending.remove(future)
            yield future


class Pool:
    """A runner. Workers start when first needed, in the folder that was current when the pool was made."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._folder = Path.cwd()
        self._closed = False
        self._started: list[Child] = []
        self._idle: queue.LifoQueue[Child | None] = queue.LifoQueue()
        for _ in range(size):
            self._idle.put(None)  # a place whose worker has not been started

    def run(self, work: Callable[[Any], Any], batch: Any) -> Any:
        """Wait for a free worker, and return `work(batch)` from it. A worker that dies is replaced."""
        child = self._idle.get()
        try:
            for _ in range(_TRIES):
                if self._closed:
                    raise MorphsetError("The work was stopped.")
                if child is None:
                    child = Child(__name__, thread_limits(1) | _KEEP_FREED_MEMORY, folder=self._folder)
                    self._started.append(child)
                try:
                    child.send((work, batch))
                    result, error = child.receive()
                except Disconnected:
                    child.end()
                    child = None
                    continue
                if error:
                    raise error
                return result
            raise MorphsetError(f"A worker died {_TRIES} times on one batch. Out of memory? Try fewer `workers=`.")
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
            index_of = {threads.submit(self.run, work, batch): index for index, batch in enumerate(batches)}
            for future in as_they_end(index_of):
                future.result()
                yield index_of[future]
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def stop(self) -> None:
        self._closed = True
        for child in list(self._started):
            child.process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for child in self._started:
            child.end()


def serve() -> None:
    """The main function of a worker."""
    parent = Parent(on_orphaned=lambda: os._exit(0))
    while True:
        work, batch = parent.inbox.get()
        try:
            parent.send((work(batch), None))
        except Exception as error:
            parent.send((None, portable(error)))
