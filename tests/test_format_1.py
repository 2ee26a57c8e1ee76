"""What users stored in format 1 opens, whole. The fixtures are never regenerated; the key guards nothing real."""

import shutil
from collections import Counter
from pathlib import Path

import morphset
from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.sources import gather
from morphset.evaluation.benchmark import Benchmark
from morphset.manifests.folder import read_json
from morphset.manifests.imported import PrintedPage
from morphset.manifests.sharing.release import release_problems
from morphset.manifests.subjects import Subject
from morphset.pipelines.withdrawal import withdraw

STORED = Path(__file__).parent / "fixtures/format-1"


def test_the_dataset():
    dataset = morphset.Dataset.open(STORED / "dataset")
    assert dataset.verify() == [] and dataset.ledger.has_withdrawn(Subject("006"))
    assert Counter(record.kind for record in dataset) == {"bona_fide": 10, "morph": 10, "probe": 5}
    assert [record.editor for record in dataset if record.origin == "imported"] == ["pm01"]
    assert {dataset.image(record).shape for record in dataset} == {(180, 140, 3), (531, 413, 3)}
    assert read_json(next(STORED.glob("dataset/sheets/*")), PrintedPage).photos[0].id in dataset.by_id
    assert run_audit(gather(dataset.root), Options()).audit.people == 5


def test_the_dataset_can_still_be_changed(tmp_path):
    root = shutil.copytree(STORED / "dataset", tmp_path / "dataset")
    shown = morphset.Dataset.open(root).ledger.pairs[0].a
    assert "/data/release" in [handout.path for handout in withdraw(root, shown).handouts]
    assert morphset.Dataset.open(root).verify() == []


def test_the_recipe():
    recipe = morphset.Recipe.load(STORED / "recipe.toml")
    assert (recipe.seed, recipe.chip.chip.budget, recipe.printscan.custom["office"].screen_lpi) == (7, 4096, (100, 120))
    assert recipe == morphset.Dataset.open(STORED / "dataset").recipe


def test_the_release_and_its_key():
    assert release_problems(STORED / "release", STORED / "release.key") == []
    benchmark = Benchmark.open(STORED / "release", "dmad-printscan", key=STORED / "release.key")
    assert {task.label for task in benchmark.tasks} == {"morph", "bona_fide"}
