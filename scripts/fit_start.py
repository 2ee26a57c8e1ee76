"""Fit the linear model that gives GAN inversion its start, and write it into the package.

It learns from generated faces, so it holds nothing of a real photo. Takes about half an hour on one core.
"""

import json

import numpy as np
import torch
from sklearn.linear_model import Ridge

from morphset.faces.decode import PhotoRejected
from morphset.faces.face import Face
from morphset.morphers.gan.generator import constant, one_thread
from morphset.morphers.gan.inversion import FACE
from morphset.morphers.gan.mobile_stylegan import default_generator
from morphset.morphers.gan.people import passport_like_style
from morphset.morphers.gan.start import START, features_of
from morphset.morphers.gan.target import Target
from morphset.support import geometry
from morphset.support.arrays import RGB, Array
from morphset.support.seeds import generator

SAMPLES = 2500
RANK = 48


def drawn(index: int) -> tuple[Array, RGB]:
    network, rng = default_generator(), generator("start", index)
    style = passport_like_style(network, rng)
    return style, geometry.reduce(network.draw(constant(style).expand(network.slots, -1), rng), 2)


@one_thread
@torch.no_grad()
def samples() -> tuple[list[list[Array]], Array]:
    features, styles = [], []
    for index in range(SAMPLES):
        style, image = drawn(index)
        try:
            whole = Target.of(Face.from_image(image))
        except PhotoRejected:
            continue
        features.append(features_of(whole, whole.within(FACE)))
        styles.append(style)
    return features, np.array(styles)


def fit(features: list[list[Array]], styles: Array) -> dict[str, Array]:
    """Ridge regression with each kind of feature at the same total variance, cut to its strongest directions."""
    kinds = [np.array(kind, float) for kind in zip(*features, strict=True)]
    scales = np.concatenate([np.full(kind.shape[1], kind.var(axis=0).sum() ** -0.5) for kind in kinds])
    inputs = np.hstack(kinds)
    model = Ridge(alpha=2).fit(inputs * scales, styles)
    predicted = model.predict(inputs * scales) - styles.mean(axis=0)
    directions = np.linalg.svd(predicted, full_matrices=False).Vh[:RANK].round(3)
    weights = ((model.coef_ * scales).T @ directions.T).round(1)
    intercept = styles.mean(axis=0) - inputs.mean(axis=0) @ weights @ directions
    return {"weights": weights, "directions": directions, "intercept": intercept.round(4)}


if __name__ == "__main__":
    table = {name: values.tolist() for name, values in fit(*samples()).items()}
    START.write_text(json.dumps(table, separators=(",", ":")) + "\n")
