"""A first morph detector, which is there to be replaced. Call it as: python detector.py IMAGE [PROBE]"""

import sys

import numpy as np
from PIL import Image

# Load your model here. The engine runs this file once, and calls `score` in a fresh copy of it for each attempt.


def score(image: np.ndarray, probe: np.ndarray | None = None) -> float:
    """From 0 to 1, and higher for a morph. Both arguments are RGB; this detector ignores the probe.

    Blending two faces averages out the fine texture of the skin, so a smooth face gets a high score.
    """
    grey = image.mean(axis=2)
    height, width = grey.shape
    face = grey[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
    texture = np.abs(np.diff(face, n=2, axis=0)).mean() + np.abs(np.diff(face, n=2, axis=1)).mean()
    return float(4 / (4 + texture))


def read(path: str) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


if __name__ == "__main__":
    print(score(*[read(path) for path in sys.argv[1:]]))
