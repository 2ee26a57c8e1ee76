"""The three demorphing scenarios, as lists of morphs with the two images to recover."""

from collections.abc import Iterator

from morphset.manifests.ledger import Ledger, Pair
from morphset.manifests.protocols.detection import is_headline
from morphset.manifests.records import SPLITS, Record
from morphset.manifests.tables import to_csv

UNSEEN, SEEN, ONE_SEEN = "demorph-unseen", "demorph-seen", "demorph-one-seen"
COLUMNS = ("task", "image", "truth_a", "truth_b")


def is_seen(pair: Pair) -> bool:
    """The scenarios that share people stay inside the train split: they learn from two pairs in three."""
    return pair.purpose == "detection" and pair.split == "train" and pair.turn % 3 != 2


def demorphing_lists(records: list[Record], ledger: Ledger, easy_methods: list[str]) -> Iterator[tuple[str, str, str]]:
    """(protocol, part, CSV)."""
    digital = [r for r in records if r.medium == "digital"]
    truth = {r.subjects[0]: r.path for r in digital if r.kind == "bona_fide" and r.purpose == "detection"}
    morphs = [r for r in digital if r.kind == "morph" and r.alpha == 0.5 and truth.keys() >= set(r.subjects)]
    headline = [r for r in morphs if is_headline(r, easy_methods)]
    parts = {(UNSEEN, split): [r for r in headline if r.split == split] for split in SPLITS}
    seen = {frozenset(pair.subjects) for pair in ledger.pairs if is_seen(pair)}
    for scenario in (SEEN, ONE_SEEN):
        if extra := [r for r in morphs if r.purpose == scenario]:
            parts[scenario, "train"] = [r for r in headline if frozenset(r.subjects) in seen]
            learnt = {name for r in parts[scenario, "train"] for name in r.subjects}
            wanted = 2 if scenario == SEEN else 1
            parts[scenario, "test"] = [r for r in extra if len(learnt.intersection(r.subjects)) == wanted]
    for (name, part), chosen in parts.items():
        if chosen:
            yield (name, part, to_csv([COLUMNS, *((r.id, r.path, *map(truth.get, r.subjects)) for r in chosen)]))
