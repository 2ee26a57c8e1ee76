"""`evaluate` and `vulnerability` on sets that morphset did not build. They are made from the test dataset's images."""

import json
import shutil

import numpy as np
import pytest
import typer

from morphset.cli.main import app
from morphset.sets.benchmark import Benchmark
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import command, spy_on_detectors
from tests.helpers import write_rows

HEADER = ("path", "label", "subject", "subject_b", "method", "split", "alpha", "sex")


def chosen(dataset, *splits):
    """The digital documents, with one morph of each pair, and the real probes."""
    for record in dataset:
        is_kept = record.kind != "morph" or (record.method, record.alpha, record.retouch) == ("opencv", 0.5, "none")
        is_plain = record.medium == "digital" and record.purpose == "detection" and not record.gate
        if is_kept and is_plain and record.split in splits:
            yield record


def table_of(path, dataset, *splits, prefix="x", columns=None):
    """The people get other ids than they have in the dataset."""
    rows = [HEADER]
    for record in chosen(dataset, *splits):
        people = [prefix + name for name in record.subjects] + [""]
        sex = "" if record.hidden else "FM"[int(record.holder[1:]) % 2]
        rows.append((dataset.file(record), record.kind, *people[:2], record.method, record.split, record.alpha, sex))
    return write_rows(path, [row[:columns] for row in rows])


def evaluated(tmp_path, *arguments):
    command("evaluate", *arguments, "--json", tmp_path / "r.json")
    return json.loads((tmp_path / "r.json").read_bytes())


@pytest.fixture
def spy(monkeypatch):
    return spy_on_detectors(monkeypatch)


def test_a_score_file_needs_no_image(tmp_path):
    names = [f"{kind}/{number}.png" for kind in ("real", "fake") for number in range(5)]
    write_rows(tmp_path / "set.csv", [("pic", "truth"), *((name, name[:4]) for name in names)])
    write_rows(
        tmp_path / "s.csv",
        [("image", "p"), *zip(names, [0.1, 0.2, 0.3, 0.4, 0.7, 0.35, 0.6, 0.8, 0.9, 1], strict=True)],
    )
    columns = ["--columns", "path=pic,label=truth,score=p"]
    result = evaluated(tmp_path, tmp_path / "set.csv", "--scores", tmp_path / "s.csv", *columns, "--tables", tmp_path)
    assert result["detectors"][0]["rates"]["eer"]["value"] == pytest.approx(0.2)
    assert (result["protocol"], result["split"], result["people"]) == ("pad", "all", None)


def test_the_test_split_is_scored_from_a_file_for_all_splits(dataset, tmp_path):
    table = table_of(tmp_path / "set.csv", dataset, "train", "test")
    documents = [record for record in chosen(dataset, "train", "test") if record.kind != "probe"]
    rows = zip((record.path for record in documents), np.linspace(0, 1, len(documents)), strict=True)
    result = evaluated(tmp_path, table, "--scores", write_rows(tmp_path / "s.csv", [("image", "score"), *rows]))
    assert (result["split"], result["bona_fide"], result["morphs"]) == ("test", 6, 3)


def test_a_morph_has_its_own_columns_and_its_holders(dataset, tmp_path):
    trials = Benchmark.open(table_of(tmp_path / "set.csv", dataset, "test"), "smad").tasks
    morph = next(trial for trial in trials if trial.is_attack)
    holder = next(trial for trial in trials if trial.people == morph.people[:1])
    assert morph.attributes["alpha"] == ("0.5",)
    assert "alpha" not in holder.attributes
    assert morph.attributes["gender"] == holder.attributes["gender"] != ("missing",)


def test_probes_give_a_differential_protocol(dataset, tmp_path):
    benchmark = Benchmark.open(table_of(tmp_path / "set.csv", dataset, "test"), "dmad-digital")
    assert (benchmark.morph.sum(), (~benchmark.morph).sum()) == (12, 12)
    assert all(file.is_file() for task in benchmark.tasks for file in benchmark.files(task))


