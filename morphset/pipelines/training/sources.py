"""The datasets, tables and folders that a stream draws from, and their names."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.pipelines.training.subjects import StreamSubjects
from morphset.support.errors import MorphsetError

Source = str | PathLike[str] | DatasetFolder


class TooFewPeople(MorphsetError):
    source_number = 0
    """Which of the stream's sources has too few, from 0."""


def as_paths(source: Source | Sequence[Source]) -> list[Path]:
    given = [source] if isinstance(source, str | PathLike | DatasetFolder) else list(source)
    if not given:
        raise MorphsetError("A stream needs a source: a dataset, a subjects table or a folder of photos.")
    return [own.root if isinstance(own, DatasetFolder) else Path(own).expanduser().absolute() for own in given]


def source_name(path: Path) -> str:
    """A folder's name or a table's. A table that is called subjects.csv goes by its folder's."""
    if path.is_dir():
        return path.resolve().name
    return path.resolve().parent.name if path.stem.lower() == "subjects" else path.stem


def prefixes_of(paths: list[Path]) -> list[str]:
    """What keeps the ids of several sources apart: their names, or their numbers if two have one name."""
    if len(paths) == 1:
        return [""]
    names = [source_name(path) for path in paths]
    if len(set(names)) < len(names):
        names = [str(number) for number in range(1, len(paths) + 1)]
    return [f"{name}/" for name in names]


def require_two(people: StreamSubjects, split: str, number: int) -> None:
    if people.person_count < 2:
        error = TooFewPeople(
            "A stream needs two people in its split, both with probes if probe=True. "
            f"{people.source} has {people.person_count} in the split {split!r}."
        )
        error.source_number = number
        raise error
