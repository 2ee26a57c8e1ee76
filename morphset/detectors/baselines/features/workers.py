"""The worker processes of all feature stores. Starting one and loading its models takes seconds, so they linger."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from morphset.pipelines.execution.workers import Pool

_IDLE_SECONDS = 30
"""Long enough for a classifier to learn between two measurements."""
_lock = threading.Lock()
_idle: dict[tuple[object, ...], tuple[Pool, threading.Timer]] = {}


@contextmanager
def borrowed_pool(size: int) -> Iterator[Pool]:
    """Workers that were interrupted are ended, and not handed on."""
    kind = (os.getpid(), size, Path.cwd(), tuple(sys.path))
    with _lock:
        pool, timer = _idle.pop(kind, None) or (Pool(size), None)
    if timer:
        timer.cancel()
    try:
        yield pool
    except BaseException:
        pool.__exit__()
        raise
    timer = threading.Timer(_IDLE_SECONDS, _end, (kind, pool))
    timer.daemon = True
    with _lock:
        is_kept = _idle.setdefault(kind, (pool, timer))[0] is pool
    if is_kept:
        timer.start()
    else:
        pool.__exit__()


def end_idle_workers() -> None:
    for kind, (pool, _) in list(_idle.items()):
        _end(kind, pool)


def _end(kind: tuple[object, ...], pool: Pool) -> None:
    with _lock:
        if _idle.get(kind, (None,))[0] is not pool:
            return
        del _idle[kind]
    pool.__exit__()
