"""An entry's figures, drawn from its histogram alone."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from morphset.evaluation.metrics.curves import Curve
from morphset.evaluation.metrics.distributions import Distribution
from morphset.evaluation.reports.figures import det_figure, distribution_figure, threshold_figure

if TYPE_CHECKING:
    from morphset.hosting.site.models import Run

KINDS = ("det", "thresholds", "scores")
_SMALL_INCHES = (3.4, 3.4)
_MATPLOTLIB = threading.Lock()  # its settings are global, and the server has several threads


@lru_cache(maxsize=256)
def figure_svg(kind: str, *runs: "Run") -> bytes:
    """Only a DET plot takes more than one run. The page holds its legend, where long names can wrap."""
    if kind == "det":
        figure = det_figure({str(run.id): _curve(run) for run in runs}, legend=False)
    elif kind == "thresholds":
        figure = threshold_figure("the score", _curve(runs[0]), binned=True)
    else:
        histogram = runs[0].totals.histogram
        counts = {"bona fide": histogram.bona_fide, "morph": histogram.morph}
        figure = distribution_figure("score", Distribution(histogram.edges, counts))
    if len(runs) == 1:
        figure = replace(figure, inches=_SMALL_INCHES)
    with _MATPLOTLIB:
        return figure.svg()


def _curve(run: "Run") -> Curve:
    """Failures that the histogram leaves out count as morphs at every threshold."""
    histogram = run.totals.histogram
    morphs_below = np.cumsum([0, *histogram.morph])
    bona_fide_below = np.cumsum([0, *histogram.bona_fide])
    thresholds = np.array(histogram.edges)
    return Curve(thresholds, morphs_below / run.release.morphs, 1 - bona_fide_below / run.release.bona_fide)
