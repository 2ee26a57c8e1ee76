"""The one call that opens a set of any kind."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from morphset.manifests.folder import INFO, MANIFEST, read_info
from morphset.manifests.inputs.columns import GivenColumns
from morphset.manifests.known_datasets import refuse_old_copies
from morphset.manifests.protocols import mask_matrix
from morphset.sets.attacks import disguises
from morphset.sets.foreign.reading import read_foreign
from morphset.sets.readers.attacks import AttackSet
from morphset.sets.readers.dataset import DatasetSet
from morphset.sets.readers.disguises import DisguiseSet, has_disguises
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.readers.release import ReleaseSet
from morphset.sets.readers.revelio import RevelioScores, score_files_in
from morphset.sets.release import is_release
from morphset.sets.trial_set import TrialSet
from morphset.support.errors import MorphsetError

GivenPath = str | PathLike[str]
GivenPaths = GivenPath | Sequence[GivenPath] | None
GivenWords = str | Sequence[str] | None


class NoClasses(MorphsetError):
    """The table or folder does not say which images are attacks. It may be one of people."""


def open_set(
    path: GivenPath | TrialSet,
    key: GivenPath | None = None,
    columns: GivenColumns = None,
    morphs: GivenPaths = None,
    probes: GivenPaths = None,
    *,
    bona_fide: GivenWords = None,
    people: str | None = None,
    protocols: Sequence[str] = (),
) -> TrialSet:
    """A dataset, a release with its `key`, or someone else's table or folders. An open set is returned as it is.

    `bona_fide` are a table's labels of that class, and `people` is a regular expression for the ids in files' names.
    `protocols` are those that the caller wants. They decide where a table could test both detectors and matchers.
    """
    if isinstance(path, TrialSet):
        return path
    path = Path(path).expanduser()
    morph_folders = as_paths(morphs)
    probe_folders = as_paths(probes)
    if not path.exists():
        raise MorphsetError(f"There is no file or folder {path}")
    is_dataset = read_info(path) is not None or ((path / INFO).exists() and (path / MANIFEST).exists())
    if (is_dataset or is_release(path)) and (morph_folders or probe_folders):
        raise MorphsetError(f"`morphs=` and `probes=` go with a folder of bona fide images, and {path} is one of ours.")
    if is_release(path):
        return ReleaseSet(path, Path(key).expanduser() if key else None)
    if is_dataset:
        return DatasetSet(path)
    if are_for_matchers(protocols) if protocols else (path.is_file() and has_disguises(path, columns)):
        return DisguiseSet(path, columns)
    if not morph_folders and (files := score_files_in(path)):
        return RevelioScores(path, files)
    if found := read_foreign(path, morph_folders, columns, probe_folders, as_list(bona_fide), people):
        refuse_old_copies(entry.path for entry in found.entries)
        return MorphSet(found) if found.of_morphs else AttackSet(found)
    if path.is_dir() and not protocols and has_disguises(path):
        return DisguiseSet(path)
    raise NoClasses(
        f"{path} is not a morphset dataset or release, and names no classes. A table needs the columns path and label "
        "(see `columns=` and `bona_fide=`). Folders must be named for bona fide images and attacks, or be given with "
        "`morphs=`."
    )


def are_for_matchers(protocols: Sequence[str]) -> bool:
    return any(name.strip().lower() == mask_matrix.NAME or disguises.protocol_named(name) for name in protocols)


def as_paths(given: GivenPaths) -> list[Path]:
    """One path stands for a list of one."""
    paths = [given] if isinstance(given, str | PathLike) else given or []
    return [Path(path).expanduser() for path in paths]


def as_list(given: GivenWords) -> list[str]:
    """One value stands for a list of one. A label may be given as a number."""
    return [str(value) for value in ([given] if isinstance(given, str | int) else given or [])]
