"""Starting the flow's process, relaying its progress, and ending all that it started."""

import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from morphset.pipelines.build.stages import Job
from morphset.pipelines.execution.children import Child, Disconnected
from morphset.pipelines.execution.workers import as_they_end, thread_limits
from morphset.support.errors import MorphsetError
from morphset.support.processes import kill_tree
from morphset.support.progress import Report

_GRACE_SECONDS = 2


def launch(job: Job, workers: int, scheduler: str | None, report: Report) -> None:
    """Prefect reads its settings once, on import; a process of its own keeps ours apart from the caller's."""
    home = tempfile.mkdtemp(prefix="morphset-")  # not the dataset's folder: SQLite fails on shared storage
    child = Child(f"{__package__}.process", {"PREFECT_HOME": home, **thread_limits(workers)}, apart=True)
    try:
        child.send((job, workers, scheduler))
        failure = _relay_progress(child, report)
    except Disconnected as error:
        raise MorphsetError("The build's process was killed. Run the same command again to continue.") from error
    except KeyboardInterrupt:
        if sys.platform != "win32":  # there `terminate` gives no time either, and would hide the workers from us
            child.process.terminate()  # lets it tell a user's own Prefect server that the run ended
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(_GRACE_SECONDS)
        raise
    finally:
        kill_tree(child.process.pid)
        child.end()
        shutil.rmtree(home, ignore_errors=True)
    if failure:
        raise failure


def _relay_progress(child: Child, report: Report) -> BaseException | None:
    """The child sends tuples for `report`, and at last an error or None.

    A thread does the reading, since on Windows Ctrl-C cannot break a read from a pipe.
    """
    reader = ThreadPoolExecutor(1)
    try:
        while True:
            (reading,) = as_they_end([reader.submit(child.receive)])
            message = reading.result()
            if not isinstance(message, tuple):
                return message
            report(*message)
    finally:
        reader.shutdown(wait=False)
