"""Where inversion starts: a point in W that is predicted from the photo's features."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from torch.nn import functional

from morphset.morphers.gan.target import Target
from morphset.support.arrays import Array

START = Path(__file__).with_name("start.json")
"""A linear model of low rank, which scripts/fit_start.py fits to generated faces alone."""


def features_of(whole: Target, face_alone: Target) -> list[Array]:
    """The face's shape, who it is, the photo's colours, and the face's textures at two scales."""
    colours = functional.adaptive_avg_pool2d(whole.image, 8)
    fine, coarse = (stage.mean((2, 3)) for stage in face_alone.features[-2:])
    others = [part.flatten().cpu().numpy() for part in (whole.embedding, colours, fine, coarse)]
    return [whole.mesh[::5].ravel() / 256, *others]


def predict_style(features: list[Array]) -> Array:
    table = _table()
    return table["intercept"] + np.concatenate(features) @ table["weights"] @ table["directions"]


@cache
def _table() -> dict[str, Array]:
    return {name: np.array(values) for name, values in json.loads(START.read_bytes()).items()}
