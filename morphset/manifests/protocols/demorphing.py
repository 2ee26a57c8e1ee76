"""The three demorphing scenarios, as lists of morphs with the two images to recover."""

from collections.abc import Iterator
from dataclasses import dataclass

from morphset.manifests.ledger import Ledger, Pair
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import SPLITS, Record
from morphset.manifests.tables import to_csv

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


def demorphing_lists(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> Iterator[tuple[str, str, str]]:
    """(protocol, part, CSV)."""
    digital = [record for record in records if record.medium == "digital"]
    truth = {r.holder: r.path for r in digital if r.kind == "bona_fide" and r.purpose == "detection"}
    morphs = [r for r in digital if r.kind == "morph" and r.alpha == 0.5 and truth.keys() >= set(r.subjects)]
    headline = [record for record in morphs if is_headline(record, easy_methods)]
    parts = {(UNSEEN, split): [record for record in headline if record.split == split] for split in SPLITS}
    seen_pairs = {frozenset(pair.subjects) for pair in ledger.pairs if is_seen(pair)}
    train = [record for record in headline if frozenset(record.subjects) in seen_pairs]
    seen_people = {name for record in train for name in record.subjects}
    for name, scenario in SCENARIOS.items():
        if extra := [record for record in morphs if record.purpose == name]:
            parts[name, "train"] = train
            parts[name, "test"] = [
                r for r in extra if len(seen_people.intersection(r.subjects)) == scenario.people_seen
            ]
    for (name, part), chosen in parts.items():
        rows = [[record.id, record.path, *(truth[person] for person in record.subjects)] for record in chosen]
        if rows:
            yield name, part, to_csv([COLUMNS, *rows])
