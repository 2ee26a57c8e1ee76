"""Telling what kind of set a path holds."""

from collections.abc import Sequence
from pathlib import Path

from morphset.manifests.folder import INFO, MANIFEST, read_info
from morphset.manifests.inputs.columns import GivenColumns
from morphset.sets.foreign.reading import read_foreign
from morphset.sets.naming import distinct_names
from morphset.sets.readers.attacks import AttackSet, TableReleaseSet
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.readers.own import DatasetSet, ReleaseSet
from morphset.sets.readers.revelio import RevelioScores, score_files_in
from morphset.sets.release import is_release, read_release
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError


def open_set(
    path: Path,
    key: Path | None = None,
    columns: GivenColumns = None,
    morphs: Sequence[Path] = (),
    probes: Sequence[Path] = (),
) -> TrialSet:
    """A dataset, a release, or someone else's table or folders. No image is opened."""
    path = path.expanduser()
    if not path.exists():
        raise MorphsetError(f"There is no file or folder {path}")
    is_dataset = read_info(path) is not None or ((path / INFO).exists() and (path / MANIFEST).exists())
    if (is_dataset or is_release(path)) and (morphs or probes):
        raise MorphsetError(f"--morphs and --probes go with a folder of bona fide images, and {path} is one of ours.")
    if is_release(path):
        return TableReleaseSet(path, key) if read_release(path).table else ReleaseSet(path, key)
    if is_dataset:
        return DatasetSet(path)
    if not morphs and (files := score_files_in(path)):
        return RevelioScores(path, files)
    if found := read_foreign(path, morphs, columns, probes):
        return MorphSet(found) if found.of_morphs else AttackSet(found)
    raise MorphsetError(
        f"{path} is not a morphset dataset or release, and names no classes. A table needs the columns path and label "
        "(see --columns). Folders must be named for bona fide images and morphs, or be given with --morphs."
    )


def open_sets(
    tests: Sequence[Path],
    trains: Sequence[Path],
    key: Path | None,
    columns: GivenColumns,
    morphs: Sequence[Path],
    probes: Sequence[Path],
) -> tuple[list[TrialSet], list[TrialSet]]:
    """The sets to test on and to learn from, each opened once and with a title of its own."""
    if (morphs or probes) and len(tests) > 1:
        raise MorphsetError(
            "--morphs and --probes go with one folder of bona fide images. Give several sets as tables."
        )
    if releases := [path for path in trains if is_release(path)]:
        raise MorphsetError(f"{releases[0]} is a sealed release, so nothing may be trained on it.")
    opened = {path.resolve(): open_set(path, key, columns, morphs, probes) for path in dict.fromkeys(tests)}
    for path in trains:
        if path.resolve() not in opened:
            opened[path.resolve()] = open_set(path, columns=columns)
    for path, title in distinct_names(list(opened)).items():
        opened[path].title = title

    def sources_at(paths: Sequence[Path]) -> list[TrialSet]:
        return [opened[path] for path in dict.fromkeys(path.resolve() for path in paths)]

    return sources_at(tests), sources_at(trains)
