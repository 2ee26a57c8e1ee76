"""Taking a review's decisions into the ledger. Either all of them stand afterwards, or none."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.decisions import Decision, morph_item, pair_item, photo_item
from morphset.manifests.handouts import Handout
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.journal import Journal
from morphset.manifests.ledger import Pair
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.decisions_file import Row, read_decisions
from morphset.pipelines.review.partners import Partners
from morphset.pipelines.round_trips.importing import importing
from morphset.pipelines.round_trips.imports import Imported
from morphset.sharing.handing_out import sharing_people, ways_out
from morphset.support.errors import MorphsetError, some_of
from morphset.support.progress import Report


def import_decisions(root: Path, files: Sequence[Path], report: Report) -> Imported:
    """Where two rows are about one item, the later one counts."""
    result = Imported(what="decisions")
    rows: dict[tuple[str, str], Row] = {}
    for file in files:
        own, reading = read_decisions(file)
        result.notes.append(reading)
        for row in own:
            earlier = rows.pop((row.item, row.partner), row)
            if earlier.decision != row.decision:
                result.notes.append(f"{row.where} ({row.decision}) overrules {earlier.where} ({earlier.decision}).")
            rows[row.item, row.partner] = row
    with importing(root, report) as dataset:
        deciding = _Deciding(dataset)
        for row in rows.values():
            if not deciding.knows(row):
                result.skipped.append(f"{row.where}: the dataset has no such photo or morph")
            elif deciding.take(row):
                result.added += 1
            else:
                result.already_there += 1
        result.notes += deciding.finish()
    return result


class _Deciding:
    """It changes the open dataset's ledger, which is stored only when the import ends without an error."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._ledger = dataset.ledger
        self._partners = Partners(dataset)
        self._person = {photo_item(photo): name for name, photo in self._partners.photo_of.items()}
        enrolled = (photo for subject in dataset.subjects.values() for photo in subject.with_role("enrolment"))
        self._photos = {photo_item(photo.sha256): photo for photo in enrolled if photo.sha256}
        self._morphs = {morph_item(record, dataset.by_id): record for record in dataset if record.kind == "morph"}
        self._standing = {decision.item: decision for decision in self._ledger.decisions}
        self._removals: list[tuple[Row, list[str]]] = []
        """The rows that take images out of the lists, with the photos of those images."""
        self._parted: list[str] = []
        self._needs_build = False

    def knows(self, row: Row) -> bool:
        if row.decision == "pair":
            return row.item in self._person and row.partner in self._person
        return row.item in self._photos or row.item in self._morphs

    def take(self, row: Row) -> bool:
        """False if the decision stands already."""
        if row.decision == "pair":
            return self._pair(row)
        if row.item in self._morphs:
            return self._decide(row, "morph", row.decision, row.item, self._morphs[row.item].sources)
        photo = self._photos[row.item]
        waives = list(photo.check.faults) if photo.check and row.decision == "accept" else []
        is_used = any(photo.sha256 in record.sources for record in self._dataset)
        self._needs_build |= is_used != (row.decision == "accept")
        return self._decide(row, "photo", row.decision, row.item, [photo.sha256], waives)

    def _decide(
        self, row: Row, about: str, choice: str, item: str, photos: list[str], waives: Sequence[str] = ()
    ) -> bool:
        facts = {"about": about, "decision": choice, "reviewer": row.reviewer, "note": row.note}
        decision = Decision.model_validate(facts | {"item": item, "photos": photos, "waives": waives})
        earlier = self._standing.get(item)
        if choice == "reject" and not (earlier and earlier.decision == "reject"):
            self._removals.append((row, photos))
        self._standing[item] = decision
        return decision != earlier

    def _pair(self, row: Row) -> bool:
        a, b = self._person[row.item], self._person[row.partner]
        members = self._ledger.members
        if b in self._ledger.ids_of(a):
            raise MorphsetError(f"{row.where}: {a} and {b} are one person.")
        if members[a].split != members[b].split:
            raise MorphsetError(f"{row.where}: {a} is in {members[a].split} and {b} in {members[b].split}.")
        if there := next((pair for pair in self._ledger.pairs if set(pair.subjects) == {a, b}), None):
            if there.purpose != "detection":
                raise MorphsetError(f"{row.where}: {a} and {b} are a pair of a demorphing test already.")
            return False
        room = {name: max(self._ledger.partners, len(self._pairs_of(name))) for name in (a, b)}
        for pair in self._pairs_of(a):
            if self._person.get(row.replaces) in set(pair.subjects) - {a}:
                self._part(pair, row)
        for name in (a, b):
            if len(self._pairs_of(name)) >= room[name]:
                self._part(self._pairs_of(name)[-1], row)
        photos = [self._partners.photo_of[name] for name in (a, b)]
        self._removals.append((row, photos))
        self._decide(row, "pair", "accept", pair_item(photos), photos)
        self._add_pair(a, b)
        return True

    def _pairs_of(self, name: str) -> list[Pair]:
        """With partners who are in the dataset now."""
        here = self._partners.photo_of.keys()
        own = [pair for pair in self._ledger.pairs if name in pair.subjects and pair.purpose == "detection"]
        return [pair for pair in own if here >= set(pair.subjects)]

    def _part(self, pair: Pair, row: Row) -> None:
        photos = [self._partners.photo_of[name] for name in pair.subjects]
        self._decide(row, "pair", "reject", pair_item(photos), photos)
        self._ledger.pairs.remove(pair)
        self._parted += pair.subjects

    def _add_pair(self, a: str, b: str) -> None:
        split = self._ledger.members[a].split
        turns = [pair.turn for pair in self._ledger.pairs if (pair.split, pair.purpose) == (split, "detection")]
        self._ledger.pairs.append(Pair(a=a, b=b, split=split, turn=max(turns, default=-1) + 1))
        self._needs_build = True

    def finish(self) -> list[str]:
        """Returns what the user should know."""
        self._refuse_harm_to_releases()
        self._ledger.decisions = sorted(self._standing.values(), key=lambda decision: decision.item)
        notes = []
        alone = sorted(name for name in set(self._parted) if not self._pairs_of(name))
        for a, b in [] if self._ledger.pairs_given else self._partners.match(alone, self._ledger.couples):
            self._add_pair(a, b)
            notes.append(f"{a} and {b} lost their partners, and are now a pair.")
        if alone := [name for name in alone if not self._pairs_of(name)]:
            notes.append(f"Left without a partner: {some_of(alone)}.")
        if self._needs_build:
            notes.append("Run `morphset.build()` again to make the images of new pairs and photos, and remove the old.")
        if waiting := sum(decision.decision == "retouch" for decision in self._ledger.decisions):
            notes.append(
                f'`morphset.export()` with `format="editing"` takes the {count_of(waiting, "morph")} for retouching.'
            )
        return notes

    def _refuse_harm_to_releases(self) -> None:
        """A sealed test's people keep their partners and their images, or it could not be scored and reissued."""
        journal = Journal.of_dataset(self._dataset)

        def releases_with(photos: list[str]) -> list[Handout]:
            asked = Handout(kind="review page", use="work", path="", photos=photos)
            return [entry for entry in sharing_people(asked, journal) if entry.is_sealed_test]

        if not releases_with([photo for _, photos in self._removals for photo in photos]):
            return
        row, [release, *_] = next((row, found) for row, photos in self._removals if (found := releases_with(photos)))
        raise MorphsetError(
            f"{row.where} would change the images of people in {release.title}, so nothing was imported. "
            f"Take such rows out of the file. {ways_out(journal, sealing=False)}"
        )
