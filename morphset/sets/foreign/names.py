"""Telling the people from file names, as in FRLL-Morphs: `001_03.jpg` is of 001, and `001_113.jpg` of 001 and 113."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_FRGC = re.compile(r"(\d{5})d\d+")
"""FRGC's names, such as 04202d12: five digits for the person, and then the shot."""
_NUMBER_THEN_MORE = re.compile(r"(\D*\d+)\D.*")
_FOLDER = -1
_PLACES = (0, 1, 2, _FOLDER)


@dataclass(frozen=True)
class Naming:
    place: int
    """Which word of a photo's name is its person, or `_FOLDER`."""
    ids: frozenset[str]

    def person_of(self, photo: Path) -> list[str]:
        words = _words(photo.parent.name if self.place == _FOLDER else photo.stem)
        if self.place == _FOLDER:
            return words if len(words) == 1 else []
        return words[self.place : self.place + 1]

    def people_in(self, morph: Path) -> list[str]:
        """The ids in its name, or else in its folder's. With more than two, some are not people, so none is given."""
        for name in (morph.stem, morph.parent.name):
            if found := list(dict.fromkeys(word for word in _words(name) if word in self.ids)):
                return found if len(found) <= 2 else []
        return []

    def fits(self, morphs: Sequence[Path]) -> bool:
        """Whether most of them name two people."""
        return 2 * sum(len(self.people_in(morph)) == 2 for morph in morphs) > len(morphs)

    def lookalike_ids(self) -> tuple[str, str] | None:
        """Two ids such as `701a` and `701b`, which may be two shots of one person."""
        first_with: dict[str, str] = {}
        for name in sorted(self.ids):
            match = _NUMBER_THEN_MORE.fullmatch(name)
            if (first := first_with.setdefault(match[1] if match else name, name)) != name:
                return first, name
        return None


def namings(photos: Sequence[Path]) -> list[Naming]:
    """The ways in which the photos' names could give their people, with the one that tells most apart first."""
    found = []
    for place in _PLACES:
        reader = Naming(place, frozenset())
        ids = frozenset(name for photo in photos for name in reader.person_of(photo))
        if len(ids) > 1:
            found.append(Naming(place, ids))
    return sorted(found, key=lambda naming: -len(naming.ids))


def find_naming(photos: Sequence[Path], morphs: Sequence[Path]) -> Naming | None:
    return next((naming for naming in namings(photos) if naming.fits(morphs)), None)


def are_other_shots(photos: Sequence[Path], others: Sequence[Path]) -> bool:
    """Whether most of the `others` are named like `001_08.jpg` beside a photo `001_03.jpg`."""
    stems = {photo.stem for photo in photos}
    people = {words[0] for stem in stems if (words := _words(stem))}
    if len(people) < 2:
        return False
    shots = [path for path in others if path.stem not in stems and people.intersection(_words(path.stem)[:1])]
    return 2 * len(shots) > len(others)


def _words(name: str) -> list[str]:
    words = [word for word in re.split(r"[_\-+\s]", name) if word]
    return [match[1] if (match := _FRGC.fullmatch(word)) else word for word in words]
