"""The model store: each file comes from the model folder or from its maker, and is checked by hash."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from morphset.faces.downloads import HubFile, Source, files_from
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import sha256_bytes, sha256_file, write_atomic

State = Literal["present", "missing", "damaged"]


@dataclass(frozen=True)
class Model:
    file: str
    sha256: str
    """Of the unpacked file."""
    source: Source
    """Where its maker publishes it."""
    licence: str
    extra: str | None = None
    """The extra or detector that uses it; None for the models that every build needs."""


_DLIB = "https://dlib.net/files"
_YUNET = "face_detection_yunet_2023mar_int8bq.onnx"
_SFACE = "face_recognition_sface_2021dec_int8bq.onnx"
_MEDIAPIPE = "https://storage.googleapis.com/mediapipe-models"
_MOBILE_STYLEGAN = {
    "gan-synthesis": ("SynthesisNetwork.bin", "c7da15fa22d508c82e1c30dd6b4cdf67fe3ccdddaf85b310ee764dbf0c289645"),
    "gan-synthesis-graph": ("SynthesisNetwork.xml", "7918fce515243954d3e06628cb39a23902d6b1d5d02932cc0c2faee7a2aeeedd"),
    "gan-mapping": ("MappingNetwork.bin", "212dd716bdb556e18db603ea97300d4fa3c872b878c726b2402fea80820e7305"),
    "gan-mapping-graph": ("MappingNetwork.xml", "73e2096cad6e696e4af47df2477e048ab4c42c0e0dec83c7c66604822689e55b"),
}

MODELS = {
    "yunet": Model(
        _YUNET,
        "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
        HubFile("opencv/face_detection_yunet", "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310", _YUNET),
        "MIT",
    ),
    "mesh": Model(
        "face_landmarker.task",
        "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
        f"{_MEDIAPIPE}/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
        "Apache-2.0",
    ),
    "dlib-68": Model(
        "shape_predictor_68_face_landmarks.dat",
        "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
        f"{_DLIB}/shape_predictor_68_face_landmarks.dat.bz2",
        "non-commercial",
    ),
    "dlib-5": Model(
        "shape_predictor_5_face_landmarks.dat",
        "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
        f"{_DLIB}/shape_predictor_5_face_landmarks.dat.bz2",
        "CC0-1.0",
    ),
    "dlib-resnet": Model(
        "dlib_face_recognition_resnet_model_v1.dat",
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
        f"{_DLIB}/dlib_face_recognition_resnet_model_v1.dat.bz2",
        "CC0-1.0",
    ),
    "sface": Model(
        _SFACE,
        "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
        HubFile("opencv/face_recognition_sface", "3d7082438a6e4551e840c9b2bb60b71e8da4b524", _SFACE),
        "Apache-2.0",
    ),
    **{
        name: Model(file, sha256, "random-face==2021.7.21.1", "Apache-2.0; trained on FFHQ (non-commercial)", "gan")
        for name, (file, sha256) in _MOBILE_STYLEGAN.items()
    },
    "resnet18": Model(
        "resnet18.a1_in1k.safetensors",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        HubFile("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors"),
        "Apache-2.0",
        "gan, dr",
    ),
    "efficientnet-b0": Model(
        "efficientnet_b0.ra_in1k.safetensors",
        "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
        HubFile("timm/efficientnet_b0.ra_in1k", "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a", "model.safetensors"),
        "Apache-2.0",
        "train",
    ),
}
CORE = tuple(name for name, model in MODELS.items() if model.extra is None)
WITHOUT_GAN = tuple(name for name, model in MODELS.items() if model.extra not in ("gan", "train"))
"""All that an install without PyTorch can use."""


def model_folder() -> Path:
    given = os.environ.get("MORPHSET_MODELS")
    return Path(given).expanduser().absolute() if given else user_cache_path("morphset") / "models"


def model_path(name: str) -> Path:
    """The checked file of a model, downloaded first if the model folder lacks it."""
    return fetch(model_named(name), model_folder())


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise MorphsetError(unknown("model", name, MODELS))
    return MODELS[name]


def state_of(model: Model) -> State:
    path = model_folder() / model.file
    if not path.exists():
        return "missing"
    return "present" if sha256_file(path) == model.sha256 else "damaged"


@cache
def fetch(model: Model, folder: Path) -> Path:
    path = folder / model.file
    if not path.exists():
        _download(model, folder)
    elif sha256_file(path) != model.sha256:
        raise MorphsetError(
            f"{path} is damaged or another version (its SHA-256 should be {model.sha256}). "
            "Delete it, and run `morphset.models()` with `fetch=True`."
        )
    return path


def _download(model: Model, folder: Path) -> None:
    """A package can hold several models. All are kept, so that it is downloaded once."""
    from_same_source = [model, *(other for other in MODELS.values() if other.source == model.source)]
    try:
        keep_models(model.source, from_same_source, folder)
    except Exception as error:  # three clients and three kinds of archive, each with errors of its own
        raise MorphsetError(
            f"{model.file} is not in {folder} and could not be downloaded there from {model.source}: "
            f"{_cause(error)}. On a connected machine run `morphset.models()` with `fetch=True`, "
            "copy the model folder here, and set MORPHSET_MODELS to it."
        ) from error
    if not (folder / model.file).exists():
        raise MorphsetError(f"{model.source} gave a file with the wrong SHA-256; nothing was kept.")


def _cause(error: BaseException) -> str:
    """In one line. The hub's client wraps the cause, such as its offline mode, in general advice."""
    if isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


def keep_models(source: Source, models: list[Model], folder: Path) -> None:
    """Store each file from an address or a package that has the hash of one of the models."""
    path_for = {model.sha256: folder / model.file for model in models}
    for data in files_from(source):
        path = path_for.get(sha256_bytes(data))
        if path and not path.exists():
            write_atomic(path, data)
