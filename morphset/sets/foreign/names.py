"""The ways in which names can tell the people. In FRLL-Morphs `001_03.jpg` is of 001, and `001_113.jpg` of two."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_FRGC = re.compile(r"(\d{5})d\d+")
"""FRGC's names, such as 04202d12: five digits for the person, and then the shot."""
_NUMBER_THEN_MORE = re.compile(r"(\D*\d+)\D.*")
_MOST_WORDS = 3

Words = tuple[str, ...]


@dataclass(frozen=True)
class Place:
    """Where a photo's path has its person: in some words of its name, or in the whole name of a folder."""

    words: tuple[int, int] | None = None
    folders_up: int = 0

    def words_in(self, photo: Path) -> Words:
        if self.words:
            start, end = self.words
            found = words_of(photo.stem)[start:end]
            return found if len(found) == end - start else ()
        return words_of(photo.parents[self.folders_up].name)


_PLACES = (
    *(Place((start, start + count)) for count in range(1, _MOST_WORDS + 1) for start in range(_MOST_WORDS)),
    Place(folders_up=0),
    Place(folders_up=1),
)


@dataclass(frozen=True)
class Naming:
    place: Place
    ids: frozenset[Words]

    def person_of(self, photo: Path) -> list[str]:
        words = self.place.words_in(photo)
        return ["-".join(words)] if words else []

    def people_in(self, attack: Path) -> list[str]:
        """The ids in its name, or else in a folder's. With more than two, some are not people, so none is given."""
        for name in (attack.stem, *(folder.name for folder in attack.parents[: self.place.folders_up + 1])):
            words = words_of(name)
            runs = (words[start:end] for start in range(len(words)) for end in range(start + 1, len(words) + 1))
            if found := list(dict.fromkeys("-".join(run) for run in runs if run in self.ids)):
                return found if len(found) <= 2 else []
        return []

    def fits(self, attacks: Sequence[Path], people: int = 2) -> bool:
        """Whether most of them name so many people."""
        looked_at = attacks[:: max(1, len(attacks) // 1000)]
        return 2 * sum(len(self.people_in(attack)) == people for attack in looked_at) > len(looked_at)

    def lookalike_ids(self) -> tuple[str, str] | None:
        """Two ids such as `701a` and `701b`, which may be two shots of one person."""
        first_with: dict[str, str] = {}
        for name in sorted(words[0] for words in self.ids if len(words) == 1):
            match = _NUMBER_THEN_MORE.fullmatch(name)
            if (first := first_with.setdefault(match[1] if match else name, name)) != name:
                return first, name
        return None


def namings(photos: Sequence[Path]) -> list[Naming]:
    """The ways in which the photos' names could give their people. Those with the shortest ids come first."""
    found = []
    for place in _PLACES:
        ids = frozenset(words for photo in photos if len(photo.parents) > 1 and (words := place.words_in(photo)))
        if len(ids) > 1:
            found.append(Naming(place, ids))
    return found


def people_by_pattern(pattern: re.Pattern[str], name: str) -> list[str]:
    """Each match in the file's name, or else in the nearest folder that has one. A group in brackets is the id."""
    *folders, file = name.split("/")
    for part in (Path(file).stem, *reversed(folders)):
        if found := [match[1 if pattern.groups else 0] for match in pattern.finditer(part)]:
            return list(dict.fromkeys(filter(None, found)))
    return []


def are_other_shots(photos: Sequence[Path], others: Sequence[Path]) -> bool:
    """Whether most of the `others` are named like `001_08.jpg` beside a photo `001_03.jpg`."""
    stems = {photo.stem for photo in photos}
    people = {words[0] for stem in stems if (words := words_of(stem))}
    if len(people) < 2:
        return False
    shots = [path for path in others if path.stem not in stems and people.intersection(words_of(path.stem)[:1])]
    return 2 * len(shots) > len(others)


def words_of(name: str) -> Words:
    words = [word for word in re.split(r"[_\-+\s\ufeff\u200b]", name) if word]
    return tuple(match[1] if (match := _FRGC.fullmatch(word)) else word for word in words)
