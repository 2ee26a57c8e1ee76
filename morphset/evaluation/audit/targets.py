"""The shares of each group that a user wants, and whom to recruit to reach them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from morphset.evaluation.audit.demographics import Counts
from morphset.evaluation.audit.material import Finding
from morphset.manifests.inputs.attributes import standard_value
from morphset.manifests.inputs.subjects import MISSING, attribute_name
from morphset.manifests.inputs.tables import parse_number
from morphset.support.errors import MorphsetError, some_of, unknown

Targets = dict[str, dict[str, float]]
_TOLERANCE = 0.1


@dataclass(frozen=True)
class TargetGap:
    target: dict[str, float]
    actual: dict[str, float]
    distance: float
    """The share of people who would have to be in another group: the total variation distance."""
    recruit: Counts
    """The fewest new people in each group with whom the target is met."""
    unwanted: Counts
    """The people in groups that the target gives no share. No recruiting makes up for them."""


def read_targets(given: Sequence[str]) -> Targets:
    """Each is like `gender:female=0.5,male=0.5`. Shares may be percentages."""
    targets: Targets = {}
    for text in given:
        column, _, shares = text.partition(":")
        name = attribute_name(column)
        for part in shares.split(";" if ";" in shares else ","):
            value, _, share = part.rpartition("=")
            number = parse_number(share.strip().rstrip("%").strip())
            if not value or number is None or number < 0:
                raise MorphsetError(f"Write a target as gender:female=0.5,male=0.5, not {text!r}")
            targets.setdefault(name, {})[standard_value(name, value.strip())] = number
    for name, wanted in targets.items():
        total = sum(wanted.values())
        if min(abs(total - 1), abs(total / 100 - 1)) > 0.02:
            raise MorphsetError(f"The target shares of {name} must add up to 1 or to 100, not {total:g}")
        targets[name] = {value: share / total for value, share in wanted.items()}
    return targets


def target_gaps(counts: dict[str, Counts], targets: Targets) -> dict[str, TargetGap]:
    gaps = {}
    for name, target in targets.items():
        if name not in counts:
            raise MorphsetError(unknown("column in a target", name, counts))
        known = {standard_value(name, value): count for value, count in counts[name].items() if value != MISSING}
        if not known:
            raise MorphsetError(f"Nobody's {name} is known, so it cannot be compared with a target.")
        actual = {value: known.get(value, 0) / sum(known.values()) for value in target | known}
        gaps[name] = TargetGap(
            target=target,
            actual=actual,
            distance=sum(abs(share - target.get(value, 0)) for value, share in actual.items()) / 2,
            recruit=_to_recruit(known, target),
            unwanted={value: count for value, count in known.items() if not target.get(value)},
        )
    return gaps


def _to_recruit(known: Counts, target: dict[str, float]) -> Counts:
    """The group that is furthest over its share sets the size of the whole, and the others grow to theirs."""
    wanted = {value: share for value, share in target.items() if share}
    whole = max(known.get(value, 0) / share for value, share in wanted.items()) or sum(known.values())
    short = {value: math.ceil(round(share * whole - known.get(value, 0), 6)) for value, share in wanted.items()}
    return {value: short[value] for value in sorted(short, key=lambda value: -short[value]) if short[value] > 0}


def findings(gaps: dict[str, TargetGap]) -> Iterator[Finding]:
    for name, gap in gaps.items():
        if gap.distance <= _TOLERANCE:
            continue
        advice = []
        if gap.recruit:
            groups = [f"{count:,} more from the group {value}" for value, count in gap.recruit.items()]
            advice.append(f"Recruit {some_of(groups, most=10)}.")
        if gap.unwanted:
            groups = [f"{value} ({count:,})" for value, count in gap.unwanted.items()]
            advice.append(f"Leave out, or give a share to: {some_of(groups)}.")
        text = f"By {name}, {gap.distance:.0%} of the people would have to differ to meet your target."
        yield Finding(gap.distance, "demographics", text, " ".join(advice))
