"""What the review page shows, as the data that its script reads."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphset.manifests.decisions import morph_item, photo_item
from morphset.manifests.inputs.subjects import CORE_ATTRIBUTES, Photo, Subject
from morphset.manifests.ledger import Pair
from morphset.manifests.protocols.demorphing import truths_by_photo
from morphset.manifests.protocols.specs import is_headline_kind
from morphset.manifests.records import Record
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.partners import Partners
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_file
from morphset.support.seeds import digest

_CANDIDATES = 3
Json = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    splits: Collection[str]
    methods: Collection[str]
    """If any are named, they stand in place of the headline methods."""
    hidden: Collection[str]
    """The ids of those who must not be shown."""


class Contents:
    """An image goes by its place in `files`."""

    def __init__(self, dataset: Dataset, choice: Choice) -> None:
        self._dataset = dataset
        self._choice = choice
        self._partners = Partners(dataset)
        self._unmorphed = truths_by_photo(dataset.records)
        self._decisions = {decision.item: decision for decision in dataset.ledger.decisions}
        self._numbers: dict[Path, int] = {}
        self.photos_shown: set[str] = set()
        self._people = {name: photo for name, photo in self._partners.photo_of.items() if self._is_shown(name)}
        self._morphs = sorted(filter(self._is_wanted, dataset), key=lambda r: (sorted(r.subjects), r.method, r.id))
        self._examples: dict[frozenset[str], Record] = {}
        for morph in sorted(self._morphs, key=lambda morph: abs((morph.alpha or 0) - 0.5)):
            self._examples.setdefault(frozenset(morph.subjects), morph)
        pairs = [pair for pair in dataset.ledger.pairs if pair.purpose == "detection"]
        self.morphs = [self._morph(record) for record in self._morphs]
        self.pairs = [self._pair(pair) for pair in pairs if self._people.keys() >= set(pair.subjects)]
        self.people = self._with_candidates()
        subjects = [subject for subject in dataset.subjects.values() if self._is_shown(subject.id)]
        self.photos = [self._photo(s, photo) for s in subjects for photo in s.photos if self._needs_a_look(photo)]

    @property
    def files(self) -> list[Path]:
        return list(self._numbers)

    @property
    def data(self) -> Json:
        dataset = self._dataset
        return {
            "name": dataset.recipe.about.name,
            "key": digest(str(dataset.root.resolve()), dataset.info.seed)[:16],
            "thresholds": {name: limit.model_dump() for name, limit in dataset.info.thresholds.items()},
            "people": self.people,
            "pairs": self.pairs,
            "morphs": self.morphs,
            "photos": self.photos,
        }

    def _is_shown(self, name: str) -> bool:
        member = self._dataset.ledger.members.get(name)
        return name not in self._choice.hidden and (member is None or member.split in self._choice.splits)

    def _is_wanted(self, record: Record) -> bool:
        if record.kind != "morph" or record.medium != "digital" or not self._people.keys() >= set(record.subjects):
            return False
        if self._choice.methods:
            return record.method in self._choice.methods and is_headline_kind(record, [])
        return is_headline_kind(record, self._dataset.info.easy_methods)

    def _needs_a_look(self, photo: Photo) -> bool:
        return bool(photo.check and photo.check.faults) or photo_item(photo.sha256) in self._decisions

    def _image(self, record: Record) -> Json:
        """With where its eyes are, as shares of its width, so that the page can lay one face on another."""
        self.photos_shown.update(record.sources)
        width, height = record.output_size
        place = record.geometry
        eyes = [place["centre_x"], place["centre_y"] * height / width, place["eye_distance"] / width]
        number = self._numbers.setdefault(self._dataset.file(record), len(self._numbers))
        return {"number": number, "eyes": [round(value, 4) for value in eyes]}

    def _standing(self, item: str) -> Json | None:
        return self._decisions[item].review.model_dump() if item in self._decisions else None

    def _morph(self, record: Record) -> Json:
        item = morph_item(record, self._dataset.by_id)
        people = zip(record.subjects, record.sources, strict=True)
        sources = [self._unmorphed.get(photo) or self._unmorphed[self._people[name]] for name, photo in people]
        return {
            **record.model_dump(include={"id", "subjects", "split", "method", "alpha", "editor", "quality", "faults"}),
            "item": item,
            "image": self._image(record),
            "sources": [self._image(source) for source in sources],
            "scores": {name: self._best(name, scores) for name, scores in record.scores.items()},
            "standing": self._standing(item),
        }

    def _best(self, matcher: str, by_subject: list[list[float | None]]) -> list[float | None]:
        best = max if self._dataset.info.thresholds[matcher].is_similarity else min
        return [best((score for score in scores if score is not None), default=None) for scores in by_subject]

    def _pair(self, pair: Pair) -> Json:
        example = self._examples.get(frozenset(pair.subjects))
        return {
            "subjects": pair.subjects,
            "scores": self._partners.scores(*pair.subjects) | pair.scores,
            "already_match": pair.already_match,
            "morph": self._morph(example) if example else None,
        }

    def _with_candidates(self) -> list[Json]:
        candidates = self._partners.candidates(_CANDIDATES + len(self._choice.hidden))
        return [
            {
                "id": name,
                "item": photo_item(photo),
                "split": self._dataset.ledger.members[name].split,
                "about": [
                    value for key, value in self._dataset.subjects[name].attributes.items() if key in CORE_ATTRIBUTES
                ],
                "image": self._image(self._unmorphed[photo]),
                "candidates": [
                    {"id": other, "scores": self._partners.scores(name, other)}
                    for other in [other for other in candidates[name] if other in self._people][:_CANDIDATES]
                ],
            }
            for name, photo in self._people.items()
        ]

    def _photo(self, subject: Subject, photo: Photo) -> Json:
        return {
            "item": photo_item(photo.sha256),
            "subject": subject.id,
            "path": photo.path,
            "verdict": photo.check.verdict if photo.check else "pass",
            "reasons": photo.check.reasons if photo.check else [],
            "used": photo.sha256 in self._unmorphed,
            "image": self._as_taken(subject, photo),
            "standing": self._standing(photo_item(photo.sha256)),
        }

    def _as_taken(self, subject: Subject, photo: Photo) -> Json | None:
        """The photo itself if it is still at its place, or else the dataset's image of it."""
        self.photos_shown.add(photo.sha256)
        try:
            path = self._dataset.photo_paths([subject.id])[photo.sha256]
        except MorphsetError:
            path = None
        if path and path.is_file() and sha256_file(path) == photo.sha256:
            return {"number": self._numbers.setdefault(path, len(self._numbers))}
        return self._image(self._unmorphed[photo.sha256]) if photo.sha256 in self._unmorphed else None
