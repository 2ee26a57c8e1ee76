"""Classifiers whose whole state is a few arrays, so that they can be saved without pickle.

Both classes weigh the same, however many trials each has. `decide` is positive for a morph.
"""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from morphset.support.arrays import Array

State = dict[str, Array]


def with_prefix(prefix: str, state: State) -> State:
    """Names the state of a part, so that it can sit in the state of the whole."""
    return {f"{prefix}/{name}": value for name, value in state.items()}


def under_prefix(prefix: str, state: State) -> State:
    start = f"{prefix}/"
    return {name.removeprefix(start): value for name, value in state.items() if name.startswith(start)}


class Classifier(ABC):
    def __init__(self) -> None:
        self.state: State = {}

    @abstractmethod
    def fit(self, rows: Array, morph: Array) -> None: ...

    @abstractmethod
    def decide(self, rows: Array) -> Array: ...

    def _learn_scale(self, rows: Array, each_column: bool = True) -> None:
        """Columns get unit variance: each by itself, or on average if their relative sizes carry meaning."""
        variance = rows.var(axis=0)
        if not each_column:
            variance[:] = variance.mean()
        # A histogram's nearly empty bins would otherwise be blown up into noise.
        variance += 0.01 * variance.mean()
        self.state = {"mean": rows.mean(axis=0), "spread": np.sqrt(variance + 1e-20)}

    def _scaled(self, rows: Array) -> Array:
        return (rows - self.state["mean"]) / self.state["spread"]


class Svm(Classifier):
    """scikit-learn's SVM with its default C and gamma. The kernel is computed here, by BLAS, which is far quicker."""

    def __init__(self, kernel: Literal["linear", "polynomial", "rbf"], scale_each_column: bool = True) -> None:
        super().__init__()
        self.kernel = kernel
        self.scale_each_column = scale_each_column

    def fit(self, rows: Array, morph: Array) -> None:
        from sklearn.svm import SVC

        self._learn_scale(rows, self.scale_each_column)
        scaled = self._scaled(rows)
        machine = SVC(kernel="precomputed", class_weight="balanced").fit(self._similarity(scaled, scaled), morph)
        vectors = scaled[machine.support_]
        weights = machine.dual_coef_[0]
        if self.kernel == "linear":  # one vector then stands for all
            vectors = (weights @ vectors)[None]
            weights = np.ones(1)
        self.state |= {"vectors": vectors.astype(np.float32), "weights": weights, "offset": machine.intercept_}

    def decide(self, rows: Array) -> Array:
        # In single precision a row's score would vary with the rows that are scored beside it.
        similarity = self._similarity(self._scaled(rows).astype(float), self.state["vectors"].astype(float))
        return similarity @ self.state["weights"] + self.state["offset"]

    def _similarity(self, rows: Array, vectors: Array) -> Array:
        products = rows @ vectors.T / rows.shape[1]
        if self.kernel == "linear":
            return products
        if self.kernel == "polynomial":
            return (products + 1) ** 3
        return np.exp(2 * products - np.mean(rows**2, axis=1)[:, None] - np.mean(vectors**2, axis=1))


class Logistic(Classifier):
    """Logistic regression. On a single number it learns a threshold, and which side of it the morphs are on."""

    _EVIDENCE = 30
    """The prior weighs as it would against this many trials, since many trials show the same few people."""

    def fit(self, rows: Array, morph: Array) -> None:
        from sklearn.linear_model import LogisticRegression

        self._learn_scale(rows.astype(float), each_column=True)
        model = LogisticRegression(C=self._EVIDENCE / len(rows), class_weight="balanced")
        model.fit(self._scaled(rows), morph)
        self.state |= {"weights": model.coef_[0], "offset": model.intercept_}

    def decide(self, rows: Array) -> Array:
        return self._scaled(rows) @ self.state["weights"] + self.state["offset"]


class Crc(Classifier):
    """Collaborative representation: write a row as a ridge combination of all training rows, and see which
    class's part of the combination leaves the smaller residual.

    With S the sum of the two classes' scatter matrices, a class's part of the row y is S_class (S + ridge)^-1 y.
    So the training rows themselves need not be kept.
    """

    RIDGE = 1e-4

    def fit(self, rows: Array, morph: Array) -> None:
        unit = _unit_rows(rows)
        of_morphs = unit[morph].T @ unit[morph] / morph.sum()
        of_bona_fide = unit[~morph].T @ unit[~morph] / (~morph).sum()
        inverse = np.linalg.inv(of_morphs + of_bona_fide + self.RIDGE * np.eye(rows.shape[1]))
        self.state = {
            "morph": (inverse @ of_morphs).astype(np.float32),
            "bona_fide": (inverse @ of_bona_fide).astype(np.float32),
        }

    def decide(self, rows: Array) -> Array:
        unit = _unit_rows(rows)
        left_by_morphs = np.linalg.norm(unit - unit @ self.state["morph"], axis=1)
        left_by_bona_fide = np.linalg.norm(unit - unit @ self.state["bona_fide"], axis=1)
        return left_by_bona_fide - left_by_morphs


def _unit_rows(rows: Array) -> Array:
    rows = rows.astype(float)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


class SumRule(Classifier):
    """Several classifiers, each on its own run of columns. The decision is the mean of theirs, times `gain`."""

    def __init__(self, parts: list[tuple[int, Classifier]], gain: float = 1.0) -> None:
        """`parts` holds the number of columns and the classifier of each run, in order."""
        super().__init__()
        self.classifiers = [classifier for _, classifier in parts]
        self.boundaries = np.cumsum([columns for columns, _ in parts])[:-1]
        self.gain = gain

    def fit(self, rows: Array, morph: Array) -> None:
        for number, columns in enumerate(np.hsplit(rows, self.boundaries)):
            self.classifiers[number].fit(columns, morph)
            self.state |= with_prefix(str(number), self.classifiers[number].state)

    def decide(self, rows: Array) -> Array:
        decisions = []
        for number, columns in enumerate(np.hsplit(rows, self.boundaries)):
            self.classifiers[number].state = under_prefix(str(number), self.state)
            decisions.append(self.classifiers[number].decide(columns))
        return self.gain * np.mean(decisions, axis=0)
