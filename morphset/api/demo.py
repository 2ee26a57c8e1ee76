"""`morphset.demo`."""

from os import PathLike

from morphset.api.build import build
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.demo import SAMPLE
from morphset.support.progress import Report, Tell, quiet, silent


def demo(
    out: str | PathLike[str] = "demo", *, workers: int | None = None, report: Report = silent, tell: Tell = quiet
) -> Dataset:
    """Build a small dataset from the synthetic people in the package."""
    return build(SAMPLE / "subjects.csv", out, SAMPLE / "recipe.toml", workers=workers, report=report, tell=tell)
