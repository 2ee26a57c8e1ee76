"""Figures, drawn from curve points and counts alone. Each can be saved as SVG for a page or as PDF for a paper."""

import io
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri

from morphset.evaluation.metrics.distributions import Distribution
from morphset.evaluation.metrics.score_axes import LARGEST_DRAWN, ScoreAxis, axis_for
from morphset.support.arrays import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers serve in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
MARKERS = "os^Dv<>Ph*X"
_DET_TICKS = (0.000001, 0.00001, 0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)
_MOST_BARS = 60
_ZERO_GAP = 0.45
"""How far outside the scale of a DET plot, in standard deviations, the line for no errors lies."""
_STYLE: Any = {
    "svg.hashsalt": "morphset",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,
    "font.size": 9,
}


class Points(Protocol):
    """A `Curve` or a `CurvePoints`."""

    @property
    def thresholds(self) -> Any: ...
    @property
    def apcer(self) -> Any: ...
    @property
    def bpcer(self) -> Any: ...


@dataclass(frozen=True)
class Figure:
    caption: str
    draw: Callable[[Any], None]
    """Draws on Matplotlib axes."""
    inches: tuple[float, float] = (4.8, 3.4)

    def svg(self) -> bytes:
        return self._saved("svg", {"Date": None})

    def pdf(self) -> bytes:
        return self._saved("pdf", {"CreationDate": None})

    def _saved(self, kind: str, metadata: dict[str, None]) -> bytes:
        import matplotlib
        import matplotlib.figure

        out = io.BytesIO()
        # Matplotlib warns of each letter in a user's name that its font lacks.
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            figure = matplotlib.figure.Figure(self.inches, layout="constrained")
            axes = figure.subplots()
            axes.spines[["top", "right"]].set_visible(False)
            self.draw(axes)
            handles, labels = axes.get_legend_handles_labels()
            if handles:
                columns = 3 if max(map(len, labels)) <= 20 and self.inches[0] > 4 else 2
                figure.legend(handles, labels, frameon=False, loc="outside upper center", ncols=columns, fontsize=8)
            figure.savefig(out, format=kind, metadata=metadata)
        return out.getvalue()


