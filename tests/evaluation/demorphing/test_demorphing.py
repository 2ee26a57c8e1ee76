import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import morphset
from morphset import MorphsetError
from morphset.detectors.demorphers import load_demorpher, run_demorpher
from morphset.evaluation.demorphing.figures import Compared, figures_of
from morphset.evaluation.demorphing.scoring import DemorphingTest
from morphset.faces.decode import read_image
from morphset.faces.detect import locate
from morphset.support.files import sha256_file
from tests.custody.lab import TINY
from tests.evaluation.made_up import command
from tests.helpers import build_here, photo, probe, read_rows, save, table_of

EXAMPLE = Path(__file__).parents[3] / "examples/train_demorpher.py"


def test_the_figures_follow_the_papers_equations():
    """The first morph's outputs come crossed. Of the second's, one misses its person."""
    crossed = np.array([[0.1, 0.8], [0.6, 0.2]])
    straight = np.array([[0.9, 0.3], [0.1, 0.3]])
    ssim = np.array([[0.5, 0.4], [0.3, 0.6]])
    morphs = [Compared(values, ssim, 20 * ssim, [0.2, 0.65], 0.5, 0) for values in (crossed, straight)]
    figures = figures_of(morphs, threshold=0.4)
    assert figures.restoration_accuracy == 0.5
    assert figures.tmr_at_fmr_10 == 0.5
    assert figures.ssim == pytest.approx(0.55)
    assert figures.bw_ssim == pytest.approx(((0.8 * 0.4 + 0.6 * 0.3) + (0.9 * 0.5 + 0.3 * 0.6)) / 2)
    assert figures.bw_psnr == pytest.approx(20 * figures.bw_ssim)


@pytest.fixture(scope="module")
def test(dataset):
    """With one morph of each pair."""
    test = DemorphingTest(dataset)
    test.morphs = list({frozenset(morph.subjects): morph for morph in test.morphs}.values())
    return test


def scored(test, folder, columns, change=lambda image: image):
    rows = {row["task"]: row for row in read_rows(test.dataset.root / "protocols/demorph-unseen/test.csv")}
    for morph in test.morphs:
        for number, column in enumerate(columns, 1):
            image = read_image(test.dataset.root / rows[morph.id][column])
            save(change(image), folder / f"{morph.id}_{number}.png", compress_level=0)
    return test.score(folder)


def squashed_face_box(image):
    """As in the paper: a detector's box, resized to 256 x 256."""
    eyes = locate(image).eyes
    (x, y), span = eyes.mean(axis=0), np.linalg.norm(eyes[0] - eyes[1])
    box = image[int(y - 1.1 * span) : int(y + 1.85 * span), int(x - 1.1 * span) : int(x + 1.1 * span)]
    return cv2.resize(box, (256, 256))


def small_face_crop(image):
    return morphset.portrait(morphset.Face.from_image(image), 128, "face")


def test_the_truths_reach_the_highest_figures(test, tmp_path):
    result = scored(test, tmp_path, ["truth_b", "truth_a"])
    assert (result.restoration_accuracy, result.tmr_at_fmr_10) == (1, 1)
    assert (result.ssim, result.bw_ssim) == pytest.approx((1, 2), abs=1e-4)


@pytest.mark.parametrize("crop", [squashed_face_box, small_face_crop])
def test_the_true_faces_beat_the_copy_in_any_crop(test, crop, tmp_path):
    result = scored(test, tmp_path, ["truth_a", "truth_b"], crop)
    assert result.bw_ssim > 1.6
    assert result.copy.bw_ssim < 1.3


def test_a_cropped_copy_scores_as_the_copy_does(test, tmp_path):
    result = scored(test, tmp_path, ["image", "image"], squashed_face_box)
    assert result.bw_ssim == pytest.approx(result.copy.bw_ssim, abs=0.1)
    assert result.similarity_of_outputs == pytest.approx(1)


def test_outputs_without_a_face_weigh_nothing(test, tmp_path):
    result = scored(test, tmp_path, ["image", "image"], np.zeros_like)
    assert (result.bw_ssim, result.outputs_without_face) == (0, 2 * len(test.morphs))


def test_a_missing_output_is_named(test, tmp_path):
    with pytest.raises(MorphsetError, match="has 1"):
        scored(test, tmp_path, ["image"])


