"""What reviewers decided about photos, pairs and morphs. An item is named by its photos, so a decision follows them."""

from collections.abc import Iterable, Mapping

from morphset.manifests.records import Record
from morphset.manifests.verdicts import Review
from morphset.support.seeds import digest


class Decision(Review):
    item: str
    photos: list[str]
    """Hashes of the photos that it is about."""
    waives: list[str] = []
    """Of an accepted photo: the measures that it did not pass. They no longer count for what is made from it."""

    @property
    def review(self) -> Review:
        return Review(**self.model_dump(include=set(Review.model_fields)))


def photo_item(sha256: str) -> str:
    return f"photo-{sha256[:16]}"


def pair_item(photos: Iterable[str]) -> str:
    return f"pair-{digest(sorted(photos))[:16]}"


def morph_item(morph: Record, by_id: Mapping[str, Record]) -> str:
    """The same for its copies in other media, and after a rebuild. An import cannot be rebuilt, so its pixels count."""
    digital = morph if morph.medium == "digital" else by_id.get(morph.parent or "", morph)
    pixels = digital.sha256 if digital.made_outside else ""
    return f"morph-{digest(morph.sources, morph.method, morph.alpha, morph.retouch, pixels)[:16]}"


def items_of(record: Record, by_id: Mapping[str, Record]) -> list[str]:
    """All that a decision about this document may name."""
    items = [photo_item(photo) for photo in record.sources]
    if record.kind == "morph":
        items += [pair_item(record.sources), morph_item(record, by_id)]
    return items
