import csv
import json
import shutil

import numpy as np
import pytest

import morphset
from morphset.sets.benchmark import Benchmark
from morphset.sets.open import open_set
from morphset.sharing.seal import seal
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import command, noisy, spy_on_detectors, write_scores
from tests.helpers import copy_of

SMAD, DMAD = ("--protocol", "smad-digital"), ("--protocol", "dmad-digital")


def score_file(path, root, protocol="smad-digital", split="test", separation=2):
    benchmark = Benchmark.open(root, protocol, split)
    return write_scores(path, benchmark, noisy(benchmark, separation).values)


def read_json(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def paper(dataset, tmp_path_factory):
    """One run with two protocols, two detectors on the first, and every output."""
    folder = tmp_path_factory.mktemp("paper")
    files = [
        score_file(folder / "ours/scores.csv", dataset.root, split="all"),
        score_file(folder / "theirs/scores.csv", dataset.root, split="all", separation=1),
        score_file(folder / "differential.csv", dataset.root, "dmad-digital", "all"),
    ]
    scores = [word for path in files for word in ("--scores", path)]
    outputs = ["--tables", folder / "tables", "--json", folder / "r.json", "-o", folder / "r.html"]
    printed = command("evaluate", dataset.root, *SMAD, *DMAD, "--split", "all", "--by", "Sex", *scores, *outputs)
    return folder, printed


def test_each_protocol_gets_its_own_files_scores(paper):
    protocols = read_json(paper[0] / "r.json")["protocols"]
    names = {one["protocol"]: [result["detector"] for result in one["detectors"]] for one in protocols}
    assert names == {"smad-digital": ["ours/scores", "theirs/scores"], "dmad-digital": ["differential", "matcher"]}


def test_split_all_tests_on_everyone(paper):
    assert read_json(paper[0] / "r.json")["protocols"][0]["people"] == 16


def test_the_json_names_the_dataset_and_the_version(dataset, paper):
    result = read_json(paper[0] / "r.json")
    assert result["dataset_sha256"] == dataset.info.files["manifest.jsonl"]
    assert result["version"] == morphset.__version__


def test_the_json_has_the_curves_points(paper):
    curve = read_json(paper[0] / "r.json")["protocols"][0]["detectors"][0]["curve"]
    assert len(curve["thresholds"]) == len(curve["apcer"]) == len(curve["bpcer"]) > 16
    assert (curve["apcer"][0], curve["bpcer"][0]) == (0, 1)


def test_every_table_is_written_as_csv_and_latex(paper):
    tables = paper[0] / "tables"
    stems = {path.stem for path in tables.glob("*.csv")}
    assert stems == {path.stem for path in tables.glob("*.tex")} - {"report"}
    assert {"images", "morphs", "smad-digital-ranking", "dmad-digital-by-gender-rates"} <= stems


def test_the_tables_hold_the_jsons_figures(paper):
    with (paper[0] / "tables/smad-digital-rates.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    eer = read_json(paper[0] / "r.json")["protocols"][0]["detectors"][0]["rates"]["eer"]
    assert [row["Subset"] for row in rows[::2]] == ["overall", "alpha 0.3", "alpha 0.5"]
    assert float(rows[0]["EER"]) == pytest.approx(100 * eer["value"], abs=1e-3)
    assert float(rows[0]["EER high"]) == pytest.approx(100 * eer["interval"][1], abs=1e-3)


def test_every_figure_is_a_pdf(paper):
    figures = sorted((paper[0] / "tables").glob("dmad-*.pdf"))
    kinds = [path.stem.removeprefix("dmad-digital-") for path in figures]
    assert {"det", "scores-differential", "threshold-differential", "by-gender-det-differential"} <= set(kinds)
    assert {"by-gender-apcer", "by-gender-bpcer"} <= set(kinds)
    assert all(path.read_bytes().startswith(b"%PDF") for path in figures)


def test_it_says_how_it_read_the_scores(paper):
    assert "Columns: task, score, returncode = return_code. A high score means attack." in paper[1]


def test_one_bad_file_does_not_stop_the_rest(dataset, tmp_path):
    good = score_file(tmp_path / "good.csv", dataset.root)
    (tmp_path / "bad.csv").write_text('task,score\n"a,1\n', encoding="utf-8")
    files = ["--scores", tmp_path / "bad.csv", "--scores", good]
    with pytest.raises(MorphsetError, match=r"bad\.csv.*quotation mark"):
        command("evaluate", dataset.root, *SMAD, *files, "--json", tmp_path / "r.json")
    result = read_json(tmp_path / "r.json")
    assert [one["detector"] for one in result["detectors"]] == ["good"]
    assert list(result["left_out"]) == [str(tmp_path / "bad.csv")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "t.pdf"], "`tables=`"),
        (["--by", "glases"], "unknown column 'glases'"),
        (["--split", "all"], "`folds=5`"),
        (["--split", "train"], "people that it learns from"),
        (["--folds", "3", "--split", "test"], "leave out `split=`"),
        (["--threshold", "nan"], "finite"),
    ],
)
def test_refusals_come_before_any_work(dataset, options, message):
    with pytest.raises(MorphsetError, match=message):
        command("evaluate", dataset.root, *SMAD, "--detector", "mblbp", *options)


