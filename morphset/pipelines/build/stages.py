"""The whole chain of a build, from photos to a published dataset, on whatever runner it is given."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from morphset import __version__
from morphset.faces.models import CORE, MODELS
from morphset.faces.store import FaceStore
from morphset.manifests.folder import Info
from morphset.manifests.ledger import Ledger
from morphset.manifests.records import UNPAIRED, Record
from morphset.manifests.subjects import Population
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.images import measure, produce
from morphset.pipelines.build.intake import Admitted, admit
from morphset.pipelines.build.labelling import label
from morphset.pipelines.build.plan import Planner, in_order
from morphset.pipelines.build.publish import Contents, mark_unfinished, publish, read_imported, write_ledger
from morphset.pipelines.dataset import SOURCE
from morphset.pipelines.execution.runner import Runner
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.lookalikes import Couple
from morphset.pipelines.recipe import Recipe
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import write_atomic
from morphset.support.progress import Report

_LIBRARIES = ("dlib-bin", "mediapipe", "numba", "numpy", "onnxruntime", "opencv-contrib-python", "pillow", "scipy")


@dataclass(frozen=True)
class Job:
    root: Path
    population: Population
    recipe: Recipe
    ledger: Ledger
    pairs: list[Couple] | None


@dataclass(frozen=True)
class Plan:
    admitted: Admitted
    ledger: Ledger
    records: list[Record]


def make_plan(job: Job, store: FaceStore, runner: Runner, report: Report) -> Plan:
    admitted = admit(job.population, job.recipe, job.ledger, store, runner, report)
    ledger = allocate(admitted, job.recipe, job.ledger, job.pairs)
    return Plan(admitted, ledger, Planner(job.recipe, ledger).records(admitted.subjects, admitted.templates))


def run_chain(job: Job, runner: Runner, report: Report) -> None:
    root, recipe = job.root, job.recipe
    plan = make_plan(job, face_store(root), runner, report)
    admitted, ledger = plan.admitted, plan.ledger
    if not job.ledger.members and not ledger.pairs:
        raise MorphsetError(_nobody_paired(admitted, ledger))

    def changing(stage: str, work: Any, batches: Sequence[Any]) -> Iterator[int]:
        ending = runner(stage, work, batches)
        mark_unfinished(root, describe(recipe, ledger))
        write_ledger(root, ledger)
        return ending

    imported = read_imported(root)
    photos = {p.sha256: job.population.locate(p) for subject in admitted.subjects for p in subject.photos}
    planned = plan.records + Planner(recipe, ledger).prints_of_edits(imported)
    made, failed = produce(root, planned, photos, recipe.labelling.matchers, changing, report)
    measure(root, made + imported, recipe.labelling.matchers, changing, report)
    info, usable = describe(recipe, ledger, imported), {subject.id for subject in admitted.subjects}
    subjects = [replace(s, split=ledger.members[s.id].split if s.id in usable else None) for s in admitted.everyone]
    records = label(root, in_order(made + imported), info.thresholds)
    write_atomic(root / SOURCE, json.dumps(str(job.population.root)))
    face_store(root).keep_only({photo.sha256 for subject in subjects for photo in subject.photos})
    publish(root, Contents(info, ledger, subjects, records, admitted.rejects + failed))


def methods_of(recipe: Recipe) -> list[str]:
    return [*recipe.morphing.methods, *["gan"] * recipe.morphing.gan_control]


def models_of(recipe: Recipe) -> list[str]:
    return list(dict.fromkeys([*CORE, *(name for method in methods_of(recipe) for name in get_morpher(method).models)]))


def describe(recipe: Recipe, ledger: Ledger, imported: Sequence[Record] = ()) -> Info:
    models = models_of(recipe)
    optional = ["torch"] * (len(models) > len(CORE)) + ["deepface"] * any(":" in name for name in recipe.matchers)
    methods = {*recipe.morphing.methods, *(r.method for r in imported if r.method == "average")}
    return Info(
        seed=recipe.seed,
        recipe=recipe.model_dump(mode="json"),
        thresholds={name: ledger.thresholds[name] for name in recipe.labelling.matchers if name in ledger.thresholds},
        easy_methods=sorted(method for method in methods if get_morpher(method).easy),
        models={MODELS[name].file: MODELS[name].sha256 for name in models},
        versions={"morphset": __version__, **{name: _version(name) for name in [*_LIBRARIES, *optional]}},
    )


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # another distribution provides the module
        return "unknown"


def _nobody_paired(admitted: Admitted, ledger: Ledger) -> str:
    causes = [f"{r.path or r.subject}: {r.detail}" for r in admitted.rejects if r.reason != UNPAIRED]
    advice = (
        "" if ledger.pairs_given else " Partners must agree in pairing.same and be within pairing.most_years_apart."
    )
    return (
        f"No two of the {len(admitted.subjects)} usable subjects can be paired.{advice} {some_of(causes, '; ')}".strip()
    )
