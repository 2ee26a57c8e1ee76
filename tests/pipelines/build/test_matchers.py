"""Users' matchers in a build, and afterwards from the dataset alone."""

import json
import shutil

import numpy as np
import pytest

import morphset
from morphset import MorphsetError
from morphset.cli.comparisons import comparisons
from morphset.evaluation.audit.run import write_dataset_audit
from morphset.faces.matchers import embed_image, get_matcher
from morphset.faces.matchers.own.locations import remember
from morphset.faces.models import model_path
from morphset.manifests.matchers import key_of
from morphset.pipelines.build.labelling import Labeller
from morphset.pipelines.build.preparation import prepare
from tests.helpers import build_here, copy_of, public_files, read_rows, table_of, write_rows

QUICK = """
images.size = [413, 531]
morphing = { methods = ["landmark"], alphas = [0.5] }
retouch.keep_unretouched = false
field.cameras = []
printscan.profiles = []
gates.mode = "never"
"""
THUMBNAIL = """from pathlib import Path
Path(__file__).with_name("ran").touch()
def embed(crop):
    return crop[::{step}, ::{step}].ravel() - crop.mean()
"""
OWN = """
pairing.matchers = ["mine"]
labelling = {{ matchers = ["net", "mine"], fmr = 0.1 }}
matchers.net = {{ onnx = '{sface}', mean = 0, std = 1, threshold = 0.4 }}
matchers.mine.function = "mine.py:embed"
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Built with worker processes, by an ONNX file and a function."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "mine.py").write_text(THUMBNAIL.format(step=8), "utf-8")
    (folder / "recipe.toml").write_text(QUICK + OWN.format(sface=model_path("sface")), "utf-8")
    return morphset.build(table_of(folder / "t.csv", range(1, 7)), folder / "out", folder / "recipe.toml", workers=1)


def test_thresholds_are_given_or_calibrated_under_the_users_names(own):
    assert {name: limit.source for name, limit in own.info.thresholds.items()} == {"net": "given", "mine": "calibrated"}
    assert own.info.thresholds["net"].value == 0.4


def test_scores_are_the_models_own(own):
    morph = next(record for record in own if record.kind == "morph")
    probe = next(record for record in own if record.kind == "probe" and record.holder == morph.holder)
    embeddings = [embed_image(own.image(record), ["sface"])["sface"] for record in (morph, probe)]
    assert morph.scores["net"][0][0] == pytest.approx(get_matcher("sface").score(*embeddings), abs=1e-4)
    assert set(morph.scores) == {"net", "mine"}


def test_the_function_chooses_the_pairs(own):
    names = sorted(own.subjects)
    key = key_of("mine", own)
    photos = own.photo_paths(names)
    vectors = [morphset.Face.open(photos[own.subjects[name].photos[0].sha256]) for name in names]
    vectors = np.array([embed_image(f.pixels, [key], f.landmarks.detection)[key] for f in vectors])
    chosen = np.mean([pair.scores["mine"] for pair in own.ledger.pairs])
    assert chosen > (vectors @ vectors.T)[np.triu_indices(len(names), 1)].mean()
    assert own.recipe.pairing.matchers == ["mine"]


def test_nothing_public_holds_the_models_folder(own):
    for folder in (own.root.parent, model_path("sface").parent):
        assert not [name for name, data in public_files(own.root).items() if str(folder).encode() in data]


def test_the_dataset_alone_finds_its_matchers_again(own, tmp_path):
    copy = copy_of(own, tmp_path)
    shutil.rmtree(copy.root / ".morphset")
    assert Labeller.of_dataset(copy).label(copy.records) == own.records


def test_a_changed_model_gets_new_scores_and_a_new_threshold_but_the_same_pairs(own, tmp_path):
    copy = copy_of(own, tmp_path)
    (tmp_path / "mine.py").write_text(THUMBNAIL.format(step=28), "utf-8")
    recipe = shutil.copy(own.root.with_name("recipe.toml"), tmp_path)
    rebuilt = build_here(own.root.with_name("t.csv"), copy.root, recipe)
    before, after = (next(record for record in one if record.kind == "morph") for one in (own, rebuilt))
    assert after.id == before.id
    assert after.scores["mine"] != before.scores["mine"]
    assert after.scores["net"] == before.scores["net"]
    assert rebuilt.info.thresholds["mine"] != own.info.thresholds["mine"]
    assert rebuilt.ledger.pairs[0].scores["mine"] != own.ledger.pairs[0].scores["mine"]


@pytest.fixture
def someone_elses(own, tmp_path, monkeypatch):
    """It comes with its code, and its recipe and private folder point at that."""
    copy = copy_of(own, tmp_path)
    shutil.rmtree(copy.root / ".morphset/derived/measured")
    code = shutil.copy(own.root.with_name("mine.py"), copy.root)
    info = json.loads((copy.root / "dataset.json").read_bytes())
    info["recipe"]["matchers"]["mine"]["function"] = f"{code}:embed"
    (copy.root / "dataset.json").write_text(json.dumps(info), "utf-8")
    theirs = morphset.Dataset.open(copy.root)
    settings = theirs.recipe.matchers["mine"]
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "their cache"))
    remember({"mine": settings.found_with_hash(settings.sha256)}, copy.root / ".morphset")
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "my cache"))
    monkeypatch.chdir(copy.root)
    return theirs


def test_auditing_someone_elses_dataset_runs_none_of_its_code(someone_elses):
    write_dataset_audit(someone_elses)
    assert list(json.loads((someone_elses.root / "audit.json").read_bytes())["false_matches"]) == ["net"]
    assert not (someone_elses.root / "ran").exists()


def test_no_other_command_runs_it_either(someone_elses, own):
    for command in (
        lambda: prepare(own.root.with_name("t.csv"), someone_elses.root),
        lambda: Labeller.of_dataset(someone_elses),
        lambda: key_of("mine", someone_elses),
    ):
        with pytest.raises(MorphsetError, match="mine is not at hand"):
            command()
    assert not (someone_elses.root / "ran").exists()


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    """Built for a matcher that cannot be called, with its list of comparisons."""
    folder = tmp_path_factory.mktemp("waiting")
    dataset = build_here(table_of(folder / "t.csv", range(1, 7)), folder / "out", outside_recipe(folder))
    comparisons(dataset.root, folder / "list.csv")
    return dataset


def outside_recipe(folder, more=""):
    text = f"labelling = {{ matchers = ['cots'], fmr = 0.1 }}\n[matchers.cots]\nscores = 'cots.csv'\n{more}"
    (folder / "recipe.toml").write_text(QUICK + text, "utf-8")
    return folder / "recipe.toml"


def scored(waiting, folder, score_of, more=""):
    """Built again with `score_of(kind, row number)`. None leaves a row out."""
    rows = read_rows(waiting.root.with_name("list.csv"))
    scores = [(row["image"], row["probe"], score_of(row["kind"], number)) for number, row in enumerate(rows)]
    write_rows(folder / "cots.csv", [("image", "probe", "score"), *(row for row in scores[::-1] if row[2] is not None)])
    return build_here(waiting.root.with_name("t.csv"), copy_of(waiting, folder).root, outside_recipe(folder, more))


def usual(kind, number):
    return {"genuine": 900, "morph": 500, "impostor": number}[kind]


def test_quality_is_unknown_until_the_scores_are_in(waiting):
    assert {record.quality for record in waiting if record.kind == "morph"} == {"unknown"}
    assert waiting.verify() == []


def test_returned_scores_give_thresholds_labels_and_tiers(waiting, tmp_path):
    dataset = scored(waiting, tmp_path, usual)
    rows = read_rows(waiting.root.with_name("list.csv"))
    impostors = [number for number, row in enumerate(rows) if row["kind"] == "impostor"]
    assert len(impostors) == 30
    assert dataset.info.thresholds["cots"].accepts(np.array(impostors)).sum() == 3
    assert {record.quality for record in dataset if record.kind == "morph"} == {"high"}
    assert (dataset.root / "protocols/dmad-digital-hard").is_dir()
    assert dataset.verify() == []
    assert Labeller.of_dataset(dataset).label(dataset.records) == dataset.records


def test_distances_are_read_as_distances(waiting, tmp_path):
    dataset = scored(
        waiting, tmp_path, lambda kind, n: 0.9 if kind != "genuine" else 0.1, "distance=true\nthreshold=0.5"
    )
    assert {record.quality for record in dataset if record.kind == "morph"} == {"low"}


def test_a_missing_row_is_no_refusal(waiting, tmp_path):
    dataset = scored(waiting, tmp_path, lambda kind, number: None if kind == "morph" else usual(kind, number))
    assert {record.quality for record in dataset if record.kind == "morph"} == {"unknown"}
    assert dataset.verify() == []


@pytest.mark.parametrize(
    ("score_of", "cause"),
    [
        (lambda kind, number: -usual(kind, number), "a low score means a match. Set distance = true"),
        (lambda kind, number: int(kind != "impostor"), "look like decisions"),
        (lambda kind, number: "" if number else 1, "scores are empty"),
        (lambda kind, number: "error", "row 2: the score 'error' is no number"),
    ],
    ids=["direction", "decisions", "half done", "text"],
)
def test_implausible_scores_are_refused(score_of, cause, waiting, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        scored(waiting, tmp_path, score_of)


def test_the_list_is_never_written_over_scores(waiting, tmp_path):
    filled = write_rows(tmp_path / "cots.csv", [("image", "probe", "score"), ("a.png", "b.png", 1)])
    with pytest.raises(MorphsetError, match="already holds scores"):
        comparisons(waiting.root, filled)
