"""The outcomes of runs that have not ended, from which an engine on the same folder goes on after a restart."""

import time
from contextlib import suppress
from pathlib import Path

from morphset.hosting.folders import EngineSettings, HeldBenchmark
from morphset.hosting.messages import Job
from morphset.support.files import sha256_bytes
from morphset.support.folders import make_private

_FOLDER = "unfinished"
_KEPT_SECONDS = 14 * 24 * 3600
"""Another engine may have finished the run, or its entrant deleted it, and nobody tells this one."""


def outcomes_file(engine: Path, job: Job, held: HeldBenchmark) -> Path:
    """Outcomes hold only for one upload, on one list, under one set of limits."""
    conditions = job.model_dump_json(exclude={"lease", "heartbeat_seconds"}) + held.offer.protocol
    return make_private(engine / _FOLDER) / f"{held.offer.commitment}-{sha256_bytes(conditions.encode())[:16]}"


def forget_abandoned(engine: Path, settings: EngineSettings) -> None:
    """Those on a release that has been replaced, and those that have long been left."""
    releases = {held.offer.commitment for held in settings.benchmarks}
    for file in (engine / _FOLDER).glob("*"):
        with suppress(FileNotFoundError):  # another engine has just finished it
            if file.name.partition("-")[0] not in releases or time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
