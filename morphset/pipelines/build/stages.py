"""The whole chain of a build, from photos to a published dataset, on whatever runner it is given."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from morphset import __version__
from morphset.faces.decode import read_bytes
from morphset.faces.matchers import BUILT_IN, Embeddings
from morphset.faces.store import FaceStore
from morphset.manifests.comparisons import ReturnedScores
from morphset.manifests.decisions import photo_item
from morphset.manifests.folder import MANIFEST, Info, read_lines
from morphset.manifests.imported import read_imported, require_imported_files
from morphset.manifests.inputs.subjects import Population
from morphset.manifests.ledger import Ledger
from morphset.manifests.owners import Owners
from morphset.manifests.permissions import remember_refusals, remember_tables
from morphset.manifests.records import UNPAIRED, Record
from morphset.manifests.state import remember, withdrawn_marks
from morphset.measurements.store import measure_image
from morphset.morphers.registry import get_morpher
from morphset.pipelines.build.consent import consent_rejects
from morphset.pipelines.build.environment import library_versions, model_hashes
from morphset.pipelines.build.from_record import face_store
from morphset.pipelines.build.identity import FaceLookup, changed_ids, follow_photos
from morphset.pipelines.build.images import check_imports, measure, produce
from morphset.pipelines.build.intake import FAILED_CHECK, KEEPING_THEM, Admitted, admit
from morphset.pipelines.build.labelling import Labeller
from morphset.pipelines.build.plan import Planner, in_order
from morphset.pipelines.build.publish import Contents, mark_unfinished, publish, write_ledger
from morphset.pipelines.build.sittings import choose_gates, people_at_gates
from morphset.pipelines.build.take_over import take_over
from morphset.pipelines.build.thresholds import set_thresholds_from_scores
from morphset.pipelines.dataset import NOTES, SOURCE
from morphset.pipelines.execution.runner import Runner
from morphset.pipelines.pairing.allocation import allocate
from morphset.pipelines.pairing.lookalikes import Couple
from morphset.pipelines.recipe import Recipe
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import write_atomic
from morphset.support.progress import Report


@dataclass(frozen=True)
class Job:
    root: Path
    population: Population
    recipe: Recipe
    ledger: Ledger
    pairs: list[Couple] | None
    returned_scores: dict[str, ReturnedScores] = field(default_factory=dict)
    """By name, of the matchers that cannot be called and whose scores have come back."""
    reading: list[str] = field(default_factory=list)
    """How the input was read, in a few lines for the user."""


@dataclass(frozen=True)
class Plan:
    admitted: Admitted
    ledger: Ledger
    records: list[Record]
    notes: list[str]
    """What the build decided by itself, and why."""


def make_plan(job: Job, store: FaceStore, runner: Runner, report: Report) -> Plan:
    known = job.ledger.model_copy(update={"withdrawn_elsewhere": withdrawn_marks(job.recipe.seed)})
    admitted = admit(job.population, job.recipe, known, store, runner, report)
    admitted.rejects += consent_rejects(job.population, known)
    ledger = follow_photos(admitted, job.ledger, _stored_faces(job.root))
    ledger = allocate(admitted, job.recipe, ledger, job.pairs)
    if not job.ledger.members and not ledger.pairs:
        raise MorphsetError(_nobody_paired(admitted, ledger))
    gates = choose_gates(admitted.subjects, job.recipe.gates, store)
    at_gates = people_at_gates(admitted, gates.simulated)
    records = Planner(job.recipe, ledger).records(admitted.subjects, admitted.templates, at_gates)
    set_thresholds_from_scores(ledger, records, job.recipe, job.returned_scores)
    notes = [*_checked_photos(admitted, ledger), *gates.reasons]
    if gone := [s.id for s in job.population.subjects if known.has_withdrawn(s) and not job.ledger.has_withdrawn(s)]:
        notes.append(f"Left out, since they withdrew from another dataset of these photos: {some_of(gone)}.")
    if changed := [f"{old} is now {new}" for old, new in changed_ids(job.ledger, ledger)]:
        notes.append(f"Splits, pairs and imports follow the photos to their new ids: {some_of(changed)}.")
    return Plan(admitted, ledger, records, notes)


def _checked_photos(admitted: Admitted, ledger: Ledger) -> Iterator[str]:
    """Names the photos that are used although they do not pass, unless a reviewer has accepted them."""
    decided = {decision.item for decision in ledger.decisions}
    photos = [p for subject in admitted.subjects for p in subject.photos if photo_item(p.sha256) not in decided]
    for verdict, title in (("doubtful", "Doubtful photos"), ("fail", "Photos that fail the checks, but stay")):
        named = [f"{p.path} ({', '.join(p.check.faults)})" for p in photos if p.check and p.check.verdict == verdict]
        if named:
            yield f"{title} ({len(named)}): {some_of(named, most=20)}. `morphset.review()` shows them."


def _stored_faces(root: Path) -> FaceLookup:
    @cache
    def portraits() -> dict[str, Record]:
        records = read_lines(root / MANIFEST, Record) if (root / MANIFEST).exists() else []
        there = [record for record in records if record.kind == "bona_fide" and (root / record.path).exists()]
        return {record.holder: record for record in reversed(there)}

    def face_of(name: str) -> Embeddings | None:
        if name not in portraits():
            return None
        return measure_image(read_bytes(root / portraits()[name].path), BUILT_IN).embeddings or None

    return face_of


def run_chain(job: Job, runner: Runner, report: Report) -> None:
    root, recipe = job.root, job.recipe
    take_over(root)
    plan = make_plan(job, face_store(root), runner, report)
    admitted, ledger = plan.admitted, plan.ledger

    def changing(stage: str, work: Any, batches: Sequence[Any]) -> Iterator[int]:
        ending = runner(stage, work, batches)
        mark_unfinished(root, describe(recipe, ledger))
        write_ledger(root, ledger)
        return ending

    owners = Owners(ledger, plan.records)
    imported = [owners.up_to_date(record) for record in imports_to_keep(root, ledger)]
    photos = {p.sha256: job.population.locate(p) for subject in admitted.subjects for p in subject.photos}
    planned = plan.records + Planner(recipe, ledger).copies_of_imports(imported)
    info = describe(recipe, ledger, imported)
    labeller = Labeller.of_build(root, recipe, info.thresholds, job.returned_scores)
    made, failed = produce(root, planned, photos, labeller.keys, changing, report)
    imported = check_imports(root, imported, changing, report)
    measure(root, made + imported, labeller.keys, changing, report)
    usable = {subject.id for subject in admitted.subjects}
    subjects = [replace(s, split=ledger.members[s.id].split if s.id in usable else None) for s in admitted.everyone]
    owners = Owners(ledger, made + imported)
    imported = [owners.up_to_date(record) for record in imported]
    records = labeller.label(in_order(made + imported))
    write_atomic(root / SOURCE, json.dumps(str(job.population.root)))
    remember_tables(root, job.population)
    write_atomic(root / NOTES, json.dumps(plan.notes))
    face_store(root).keep_only({photo.sha256 for subject in subjects for photo in subject.photos})
    remember(root, recipe.seed, ledger)
    remember_refusals(root, recipe.seed, job.population)
    publish(root, Contents(info, ledger, subjects, records, admitted.rejects + failed))


def imports_to_keep(root: Path, ledger: Ledger) -> list[Record]:
    """Every import but those of people who have withdrawn, which the manifest may still list."""
    imports = [r for r in read_imported(root) if not any(ledger.shows_withdrawn(photo) for photo in r.sources)]
    require_imported_files(root, imports)
    return imports


def describe(recipe: Recipe, ledger: Ledger, imported: Sequence[Record] = ()) -> Info:
    methods = {*recipe.morphing.methods, *(r.method for r in imported if r.method == "average")}
    keys = {name: recipe.key_of(name) for name in recipe.labelling.matchers}
    return Info(
        seed=recipe.seed,
        recipe=recipe.model_dump(mode="json"),
        thresholds={name: ledger.thresholds[key] for name, key in keys.items() if key in ledger.thresholds},
        easy_methods=sorted(method for method in methods if get_morpher(method).easy),
        models=model_hashes(recipe.methods),
        versions={"morphset": __version__, **library_versions(recipe.methods, recipe.matcher_keys)},
    )


def _nobody_paired(admitted: Admitted, ledger: Ledger) -> str:
    sentences = [f"No two of the {len(admitted.subjects)} usable subjects can be paired."]
    if not ledger.pairs_given:
        sentences.append(
            "Partners must agree in pairing.same, be within pairing.most_years_apart, "
            "and share their site and split where the table gives those."
        )
    if causes := [f"{r.path or r.subject}: {r.detail}" for r in admitted.rejects if r.reason != UNPAIRED]:
        sentences.append(some_of(causes, "; "))
    if any(reject.reason == FAILED_CHECK for reject in admitted.rejects):
        sentences.append(KEEPING_THEM)
    return " ".join(sentences)
