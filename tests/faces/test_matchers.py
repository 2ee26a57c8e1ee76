import shutil

import dlib
import numpy as np
import onnx
import onnxruntime
import pytest

from morphset.faces import matchers
from morphset.faces.detect import locate
from morphset.faces.models import model_path
from morphset.support.errors import MorphsetError
from tests.helpers import pixels


@pytest.mark.parametrize("number", [1, 2])
def test_the_fast_dlib_network_equals_dlibs_own(number):
    image = pixels(number)
    chip = matchers.dlib_chip(image, locate(image))
    reference = dlib.face_recognition_model_v1(str(model_path("dlib-resnet"))).compute_face_descriptor(chip)
    assert np.linalg.norm(matchers.embed_image(image, ["dlib"], locate(image))["dlib"] - reference) < 1e-5


def published_sface():
    model = onnx.load(model_path("sface"))
    (data,) = (value for value in model.graph.input if value.name == "data")
    model.graph.ClearField("input")
    model.graph.input.append(data)
    return model.SerializeToString()


def test_the_fast_sface_network_equals_the_published_graph():
    image = pixels(1)
    crop = matchers.five_point_crop(image, locate(image)).transpose(2, 0, 1)[None].astype(np.float32)
    reference = onnxruntime.InferenceSession(published_sface()).run(None, {"data": crop})[0][0]
    assert (
        np.linalg.norm(
            matchers.embed_image(image, ["sface"], locate(image))["sface"] - reference / np.linalg.norm(reference)
        )
        < 2e-5
    )


@pytest.mark.parametrize(("name", "own"), [("deepface:sface", "sface"), ("DeepFace:Dlib", "dlib")])
def test_deepface_models_agree_with_ours(name, own, tmp_path, monkeypatch):
    pytest.importorskip("deepface")
    weights = tmp_path / ".deepface/weights"
    weights.mkdir(parents=True)
    (weights / "face_recognition_sface_2021dec.onnx").write_bytes(published_sface())
    shutil.copy(model_path("dlib-resnet"), weights)
    monkeypatch.setenv("DEEPFACE_HOME", str(tmp_path))
    embeddings = matchers.embed_image(pixels(1), [name, own])
    assert np.linalg.norm(embeddings[name] - embeddings[own]) < 0.03
    assert matchers.get_matcher(name).is_similarity == matchers.get_matcher(own).is_similarity


def test_an_unknown_matcher_gets_the_choices():
    with pytest.raises(MorphsetError, match="did you mean 'sface'"):
        matchers.get_matcher("sfase")