def test_a_baseline_learns_from_a_table_and_is_tested_on_folders(dataset, tmp_path):
    for record in chosen(dataset, "test"):
        if record.kind != "probe":
            folder = tmp_path / "set" / ("morph_opencv" if record.hidden else "bonafide")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(dataset.file(record), folder / f"{'_'.join(record.subjects)}.png")
    train = table_of(tmp_path / "train.csv", dataset, "train", columns=5)
    result = evaluated(tmp_path, tmp_path / "set", "--detector", "mblbp", "--train", train)
    assert (result["morphs"], result["bona_fide"], result["notes"]) == (3, 6, [])
    assert result["detectors"][0]["failures"] == {"morph": 0, "bona_fide": 0}


def test_people_of_the_test_are_found_by_their_faces_and_left_out_of_training(dataset, spy, tmp_path):
    train = table_of(tmp_path / "train.csv", dataset, "train", "dev", columns=5)
    options = ["--protocol", "smad-digital", "--split", "dev", "--detector", "mblbp", "--train", train]
    assert "shares 2 people with the test" in command("evaluate", dataset.root, *options)
    learnt_from = {name for trial in spy[0][0].tasks for name in trial.people}
    assert learnt_from == {f"x{record.holder}" for record in chosen(dataset, "train")}


def test_overlap_is_refused_where_the_morphs_people_are_unknown(dataset, spy, tmp_path):
    train = table_of(tmp_path / "train.csv", dataset, "train", "dev", columns=2)
    with pytest.raises(MorphsetError, match=r"shares 2 people.*which morphs"):
        command("evaluate", dataset.root, "--protocol", "smad-digital/dev", "--detector", "mblbp", "--train", train)


def test_several_sets_give_a_cross_database_matrix(dataset, spy, tmp_path):
    north = table_of(tmp_path / "north.csv", dataset, "train", columns=5)
    south = table_of(tmp_path / "south.csv", dataset, "test", columns=5)
    options = ["--train", north, "--train", south, "--detector", "mblbp", "--folds", 3, "--tables", tmp_path / "t"]
    cells = evaluated(tmp_path, north, south, *options)["cross_database"]
    pairs = {(cell["trained_on"], cell["tested_on"]) for cell in cells}
    assert pairs == {("north", "north"), ("north", "south"), ("south", "north"), ("south", "south")}
    assert (tmp_path / "t/cross-database.csv").read_text(encoding="utf-8").startswith("Detector,Trained on,north,")
    for train, test in spy:
        assert {trial.image for trial in train.tasks}.isdisjoint(trial.image for trial in test.tasks)


def test_a_foreign_sets_attack_strength_is_that_of_the_same_images_in_a_dataset(dataset, tmp_path):
    limits = {name: [limit.value, limit.is_similarity] for name, limit in dataset.info.thresholds.items()}
    (tmp_path / "limits.json").write_text(json.dumps(limits), encoding="utf-8")
    table = table_of(tmp_path / "set.csv", dataset, "test")
    command("vulnerability", table, "--matchers", tmp_path / "limits.json", "--json", tmp_path / "theirs.json")
    command("vulnerability", dataset.root, "--json", tmp_path / "ours.json")
    theirs, ours = (json.loads((tmp_path / f"{name}.json").read_bytes()) for name in ("theirs", "ours"))
    assert theirs["map_counts"] == ours["subsets"]["opencv, alpha 0.5, retouch none, digital"]["map_counts"]
    assert theirs["map_counts"][0][0] > 0


def test_attack_strength_needs_probes(tmp_path):
    table = write_rows(tmp_path / "set.csv", [("path", "label"), ("a.png", "bonafide"), ("b.png", "morph")])
    with pytest.raises(MorphsetError, match="has probes of both its people"):
        command("vulnerability", table)


def test_every_command_that_opens_a_set_takes_all_the_options_for_reading_it():
    commands = typer.main.get_command(app).commands
    options = {name: {one.name for one in command.params} for name, command in commands.items()}
    readers = {name for name, own in options.items() if {"morphs", "probes"} <= own}
    assert readers >= {"audit", "evaluate", "mend", "protocols", "seal", "train"}
    assert [name for name in readers if not {"columns", "bona_fide", "people"} <= options[name]] == []


def test_labels_and_people_can_be_stated(tmp_path):
    rows = [(label, f"1_{person}_{label}.png") for person in range(6) for label in ("+1", "-1", "-2")]
    table = write_rows(tmp_path / "set.csv", [("label", "path"), *rows])
    printed = command("protocols", table, "--bona-fide", "+1", "--people", r"_(\d)_")
    assert "6 bona fide images, 12 attacks, 6 people. Species: -1, -2." in printed
