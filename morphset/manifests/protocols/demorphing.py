"""The three demorphing scenarios, as lists of morphs with the two images to recover."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.ledger import Ledger, Pair
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import SPLITS, Record

UNSEEN = "demorph-unseen"
SEEN = "demorph-seen"
ONE_SEEN = "demorph-one-seen"
COLUMNS = ("task", "image", "truth_a", "truth_b")


@dataclass(frozen=True)
class Scenario:
    people_seen: int
    """How many of a test morph's two people are in the training morphs. If any, it stays inside the train split."""


SCENARIOS = {UNSEEN: Scenario(people_seen=0), SEEN: Scenario(people_seen=2), ONE_SEEN: Scenario(people_seen=1)}


def is_seen(pair: Pair) -> bool:
    """The scenarios that share people learn from two in three of the train split's pairs."""
    return pair.purpose == "detection" and pair.split == "train" and pair.turn % 3 != 2


def truths_by_photo(records: Iterable[Record]) -> dict[str, Record]:
    """For each source photo that the dataset shows unmorphed, that image."""
    return {
        record.sources[0]: record
        for record in records
        if record.is_portrait or record.purpose == "demorph-truth" or (record.kind == "probe" and not record.gate)
    }


def demorphing_lists(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> Iterator[tuple[str, str, str]]:
    """(protocol, part, CSV)."""
    truths = truths_by_photo(records)
    # Format 1 has no image of the morphed photo of a person with two enrolment photos, so their other one is listed.
    portraits = {record.holder: record for record in records if record.is_portrait}

    def row_of(morph: Record) -> list[str]:
        people = zip(morph.subjects, morph.sources, strict=True)
        return [morph.id, morph.path, *(truths.get(photo, portraits[name]).path for name, photo in people)]

    morphs = [record for record in records if _is_even_morph(record) and portraits.keys() >= set(record.subjects)]
    headline = [record for record in morphs if is_headline(record, easy_methods)]
    parts = {(UNSEEN, split): [record for record in headline if record.split == split] for split in SPLITS}
    seen_pairs = {frozenset(pair.subjects) for pair in ledger.pairs if is_seen(pair)}
    train = [record for record in headline if frozenset(record.subjects) in seen_pairs]
    seen_people = {name for record in train for name in record.subjects}
    for name, scenario in SCENARIOS.items():
        if extra := [record for record in morphs if record.purpose == name]:
            parts[name, "train"] = train
            parts[name, "test"] = [
                record for record in extra if len(seen_people.intersection(record.subjects)) == scenario.people_seen
            ]
    for (name, part), chosen in parts.items():
        if chosen:
            yield name, part, to_csv([COLUMNS, *map(row_of, chosen)])


def _is_even_morph(record: Record) -> bool:
    return record.kind == "morph" and record.medium == "digital" and record.alpha == 0.5
