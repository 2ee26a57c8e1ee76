"""How strong the attack is, and how well the matchers work, for each group of people."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.audit.demographics import FEWEST_PEOPLE, Census
from morphset.evaluation.audit.material import Finding, Material
from morphset.evaluation.metrics.resampling import interval, share_interval
from morphset.faces.matchers import get_matcher
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.ledger import first_ids
from morphset.manifests.protocols.detection import is_headline
from morphset.manifests.records import Record
from morphset.manifests.subjects import CORE_ATTRIBUTES, MISSING, group_of
from morphset.support.arrays import Array
from morphset.support.seeds import generator

_MOST_PEOPLE = 1500


@dataclass(frozen=True)
class GroupRate:
    attribute: str
    value: str
    people: int
    sample: int
    rate: float | None
    """None where the group is too small to judge."""
    interval: tuple[float, float] | None


def high_quality_shares(dataset: DatasetFolder, census: Census) -> list[GroupRate]:
    """A morph counts for the group of each of its people. Groups are compared on the headline morphs."""
    members: dict[tuple[str, str], list[Record]] = defaultdict(list)
    morphs = [record for record in dataset if record.quality in ("high", "low") and record.purpose == "detection"]
    factors = ("method", "alpha", "retouch", "medium", "printer")
    for record in morphs:
        for name in (name for name in factors if getattr(record, name) is not None):
            members[name, str(getattr(record, name))].append(record)
        if is_headline(record, dataset.info.easy_methods):
            people = [dataset.subjects[name] for name in record.subjects if name in dataset.subjects]
            for key in {(name, group_of(p, name, census.bands)) for name in CORE_ATTRIBUTES for p in people}:
                members[key].append(record)
    rows = []
    for attribute, value in sorted(members, key=lambda key: ((*factors, *CORE_ATTRIBUTES).index(key[0]), key[1])):
        chosen = members[attribute, value]
        names = {name for record in chosen for name in record.subjects if name in dataset.subjects}
        count = sum(
            attribute in factors or group_of(dataset.subjects[n], attribute, census.bands) == value for n in names
        )
        hits, enough = np.array([record.quality == "high" for record in chosen]), count >= FEWEST_PEOPLE
        around = share_interval(hits, [record.subjects for record in chosen]) if enough else None
        rows.append(GroupRate(attribute, value, count, len(chosen), round(hits.mean(), 6) if enough else None, around))
    return rows


@dataclass(frozen=True)
class Comparisons:
    """Each person's digital bona fide image against each person's first probe."""

    people: list[str]
    scores: dict[str, Array]
    impostor: Array

    @classmethod
    def of(cls, material: Material, dataset: DatasetFolder) -> "Comparisons":
        found: dict[str, dict[str, dict[str, Array]]] = {"bona_fide": {}, "probe": {}, "morph": {}}
        for item in material.items:
            if (
                item.record
                and item.record.medium == "digital"
                and item.record.purpose == "detection"
                and item.measured.embeddings
            ):
                found[item.kind].setdefault(item.subjects[0], item.measured.embeddings)
        documents, probes = found["bona_fide"], found["probe"] or found["bona_fide"]
        people = sorted(documents.keys() & probes.keys())
        people = people[:: len(people) // _MOST_PEOPLE + 1]
        person = first_ids(dataset.ledger.twins)
        owners = np.array([person.get(name, name) for name in people])
        scores = {
            name: get_matcher(name).score_all(
                *(np.array([side[p][name] for p in people]) for side in (documents, probes))
            )
            for name in (dataset.info.thresholds if people else ())
        }
        return cls(people, scores, owners[:, None] != owners)


def false_match_rates(dataset: DatasetFolder, compared: Comparisons, census: Census) -> dict[str, list[GroupRate]]:
    """Among the people of one group, who are likelier to be confused than people at large."""
    people = [dataset.subjects[name] for name in compared.people]
    columns = {"everyone": ["all"] * len(people)} | {name: census.groups(name, people) for name in CORE_ATTRIBUTES}
    rates: dict[str, list[GroupRate]] = {}
    for (matcher, scores), (attribute, column) in itertools.product(compared.scores.items(), columns.items()):
        for value in sorted(set(column) - {MISSING}):
            rows = np.flatnonzero(np.array(column) == value)
            tried = compared.impostor[np.ix_(rows, rows)]
            hits = dataset.info.thresholds[matcher].accepts(scores[np.ix_(rows, rows)]) & tried
            rate, around = None, None
            if len(rows) >= FEWEST_PEOPLE and tried.any():
                drawn = (
                    generator("bootstrap").multinomial(len(rows), np.full(len(rows), 1 / len(rows)), 200).astype(float)
                )
                counted = [((drawn @ matrix) * drawn).sum(axis=1) for matrix in (hits, tried)]
                rate = round(hits.sum() / tried.sum(), 8)
                around = interval((counted[0] / np.maximum(counted[1], 1)).tolist()) if hits.any() else None
            rates.setdefault(matcher, []).append(GroupRate(attribute, value, len(rows), int(tried.sum()), rate, around))
    return rates


def distributions(dataset: DatasetFolder, compared: Comparisons) -> dict[str, dict[str, Array]]:
    """For each matcher: impostor and genuine scores, and each headline morph's score as its worse-matched person."""
    shown = [r for r in dataset if r.medium == "digital" and is_headline(r, dataset.info.easy_methods)]
    result = {}
    for name, scores in compared.scores.items():
        best, worst = (max, min) if dataset.info.thresholds[name].is_similarity else (min, max)
        kinds: dict[str, list[float]] = {"bona_fide": [], "morph": []}
        for record in shown:
            known = [[score for score in own if score is not None] for own in record.scores[name]]
            if all(known):
                kinds[record.kind].append(worst(map(best, known)))
        result[name] = {
            "impostor": scores[compared.impostor],
            "morph, worse-matched person": np.array(kinds["morph"]),
            "genuine": np.array(kinds["bona_fide"]),
        }
    return result


