"""Who is in a dataset, counting people and not images."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from morphset.evaluation.audit.material import Finding, Material
from morphset.manifests.inputs.attributes import age_limits
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, MISSING, SITE, Subject, group_of
from morphset.manifests.inputs.tables import count_of, is_missing, parse_number
from morphset.support.errors import some_of

Counts = dict[str, int]
FEWEST_PEOPLE = 10
"""A group with fewer is too small to judge."""
_MOST_VALUES = 50
_MOST_CROSSED = 8
_DOMINANT_SHARE = 2 / 3


def traits_in(cell: str) -> list[str]:
    """`moles;freckles` is two traits."""
    return [part.strip() for part in cell.split(";") if not is_missing(part.strip())]


def values_of(subject: Subject, column: str) -> list[str]:
    """Every different value that a person has in a further column, on any of their photos."""
    cells = [subject.attributes.get(column, ""), *(photo.attributes.get(column, "") for photo in subject.photos)]
    return list({value.casefold(): value for cell in cells if cell for value in traits_in(cell)}.values())


@dataclass(frozen=True)
class Census:
    """A person has one gender, age and ethnicity. In a further column they may be in several groups."""

    people: list[Subject]
    bands: tuple[int, ...]

    @cached_property
    def attributes(self) -> list[str]:
        names: set[str] = set()
        for subject in self.people:
            names.update(subject.attributes, *(photo.attributes for photo in subject.photos))
        return [*CORE_ATTRIBUTES, *sorted(names - {*CORE_ATTRIBUTES, "split"})]

    @cached_property
    def _spellings(self) -> dict[tuple[str, str], str]:
        """The first spelling that was met of each value, so that `Moles` and `moles` are one group."""
        return {}

    def groups_of(self, subject: Subject, attribute: str) -> list[str]:
        if attribute in CORE_ATTRIBUTES:
            return [group_of(subject, attribute, self.bands)]
        values = values_of(subject, attribute)
        return [self._spellings.setdefault((attribute, value.casefold()), value) for value in values] or [MISSING]

    def sizes(self, attribute: str, people: Sequence[Subject]) -> Counter[str]:
        return Counter(group for subject in people for group in self.groups_of(subject, attribute))

    def count(self, people: Sequence[Subject] | None = None) -> dict[str, Counts]:
        counted = self.people if people is None else people
        return {name: _ordered(name, self.sizes(name, counted)) for name in self.attributes}

    def crossings(self, counts: dict[str, Counts]) -> dict[str, dict[str, Counts]]:
        names = [name for name, values in counts.items() if 1 < len(values) <= _MOST_VALUES // 2][:_MOST_CROSSED]
        groups = {name: [self.groups_of(subject, name) for subject in self.people] for name in names}
        crossed = {}
        for down, across in itertools.combinations(names, 2):
            both: Counter[tuple[str, str]] = Counter()
            for rows, columns in zip(groups[down], groups[across], strict=True):
                both.update(itertools.product(rows, columns))
            crossed[f"{down} x {across}"] = {
                row: {column: both[row, column] for column in counts[across]} for row in counts[down]
            }
        return crossed


def _ordered(attribute: str, counts: Counter[str]) -> Counts:
    """Ages in order, other values by size, and missing last. A column of many values is cut short."""

    def place(value: str) -> tuple[float, str]:
        if attribute == "age":
            return parse_number(value.split("-")[0].rstrip("+")) or 0, value
        return -counts[value], value

    values = sorted(counts.keys() - {MISSING}, key=place)
    ordered = {value: counts[value] for value in values[:_MOST_VALUES]}
    if rest := values[_MOST_VALUES:]:
        ordered[f"{len(rest)} other values"] = sum(counts[value] for value in rest)
    if MISSING in counts:
        ordered[MISSING] = counts[MISSING]
    return ordered


def findings(material: Material, census: Census, counts: dict[str, Counts]) -> Iterator[Finding]:
    if not material.people:
        yield Finding(0, "demographics", "The set does not say who is in each image.", "Add a subject column.")
        return
    yield from _minors(material.people)
    yield from _sites_absent_from_splits(material, census)
    for name in CORE_ATTRIBUTES:
        yield from _balance(name, counts[name], len(material.people))
        yield from _uneven_losses(material, census, name)


def _minors(people: list[Subject]) -> Iterator[Finding]:
    ages = {subject.id: age_limits(subject.attributes["age"]) for subject in people if "age" in subject.attributes}
    if minors := [name for name, (youngest, _) in ages.items() if youngest < 18]:
        certain = all(ages[name][1] < 18 for name in minors)
        text = f"{len(minors)} of the people {'are' if certain else 'may be'} under 18."
        yield Finding(0, "demographics", text, "Check that a guardian consented, or withdraw them.", minors)


def _sites_absent_from_splits(material: Material, census: Census) -> Iterator[Finding]:
    """It is a fault, unless the site is too small to give each split a pair."""
    splits = set().union(*material.splits.values())
    present: dict[str, set[str]] = {}
    for subject in material.people:
        for site in census.groups_of(subject, SITE):
            present.setdefault(site, set()).update(material.splits.get(subject.id, ()))
    present.pop(MISSING, None)
    sizes = census.sizes(SITE, material.people)
    for site in sorted(present)[:_MOST_VALUES]:
        if absent := sorted(splits - present[site]):
            size = count_of(sizes[site], "person", "people")
            text = f"Nobody from the site {site} ({size}) is in the {' or the '.join(absent)} split."
            advice = "Unless the site is held out on purpose, balance the splits on the site, or recruit more there."
            yield Finding(0.45 if sizes[site] >= 2 * len(splits) else 0, "demographics", text, advice)


def _balance(attribute: str, counts: Counts, people: int) -> Iterator[Finding]:
    known = Counter({value: count for value, count in counts.items() if value != MISSING})
    if MISSING in counts:
        text = f"The {attribute} of {counts[MISSING]:,} of {people:,} people is missing."
        yield Finding(0, "demographics", text, "Ask them; results by group leave them out.")
    for largest, size in known.most_common(1):
        if size > _DOMINANT_SHARE * known.total():
            text = f"By {attribute}, {size / known.total():.0%} of the people are in one group, {largest}."
            yield Finding(0, "demographics", text, "Say so beside any result, or recruit from the other groups.")
    if small := [value for value, count in known.items() if count < FEWEST_PEOPLE]:
        text = f"By {attribute}, these groups have under {FEWEST_PEOPLE} people: {some_of(small)}."
        yield Finding(0, "demographics", text, "Draw no conclusion about them, or recruit more.")


def _uneven_losses(material: Material, census: Census, attribute: str) -> Iterator[Finding]:
    from scipy.stats import fisher_exact

    for how, lost in material.left_out.items():
        everyone = census.sizes(attribute, material.people + lost if how == "rejected" else material.people)
        for group, lost_here in census.sizes(attribute, lost).items():
            lost_elsewhere = len(lost) - lost_here
            elsewhere = everyone.total() - everyone[group]
            table = [[lost_here, everyone[group] - lost_here], [lost_elsewhere, elsewhere - lost_elsewhere]]
            if fisher_exact(table, "greater").pvalue < 0.005:
                text = (
                    f"{lost_here} of {everyone[group]} people with {attribute} {group} are {how}, "
                    f"against {lost_elsewhere} of {elsewhere} others."
                )
                advice = "Read their reasons in rejects.csv; retake photos or loosen the pairing."
                yield Finding(0, "demographics", text, advice)