def test_with_two_enrolment_photos_the_truth_is_the_one_that_was_morphed(tmp_path):
    second_photos = [(f"{number:03d}", probe(number, 2), "enrolment") for number in (1, 2)]
    recipe = TINY | {"splits": {"train": 0, "dev": 0, "test": 1}, "gates": {"mode": "never"}}
    recipe["checks"] = {"keep_failing": True}  # one of the second photos smiles
    dataset = build_here(table_of(tmp_path / "t.csv", (1, 2), second_photos), tmp_path / "out", recipe)
    row = read_rows(dataset.root / "protocols/demorph-unseen/test.csv")[0]
    truths = [dataset.by_path[row[column]] for column in ("truth_a", "truth_b")]
    assert [truth.sources[0] for truth in truths] == dataset.by_path[row["image"]].sources
    assert {truth.sources[0] for truth in truths} == {sha256_file(photo(1)), sha256_file(photo(2))}
    detection = {row["image"] for row in read_rows(dataset.root / "protocols/smad-digital/test.csv")}
    assert detection.isdisjoint(truth.path for truth in truths)
    assert dataset.verify() == []


def outputs_of(demorpher, folder):
    assert run_demorpher(load_demorpher(demorpher), {"task": photo(1)}, folder) == {}
    return [read_image(folder / f"task_{number}.png") for number in (1, 2)]


def test_a_function_may_give_bytes_or_floats(tmp_path):
    (tmp_path / "mine.py").write_text("def demorph(image):\n    return image, image / 255\n")
    for output in outputs_of(f"{tmp_path}/mine.py:demorph", tmp_path):
        assert np.array_equal(output, read_image(photo(1)))


@pytest.mark.parametrize("placeholders", ["", "{image} {first} {second}"])
def test_a_command_writes_two_images(placeholders, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import shutil, sys\nfor out in sys.argv[2:]:\n    shutil.copy(sys.argv[1], out)\n"
    )
    for output in outputs_of(f"{sys.executable} {tmp_path}/mine.py {placeholders}", tmp_path):
        assert np.array_equal(output, read_image(photo(1)))


def test_an_onnx_file_is_shown_a_face_crop_and_may_give_six_channels(tmp_path):
    from onnx import TensorProto, helper

    graph = helper.make_graph(
        [helper.make_node("Concat", ["morph", "morph"], ["both"], axis=1)],
        "copy",
        [helper.make_tensor_value_info("morph", TensorProto.FLOAT, [1, 3, 128, 128])],
        [helper.make_tensor_value_info("both", TensorProto.FLOAT, [1, 6, 128, 128])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (tmp_path / "copy.onnx").write_bytes(model.SerializeToString())
    for output in outputs_of(str(tmp_path / "copy.onnx"), tmp_path):
        assert np.array_equal(output, small_face_crop(read_image(photo(1))))


@pytest.mark.parametrize(
    ("body", "cause"), [("return image", "not two images"), ("return image * 1.0, image", "floats from 0 to 1")]
)
def test_a_demorpher_that_always_fails_stops_with_the_cause(body, cause, tmp_path):
    (tmp_path / "mine.py").write_text(f"def demorph(image):\n    {body}\n")
    with pytest.raises(MorphsetError, match=cause):
        outputs_of(f"{tmp_path}/mine.py:demorph", tmp_path)


def test_the_command_shows_the_copy_and_counts_failures(dataset, tmp_path):
    code = "calls = []\ndef demorph(image):\n    calls.append(1)\n    assert len(calls) > 1\n    return image, image\n"
    (tmp_path / "mine.py").write_text(code)
    printed = command("demorphing", dataset.root, "--split", "dev", "--demorpher", f"{tmp_path}/mine.py:demorph")
    assert "Copy of the morph" in printed
    assert "1 morphs score 0, since it failed: AssertionError" in printed


def test_the_examples_loss_does_not_depend_on_the_order():
    import runpy

    torch = pytest.importorskip("torch")
    example = runpy.run_path(str(EXAMPLE))
    truths = torch.rand(2, 2, 3, 8, 8)
    outputs = torch.stack([truths[0], truths[1].flip(0)]).unbind(1)
    assert example["order_free_loss"](outputs, truths) == 0
    assert example["order_free_loss"]((truths[:, 0], truths[:, 0]), truths) > 0.1


def test_the_example_separates_people_whom_it_has_seen(dataset, tmp_path, monkeypatch):
    import runpy

    pytest.importorskip("torch")
    root = shutil.copytree(dataset.root, tmp_path / "out")
    commands = []
    monkeypatch.setattr("subprocess.run", lambda words, check: commands.append(words[3:]))
    runpy.run_path(str(EXAMPLE))["main"](str(root), str(tmp_path / "demorpher.onnx"), "256")
    assert [words[-1] for words in commands] == ["demorph-seen", "demorph-one-seen", "demorph-unseen"]
    command(*commands[0], "--json", tmp_path / "seen.json")
    result = json.loads((tmp_path / "seen.json").read_text())
    assert result["bw_ssim"] > result["copy"]["bw_ssim"] + 0.1
