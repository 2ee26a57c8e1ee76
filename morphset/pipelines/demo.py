"""Where the package keeps its sample of people who do not exist."""

from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "sample"
