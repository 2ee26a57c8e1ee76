"""Ways to compare a document with a probe that never look at the face. None should detect a morph."""

from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

UNIT = 16
SIZE = (60, 76)
EYES = np.array([[21.5, 34.0], [37.5, 34.0]])
ACROSS, DOWN = np.meshgrid((np.arange(SIZE[0]) - EYES[:, 0].mean()) / UNIT, (np.arange(SIZE[1]) - EYES[0, 1]) / UNIT)


def outside(half_width: float, half_height: float) -> Array:
    return np.hypot(ACROSS / half_width, (DOWN - 0.45) / half_height) > 1


BLANKS = {"tight": outside(0.95, 1.25), "medium": outside(1.2, 1.6), "wide": outside(1.45, 1.9)}
"""The tight blank leaves the rim of the face itself in view."""
PARTS = {
    "Hair above the forehead": (np.abs(ACROSS) < 0.7) & (DOWN > -1.75) & (DOWN < -1.3),
    "Hair and ears beside the face": (np.abs(np.abs(ACROSS) - 1.35) < 0.2) & (DOWN > -0.6) & (DOWN < 1.6),
    "Neck": (np.abs(ACROSS) < 0.6) & (DOWN > 2.05) & (DOWN < 2.4),
    "Clothes": (np.abs(ACROSS) > 1.0) & (DOWN > 2.2),
    "Backdrop": (np.abs(ACROSS) > 1.5) & (DOWN < -1.2),
}


def thumbnail(image: RGB, eyes: Points) -> Array:
    """Aligned by the eyes, in CIELAB."""
    fine = geometry.cut_out(image, geometry.between(eyes, (EYES + 0.5) * 4 - 0.5), (SIZE[0] * 4, SIZE[1] * 4))
    return cv2.cvtColor(geometry.reduce(fine, 4).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def describe(lab: Array) -> dict[tuple[str, str], Array]:
    """By (measure, blank), vectors whose Euclidean distance is the measure."""
    lightness = lab[..., 0]
    edges = cv2.GaussianBlur(np.hypot(*np.gradient(np.log(lightness + 10))), (0, 0), 1)
    vectors = {}
    for blank, seen in BLANKS.items():
        counts, _ = np.histogramdd(lab[seen], (6, 4, 4), ((0, 100), (-10, 30), (-15, 35)))
        vectors["Pixels", blank] = lab[seen].ravel()
        vectors["Correlation of lightness", blank] = standardised(lightness[seen])
        vectors["Correlation of colour", blank] = standardised(lab[seen][:, 1:] - lab[seen][:, 1:].mean(axis=0))
        vectors["Outline, as edges", blank] = standardised(edges[seen])
        vectors["Outline, as the darkest third", blank] = 1.0 * (lightness[seen] < np.percentile(lightness[seen], 33))
        vectors["Colour histogram", blank] = np.sqrt(counts.ravel() / seen.sum())
        for part, place in PARTS.items():
            vectors[f"{part}: median colour", blank] = np.median(lab[place & seen], axis=0)
    return vectors


def standardised(values: Array) -> Array:
    return ((values - values.mean()) / (values.std() + 1e-6)).ravel()


def distances(document: dict[tuple[str, str], Array], probe: dict[tuple[str, str], Array]) -> list[float]:
    return [float(np.linalg.norm(document[key] - probe[key])) for key in document]


def learnt_scores(features: Array, is_morph: Array, pair: Sequence[int]) -> Array:
    """Each attempt's score from boosted trees that were trained on other pairs of people."""
    trees = HistGradientBoostingClassifier(max_iter=60, max_depth=3, random_state=0)
    return cross_val_predict(trees, features, is_morph, groups=pair, cv=GroupKFold(4), method="predict_proba")[:, 1]
