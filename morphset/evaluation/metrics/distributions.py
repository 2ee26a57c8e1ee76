"""Scores counted in bins, which is all that a figure needs to know of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.metrics.score_axes import LARGEST_DRAWN, axis_for
from morphset.support.arrays import Array

_BINS = 40


@dataclass(frozen=True)
class Distribution:
    edges: list[float]
    """The bins may differ in width."""
    counts: dict[str, list[int]]


def distribution(groups: Mapping[str, Array]) -> Distribution:
    """All groups share the bins, which are finest where scores pile up. Scores that are not finite are left out."""
    finite = {name: values[np.isfinite(values)].clip(-LARGEST_DRAWN, LARGEST_DRAWN) for name, values in groups.items()}
    pooled = np.concatenate(list(finite.values()))
    low, high = (float(pooled.min()), float(pooled.max())) if len(pooled) else (0.0, 1.0)
    size = max(abs(low), abs(high))
    if high - low <= max(1e-9 * size, 1 / LARGEST_DRAWN):  # too close together for floating point to part
        margin = max(0.5, size / 2)
        edges = np.linspace(low - margin, high + margin, _BINS + 1)
    else:
        edges = axis_for(pooled, np.ones(len(pooled))).even_edges(low, high, _BINS)
    counts = {name: np.histogram(values, edges)[0].tolist() for name, values in finite.items()}
    return Distribution(edges.tolist(), counts)
