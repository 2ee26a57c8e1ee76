"""What every matcher has."""

from abc import ABC, abstractmethod

import numpy as np

from morphset.faces.detect import Detection
from morphset.support.arrays import RGB, Array

Embeddings = dict[str, Array]
"""One image's embeddings, by matcher key."""


class Matcher(ABC):
    name: str
    is_similarity = True
    """True: the score is a cosine of unit embeddings. False: a Euclidean distance."""
    london_threshold: float | None = None
    """The threshold for a false-match rate of 0.1% on the London set, where it was measured."""
    can_embed = True
    """False for a user's matcher that is not at hand. Embeddings that it made earlier can still be scored."""

    @abstractmethod
    def embed(self, image: RGB, detection: Detection) -> Array: ...

    def score(self, a: Array, b: Array) -> float:
        a, b = a.astype(float), b.astype(float)
        if self.is_similarity:
            return float((a * b).sum())
        return float(np.sqrt(((a - b) ** 2).sum()))

    def score_all(self, rows: Array, columns: Array) -> Array:
        from scipy.spatial.distance import cdist

        if self.is_similarity:
            return 1 - cdist(rows, columns, "cosine")
        return cdist(rows, columns)

    def maker_threshold(self) -> float | None:
        """The threshold that the model's maker recommends, if there is one."""
        return None


def unit_length(vector: Array) -> Array:
    return vector / np.sqrt((vector * vector).sum())