def findings(
    dataset: DatasetFolder, shares: list[GroupRate], false_matches: dict[str, list[GroupRate]]
) -> Iterator[Finding]:
    def gaps(rows: list[GroupRate]) -> Iterator[tuple[GroupRate, GroupRate]]:
        for attribute in CORE_ATTRIBUTES:
            judged = [row for row in rows if row.attribute == attribute and row.interval and row.value != MISSING]
            judged.sort(key=lambda row: row.rate or 0)
            if judged and judged[0].interval and judged[-1].interval and judged[0].interval[1] < judged[-1].interval[0]:
                yield judged[0], judged[-1]

    for low, high in gaps(shares):
        text = f"By {low.attribute}, {high.rate:.0%} of morphs are high quality for {high.value}"
        text += f" but {low.rate:.0%} for {low.value}."
        yield Finding(0, "strength", text, "Report detector errors for each group apart.")
    for matcher, (everyone, *groups) in false_matches.items():
        for row in groups:
            if row.rate and row.rate > 5 * (everyone.rate or 0) and row.rate * row.sample > 4.5:
                text = f"{matcher} confuses {row.rate:.2%} of impostors with {row.attribute} {row.value}"
                text += f", against {everyone.rate:.2%} overall."
                yield Finding(0, "strength", text, "Its quality labels may be flattered; add another matcher.")
    for matcher in sorted({name for record in dataset for name in record.steered_by}):
        methods = sorted({str(r.method) for r in dataset if matcher in r.steered_by and r.method})
        text = f"{matcher} steered the {' and '.join(methods) or 'GAN'} images, so its scores are not independent."
        yield Finding(0, "strength", text, "Judge them by the other matchers.")
    if unknown := sum(record.quality == "unknown" for record in dataset):
        yield Finding(0, "strength", f"{unknown} morphs have no quality label.", "Give every subject a probe.")
