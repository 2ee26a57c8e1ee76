"""Starting the flow's process, relaying its progress, and ending all that it started."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress

from morphset.pipelines.build.stages import Job
from morphset.pipelines.execution.workers import GONE, Child
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

_GRACE_SECONDS = 2


def launch(job: Job, workers: int, scheduler: str | None, report: Report) -> None:
    """Prefect reads its settings once, on import; a process of its own keeps ours apart from the caller's."""
    home = tempfile.mkdtemp(prefix="morphset-")  # not the dataset's folder: SQLite fails on shared storage
    child = Child(f"{__package__}.process", {"PREFECT_HOME": home}, own_group=True)
    try:
        child.send((job, workers, scheduler))
        while isinstance(message := child.receive(), tuple):
            report(*message)
    except GONE as error:
        raise MorphsetError("The build's process was killed. Run the same command again to continue.") from error
    except KeyboardInterrupt:
        child.process.terminate()  # lets it tell a user's own Prefect server that the run ended
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(_GRACE_SECONDS)
        raise
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.process.pid, signal.SIGKILL)
        child.end()
        shutil.rmtree(home, ignore_errors=True)
    if message:
        raise message
