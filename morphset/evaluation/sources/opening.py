"""Telling what kind of set a path holds."""

from collections.abc import Sequence
from pathlib import Path

from morphset.evaluation.sources.base import TrialSource
from morphset.evaluation.sources.naming import distinct_names
from morphset.evaluation.sources.own import DatasetSource, ReleaseSource
from morphset.manifests.columns import GivenColumns
from morphset.manifests.sharing.release import is_release
from morphset.support.errors import MorphsetError


def open_source(
    path: Path, key: Path | None = None, columns: GivenColumns = None, morphs: Sequence[Path] = ()
) -> TrialSource:
    """A dataset, a release, or someone else's table or folders. No image is opened."""
    path = path.expanduser()
    if is_release(path):
        return ReleaseSource(path, key)
    return DatasetSource(path)


def open_sources(
    tests: Sequence[Path], trains: Sequence[Path], key: Path | None, columns: GivenColumns, morphs: Sequence[Path]
) -> tuple[list[TrialSource], list[TrialSource]]:
    """The sets to test on and to learn from, each opened once and with a title of its own."""
    if morphs and len(tests) > 1:
        raise MorphsetError("--morphs goes with one folder of bona fide images. Describe several sets by tables.")
    if releases := [path for path in trains if is_release(path)]:
        raise MorphsetError(f"{releases[0]} is a sealed release, so nothing may be trained on it.")
    opened: dict[Path, TrialSource] = {}
    for path in (*tests, *trains):
        if path.resolve() not in opened:
            opened[path.resolve()] = open_source(path, key, columns, morphs if path in tests else ())
    for path, title in distinct_names(list(opened)).items():
        opened[path].title = title

    def sources_at(paths: Sequence[Path]) -> list[TrialSource]:
        return [opened[path] for path in dict.fromkeys(path.resolve() for path in paths)]

    return sources_at(tests), sources_at(trains)
