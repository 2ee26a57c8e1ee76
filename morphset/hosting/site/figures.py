"""An entry's figures, drawn from its histogram alone."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from morphset.evaluation.metrics.curves import Curve
from morphset.evaluation.reports.figures import Figure, det_figure, threshold_figure
from morphset.hosting.messages import Histogram
from morphset.hosting.site.models import Run

KINDS = ("det", "thresholds", "scores")
_SMALL_INCHES = (3.4, 3.4)
_MATPLOTLIB = threading.Lock()  # its settings are global, and the server has several threads


@lru_cache(maxsize=256)
def figure_svg(kind: str, named_runs: tuple[tuple[str, Run], ...]) -> bytes:
    """Only a DET plot takes more than one run."""
    _, first = named_runs[0]
    if kind == "det":
        figure = det_figure({name: _curve(run) for name, run in named_runs})
    elif kind == "thresholds":
        figure = threshold_figure("the score", _curve(first))
    else:
        figure = _density_figure(first.totals.histogram)
    if len(named_runs) == 1:
        figure = replace(figure, inches=_SMALL_INCHES)
    with _MATPLOTLIB:
        return figure.svg()


def _curve(run: Run) -> Curve:
    """Failures that the histogram leaves out count as morphs at every threshold."""
    histogram = run.totals.histogram
    morphs_below = np.cumsum([0, *histogram.morph])
    bona_fide_below = np.cumsum([0, *histogram.bona_fide])
    thresholds = np.array([*histogram.edges[:-1], np.inf])
    return Curve(thresholds, morphs_below / run.release.morphs, 1 - bona_fide_below / run.release.bona_fide)


def _density_figure(histogram: Histogram) -> Figure:
    """The bins differ in width, so their areas and not their heights are the shares."""
    classes = (("bona fide", histogram.bona_fide, "#0072b2"), ("morph", histogram.morph, "#d55e00"))

    def draw(axes: Any) -> None:
        for name, counts, colour in classes:
            density = np.array(counts) / max(1, sum(counts)) / np.diff(histogram.edges)
            axes.stairs(
                density, histogram.edges, fill=True, alpha=0.55, color=colour, label=f"{name} ({sum(counts):,})"
            )
        axes.set(xlabel="score", ylabel="density")

    return Figure("Score distributions.", draw)
