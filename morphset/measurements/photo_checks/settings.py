"""The recipe's section on the photo checks."""

from typing import Annotated

from pydantic import AfterValidator

from morphset.measurements.photo_checks.rules import RULES
from morphset.support.errors import unknown
from morphset.support.settings import Settings, as_list


def _standard_measures(given: list[str]) -> list[str]:
    known = {name.lower(): name for name in RULES}
    keys = ["".join(filter(str.isalpha, name)).lower().replace("color", "colour") for name in given]
    for name, key in zip(given, keys, strict=True):
        if key not in known:
            raise ValueError(unknown("measure", name, RULES))
    return [known[key] for key in dict.fromkeys(keys)]


class Checks(Settings):
    keep_failing: bool = False
    ignore: Annotated[list[str], as_list, AfterValidator(_standard_measures)] = []
