"""`build`: claim the folder and run the flow, or forecast what that would make."""

import copy
import logging
import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from morphset.faces.matchers.own.locations import remember
from morphset.faces.models import MODELS, model_path
from morphset.faces.store import FaceStore
from morphset.manifests.folder import PRIVATE, read_info, read_ledger
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.subjects import Source
from morphset.manifests.lock import locked
from morphset.manifests.records import Record, Reject
from morphset.morphers.gan.devices import bounded_workers
from morphset.pipelines.build.environment import models_of
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.preparation import GivenRecipe, prepare
from morphset.pipelines.build.publish import write_info
from morphset.pipelines.build.stages import Job, describe, make_plan, run_chain
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.cluster import Cluster
from morphset.pipelines.execution.flows.launch import launch
from morphset.pipelines.execution.workers import Pool, all_cores
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.folders import make_private
from morphset.support.progress import Report, silent

_PNG_BYTES_A_PIXEL = 1.2


def build(
    subjects: Source | Sequence[Source],
    out: Source,
    recipe: GivenRecipe = None,
    *,
    pairs: Source | None = None,
    columns: GivenColumns = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Report = silent,
) -> Dataset:
    """Build a dataset, or bring one up to date. What is left out is taken from the folder's last build.

    `subjects` is a table or a folder of photos, or a list of them with one for each site. `columns` says which
    header is which column, as in `{"subject": "face_id"}`. How the input was read is logged at the level INFO.
    """
    job = prepare(subjects, out, recipe, pairs, seed, columns)
    for line in job.reading:
        logging.getLogger("morphset").info("%s", line)
    return run(job, workers, scheduler, report)


def run(job: Job, workers: int | None, scheduler: str | None, report: Report) -> Dataset:
    count = _check_machine(job, workers, scheduler)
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


@dataclass(frozen=True)
class Forecast:
    records: list[Record]
    rejects: list[Reject]
    bytes: int
    notes: list[str]


def forecast(job: Job, workers: int | None = None, report: Report = silent, scheduler: str | None = None) -> Forecast:
    """What a build would make or refuse. Faces are found for real, and nothing is written to the dataset's folder."""
    count = _check_machine(job, workers, scheduler)
    if (job.root / PRIVATE).is_dir():
        with locked(job.root):  # refuses while another command is at work there
            pass
    if scheduler:
        Cluster(scheduler).stop()  # refuses unless it answers
    with tempfile.TemporaryDirectory() as scratch, Pool(count) as pool:
        plan = make_plan(job, FaceStore(Path(scratch), face_store(job.root)), pool, report)
    sizes = (r.encoding.budget or _PNG_BYTES_A_PIXEL * math.prod(r.output_size) for r in plan.records)
    return Forecast(plan.records, plan.admitted.rejects, round(sum(sizes)), plan.notes)


def _check_machine(job: Job, workers: int | None, scheduler: str | None) -> int:
    """All that a build asks of this machine, which a dry run asks too. Returns the number of workers."""
    if workers is not None and workers < 1:
        raise MorphsetError(f"workers must be 1 or more, not {workers}")
    if scheduler:
        require_extra("dask", "--scheduler", "distributed")
    nearest = next(folder for folder in (job.root, *job.root.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise MorphsetError(f"{job.root} cannot be written, since {nearest} is not a folder that you may write to.")
    models = models_of(job.recipe.methods)
    for name in models:
        model_path(name)
    count = workers or all_cores()
    uses_torch = any(MODELS[name].extra == "gan" for name in models)
    return bounded_workers(count) if uses_torch and not scheduler else count
