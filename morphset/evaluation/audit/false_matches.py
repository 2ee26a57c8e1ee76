"""How often each matcher confuses two people, overall and within each group. Only real photos are compared."""

from collections.abc import Iterator

import numpy as np

from morphset.evaluation.audit.demographics import FEWEST_PEOPLE, Census
from morphset.evaluation.audit.material import Material
from morphset.evaluation.audit.strength import GroupRate, best_scores, compared_attributes
from morphset.evaluation.metrics.differences import Outcomes
from morphset.evaluation.metrics.impostors import Impostors
from morphset.evaluation.metrics.intervals import TAIL
from morphset.faces.matchers import Embeddings
from morphset.manifests.inputs.subjects import MISSING
from morphset.support.arrays import Array
from morphset.support.seeds import generator

_ROUNDS = 400


def impostors_of(material: Material) -> Impostors:
    """Against each person's first probe, or against their image if nobody has one."""
    known = {subject.id for subject in material.people}
    documents: dict[str, Embeddings] = {}
    probes: dict[str, Embeddings] = {}
    for item in material.items:
        if item.is_photo and item.subjects and item.subjects[0] in known and item.measured.embeddings:
            (probes if item.kind == "probe" else documents).setdefault(item.subjects[0], item.measured.embeddings)
    return Impostors.of(documents, probes or documents, material.embedding_keys, material.same_person)


def _groups(compared: Impostors, census: Census) -> dict[str, dict[str, list[int]]]:
    """By attribute and value, places among the people who were compared."""
    subjects = {subject.id: subject for subject in census.people}
    groups = {}
    for attribute in compared_attributes(census):
        members: dict[str, list[int]] = {}
        for index, person in enumerate(compared.people):
            for value in census.groups_of(subjects[person], attribute):
                members.setdefault(value, []).append(index)
        groups[attribute] = {value: members[value] for value in sorted(members) if value != MISSING}
    return groups


def rates(material: Material, compared: Impostors, census: Census) -> dict[str, list[GroupRate]]:
    """People of one group are likelier to be confused with each other than people at large. Everyone comes first."""
    groups = {"everyone": {"all": list(range(len(compared.people)))}} | _groups(compared, census)
    found: dict[str, list[GroupRate]] = {}
    for matcher in compared.scores:
        matches = compared.matches(matcher, material.thresholds[matcher])
        for attribute, by_value in groups.items():
            for value, rows in by_value.items():
                among = np.ix_(rows, rows)
                found.setdefault(matcher, []).append(_rate(attribute, value, matches[among], compared.tried[among]))
    return found


def outcomes(material: Material, compared: Impostors, census: Census) -> Iterator[Outcomes]:
    for attribute, groups in _groups(compared, census).items():
        for matcher in compared.scores:
            yield compared.outcomes(matcher, material.thresholds[matcher], attribute, groups)


def _rate(attribute: str, value: str, matches: Array, tried: Array) -> GroupRate:
    people, sample = len(tried), int(tried.sum())
    if people < FEWEST_PEOPLE or not sample:
        return GroupRate(attribute, value, people, sample, None, None)
    rate = float(matches.sum() / sample)
    return GroupRate(attribute, value, people, sample, rate, _interval(matches, tried))


def _interval(matches: Array, tried: Array) -> tuple[float, float]:
    """People get random weights. The upper bound adds one unseen pair who match both ways, so it holds at none."""
    rng = generator("bootstrap")
    weights = rng.exponential(size=(_ROUNDS, len(tried)))
    matched = ((weights @ matches) * weights).sum(axis=1)
    total = ((weights @ tried) * weights).sum(axis=1)
    unseen = 2 * rng.exponential(size=_ROUNDS)
    low = np.quantile(matched / (total + unseen), TAIL)
    high = np.quantile((matched + unseen) / (total + unseen), 1 - TAIL)
    return round(float(low), 6), round(float(high), 6)


def distributions(material: Material, compared: Impostors) -> dict[str, dict[str, Array]]:
    """For each matcher: impostor and genuine scores, and each headline morph's score as its worse-matched person."""
    shown = [item for item in material.items if item.is_digital and item.headline and item.kind != "probe"]
    result = {}
    for name, threshold in material.thresholds.items():
        worst = min if threshold.is_similarity else max
        by_kind: dict[str, list[float]] = {"bona_fide": [], "morph": []}
        for item in shown:
            best = best_scores(item, name, threshold)
            if best and None not in best:
                by_kind[item.kind].append(worst(score for score in best if score is not None))
        groups = {
            "impostor": compared.scores[name][compared.tried] if name in compared.scores else np.zeros(0),
            "morph, worse-matched person": np.array(by_kind["morph"]),
            "genuine": np.array(by_kind["bona_fide"]),
        }
        if any(scores.size for scores in groups.values()):
            result[name] = {title: scores for title, scores in groups.items() if scores.size}
    return result
