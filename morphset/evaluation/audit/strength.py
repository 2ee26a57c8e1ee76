"""How strong the attack is, for each kind of morph and each group of people."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.audit.demographics import FEWEST_PEOPLE, Census
from morphset.evaluation.audit.material import Finding, Item, Material
from morphset.evaluation.metrics.differences import MORPH_SUCCESS, Difference, Outcomes, Trials, not_shown
from morphset.evaluation.metrics.intervals import Bootstrap, number_people
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES
from morphset.manifests.records import Threshold

_MOST_GROUPS = 12
"""A further column with more is left out of the tables of rates."""


@dataclass(frozen=True)
class GroupRate:
    attribute: str
    value: str
    people: int
    sample: int
    rate: float | None
    """None where the group is too small to judge."""
    interval: tuple[float, float] | None


@dataclass
class _Group:
    morphs: list[int]
    people: set[str]


def compared_attributes(census: Census) -> list[str]:
    further = [name for name in census.attributes if name not in CORE_ATTRIBUTES]
    return [*CORE_ATTRIBUTES, *(name for name in further if 1 < len(census.sizes(name, census.people)) <= _MOST_GROUPS)]


def headline_shares(material: Material, census: Census) -> list[GroupRate]:
    """The share of headline morphs that are of high quality."""
    return _rates(*_headline_groups(material, census))


def outcomes(material: Material, census: Census) -> Iterator[Outcomes]:
    morphs, groups = _headline_groups(material, census)
    if not morphs:
        return
    is_high = np.array([morph.quality == "high" for morph in morphs])
    trials = Trials(is_high, number_people([morph.subjects for morph in morphs]))
    for column in compared_attributes(census):
        members = {value: np.unique(group.morphs) for (name, value), group in groups.items() if name == column}
        yield Outcomes.among(column, MORPH_SUCCESS, trials, members)


def _headline_groups(material: Material, census: Census) -> tuple[list[Item], dict[tuple[str, str], _Group]]:
    """A morph counts for the group of each of its people."""
    morphs = [item for item in _labelled(material) if item.headline]
    subjects = {subject.id: subject for subject in census.people}
    factors = list(dict.fromkeys(name for morph in morphs for name in morph.factors))
    attributes = [name for name in compared_attributes(census) if name not in factors]
    groups: dict[tuple[str, str], _Group] = defaultdict(lambda: _Group([], set()))
    for index, morph in enumerate(morphs):
        for key in morph.factors.items():
            groups[key].morphs.append(index)
            groups[key].people.update(morph.subjects)
        for person in filter(None, map(subjects.get, morph.subjects)):
            for attribute in attributes:
                for value in census.groups_of(person, attribute):
                    groups[attribute, value].morphs.append(index)
                    groups[attribute, value].people.add(person.id)
    order = [*factors, *attributes]
    in_order = sorted(groups, key=lambda key: (order.index(key[0]), key[1]))
    return morphs, {key: groups[key] for key in in_order}


def other_shares(material: Material) -> list[GroupRate]:
    """The same for each kind of morph that the headline lists leave out."""
    morphs = [item for item in _labelled(material) if not item.headline]
    groups: dict[tuple[str, str], _Group] = defaultdict(lambda: _Group([], set()))
    for index, morph in enumerate(morphs):
        group = groups["method", f"{morph.factors['method']}, retouch {morph.factors['retouch']}"]
        group.morphs.append(index)
        group.people.update(morph.subjects)
    return _rates(morphs, {key: groups[key] for key in sorted(groups)})


def _labelled(material: Material) -> list[Item]:
    return [item for item in material.items if item.quality in ("high", "low")]


def _rates(morphs: list[Item], groups: dict[tuple[str, str], _Group]) -> list[GroupRate]:
    if not morphs:
        return []
    bootstrap = Bootstrap([morph.subjects for morph in morphs])
    is_high = np.array([morph.quality == "high" for morph in morphs])
    rows = []
    for (attribute, value), group in groups.items():
        members = np.zeros(len(morphs), bool)
        members[group.morphs] = True
        share, interval = None, None
        if len(group.people) >= FEWEST_PEOPLE:
            rate = bootstrap.rate(is_high, members)
            share = rate.value
            interval = rate.interval
        rows.append(GroupRate(attribute, value, len(group.people), int(members.sum()), share, interval))
    return rows


def best_scores(item: Item, matcher: str, threshold: Threshold) -> list[float | None]:
    """For each of an image's people, its best score against their probes."""
    best = max if threshold.is_similarity else min
    known = [[score for score in own if score is not None] for own in item.scores.get(matcher, [])]
    return [best(own, default=None) for own in known]


def findings(material: Material, differences: list[Difference]) -> Iterator[Finding]:
    for one in differences:
        if one.significant and one.rate == MORPH_SUCCESS:
            yield Finding(0, "strength", one.sentence(), "Report detector errors for each group apart.")
        elif one.significant:
            yield Finding(0, "strength", one.sentence(), "Its quality labels may be flattered; add another matcher.")
    for text in not_shown(list(dict.fromkeys(one.column for one in differences)), differences):
        yield Finding(0, "strength", text, "More people would show smaller gaps.")
    records = [item.record for item in material.items if item.record]
    for matcher in sorted({name for record in records for name in record.steered_by}):
        methods = sorted({record.method for record in records if matcher in record.steered_by and record.method})
        text = f"{matcher} steered the {' and '.join(methods) or 'GAN'} images, so its scores are not independent."
        yield Finding(0, "strength", text, "Judge them by the other matchers.")
    if unknown := sum(item.quality == "unknown" for item in material.items):
        yield Finding(0, "strength", f"{unknown} morphs have no quality label.", "Give every subject a probe.")
