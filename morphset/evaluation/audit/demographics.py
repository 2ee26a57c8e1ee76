"""Who is in a dataset, counting people and not images."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from morphset.evaluation.audit.material import Finding, Material
from morphset.manifests.subjects import CORE_ATTRIBUTES, MISSING, Subject, attribute_name, group_of, standard_value
from morphset.manifests.tables import parse_number
from morphset.support.errors import MorphsetError, some_of, unknown

Counts = dict[str, int]
Targets = dict[str, dict[str, float]]
FEWEST_PEOPLE = 10
"""A group with fewer is too small to judge."""
_MOST_VALUES, _MOST_CROSSED = 50, 8
_TOLERANCE = 0.1


@dataclass(frozen=True)
class TargetGap:
    target: dict[str, float]
    actual: dict[str, float]
    distance: float
    """The share of people who would have to be in another group: the total variation distance."""


@dataclass(frozen=True)
class Census:
    people: list[Subject]
    bands: tuple[int, ...]

    @property
    def attributes(self) -> list[str]:
        others = {name for subject in self.people for name in subject.attributes} - {*CORE_ATTRIBUTES, "split"}
        return [*CORE_ATTRIBUTES, *sorted(others)]

    def groups(self, attribute: str, people: Sequence[Subject] | None = None) -> list[str]:
        return [group_of(subject, attribute, self.bands) for subject in (self.people if people is None else people)]

    def count(self, people: Sequence[Subject] | None = None) -> dict[str, Counts]:
        return {name: _ordered(name, Counter(self.groups(name, people))) for name in self.attributes}

    def crossings(self, counts: dict[str, Counts]) -> dict[str, dict[str, Counts]]:
        names = [name for name, values in counts.items() if 1 < len(values) <= _MOST_VALUES // 2][:_MOST_CROSSED]
        columns, crossed = {name: self.groups(name) for name in names}, {}
        for a, b in itertools.combinations(names, 2):
            both = Counter(zip(columns[a], columns[b], strict=True))
            crossed[f"{a} x {b}"] = {row: {column: both[row, column] for column in counts[b]} for row in counts[a]}
        return crossed


def _ordered(attribute: str, counts: Counter[str]) -> Counts:
    """Ages in order, other values by size, missing last. A column of many values is cut short."""

    def place(value: str) -> tuple[bool, float, str]:
        start = parse_number(value.split("-")[0].rstrip("+")) or 0 if attribute == "age" else -counts[value]
        return value == MISSING, start, value

    values = sorted(counts, key=place)
    rest = [value for value in values[_MOST_VALUES:] if value != MISSING]
    kept = {value: counts[value] for value in values[:_MOST_VALUES]}
    others = {f"{len(rest)} other values": sum(map(counts.__getitem__, rest))} if rest else {}
    return kept | others | ({MISSING: counts[MISSING]} if MISSING in counts else {})


def read_targets(given: Sequence[str]) -> Targets:
    """Each is like `gender:female=0.5,male=0.5`. Shares may be percentages."""
    targets: Targets = {}
    for text in given:
        name, _, shares = text.partition(":")
        name = attribute_name(name)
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
        actual = {value: known.get(value, 0) / sum(known.values()) for value in {**target, **known}}
        gaps[name] = TargetGap(target, actual, sum(abs(share - target.get(v, 0)) for v, share in actual.items()) / 2)
    return gaps


def findings(
    material: Material, census: Census, counts: dict[str, Counts], gaps: dict[str, TargetGap]
) -> Iterator[Finding]:
    people = material.people
    if not people:
        yield Finding(0, "demographics", "The set does not say who is in each image.", "Add a subject column.")
        return
    for name, gap in gaps.items():
        if gap.distance > _TOLERANCE:
            short = max(gap.target, key=lambda value: gap.target[value] - gap.actual[value])
            text = f"By {name}, {gap.distance:.0%} of the people would have to differ to meet your target."
            yield Finding(gap.distance, "demographics", text, f"Recruit first from the group {short}.")
    if minors := [subject.id for subject in people if subject.age is not None and subject.age < 18]:
        text = f"{len(minors)} of the people are under 18."
        yield Finding(0, "demographics", text, "Check that a guardian consented, or withdraw them.", minors)
    for name in CORE_ATTRIBUTES:
        known = {value: count for value, count in counts[name].items() if value != MISSING}
        if missing := counts[name].get(MISSING):
            text = f"The {name} of {missing:,} of {len(people):,} people is missing."
            yield Finding(0, "demographics", text, "Ask them; results by group leave them out.")
        if known and (largest := max(known.values()) / sum(known.values())) > 2 / 3:
            text = f"By {name}, {largest:.0%} of the people are in one group, {max(known, key=known.__getitem__)}."
            yield Finding(0, "demographics", text, "Say so beside any result, or recruit from the other groups.")
        if small := [value for value, count in known.items() if count < FEWEST_PEOPLE]:
            text = f"By {name}, these groups have under {FEWEST_PEOPLE} people: {some_of(small)}."
            yield Finding(0, "demographics", text, "Draw no conclusion about them, or recruit more.")
        yield from _uneven_losses(material, census, name)


def _uneven_losses(material: Material, census: Census, attribute: str) -> Iterator[Finding]:
    from scipy.stats import fisher_exact

    for how, lost in material.left_out.items():
        everyone = Counter(census.groups(attribute, material.people + (lost if how == "rejected" else [])))
        for value, count in Counter(census.groups(attribute, lost)).items():
            rest, others = len(lost) - count, everyone.total() - everyone[value]
            if fisher_exact([[count, everyone[value] - count], [rest, others - rest]], "greater").pvalue < 0.005:
                text = f"{count} of {everyone[value]} people with {attribute} {value} are {how}"
                text += f", against {rest} of {others} others."
                yield Finding(
                    0, "demographics", text, "Read their reasons in rejects.csv; retake photos or loosen the pairing."
                )
