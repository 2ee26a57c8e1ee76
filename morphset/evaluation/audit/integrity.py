"""People and photos that cross splits, over-used subjects, and portraits outside the ICAO limits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.audit.material import Finding, Item, Material
from morphset.faces.matchers import BUILT_IN, same_person_pairs
from morphset.support.arrays import Array, similar_pairs

_NEAR_DUPLICATE = 0.97
_OF_THE_SITTING = ("yaw", "pitch", "head_width", "head_length", "crown_y")

Pairs = list[tuple[Item, Item]]


@dataclass(frozen=True)
class Integrity:
    people_in_several_splits: int
    duplicates_across_splits: int
    same_face_across_splits: int
    over_used_subjects: int
    most_partners: int
    unreadable: int
    icao_failures: dict[str, dict[str, int]]
    """By limit and by class."""


def examine(material: Material) -> tuple[Integrity, list[Finding]]:
    crossing = [f"{name} ({', '.join(sorted(splits))})" for name, splits in material.splits.items() if len(splits) > 1]
    placed = [item for item in material.items if item.split and item.is_digital and not _is_gate_capture(item)]
    duplicates = _named(_across_splits(placed, _near_duplicates))
    same_faces = _named(_same_faces(placed))
    partners = _partners(material.items)
    usual = np.median(list(partners.values()) or [0])
    over_used = [f"{name} ({count} partners)" for name, count in partners.items() if count >= max(3 * usual, usual + 3)]
    icao = _icao_failures(material.items)

    found = []

    def fault(severity: float, cases: list[str], text: str, advice: str) -> None:
        if cases:
            found.append(Finding(severity, "integrity", f"{len(cases)} {text}.", advice, cases))

    fault(1.0, crossing, "people are in more than one split", "Split by person, with both people of a morph together.")
    fault(1.0, duplicates, "near-duplicate pairs of images cross splits", "Keep each photo's copies in one split.")
    fault(0.9, same_faces, "pairs of images show one face in two splits", "Give that person one id and one split.")
    fault(0.5, over_used, "people are in far more morphs than the rest", "Cap the partners of each subject.")
    fault(0.4, material.unreadable, "images cannot be read", "Replace them, or take them off the list.")
    found += _icao_findings(icao, portraits=sum(item.kind != "probe" for item in material.items))
    integrity = Integrity(
        people_in_several_splits=len(crossing),
        duplicates_across_splits=len(duplicates),
        same_face_across_splits=len(same_faces),
        over_used_subjects=len(over_used),
        most_partners=max(partners.values(), default=0),
        unreadable=len(material.unreadable),
        icao_failures={limit: dict(icao[limit]) for limit in sorted(icao)},
    )
    return integrity, found


def _is_gate_capture(item: Item) -> bool:
    """Captures share their simulated surroundings, and show no face that their real probes do not."""
    return bool(item.record and item.record.gate)


def _named(pairs: Pairs) -> list[str]:
    return [f"{a.name} ({a.split}) and {b.name} ({b.split})" for a, b in pairs]


def _across_splits(items: list[Item], pairs_of: Callable[[list[Item]], Array]) -> Pairs:
    if len({item.split for item in items}) < 2:
        return []
    return [(items[a], items[b]) for a, b in pairs_of(items).tolist() if a < b and items[a].split != items[b].split]


def _near_duplicates(items: list[Item]) -> Array:
    return similar_pairs(np.array([item.measured.fingerprint for item in items]), _NEAR_DUPLICATE)


def _same_faces(items: list[Item]) -> Pairs:
    """Under different ids. One id in two splits is counted apart."""
    faces = [item for item in items if item.kind != "morph" and set(BUILT_IN) <= item.measured.embeddings.keys()]
    pairs = _across_splits(faces, lambda among: same_person_pairs([item.measured.embeddings for item in among]))
    return [(a, b) for a, b in pairs if set(a.subjects).isdisjoint(b.subjects)]


def _partners(items: list[Item]) -> Counter[str]:
    pairs = {tuple(sorted(item.subjects)) for item in items if item.kind == "morph" and len(item.subjects) == 2}
    return Counter(name for pair in sorted(pairs) for name in pair)


def _icao_failures(items: list[Item]) -> dict[str, Counter[str]]:
    failures: dict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
        if item.record and item.kind != "probe":
            for limit in item.record.icao_failures:
                failures[limit][item.kind] += 1
    return failures


def _icao_findings(icao: dict[str, Counter[str]], portraits: int) -> Iterator[Finding]:
    for limit, counts in sorted(icao.items()):
        text = f"{counts.total()} of {portraits} portraits are outside the ICAO limit on {limit.replace('_', ' ')}."
        if limit in _OF_THE_SITTING:
            yield Finding(0, "integrity", text, "This comes from the sitting; each record lists its icao_failures.")
        else:
            yield Finding(
                0.3, "integrity", text, "Use a larger image size or chip profile, or a smaller skew and offset."
            )
