"""Self-contained HTML pages, and JSON."""

import base64
import re
from functools import cache
from typing import Any

import jinja2
from pydantic import TypeAdapter

from morphset.evaluation.metrics.distributions import distribution
from morphset.evaluation.reports.figures import distribution_figure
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


def histogram(title: str, groups: dict[str, Array], threshold: float | None) -> str:
    """An image's address for a page."""
    return data_uri(distribution_figure(title, distribution(groups), threshold).svg(), "svg+xml")
