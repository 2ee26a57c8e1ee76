"""Running a build: claim the folder, and start the flow if there is work to do."""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from morphset.faces.matchers.own.locations import remember
from morphset.faces.models import MODELS, model_path
from morphset.manifests.folder import PRIVATE, read_info, read_ledger
from morphset.manifests.lock import locked
from morphset.morphers.gan.devices import bounded_workers
from morphset.pipelines.build.environment import models_of
from morphset.pipelines.build.publish import write_info
from morphset.pipelines.build.stages import Job, describe, run_chain
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.flows.launch import launch
from morphset.pipelines.execution.workers import all_cores
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.folders import make_private
from morphset.support.progress import Report, silent


def run(job: Job, workers: int | None, scheduler: str | None, report: Report) -> Dataset:
    count = check_machine(job, workers, scheduler)
    if not read_info(job.root):
        make_private(job.root)
    with locked(job.root):
        job = replace(job, ledger=read_ledger(job.root))
        remember(job.recipe.matchers, job.root / PRIVATE)
        if not job.ledger.members:  # claims the folder, and keeps the recipe for a run that continues this one
            write_info(job.root, describe(job.recipe, job.ledger))
        if not _finishes_without_work(job):
            launch(job, count, scheduler, report)
    return Dataset.open(job.root)


def _finishes_without_work(job: Job) -> bool:
    try:
        run_chain(copy.deepcopy(job), _no_work, silent)
    except _WorkToDo:
        return False
    return True


class _WorkToDo(Exception):
    pass


def _no_work(stage: str, work: Any, batches: Sequence[Any]) -> Iterator[int]:
    """A runner that gives up at the first batch, so that a build with nothing to do starts no server."""
    raise _WorkToDo


def check_machine(job: Job, workers: int | None, scheduler: str | None) -> int:
    """All that a build asks of this machine, which a dry run asks too. Returns the number of workers."""
    if workers is not None and workers < 1:
        raise MorphsetError(f"`workers=` must be 1 or more, not {workers}")
    if scheduler:
        require_extra("dask", "`scheduler=`", "distributed")
    nearest = next(folder for folder in (job.root, *job.root.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise MorphsetError(f"{job.root} cannot be written, since {nearest} is not a folder that you may write to.")
    models = models_of(job.recipe.methods)
    for name in models:
        model_path(name)
    count = workers or all_cores()
    uses_torch = any(MODELS[name].extra == "gan" for name in models)
    return bounded_workers(count) if uses_torch and not scheduler else count