@pytest.fixture
def spy(monkeypatch):
    return spy_on_detectors(monkeypatch)


def people_in(benchmark):
    return {name for trial in benchmark.tasks for name in trial.people}


def test_folds_test_everyone_and_never_on_their_own_training(dataset, spy):
    assert "of 16 people" in command("evaluate", dataset.root, *DMAD, "--detector", "dfr", "--folds", 4)
    assert [len(people_in(test)) for _, test in spy] == [4] * 4
    assert [len(people_in(train) - people_in(test)) for train, test in spy] == [12] * 4
    assert [len(people_in(train)) for train, _ in spy] == [12] * 4


def test_a_baseline_learns_in_folds(dataset, tmp_path):
    command("evaluate", dataset.root, *DMAD, "--detector", "wl", "--folds", 2, "--json", tmp_path / "r.json")
    assert read_json(tmp_path / "r.json")["detectors"][0]["auc"] > 0.6


def test_scores_are_saved_for_every_detector_that_fits_a_protocol(dataset, spy, tmp_path):
    detectors = ["--detector", "mblbp", "--detector", "dfr"]
    printed = command("evaluate", dataset.root, *SMAD, *DMAD, *detectors, "--save-scores", tmp_path / "s")
    saved = sorted(path.relative_to(tmp_path / "s").as_posix() for path in tmp_path.rglob("*.csv"))
    assert saved == ["dmad-digital/dfr.csv", "dmad-digital/mblbp.csv", "smad-digital/mblbp.csv"]
    assert "dfr needs a probe" in printed


def test_saved_scores_give_the_same_rates(dataset, spy, tmp_path):
    saved = tmp_path / "mblbp.csv"
    command(
        "evaluate", dataset.root, *SMAD, "--detector", "mblbp", "--save-scores", saved, "--json", tmp_path / "a.json"
    )
    command("evaluate", dataset.root, *SMAD, "--scores", saved, "--json", tmp_path / "b.json")
    run, read = (read_json(tmp_path / name)["detectors"][0] for name in ("a.json", "b.json"))
    assert run | {"caveats": []} == read


def test_training_on_a_copy_of_the_tested_people_is_refused(dataset, spy, tmp_path):
    copy = shutil.copytree(dataset.root, tmp_path / "copy", ignore=shutil.ignore_patterns("images", ".morphset"))
    with pytest.raises(MorphsetError, match="shares 8 people with the test"):
        command("evaluate", dataset.root, *SMAD, "--split", "all", "--detector", "mblbp", "--train", copy)
    assert spy == []


@pytest.fixture(scope="module")
def release(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    seal(copy_of(dataset, folder), folder / "release", folder / "key", task="smad")
    return folder / "release"


def submission(path, release, rows=slice(None)):
    benchmark = Benchmark.as_listed(open_set(release), "smad-digital", "test")
    benchmark = benchmark.with_tasks(benchmark.tasks[rows])
    return write_scores(path, benchmark, np.linspace(0, 1, len(benchmark.tasks)))


def test_an_entrant_checks_the_form_without_the_key_and_learns_no_rate(release, tmp_path):
    printed = command("evaluate", release, "--scores", submission(tmp_path / "mine.csv", release))
    assert "tasks of smad-digital" in printed
    assert "EER" not in printed


def test_the_form_check_names_a_missing_task(release, tmp_path):
    with pytest.raises(MorphsetError, match="1 missing scores"):
        command("evaluate", release, "--scores", submission(tmp_path / "mine.csv", release, slice(1, None)))


def test_the_same_file_is_scored_with_the_key(release, tmp_path):
    file = submission(tmp_path / "mine.csv", release)
    assert "EER" in command("evaluate", release, "--key", release.with_name("key"), "--scores", file)


def test_a_detector_needs_the_key(release):
    with pytest.raises(MorphsetError, match="`key=`"):
        command("evaluate", release, "--detector", "mblbp")
