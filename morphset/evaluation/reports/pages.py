"""Self-contained HTML pages and the plots in them."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import numpy as np
from pydantic import TypeAdapter

from morphset.support.arrays import Array

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&!~]")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("morphset.evaluation.reports"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share, digits=0: f"{100 * share:.{digits}f}%"
    environment.filters["plain"] = lambda text: _MARKDOWN.sub(r"\\\g<0>", " ".join(str(text).split()))
    return environment


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def to_json(result: object) -> str:
    return TypeAdapter(type(result)).dump_json(result, indent=1).decode() + "\n"


def data_uri(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _plot(draw: Callable[[Any], None]) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    style: Any = {"svg.hashsalt": "morphset", "svg.fonttype": "none", "text.parse_math": False, "font.size": 9}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = Figure((4.8, 3.4), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        figure.legend(frameon=False, loc="outside upper center", ncols=2, fontsize=8)
        figure.savefig(out := io.BytesIO(), format="svg", metadata={"Date": None})
    return data_uri(out.getvalue(), "svg+xml")


def histogram(title: str, groups: dict[str, Array], threshold: float | None) -> str:
    finite = {name: values[np.isfinite(values)] for name, values in groups.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(finite.values())), 40)

    def draw(axes: Any) -> None:
        for name, values in finite.items():
            if len(values):
                shares = np.histogram(values, edges)[0] / len(values)
                axes.stairs(shares, edges, fill=True, alpha=0.55, label=f"{name} ({len(values):,})")
        if threshold is not None:
            axes.axvline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold {threshold:.4g}")
        axes.set(xlabel=title[:60], ylabel="share")

    return _plot(draw)


def det_plot(curves: list[tuple[str, Array, Array]]) -> str:
    """(name, APCER, BPCER) on normal-deviate axes."""
    from scipy.special import ndtri

    ticks = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])

    def draw(axes: Any) -> None:
        for name, *rates in curves:
            axes.plot(*(ndtri(np.clip(rate, ticks[0], 0.99)) for rate in rates), label=f" {name[:40]}")
        for axis, title in ((axes.xaxis, "APCER (%)"), (axes.yaxis, "BPCER (%)")):
            axis.set_ticks(ndtri(ticks), [f"{100 * tick:g}" for tick in ticks])
            axis.set_label_text(title)
        axes.grid(alpha=0.3)

    return _plot(draw)
