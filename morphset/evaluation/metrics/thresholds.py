"""The threshold that a user asks for: a number, or the one at which the dev split has a stated error."""

import math
import re
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.metrics.curves import Curve
from morphset.evaluation.metrics.rates import rate_name
from morphset.support.errors import MorphsetError

_DEV = re.compile(r"dev(?:[:@](?:(?P<rate>[ab]pcer)[=:]?)?(?P<limit>\d*\.?\d+)(?P<percent>%)?)?")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class DevThreshold:
    rate: str = "bpcer"
    """`bpcer` or `apcer`."""
    limit: float = 0.1

    def __str__(self) -> str:
        title = "BPCER (BSCER)" if self.rate == "bpcer" else "APCER (MACER)"
        return f"{title} of at most {100 * self.limit:g}%"

    def place_on(self, curve: Curve) -> int | None:
        """The point of the dev split's curve that keeps the limit and makes the fewest errors of the other kind.

        None if failures alone break the limit.
        """
        if self.rate == "apcer":
            return int(np.flatnonzero(curve.apcer <= self.limit + _ROUNDING)[-1])
        place = int(np.flatnonzero(curve.bpcer <= self.limit + _ROUNDING)[0])
        return None if np.isinf(curve.thresholds[place - 1]) and place == len(curve.thresholds) - 1 else place


def parse_threshold(given: float | str | DevThreshold | None) -> float | DevThreshold | None:
    if given is None or isinstance(given, DevThreshold):
        return given
    if isinstance(given, str) and (found := _DEV.fullmatch(rate_name(given).replace(" ", ""))):
        return _dev_threshold(given, found)
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise MorphsetError(f"`threshold=` must be a finite number, dev, or such as dev:bpcer=5%, and not {given}")
    return number


def _dev_threshold(given: str, found: re.Match[str]) -> DevThreshold:
    if found["limit"] is None:
        return DevThreshold()
    limit = float(found["limit"]) / (100 if found["percent"] else 1)
    if limit >= 1:
        raise MorphsetError(f"`threshold={given}` must state an error below 100%, such as 5% or 0.05.")
    return DevThreshold(found["rate"] or "bpcer", limit)
