"""Fit the linear model by which `morphset synth` steers the generator, and write it into the package.

Takes about six minutes on one core.
"""

import json

import numpy as np
from sklearn.linear_model import RidgeCV

from morphset.faces.decode import PhotoRejected
from morphset.faces.face import Landmarks
from morphset.morphers.gan.appearance import appearance
from morphset.morphers.gan.generator import constant
from morphset.morphers.gan.mobile_stylegan import default_generator
from morphset.morphers.gan.people import STEERING, random_style
from morphset.support.seeds import generator

SAMPLES, LABELLED = 700, 480
# Model-labelled from contact sheets: which of the first 480 faces look under 20, look masculine, or wear a hat.
# The second keeps steering from turning everyone into men; it is never written as an attribute.
# fmt: off
YOUNG = {
    0, 4, 10, 40, 41, 42, 43, 44, 46, 49, 53, 54, 63, 64, 65, 68, 72, 75, 83, 87, 91, 94, 98, 99, 100, 108, 112, 117,
    124, 126, 129, 143, 156, 160, 163, 174, 183, 189, 190, 197, 200, 206, 213, 214, 217, 219, 225, 231, 235, 237,
    240, 243, 244, 247, 249, 254, 261, 268, 273, 274, 277, 284, 285, 286, 294, 300, 306, 317, 320, 323, 326, 333,
    345, 346, 352, 354, 355, 360, 363, 365, 367, 368, 371, 381, 383, 385, 388, 390, 393, 394, 400, 401, 405, 408,
    414, 420, 425, 429, 430, 433, 438, 439, 443, 445, 447, 449, 457, 472, 474, 478,
}
MASCULINE = {
    0, 2, 3, 4, 5, 11, 13, 14, 15, 16, 17, 18, 20, 21, 22, 29, 30, 36, 37, 38, 39, 40, 41, 43, 45, 48, 54, 56, 57, 58,
    62, 67, 68, 69, 75, 79, 81, 84, 86, 88, 93, 95, 96, 98, 100, 101, 106, 107, 110, 112, 114, 116, 117, 118, 124,
    125, 126, 128, 129, 131, 132, 134, 135, 137, 138, 139, 141, 143, 145, 148, 150, 151, 154, 155, 156, 157, 161, 162,
    168, 170, 176, 178, 179, 180, 182, 183, 184, 187, 188, 190, 193, 197, 198, 199, 202, 206, 208, 209, 210, 211, 215,
    217, 228, 231, 232, 236, 237, 239, 240, 244, 246, 250, 251, 252, 253, 254, 258, 260, 262, 263, 265, 267, 272, 274,
    275, 278, 282, 284, 287, 288, 289, 290, 291, 292, 297, 298, 301, 304, 305, 308, 309, 313, 317, 318, 319, 324, 326,
    327, 328, 330, 331, 332, 334, 337, 339, 340, 344, 345, 348, 349, 350, 352, 355, 357, 361, 362, 363, 370, 371, 373,
    376, 379, 380, 382, 384, 391, 393, 394, 396, 399, 400, 402, 404, 405, 410, 414, 415, 417, 419, 421, 423, 424, 425,
    432, 433, 435, 436, 442, 443, 444, 448, 450, 454, 456, 458, 460, 461, 464, 466, 467, 472, 474, 477, 478, 479,
}
HAT = {17, 33, 78, 81, 95, 96, 123, 145, 176, 248, 277, 319, 340, 389, 390, 396, 404, 410, 411, 412, 416}
# fmt: on


def samples() -> list[tuple[int, np.ndarray, dict[str, float]]]:
    network, found = default_generator(), []
    for index in range(SAMPLES):
        style = random_style(network, rng := generator("directions", index))
        image = network.draw(constant(style).expand(network.slots, -1), rng)
        try:
            found.append((index, style, appearance(image, Landmarks.find(image))))
        except PhotoRejected:
            continue
    return found


def fit(found: list[tuple[int, np.ndarray, dict[str, float]]]) -> dict[str, dict]:
    styles = np.array([style for _, style, _ in found], float)
    columns = {name: [values[name] for _, _, values in found] for name in found[0][2]}
    for name, members in {"youth": YOUNG, "masculine": MASCULINE, "hat": HAT}.items():
        columns[name] = [float(index in members) for index, _, _ in found if index < LABELLED]
    covariance, fitted = np.cov(styles.T), {}
    for name, values in columns.items():
        model = RidgeCV(np.logspace(-1, 3, 9)).fit(styles[: len(values)], values)
        parts = {"intercept": model.intercept_, "weights": model.coef_, "direction": covariance @ model.coef_}
        fitted[name] = {key: np.round(value, 6).tolist() for key, value in parts.items()}
    return fitted


if __name__ == "__main__":
    STEERING.write_text(json.dumps(fit(samples()), separators=(",", ":")) + "\n")
