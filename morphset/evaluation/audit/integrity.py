"""People and photos that cross splits, over-used subjects, and portraits outside the ICAO limits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.audit.material import Finding, Item, Material
from morphset.faces.matchers import same_person_pairs
from morphset.support.arrays import Array, similar_pairs

_NEAR_DUPLICATE = 0.97
_OF_THE_SITTING = ("yaw", "pitch", "head_width", "head_length")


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
    placed = [item for item in material.items if item.split and (not item.record or item.record.medium == "digital")]
    duplicates = _across(placed, _near_duplicates)
    faces = [item for item in placed if item.kind != "morph" and {"dlib", "sface"} <= item.measured.embeddings.keys()]
    same = _across(faces, lambda items: same_person_pairs([item.measured.embeddings for item in items]))
    same = [(a, b) for a, b in same if not set(a.subjects) & set(b.subjects)]
    partners = _partners(material.items)
    usual = np.median(list(partners.values()) or [0])
    over_used = [f"{name} ({count} partners)" for name, count in partners.items() if count >= max(3 * usual, usual + 3)]
    icao: dict[str, Counter[str]] = defaultdict(Counter)
    documents = [item.record for item in material.items if item.record and item.kind != "probe"]
    for record in documents:
        for limit in record.icao_failures:
            icao[limit][record.kind] += 1

    def named(pairs: list[tuple[Item, Item]]) -> list[str]:
        return [f"{a.name} ({a.split}) and {b.name} ({b.split})" for a, b in pairs]

    checks = [
        (1.0, crossing, "people are in more than one split", "Split by person, with both people of a morph together."),
        (
            1.0,
            named(duplicates),
            "near-duplicate pairs of images cross splits",
            "Keep each photo's copies in one split.",
        ),
        (0.9, named(same), "pairs of images show one face in two splits", "Give that person one id and one split."),
        (0.5, over_used, "people are in far more morphs than the rest", "Cap the partners of each subject."),
        (0.4, material.unreadable, "images cannot be read", "Replace them, or take them off the list."),
    ]
    found = [
        Finding(level, "integrity", f"{len(cases)} {text}.", advice, cases)
        for level, cases, text, advice in checks
        if cases
    ]
    found += _icao_findings(icao, len(documents))
    counts = len(crossing), len(duplicates), len(same), len(over_used), max(partners.values(), default=0)
    return Integrity(*counts, len(material.unreadable), {limit: dict(icao[limit]) for limit in sorted(icao)}), found


def _icao_findings(icao: dict[str, Counter[str]], total: int) -> Iterator[Finding]:
    for limit, counts in sorted(icao.items()):
        text = f"{counts.total()} of {total} portraits are outside the ICAO limit on {limit.replace('_', ' ')}."
        if limit in _OF_THE_SITTING:
            yield Finding(0, "integrity", text, "This comes from the sitting; each record lists its icao_failures.")
        else:
            yield Finding(0.3, "integrity", text, "Use a larger image size, or a smaller skew and offset.")


def _across(items: list[Item], pairs_of: Callable[[list[Item]], Array]) -> list[tuple[Item, Item]]:
    if len({item.split for item in items}) < 2:
        return []
    return [(items[a], items[b]) for a, b in pairs_of(items).tolist() if a < b and items[a].split != items[b].split]


def _near_duplicates(items: list[Item]) -> Array:
    return similar_pairs(np.array([item.measured.fingerprint for item in items]), _NEAR_DUPLICATE)


def _partners(items: list[Item]) -> Counter[str]:
    pairs = {frozenset(item.subjects) for item in items if item.kind == "morph" and len(item.subjects) == 2}
    return Counter(name for pair in sorted(map(sorted, pairs)) for name in pair)