def _label(name: str, most: int = 36) -> str:
    """Shortened in the middle. The space keeps Matplotlib from hiding a name that starts with an underscore."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) > most:
        name = f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"
    return f" {name}"


def det_figure(curves: Mapping[str, Points], title: str = "DET curves.", legend: bool = True) -> Figure:
    """On normal-deviate axes. Zero has no place on those, so it gets a line of its own beyond a break in the axis."""
    rates = {name: (np.asarray(curve.apcer), np.asarray(curve.bpcer)) for name, curve in curves.items()}
    pooled = np.concatenate([rate for pair in rates.values() for rate in pair])
    smallest = min(float(pooled[pooled > 0].min(initial=1)), 0.01)
    lowest = max((tick for tick in _DET_TICKS if tick <= smallest * 1.0001), default=smallest)
    zero = float(ndtri(lowest)) - _ZERO_GAP

    def place(rate: Array) -> Array:
        return np.where(rate <= 0, zero, ndtri(np.clip(rate, lowest, 1 - 1e-9)))

    def draw(axes: Any) -> None:
        styles = zip(rates.items(), itertools.cycle(COLOURS), itertools.cycle(MARKERS), strict=False)
        for (name, (apcer, bpcer)), colour, marker in styles:
            x, y = place(apcer), place(bpcer)
            on_scale = (apcer > 0) & (bpcer > 0)
            axes.plot(x, y, color=colour, linestyle=":", linewidth=1.2)
            axes.plot(np.where(on_scale, x, np.nan), y, color=colour, linewidth=1.4)
            equal = int(np.argmin(np.abs(apcer - bpcer)))
            axes.plot(
                x[equal], y[equal], color=colour, marker=marker, markersize=5, label=_label(name) if legend else ""
            )
        ticks = [tick for tick in _DET_TICKS if tick >= lowest and (lowest >= 0.001 or tick not in (0.1, 0.6))]
        limits = (zero - 0.15, float(ndtri(0.97)))
        axes.plot(limits, limits, color="grey", linewidth=0.5, zorder=0)
        for axis, rate_title in ((axes.xaxis, "APCER (MACER), %"), (axes.yaxis, "BPCER (BSCER), %")):
            axis.set_ticks([zero, *ndtri(ticks)], ["0", *(f"{100 * tick:g}" for tick in ticks)], fontsize=8)
            axis.set_label_text(rate_title)
        if lowest < 0.001:
            axes.tick_params(axis="x", labelrotation=90)
        gap = zero + _ZERO_GAP / 2
        slashes = {"marker": [(-1, 1), (1, -1)], "color": "black", "markersize": 7, "clip_on": False}
        for cut in (gap - 0.04, gap + 0.04):
            axes.plot([cut, limits[0]], [limits[0], cut], linestyle="none", **slashes)
        axes.set(xlim=limits, ylim=limits, aspect="equal")
        axes.grid(alpha=0.3)

    caption = f"{title} A marker shows each EER. Dotted parts lead to, or lie on, the line of no errors."
    return Figure(caption, draw, (4.8, 4.6))


def threshold_figure(name: str, curve: Points, threshold: float | None = None, binned: bool = False) -> Figure:
    """A `binned` curve is known only at its thresholds, which are the edges of bins."""
    thresholds = np.array(curve.thresholds, float)
    known = np.isfinite(thresholds)
    apcer, bpcer = np.asarray(curve.apcer), np.asarray(curve.bpcer)
    tasks_at = np.abs(np.diff(apcer, append=apcer[-1])) + np.abs(np.diff(bpcer, append=bpcer[-1]))
    if binned:
        axis = _axis_of_bins(thresholds[known], tasks_at[known][:-1])
    else:
        axis = axis_for(thresholds[known], tasks_at[known])
    places = axis.place(thresholds[known])

    def draw(axes: Any) -> None:
        low, high = _score_axis(axes, axis, places, threshold, f"threshold of{_label(name, 50)}")
        before, after = (low, high) if len(places) < 2 or places[0] <= places[-1] else (high, low)
        for title, rate, colour, style in (
            ("APCER (MACER)", apcer, COLOURS[1], "-"),
            ("BPCER (BSCER)", bpcer, COLOURS[0], "-."),
        ):
            look = {"color": colour, "linestyle": style, "label": title}
            shares = 100 * rate[known]
            if binned:
                axes.plot(places, shares, marker="o", markersize=2.5, linewidth=1, **look)
            else:
                # A rate holds up to and at its threshold. The first that no score reaches holds past the last score.
                steps = [100 * rate[0], *shares, 100 * rate[min(known.sum(), len(rate) - 1)]]
                axes.step([before, *places, after], steps, where="pre", **look)
        axes.set(ylabel="error rate (%)", ylim=(-2, 102))
        axes.grid(alpha=0.3)

    between = " They are known only at the dots." if binned else ""
    return Figure(f"{name}: APCER and BPCER against the threshold.{between}", draw)


def distribution_figure(name: str, distribution: Distribution, threshold: float | None = None) -> Figure:
    """Where the bins differ in width, their areas and not their heights are the shares."""
    shares = {group: np.array(counts) / sum(counts) for group, counts in distribution.counts.items() if sum(counts)}
    edges = np.array(distribution.edges)
    axis = _axis_of_bins(edges, sum(shares.values(), np.zeros(len(edges) - 1)))
    places = axis.place(edges)
    starts = _wide_enough(places)
    places = np.append(places[starts], places[-1])
    widths = np.maximum(np.diff(places), 1 / LARGEST_DRAWN)
    are_even = np.allclose(widths, widths[0], rtol=1e-3, atol=0)

    def draw(axes: Any) -> None:
        _score_axis(axes, axis, places, threshold, _label(name, 60))
        for (group, counts), colour in zip(distribution.counts.items(), itertools.cycle(COLOURS), strict=False):
            if group in shares:
                heights = 100 * np.add.reduceat(shares[group], starts) * widths.min() / widths
                label = _label(f"{group} ({sum(counts):,})")
                axes.stairs(heights, places, fill=True, alpha=0.55, color=colour, label=label)
        axes.set(ylabel="share (%)" if are_even else "density")
        if not are_even:
            axes.set_yticks([])

    return Figure(f"{name}: score distributions." + ("" if are_even else " Areas are shares of each class."), draw)


def _wide_enough(places: Array) -> list[int]:
    """The first bin of each bar. Narrow bins share a bar, or their heights would dwarf all others."""
    least = np.ptp(places) / _MOST_BARS
    starts = [0]
    for index, place in enumerate(places[:-1]):
        if min(place - places[starts[-1]], places[-1] - place) > least:
            starts.append(index)
    return starts


def _axis_of_bins(edges: Array, shares: Array) -> ScoreAxis:
    return axis_for(edges, np.append(shares, 0) + np.append(0, shares))


def _score_axis(axes: Any, axis: ScoreAxis, places: Array, threshold: float | None, title: str) -> tuple[float, float]:
    """Sets up the x axis, marks the threshold, and gives the limits. These leave room beyond the outermost scores."""
    if threshold is not None and abs(threshold) < LARGEST_DRAWN:
        mark = float(axis.place(threshold))
        label = f"threshold {threshold:z.4g}"
        if len(places) and np.ptp(places) > 0 and np.abs(places - mark).min() > 3 * np.ptp(places):
            axes.plot([], [], linestyle="none", label=f"{label}, off the scale")
        else:
            axes.axvline(mark, color="black", linestyle="--", linewidth=1, label=label)
            places = np.append(places, mark)
    low, high = (float(places.min()), float(places.max())) if len(places) else (0.0, 1.0)
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) or 0.5
    low, high = low - margin, high + margin
    axes.set(xlim=(low, high), xlabel=title + axis.note)
    if ticks := axis.spaced_ticks(low, high):
        axes.set_xticks(list(ticks), list(ticks.values()))
    return low, high


def lines_figure(caption: str, x_title: str, y_title: str, lines: Mapping[str, Sequence[float]]) -> Figure:
    """Shares against the counts 1, 2, 3 and so on."""

    def draw(axes: Any) -> None:
        styles = zip(lines.items(), itertools.cycle(COLOURS), itertools.cycle(MARKERS), strict=False)
        for (name, shares), colour, marker in styles:
            counts = np.arange(1, len(shares) + 1)
            axes.plot(counts, 100 * np.array(shares), color=colour, marker=marker, markersize=4, label=_label(name))
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.set(xlabel=x_title, ylabel=y_title, ylim=(-2, 102))
        axes.grid(alpha=0.3)

    return Figure(caption, draw)


def intervals_figure(caption: str, title: str, rows: Mapping[str, Mapping[str, tuple[float, float, float]]]) -> Figure:
    """For each row and each series in it, (value, low, high) as shares."""
    series = list(dict.fromkeys(name for row in rows.values() for name in row))

    def draw(axes: Any) -> None:
        styles = zip(enumerate(series), itertools.cycle(COLOURS), itertools.cycle(MARKERS), strict=False)
        for (number, name), colour, marker in styles:
            offset = 0.6 * ((number + 0.5) / len(series) - 0.5)
            places = np.array([place for place, row in enumerate(rows.values()) if name in row]) + offset
            value, low, high = 100 * np.array([row[name] for row in rows.values() if name in row]).T
            axes.hlines(places, low, high, color=colour, linewidth=1)
            axes.plot(value, places, linestyle="none", color=colour, marker=marker, markersize=4, label=_label(name))
        axes.set_yticks(range(len(rows)), [_label(name, 48) for name in rows], fontsize=7)
        axes.set(xlabel=title, xlim=(-2, 102), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)

    return Figure(caption, draw, (4.8, 1.1 + len(rows) * (0.1 + 0.07 * len(series))))
