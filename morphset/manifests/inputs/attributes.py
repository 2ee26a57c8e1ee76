"""The values in a subjects table: ages, genders, roles and splits, as people write them."""

import re
from typing import Literal

from morphset.manifests.inputs.tables import one_of, parse_number

Role = Literal["enrolment", "probe"]
ROLES = {
    "enrolment": ("enrollment", "enrol", "enroll", "enrolled", "reference", "passport"),
    "probe": ("probes", "live", "gate"),
}
AGE_BANDS = (18, 36, 56, 76)
"""Where each band starts. SOTAMD's are 18-35, 36-55 and 56-75."""
OLDEST = 120

role_name = one_of(ROLES)
gender_name = one_of({"female": ("f", "w", "woman", "women", "fem"), "male": ("m", "man", "men")})
split_name = one_of(
    {
        "train": ("training",),
        "dev": ("development", "devel", "val", "valid", "validation"),
        "test": ("testing", "eval", "evaluation"),
    }
)

_YEARS = re.compile(r"\s*(years?( old)?|yrs?\.?|y\.?o?\.?)(?![a-z])")
_BETWEEN = re.compile(r"(\d+)\s*(?:[-\u2010-\u2015_~]|to|\.\.)\s*(\d+)|[(\[](\d+)\s*[,-]\s*(\d+)[)\]]")
_DECADE = re.compile(r"([1-9]0)'?s")
_FROM = re.compile(r"(\d+)\s*(?:\+|plus|(?:and|or) (?:over|older|above))|(?:>=?|≥|over|above|more than)\s*(\d+)")
_BELOW = re.compile(r"(?:<|under|below|less than)\s*(\d+)")


def standard_value(attribute: str, value: str) -> str:
    """One spelling for each value, so that `F` and `Female` fall into one group."""
    if attribute == "ethnicity":
        return "_".join(value.casefold().split())
    if attribute == "gender" and (gender := gender_name(value)):
        return gender
    return value.casefold()


def standard_age(cell: str) -> str | None:
    """`24.5`, `40-49` or `70+`. None if the cell is no age."""
    text = _YEARS.sub("", cell.casefold()).strip()
    if (years := parse_number(text)) is not None:
        return f"{years:g}" if 0 <= years <= OLDEST else None
    if len(text) > 30:
        return None
    if match := _FROM.fullmatch(text):
        (youngest,) = _numbers(match)
        return f"{youngest}+" if youngest <= OLDEST else None
    if match := _BETWEEN.fullmatch(text):
        youngest, oldest = _numbers(match)
    elif match := _DECADE.fullmatch(text):
        youngest = int(match[1])
        oldest = int(match[1]) + 9
    elif match := _BELOW.fullmatch(text):
        youngest, oldest = 0, int(match[1]) - 1
    else:
        return None
    return f"{youngest}-{oldest}" if youngest <= oldest <= OLDEST else None


def _numbers(match: re.Match[str]) -> list[int]:
    return [int(group) for group in match.groups() if group is not None]


def age_limits(age: str) -> tuple[float, float]:
    """The youngest and the oldest that a standard age can mean."""
    if (years := parse_number(age)) is not None:
        return years, years
    if age.endswith("+"):
        return float(age[:-1]), OLDEST
    youngest, oldest = age.split("-")
    return float(youngest), float(oldest)


def typical_age(age: str) -> float:
    """The middle of a range, or the start of an open one."""
    youngest, oldest = age_limits(age)
    return youngest if age.endswith("+") else (youngest + oldest) / 2


def age_band(age: float, starts: tuple[int, ...] = AGE_BANDS) -> str:
    if age < starts[0]:
        return f"under {starts[0]}"
    start = max(start for start in starts if start <= age)
    if start == starts[-1]:
        return f"{start}+"
    following = starts[starts.index(start) + 1]
    return f"{start}-{following - 1}"


def age_group(age: str, starts: tuple[int, ...] = AGE_BANDS) -> str:
    """The band of a standard age. A range that lies across bands is a group of its own."""
    youngest, oldest = age_limits(age)
    band = age_band(youngest, starts)
    return band if band == age_band(oldest, starts) else age
