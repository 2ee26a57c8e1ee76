"""What the profiles of simulated devices share: ranges to draw from, and users' profiles that start from a base."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from morphset.support.errors import unknown
from morphset.support.settings import Settings, as_range

Range = Annotated[tuple[float, float], as_range]
"""[low, high], or one number for both."""


def within(least: float, most: float) -> AfterValidator:
    def check(ends: tuple[float, float]) -> tuple[float, float]:
        if not least <= ends[0] <= ends[1] <= most:
            raise ValueError(f"give a number or [low, high], from {least} to {most}")
        return ends

    return AfterValidator(check)


def with_bases(given: Any, built_in: Mapping[str, Settings], default_base: str) -> Any:
    """A recipe's custom profiles by lower-case name, each with the keys that it leaves out taken from its `base`."""
    if not isinstance(given, dict) or not all(isinstance(table, dict) for table in given.values()):
        return given  # pydantic accepts finished profiles, and names what is wrong with anything else
    resolved = {}
    for name, table in given.items():
        own = {key.lower().replace("-", "_"): value for key, value in table.items()}
        base = str(own.pop("base", default_base)).strip().lower()
        if base not in built_in:
            raise ValueError(unknown("base", base, built_in))
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name.lower()):
            raise ValueError(f"name the profile {name!r} anew, with letters, digits and hyphens")
        if name.lower() in resolved:
            raise ValueError(f"the profile {name!r} is given twice, in different spellings")
        resolved[name.lower()] = built_in[base].model_dump() | own
    return resolved
