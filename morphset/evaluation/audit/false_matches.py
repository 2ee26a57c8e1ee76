"""How often each matcher confuses two people, overall and within each group. Only real photos are compared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.audit.demographics import FEWEST_PEOPLE, Census
from morphset.evaluation.audit.material import Finding, Material
from morphset.evaluation.audit.strength import GroupRate, best_scores, compared_attributes
from morphset.evaluation.metrics.intervals import TAIL
from morphset.faces.matchers import Embeddings, get_matcher
from morphset.manifests.inputs.subjects import MISSING
from morphset.support.arrays import Array
from morphset.support.seeds import generator

_MOST_PEOPLE = 1500
_ROUNDS = 400
_TIMES_THE_OVERALL_RATE = 5
_FEWEST_MATCHES = 5


@dataclass(frozen=True)
class Comparisons:
    """Each person's bona fide image against each person's first probe, or against their image if nobody has one."""

    people: list[str]
    scores: dict[str, Array]
    impostor: Array

    @classmethod
    def of(cls, material: Material) -> "Comparisons":
        documents: dict[str, Embeddings] = {}
        probes: dict[str, Embeddings] = {}
        for item in material.items:
            if item.is_photo and item.subjects and item.measured.embeddings:
                (probes if item.kind == "probe" else documents).setdefault(item.subjects[0], item.measured.embeddings)
        probes = probes or documents
        people = sorted(documents.keys() & probes.keys() & {subject.id for subject in material.people})
        people = people[:: len(people) // _MOST_PEOPLE + 1]
        owners = np.array([material.same_person.get(name, name) for name in people])
        scores = {}
        for name, key in material.embedding_keys.items():
            if people:
                rows = np.array([documents[person][key] for person in people])
                columns = np.array([probes[person][key] for person in people])
                scores[name] = get_matcher(key).score_all(rows, columns)
        return cls(people, scores, owners[:, None] != owners)


def rates(material: Material, compared: Comparisons, census: Census) -> dict[str, list[GroupRate]]:
    """People of one group are likelier to be confused with each other than people at large. Everyone comes first."""
    subjects = {subject.id: subject for subject in census.people}
    groups = {("everyone", "all"): list(range(len(compared.people)))}
    for attribute in compared_attributes(census):
        members: dict[str, list[int]] = {}
        for index, person in enumerate(compared.people):
            for value in census.groups_of(subjects[person], attribute):
                members.setdefault(value, []).append(index)
        groups |= {(attribute, value): members[value] for value in sorted(members) if value != MISSING}
    found: dict[str, list[GroupRate]] = {}
    for matcher, scores in compared.scores.items():
        matches = material.thresholds[matcher].accepts(scores) & compared.impostor
        for (attribute, value), rows in groups.items():
            among = np.ix_(rows, rows)
            found.setdefault(matcher, []).append(_rate(attribute, value, matches[among], compared.impostor[among]))
    return found


def _rate(attribute: str, value: str, matches: Array, tried: Array) -> GroupRate:
    people, sample = len(tried), int(tried.sum())
    if people < FEWEST_PEOPLE or not sample:
        return GroupRate(attribute, value, people, sample, None, None)
    rate = round(float(matches.sum() / sample), 8)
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


def distributions(material: Material, compared: Comparisons) -> dict[str, dict[str, Array]]:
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
            "impostor": compared.scores[name][compared.impostor] if name in compared.scores else np.zeros(0),
            "morph, worse-matched person": np.array(by_kind["morph"]),
            "genuine": np.array(by_kind["bona_fide"]),
        }
        if any(scores.size for scores in groups.values()):
            result[name] = {title: scores for title, scores in groups.items() if scores.size}
    return result


def findings(false_matches: dict[str, list[GroupRate]]) -> Iterator[Finding]:
    for matcher, rows in false_matches.items():
        overall = rows[0].rate or 0
        for row in rows[1:]:
            rate = row.rate or 0
            if rate > _TIMES_THE_OVERALL_RATE * overall and round(rate * row.sample) >= _FEWEST_MATCHES:
                text = (
                    f"{matcher} confuses {rate:.2%} of impostors with {row.attribute} {row.value}, "
                    f"against {overall:.2%} overall."
                )
                yield Finding(0, "strength", text, "Its quality labels may be flattered; add another matcher.")
