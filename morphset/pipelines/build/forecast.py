"""A dry run: what a build would make or refuse, and how much its tests could show."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from morphset.faces.store import FaceStore
from morphset.manifests.folder import PRIVATE
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.ledger import first_ids
from morphset.manifests.lock import locked
from morphset.manifests.protocols.detection import detection_lists
from morphset.manifests.protocols.specs import HEADLINE
from morphset.manifests.records import Record, Reject
from morphset.pipelines.build.build import check_machine
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.stages import Job, Plan, describe, make_plan
from morphset.pipelines.execution.cluster import Cluster
from morphset.pipelines.execution.workers import Pool
from morphset.pipelines.recipe import Recipe
from morphset.support.progress import Report, silent

_BYTES_A_PIXEL = {"png": 1.2, "jpeg": 0.15}


@dataclass(frozen=True)
class PlannedTest:
    protocol: str
    people: int
    """Who have a bona fide task."""
    pairs: int
    """Who have a morph task."""
    bona_fide_tasks: int
    morph_tasks: int

    @property
    def least_bpcer(self) -> float:
        return least_rate(self.people)

    @property
    def least_apcer(self) -> float:
        return least_rate(self.pairs)


def least_rate(independent: int) -> float:
    """What a detector that makes no error can be shown to stay under, with 95% confidence.

    One person's tasks succeed or fail together, so people count and tasks do not.
    """
    return 1 - 0.05 ** (1 / independent) if independent else 1.0


@dataclass(frozen=True)
class Forecast:
    records: list[Record]
    rejects: list[Reject]
    subjects: dict[str, Subject]
    recipe: Recipe
    bytes: int
    tests: list[PlannedTest]
    """The headline lists' tests, and any other that has other people."""
    notes: list[str]


def forecast(job: Job, workers: int | None = None, report: Report = silent, scheduler: str | None = None) -> Forecast:
    """Faces are found for real, and nothing is written to the dataset's folder."""
    count = check_machine(job, workers, scheduler)
    if (job.root / PRIVATE).is_dir():
        with locked(job.root):  # refuses while another command is at work there
            pass
    if scheduler:
        Cluster(scheduler).stop()  # refuses unless it answers
    with tempfile.TemporaryDirectory() as scratch, Pool(count) as pool:
        plan = make_plan(job, FaceStore(Path(scratch), face_store(job.root)), pool, report)
    return Forecast(
        records=plan.records,
        rejects=plan.admitted.rejects,
        subjects={subject.id: subject for subject in plan.admitted.everyone},
        recipe=job.recipe,
        bytes=round(sum(map(_likely_bytes, plan.records))),
        tests=list(_tests(plan, job.recipe)),
        notes=plan.notes,
    )


def _likely_bytes(record: Record) -> float:
    return record.encoding.budget or _BYTES_A_PIXEL[record.encoding.format] * math.prod(record.output_size)


def _tests(plan: Plan, recipe: Recipe) -> Iterator[PlannedTest]:
    sites = {subject.id: subject.site or "" for subject in plan.admitted.subjects}
    records = [record.replace(sites=[sites[name] for name in record.subjects]) for record in plan.records]
    person = first_ids(plan.ledger.duplicate_ids)
    shown = {record.path: frozenset(person.get(name, name) for name in record.subjects) for record in records}
    lists = detection_lists(records, describe(recipe, plan.ledger).easy_methods, thresholds={})
    tests = {name: tasks for name, split, tasks in lists if split == "test"}
    seen = set()
    for name in sorted(tests, key=lambda name: name not in HEADLINE):
        tasks = tests[name]
        bona_fide = [shown[task.image] for task in tasks if task.label != "morph"]
        morphs = [shown[task.image] for task in tasks if task.label == "morph"]
        everyone = frozenset(bona_fide + morphs)
        if tasks and (name in HEADLINE or everyone not in seen):
            yield PlannedTest(name, len(set(bona_fide)), len(set(morphs)), len(bona_fide), len(morphs))
        seen.add(everyone)
