"""Whose photo is it now? Ids can change between builds, so stored records are matched to people by their photos."""

from collections import defaultdict
from collections.abc import Iterable

from morphset.manifests.ledger import Ledger
from morphset.manifests.records import Record


class Owners:
    def __init__(self, ledger: Ledger, records: Iterable[Record]) -> None:
        """`records` are the dataset's. Whoever the last build used a photo for owns it; otherwise the ledger says."""
        self._ledger = ledger
        self._by_photo: dict[str, set[str]] = defaultdict(set)
        self._by_pixels: dict[str, Record] = {}
        for record in records:
            self._by_pixels.setdefault(record.sha256, record)
            if not record.made_outside:
                for name, photo in zip(record.subjects, record.sources, strict=False):
                    self._by_photo[photo].add(name)
        self.in_use = set(self._by_photo)
        for name, member in ledger.members.items():
            for photo in set(member.photos) - self.in_use:
                self._by_photo[photo].add(name)

    def of(self, photo: str) -> set[str]:
        return self._by_photo.get(photo, set())

    def people_in(self, photos: Iterable[str]) -> set[str]:
        """Every id of everyone whom these photos show."""
        names = {name for photo in photos for name in self.of(photo)}
        for group in self._ledger.duplicate_ids + self._ledger.crossings:
            if names.intersection(group):
                names.update(group)
        return names

    def current_ids(self, record: Record) -> list[str]:
        return [
            name if name in self.of(photo) else min(self.of(photo), default=name)
            for name, photo in zip(record.subjects, record.sources, strict=True)
        ]

    def up_to_date(self, record: Record) -> Record:
        """A record from before, with the ids that its people have now, and its parent's if those pixels remain."""
        subjects = self.current_ids(record)
        member = self._ledger.members.get(subjects[0])
        parent = self._by_pixels.get(record.parent_sha256 or "")
        if parent and parent.subjects == subjects:
            record = record.replace(parent=parent.id)
        return record.replace(subjects=subjects, split=member.split if member else record.split)
