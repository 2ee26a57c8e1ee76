"""Figures, drawn from curve points and counts alone. Each can be saved as SVG for a page or as PDF for a paper."""

import io
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri

from morphset.evaluation.metrics.distributions import LARGEST_DRAWN, Distribution
from morphset.support.arrays import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart. The markers serve in grey print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
MARKERS = "os^Dv<>Ph*X"
_DET_TICKS = (0.000001, 0.00001, 0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)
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
                columns = 3 if max(map(len, labels)) <= 20 else 2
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


def threshold_figure(name: str, curve: Points, threshold: float | None = None) -> Figure:
    thresholds = np.array(curve.thresholds, float)
    finite = np.isfinite(thresholds)

    def draw(axes: Any) -> None:
        x = thresholds[finite].clip(-LARGEST_DRAWN, LARGEST_DRAWN)
        for title, rate, colour, style in (
            ("APCER", curve.apcer, COLOURS[1], "-"),
            ("BPCER", curve.bpcer, COLOURS[0], "-."),
        ):
            shares = 100 * np.asarray(rate)
            # The first threshold that no score reaches holds from just past the last score.
            beyond = shares[~finite][:1]
            steps_x = np.append(x, x[-1:])
            steps_y = np.append(shares[finite], beyond)[: len(steps_x)]
            axes.step(steps_x, steps_y, where="pre", color=colour, linestyle=style, label=title)
        _mark_threshold(axes, threshold)
        axes.set(xlabel=f"threshold of{_label(name, 50)}", ylabel="error rate (%)", ylim=(-2, 102))
        axes.grid(alpha=0.3)

    return Figure(f"{name}: APCER and BPCER against the threshold.", draw)


def distribution_figure(name: str, distribution: Distribution, threshold: float | None = None) -> Figure:
    def draw(axes: Any) -> None:
        for (group, counts), colour in zip(distribution.counts.items(), itertools.cycle(COLOURS), strict=False):
            if total := sum(counts):
                shares = 100 * np.array(counts) / total
                label = _label(f"{group} ({total:,})")
                axes.stairs(shares, distribution.edges, fill=True, alpha=0.55, color=colour, label=label)
        _mark_threshold(axes, threshold)
        axes.set(xlabel=_label(name, 60), ylabel="share (%)")

    return Figure(f"{name}: score distributions.", draw)


def _mark_threshold(axes: Any, threshold: float | None) -> None:
    if threshold is not None and abs(threshold) < LARGEST_DRAWN:
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold {threshold:.4g}")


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
