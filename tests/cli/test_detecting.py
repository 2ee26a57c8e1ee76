import csv
import io
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from typer.testing import CliRunner

from morphset.cli.main import app
from morphset.support.errors import MorphsetError
from tests.helpers import copy_of, photo, probe, read_rows, run, save, write_rows


def invoke(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def scores_in(result):
    assert result.exit_code == 0, result.output
    return {row["image"]: row["score"] for row in csv.DictReader(io.StringIO(result.stdout))}


@pytest.fixture(scope="module")
def source(dataset, tmp_path_factory):
    return copy_of(dataset, tmp_path_factory.mktemp("source")).root


@pytest.fixture(scope="module")
def prnu(source):
    file = source.parent / "prnu.npz"
    invoke("train", source, "--detector", "prnu", "-o", file, "--workers", 1)
    return file


def test_images_are_listed_as_given_and_failures_are_empty(prnu, tmp_path):
    shutil.copy(photo(1), tmp_path / "Zoë, 1.jpg")
    save(np.zeros((99, 99, 3), np.uint8), tmp_path / "wall.png")
    (tmp_path / "text.jpg").write_text("not a picture")
    names = ["./Zoë, 1.jpg", "wall.png", "text.jpg", "gone.jpg"]
    output = run("detect", *names, "--detector", prnu, "-o", "scores.csv", cwd=tmp_path)
    rows = read_rows(tmp_path / "scores.csv")
    assert [row["image"] for row in rows] == names
    assert 0 <= float(rows[0]["score"]) <= 1
    assert [row["score"] for row in rows[1:]] == ["", "", ""]
    assert "wall.png: no face was found" in output


def test_a_name_with_train_scores_as_the_saved_file_does(prnu, source):
    by_name = scores_in(invoke("detect", photo(1), "--detector", "prnu", "--train", source))
    assert by_name == scores_in(invoke("detect", photo(1), "--detector", prnu))


def test_a_folder_stands_for_its_images_and_nothing_of_them_is_cached(prnu, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHSET_CACHE", str(tmp_path / "cache"))
    (tmp_path / "photos").mkdir()
    copies = [str(shutil.copy(photo(number), tmp_path / "photos")) for number in (1, 2)]
    assert list(scores_in(invoke("detect", tmp_path / "photos", "--detector", prnu))) == copies
    assert not (tmp_path / "cache").exists()


def test_a_baseline_learns_from_someone_elses_table(tmp_path):
    rows = [("picture", "label", "subject", "probe")]
    for number in (1, 2, 3):
        rows.append((photo(number), "bona fide", number, probe(number)))
        rows.append((photo(number + 3), "morph", number, probe(number)))
    table = write_rows(tmp_path / "theirs.csv", rows)
    trained = invoke("train", table, "--columns", "path=picture", "--detector", "dfr", "-o", tmp_path / "dfr.npz")
    assert "3 morph and 3 bona fide trials" in trained.stdout
    scores = scores_in(invoke("detect", photo(7), photo(8), "--detector", tmp_path / "dfr.npz", "--probe", probe(7)))
    assert float(scores[str(photo(7))]) < float(scores[str(photo(8))])


def test_fade_needs_no_training():
    scores = scores_in(invoke("detect", photo(1), photo(2), "--detector", "fade", "--probe", probe(1)))
    assert float(scores[str(photo(1))]) < 0.5
    assert float(scores[str(photo(2))]) > 0.5


def test_an_onnx_file_scores_images(tmp_path):
    graph = helper.make_graph(
        [helper.make_node("ReduceMean", ["image"], ["score"], keepdims=0)],
        "brightness",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 32, 32])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [])],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), tmp_path / "m.onnx")
    grey = save(np.full((50, 50, 3), 51, np.uint8), tmp_path / "grey.png")
    scores = scores_in(invoke("detect", grey, "--detector", tmp_path / "m.onnx"))
    assert float(scores[str(grey)]) == pytest.approx(0.2, abs=1e-4)


def test_a_probe_that_is_not_used_is_mentioned(prnu):
    assert "the probe is not used" in invoke("detect", photo(1), "--detector", prnu, "--probe", probe(1)).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--detector", "fade"], "probe="),
        (["--detector", "sse"], "train="),
        (["--detector", "mlbp"], "did you mean 'mblbp'"),
        (["--detector", "gone.npz"], "no file gone.npz"),
        (["--detector", "fade", "--probe", "gone.jpg"], "no probe gone.jpg"),
        (["--detector", "fade", "--probe", probe(1), "-o", photo(1)], "name a new file"),
    ],
)
def test_detect_refuses_with_the_cause(options, message):
    with pytest.raises(MorphsetError, match=message):
        invoke("detect", photo(1), *options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--detector", "prnu", "-o", "model.onnx"], "model.npz"),
        (["--detector", "deep", "-o", "model.pt"], "model.onnx"),
        (["--detector", "prnu", "-o", "model.npz", "--samples", 5], "no use for `samples=`"),
        (["--detector", "dfr", "-o", "model.npz", "--protocol", "smad-digital"], "use a dmad protocol"),
    ],
)
def test_train_refuses_with_the_cause(source, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MorphsetError, match=message):
        invoke("train", source, *options)
