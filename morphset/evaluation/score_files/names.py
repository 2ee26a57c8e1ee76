"""Which task a row of a score file means."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from morphset.sets.trial import Trial
from morphset.support.files import IMAGE_SUFFIXES

Parts = tuple[str, ...]


def _parts(path: str) -> Parts:
    """Its folders and its name, whatever the slashes, the case or the image's format."""
    if not path.isascii():
        path = unicodedata.normalize("NFC", path).replace("\ufeff", "").replace("\u200b", "")
    text = path.replace("\\", "/").casefold()
    stem, dot, suffix = text.rpartition(".")
    if dot + suffix in IMAGE_SUFFIXES:
        text = stem
    return tuple(part for part in text.split("/") if part not in ("", ".", ".."))


class _Paths:
    """Finds a set's paths by another program's spelling of them, which may have more folders in front or fewer."""

    def __init__(self, paths: Iterable[str], names_are_unique: bool) -> None:
        self._names_are_unique = names_are_unique
        self._whole: dict[Parts, list[str]] = defaultdict(list)
        self._endings: dict[Parts, list[str]] = defaultdict(list)
        for path in dict.fromkeys(paths):
            parts = _parts(path)
            self._whole[parts].append(path)
            for start in range(1, len(parts)):
                self._endings[parts[start:]].append(path)

    def find(self, given: str) -> list[str]:
        parts = _parts(given)
        found = self._whole.get(parts) or self._endings.get(parts)
        for start in range(1, len(parts)):
            found = found or self._whole.get(parts[start:])
        if not found and self._names_are_unique:
            found = self._endings.get(parts[-1:])
        if found and len(found) > 1:  # such as one photo in two formats
            name = given.replace("\\", "/").rpartition("/")[2]
            found = [path for path in found if path.rpartition("/")[2] == name] or found
        return found or []


class TaskNames:
    def __init__(
        self, trials: Sequence[Trial], names_are_unique: bool, other_names: Mapping[str, str] | None = None
    ) -> None:
        """In our datasets and releases no two images have one file name, so any folder may stand in front of it.

        `other_names` gives the path of an image that an export has renamed.
        """
        self._trials = trials
        self._names_are_unique = names_are_unique
        self._other_names = other_names or {}
        self._by_task = {trial.task: index for index, trial in enumerate(trials)}

    def knows(self, name: str) -> bool:
        """Whether it is a task or a task's image."""
        return name in self._by_task or name.casefold() in self._by_folded_task or bool(self._images_called(name))

    def find(self, name: str, probe: str = "") -> list[int]:
        """The places of the tasks that fit: none if it is unknown, several if it is ambiguous."""
        if name in self._by_task:
            return [self._by_task[name]]
        probes = self._probes.find(self._own_name(probe)) if probe else []
        keys = ((image, own) for image in self._images_called(name) for own in ("", *probes))
        found = [index for key in keys for index in self._by_images.get(key, [])]
        if not found and (task := "/".join(_parts(name)[-1:])) in self._by_folded_task:
            return [self._by_folded_task[task]]
        return found

    def is_of_another_task(self, name: str, place: int) -> bool:
        """Whether it names a task, an image or a probe of the list, and none of the task at this place."""
        trial = self._trials[place]
        if name == trial.task or name in trial.paths:
            return False
        named = {*self._images_called(name), *self._probes.find(self._own_name(name))}
        return named.isdisjoint(trial.paths) if named else name in self._by_task

    def _own_name(self, name: str) -> str:
        return self._other_names.get("/".join(_parts(name)[-1:]), name) if self._other_names else name

    def _images_called(self, name: str) -> list[str]:
        return self._images.find(self._own_name(name))

    # A file that gives each task's own name needs none of these.

    @cached_property
    def _by_folded_task(self) -> dict[str, int]:
        return {task.casefold(): index for task, index in self._by_task.items()}

    @cached_property
    def _by_images(self) -> dict[tuple[str, str], list[int]]:
        places = defaultdict(list)
        for index, trial in enumerate(self._trials):
            for image in (trial.image, *trial.more_images):
                places[image, trial.probe].append(index)
        return places

    @cached_property
    def _images(self) -> _Paths:
        return _Paths((image for image, _ in self._by_images), self._names_are_unique)

    @cached_property
    def _probes(self) -> _Paths:
        return _Paths((trial.probe for trial in self._trials if trial.probe), self._names_are_unique)


def is_image_name(cell: str) -> bool:
    return "." + cell.rpartition(".")[2].casefold() in IMAGE_SUFFIXES
