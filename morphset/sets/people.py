"""Who is who. A person is known by their photos and their face, whatever id a set gives them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from morphset.sets.trial import Trial
from morphset.support.arrays import linked_groups
from morphset.support.files import sha256_file
from morphset.support.progress import Report, silent

if TYPE_CHECKING:
    from morphset.faces.matchers import Embeddings

_PORTRAITS = 3
"""So many images of a person are looked at, since two photos of one face do not always pass the strict rule."""
_STAGE = "Looking for one face under two ids"


class People:
    """Those whom some trials show. Where a set does not say who is in a bona fide image, its path is the id."""

    def __init__(
        self,
        trials: Sequence[Trial],
        file: Callable[[str], Path],
        recorded: Mapping[str, set[str]],
        ids_are_checked: bool,
    ) -> None:
        """`recorded` are each person's photos by SHA-256. In our own sets, the build has checked the ids."""
        self._trials = trials
        self._file = file
        self._recorded = recorded
        self._ids_are_checked = ids_are_checked
        self.ids = {name for trial in trials for name in ids_in(trial)}

    def first_ids(self, report: Report = silent) -> dict[str, str]:
        """For each further id of one person, the id that sorts first."""
        if self._ids_are_checked or not self.ids:
            return {}
        names = sorted(self.ids)
        number = {name: place for place, name in enumerate(names)}
        links = [(number[one], number[other]) for one, other in (*self._by_photo(self), *self._by_face(self, report))]
        groups = linked_groups(np.array(links, int).reshape(-1, 2), len(names)).tolist()
        first_of_group: dict[int, str] = {}
        firsts = {name: first_of_group.setdefault(group, name) for name, group in zip(names, groups, strict=True)}
        return {name: first for name, first in firsts.items() if name != first}

    def also_in(self, others: "People", report: Report = silent) -> set[str]:
        """The ids of those whose photo or face is also among the `others`."""
        found = {name for name, _ in self._by_photo(others)}
        if found != self.ids:
            found |= {name for name, _ in self._by_face(others, report)}
        return found

    def _by_photo(self, others: "People") -> Iterator[tuple[str, str]]:
        owner = {photo: name for name, photos in others.photos.items() for photo in photos}
        for name, photos in self.photos.items():
            yield from ((name, owner[photo]) for photo in photos if photo in owner)

    def _by_face(self, others: "People", report: Report) -> Iterator[tuple[str, str]]:
        own = self._faces(report)
        theirs = others._faces(report)
        for one, other in same_faces([face for _, face in own], [face for _, face in theirs]):
            yield own[one][0], theirs[other][0]

    @cached_property
    def photos(self) -> dict[str, set[str]]:
        """By SHA-256. Each place in a morph counts as a photo of its own, or a morph would make its people one."""
        photos = {name: set(self._recorded.get(name, ())) for name in self.ids}
        if self._ids_are_checked:
            return photos
        for image, names in {trial.image: ids_in(trial) for trial in self._trials}.items():
            if names and (path := self._file(image)).is_file():
                sha256 = sha256_file(path)
                for place, name in enumerate(names):
                    photos[name].add(sha256 if len(names) == 1 else f"{sha256}:{place}")
        return photos

    @cached_property
    def _portraits(self) -> dict[str, list[str]]:
        """Images that show each person alone: documents, then probes, and for want of both an attack."""
        portraits: dict[str, dict[str, None]] = defaultdict(dict)
        bona_fide = [trial for trial in self._trials if not trial.is_attack]
        for trial in bona_fide:
            portraits[ids_in(trial)[0]][trial.image] = None
        for trial in bona_fide:
            if trial.probe:
                portraits[ids_in(trial)[0]][trial.probe] = None
        for trial in self._trials:
            for name in trial.people:
                if name not in portraits:
                    portraits[name][trial.probe or trial.image] = None
        most = 1 if self._ids_are_checked else _PORTRAITS
        return {name: list(paths)[:most] for name, paths in portraits.items()}

    def _faces(self, report: Report) -> list[tuple[str, "Embeddings"]]:
        portraits = [(name, path) for name, paths in self._portraits.items() for path in paths]
        faces = []
        for done, (name, path) in enumerate(portraits, 1):
            if face := face_in(self._file(path)):
                faces.append((name, face))
            report(_STAGE, done, len(portraits))
        return faces


def ids_in(trial: Trial) -> tuple[str, ...]:
    """Empty for an attack whose people the set does not name."""
    return trial.people or (() if trial.is_attack else (trial.image,))


def same_faces(these: Sequence["Embeddings"], those: Sequence["Embeddings"]) -> list[tuple[int, int]]:
    """The places in the two lists of each two faces that are plainly one person's."""
    from morphset.faces.matchers import same_person_pairs

    if not these or not those:
        return []
    pairs = {(min(pair), max(pair)) for pair in same_person_pairs([*these, *those]).tolist()}
    return sorted((one, other - len(these)) for one, other in pairs if one < len(these) <= other)


def face_in(path: Path) -> "Embeddings":
    """Empty if there is no such file, or no face in it."""
    return _face_in(path, path.stat().st_mtime_ns) if path.is_file() else {}


@lru_cache(maxsize=50_000)
def _face_in(path: Path, _changed: int) -> "Embeddings":
    """Kept in memory only, since a cross-database matrix asks for each image several times."""
    from morphset.faces.decode import PhotoRejected, read_image
    from morphset.faces.matchers import BUILT_IN, embed_image

    try:
        return embed_image(read_image(path), BUILT_IN)
    except PhotoRejected:
        return {}
