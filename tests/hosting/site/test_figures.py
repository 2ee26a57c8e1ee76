"""An entry's figures, which the site draws from the stored histogram."""

from types import SimpleNamespace

import matplotlib.figure
import numpy as np
import pytest

from morphset.evaluation.judge import judge
from morphset.evaluation.reports.figures import Figure
from morphset.evaluation.scores import Scores
from morphset.hosting.engine.totals import totals_of
from morphset.hosting.site.figures import figure_svg
from tests.hosting.helpers import made_up_benchmark

BENCHMARK = made_up_benchmark()
NORMAL = np.random.default_rng(0).normal(1.5 * BENCHMARK.morph)


@pytest.fixture
def drawn(monkeypatch):
    """The axes of a figure, and the histogram that it was drawn from."""
    monkeypatch.setattr(Figure, "svg", lambda figure: figure)

    def draw(kind, scores):
        totals = totals_of(judge(BENCHMARK, [Scores("entry", scores)]), "entry")
        run = SimpleNamespace(totals=totals, release=SimpleNamespace(morphs=40, bona_fide=40))
        axes = matplotlib.figure.Figure().subplots()
        figure_svg.__wrapped__(kind, run).draw(axes)
        return axes, totals.histogram

    return draw


def test_the_threshold_plot_shows_the_true_rates_and_no_step_between_them(drawn):
    axes, histogram = drawn("thresholds", NORMAL)
    apcer, bpcer = axes.lines[:2]
    assert apcer.get_drawstyle() == "default"
    inner = np.array(histogram.edges[1:-1])[:, None]
    assert apcer.get_ydata()[1:-1] == pytest.approx(100 * (NORMAL[BENCHMARK.morph] < inner).mean(axis=1))
    assert bpcer.get_ydata()[1:-1] == pytest.approx(100 * (NORMAL[~BENCHMARK.morph] >= inner).mean(axis=1))


@pytest.mark.parametrize(
    "scores", [1 / (1 + np.exp(-12 * (NORMAL - 0.7))), 0.43 + NORMAL / 250], ids=["sigmoid", "narrow"]
)
def test_the_distributions_fill_their_figure(drawn, scores):
    axes, _ = drawn("scores", scores)
    room = np.ptp(axes.get_xlim()) * np.ptp(axes.get_ylim())
    areas = [np.diff(patch.get_data().edges) @ patch.get_data().values for patch in axes.patches]
    assert len(areas) == 2
    assert min(areas) > room / 20
