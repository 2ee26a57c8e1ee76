"""`morphset.build`."""

import logging
from collections.abc import Sequence
from typing import Literal, overload

from morphset.api.handouts import handouts
from morphset.manifests.folder import FORMAT, INFO, RECIPE, read_info, read_json
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.inputs.subjects import Source
from morphset.morphers.gan.devices import choose_device
from morphset.pipelines.build.build import run
from morphset.pipelines.build.forecast import Forecast, forecast
from morphset.pipelines.build.preparation import GivenRecipe, prepare
from morphset.pipelines.build.recipe_file import is_the_users
from morphset.pipelines.dataset import NOTES, Dataset
from morphset.support.progress import Report, Tell, silent

_LOG = logging.getLogger("morphset").info


@overload
def build(
    subjects: Source | Sequence[Source],
    out: Source,
    recipe: GivenRecipe = ...,
    *,
    pairs: Source | None = ...,
    columns: GivenColumns = ...,
    seed: int | None = ...,
    workers: int | None = ...,
    device: str | None = ...,
    scheduler: str | None = ...,
    dry_run: Literal[False] = ...,
    report: Report = ...,
    tell: Tell = ...,
) -> Dataset: ...


@overload
def build(
    subjects: Source | Sequence[Source],
    out: Source,
    recipe: GivenRecipe = ...,
    *,
    pairs: Source | None = ...,
    columns: GivenColumns = ...,
    seed: int | None = ...,
    workers: int | None = ...,
    device: str | None = ...,
    scheduler: str | None = ...,
    dry_run: bool,
    report: Report = ...,
    tell: Tell = ...,
) -> Dataset | Forecast: ...


def build(
    subjects: Source | Sequence[Source],
    out: Source,
    recipe: GivenRecipe = None,
    *,
    pairs: Source | None = None,
    columns: GivenColumns = None,
    seed: int | None = None,
    workers: int | None = None,
    device: str | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    report: Report = silent,
    tell: Tell = _LOG,
) -> Dataset | Forecast:
    """Build a dataset, or bring one up to date. What is left out is taken from the folder's last build.

    `subjects` is a table or a folder of photos, or a list of them with one for each site. `columns` says which
    header is which column, as in `{"subject": "face_id"}`. A `dry_run` writes nothing, and returns what a build would
    make. Without `tell`, how the input was read is logged at the level INFO.
    """
    choose_device(device)
    job = prepare(subjects, out, recipe, pairs, seed, columns)
    for line in job.reading:
        tell(line)
    if (before := read_info(job.root)) and before.format < FORMAT:
        tell(
            f"{out} is in format {before.format}, and a build brings it up to date. "
            "People, splits, pairs and imports stay, and the other images are made again where they differ."
        )
    if dry_run:
        plan = forecast(job, workers, report, scheduler)
        for note in plan.notes:
            tell(note)
        return plan
    dataset = run(job, workers, scheduler, report)
    for note in read_json(dataset.root / NOTES, list[str]):
        tell(note)
    if is_the_users(dataset.root):
        tell(f"Your own {RECIPE} in {out} was left alone. Only `recipe=` reads it; {INFO} has the recipe in use.")
    if gone := len(job.population.subjects) - len(dataset.subjects):
        tell(f"Withdrawn ({gone}): left out, though the table still lists them.")
    for handout in handouts(dataset):
        if handout.remark:
            tell(f"The {handout.kind} {handout.path} {handout.remark}. Take it back from all who have it.")
    return dataset
