"""What users stored in each format opens, whole. The fixtures are never regenerated; their keys guard nothing real."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import morphset
from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.sources import gather
from morphset.manifests.folder import read_json
from morphset.manifests.imported import PrintedPage
from morphset.manifests.inputs.subjects import Subject
from morphset.pipelines.withdrawal import withdraw
from morphset.sets.benchmark import Benchmark
from morphset.sets.release import open_truth, release_problems
from morphset.sharing.seal import seal
from morphset.support.files import sha256_file
from tests.helpers import build_here, photo, table_of

FIXTURES = Path(__file__).parent / "fixtures"
IMAGES = {
    "format-1": {"bona_fide": 10, "morph": 10, "probe": 5},
    "format-2": {"bona_fide": 11, "morph": 13, "probe": 10},
    "format-3": {"bona_fide": 18, "morph": 15, "probe": 10},
}


@pytest.fixture(params=IMAGES)
def stored(request):
    return FIXTURES / request.param


def test_the_dataset_is_sound_and_whole(stored):
    dataset = morphset.Dataset.open(stored / "dataset")
    assert dataset.verify() == []
    assert dataset.ledger.has_withdrawn(Subject("006"))
    assert Counter(record.kind for record in dataset) == IMAGES[stored.name]
    assert {record.editor for record in dataset} == {None, "pm01"}
    assert {dataset.image(record).shape for record in dataset if not record.gate} == {(180, 140, 3), (531, 413, 3)}
    assert read_json(next(stored.glob("dataset/sheets/*")), PrintedPage).photos[0].id in dataset.by_id


def test_steps_are_written_as_they_were_read(stored):
    lines = (stored / "dataset/manifest.jsonl").read_text().splitlines()
    for line, record in zip(lines, morphset.Dataset.open(stored / "dataset"), strict=True):
        assert record.model_dump_json(include={"steps"})[1:-1] in line


def test_the_dataset_can_be_audited(stored):
    assert run_audit(gather(stored / "dataset"), Options()).audit.people == 5


def test_the_dataset_can_still_be_changed(stored, tmp_path):
    root = shutil.copytree(stored / "dataset", tmp_path / "dataset")
    shown = morphset.Dataset.open(root).ledger.pairs[0].a
    assert "/data/release" in [handout.path for handout in withdraw(root, shown).handouts]
    assert morphset.Dataset.open(root).verify() == []
    assert morphset.Dataset.open(root).info.format == (1 if stored.name == "format-1" else 3)


def test_the_recipe(stored):
    recipe = morphset.Recipe.load(stored / "recipe.toml")
    assert (recipe.seed, recipe.chip.chip.budget, recipe.printscan.custom["office"].screen_lpi) == (7, 4096, (100, 120))
    assert recipe == morphset.Dataset.open(stored / "dataset").recipe


def test_the_release_and_its_key(stored):
    assert release_problems(stored / "release", stored / "release.key") == []
    benchmark = Benchmark.open(stored / "release", "dmad-printscan", key=stored / "release.key")
    assert {task.label for task in benchmark.tasks} == {"morph", "bona_fide"}


def test_the_field_lists_of_format_3():
    stored = FIXTURES / "format-3"
    for data in (morphset.open_set(stored / "dataset"), morphset.open_set(stored / "release", stored / "release.key")):
        assert {trial.attributes["field_camera"] for trial in data.trials("smad-field")} == {("ours",)}


def test_the_release_of_a_table():
    stored = FIXTURES / "format-2"
    assert release_problems(stored / "table-release", stored / "release.key") == []
    benchmark = Benchmark.open(stored / "table-release", "pad", key=stored / "release.key")
    assert Counter(task.label for task in benchmark.tasks) == {"attack": 8, "bona_fide": 8}


@pytest.mark.parametrize("name", ["format-2", "format-3"])
def test_the_journal_reissues_its_release(name, tmp_path):
    stored = FIXTURES / name
    root = shutil.copytree(stored / "dataset", tmp_path / "dataset")
    seal(morphset.Dataset.open(root), tmp_path / "again", tmp_path / "key")
    first = open_truth(stored / "release", stored / "release.key").records
    again = open_truth(tmp_path / "again", tmp_path / "key").records
    assert {record.sha256 for record in again} == {record.sha256 for record in first}


def test_a_build_brings_format_1_up_to_date(tmp_path):
    before = morphset.Dataset.open(FIXTURES / "format-1/dataset")
    assert sha256_file(photo(1)) in before.ledger.members["001"].photos
    root = shutil.copytree(before.root, tmp_path / "dataset")
    after = build_here(table_of(tmp_path / "subjects.csv", range(1, 11)), root)
    assert after.info.format == 3
    assert after.verify() == []
    assert after.ledger.pairs[:2] == before.ledger.pairs
    assert all(after.ledger.members[name].turn == member.turn for name, member in before.ledger.members.items())
    assert "006" not in after.subjects
    assert [r.sha256 for r in after if r.origin == "imported"] == [r.sha256 for r in before if r.origin == "imported"]
    documents = [record for record in after if record.kind != "probe" and not record.made_outside]
    assert all("capture" in [step.name for step in record.steps] for record in documents)
    assert {record.holder for record in after if record.medium == "field"} == set(after.subjects)
    assert {record.holder for record in after if record.gate} == set(after.subjects)
