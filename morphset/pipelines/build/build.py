"""`build`: check everything that can be checked at once, claim the folder, and run the flow."""

import copy
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from morphset.faces.matchers import get_matcher
from morphset.faces.models import CORE, model_path
from morphset.faces.store import FaceStore
from morphset.manifests.folder import read_info, read_ledger
from morphset.manifests.lock import locked
from morphset.manifests.records import Record, Reject
from morphset.manifests.sharing.ownership import refuse_if_owned
from morphset.manifests.subjects import read_subjects, require_files
from morphset.pipelines.build.environment import models_of
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.publish import write_info
from morphset.pipelines.build.stages import Job, describe, imports_to_keep, make_plan, run_chain
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.execution.flows.launch import launch
from morphset.pipelines.execution.workers import Pool, all_cores
from morphset.pipelines.pairing.lookalikes import read_pairs
from morphset.pipelines.recipe import Recipe
from morphset.support.errors import MorphsetError, require_extra
from morphset.support.files import visible_files
from morphset.support.folders import make_private
from morphset.support.progress import Report, silent

Location = str | PathLike[str]
_PNG_BYTES_A_PIXEL = 1.2


def build(
    subjects: Location,
    out: Location,
    recipe: Location | dict[str, Any] | Recipe | None = None,
    *,
    pairs: Location | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Report = silent,
) -> Dataset:
    """Build a dataset, or bring one up to date. What is left out is taken from the folder's last build."""
    return run(prepare(subjects, out, recipe, pairs, seed), workers, scheduler, report)


def run(job: Job, workers: int | None, scheduler: str | None, report: Report) -> Dataset:
    count = _worker_count(workers)
    if scheduler:
        require_extra("dask", "--scheduler", "distributed")
    for name in models_of(job.recipe.methods):
        model_path(name)
    if not read_info(job.root):
        make_private(job.root)
    with locked(job.root):
        job = replace(job, ledger=read_ledger(job.root))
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


def forecast(job: Job, workers: int | None = None, report: Report = silent) -> Forecast:
    """What a build would make. Faces are found for real, and nothing is written to the dataset's folder."""
    for name in CORE:
        model_path(name)
    with tempfile.TemporaryDirectory() as scratch, Pool(_worker_count(workers)) as pool:
        plan = make_plan(job, FaceStore(Path(scratch), face_store(job.root)), pool, report)
    sizes = (r.encoding.budget or _PNG_BYTES_A_PIXEL * math.prod(r.output_size) for r in plan.records)
    return Forecast(plan.records, plan.admitted.rejects, round(sum(sizes)), plan.notes)


def prepare(
    subjects: Location,
    out: Location,
    recipe: Location | dict[str, Any] | Recipe | None = None,
    pairs: Location | None = None,
    seed: int | None = None,
) -> Job:
    """Read and check the inputs. Writes nothing."""
    root, source = Path(out).expanduser().absolute(), Path(subjects).expanduser()
    info = read_info(root)
    if not info and root.exists() and (not root.is_dir() or any(visible_files(root))):
        raise MorphsetError(f"{out} already exists and is not a morphset dataset; choose a new or empty folder.")
    refuse_if_owned(root)
    if source.is_dir() and root.resolve().is_relative_to(source.resolve()):
        raise MorphsetError(f"{out} lies inside {subjects}, where its images would be taken for photos.")
    ledger, before = read_ledger(root), info and Recipe.load(info.recipe)
    chosen = Recipe.load(recipe) if recipe is not None else before or Recipe()
    if seed is None and before and "seed" not in chosen.model_fields_set:
        seed = before.seed
    chosen = Recipe.load(chosen.model_dump() | ({} if seed is None else {"seed": seed}))
    chosen = _with_standard_matchers(chosen)
    if before and ledger.members:
        _refuse_frozen_changes(before, chosen, root)
    models_of(chosen.methods)  # builds each morpher, which checks for its extra
    imports_to_keep(root, ledger)
    population = read_subjects(source)
    require_files(replace(population, subjects=[s for s in population.subjects if not ledger.has_withdrawn(s)]), source)
    given = read_pairs(Path(pairs), population.subjects, ledger) if pairs is not None else None
    if given and ledger.members and not ledger.pairs_given:
        raise MorphsetError(f"The pairs of {root} were chosen and frozen at its first build; use a new folder.")
    return Job(root, population, chosen, ledger, given)


def _with_standard_matchers(recipe: Recipe) -> Recipe:
    values = recipe.model_dump()
    for section in ("pairing", "labelling"):
        values[section]["matchers"] = [get_matcher(name).name for name in values[section]["matchers"]]
    return Recipe.load(values)


def _refuse_frozen_changes(before: Recipe, now: Recipe, root: Path) -> None:
    frozen = {
        "the seed": before.seed != now.seed,
        "[splits]": before.splits.shares != now.splits.shares,
        "[pairing]": before.pairing.model_copy(update={"partners": now.pairing.partners}) != now.pairing
        or now.pairing.partners < before.pairing.partners,
        "labelling.fmr": before.labelling.fmr != now.labelling.fmr,
    }
    if changed := [name for name, differs in frozen.items() if differs]:
        raise MorphsetError(
            f"Splits, pairs and thresholds were frozen at the first build of {root}, so "
            f"{' and '.join(changed)} cannot change. Build into a new folder."
        )


def _worker_count(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise MorphsetError(f"workers must be 1 or more, not {workers}")
    return workers or all_cores()
