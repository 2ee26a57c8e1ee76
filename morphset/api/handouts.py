"""`morphset.handouts`."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder, read_info
from morphset.manifests.handouts import Handout, Kind, Use
from morphset.manifests.inputs.consent import CONSENT, PUBLISH
from morphset.manifests.journal import Journal, place_of
from morphset.manifests.lock import reopened_locked
from morphset.manifests.permissions import photos_of_refusing
from morphset.sets.open import GivenPath, open_set
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_file


@dataclass(frozen=True)
class HandedOut:
    kind: Kind
    use: Use
    path: Path
    remark: str
    """Why it must be reissued or destroyed. Empty if it need not be."""


def handouts(
    source: GivenPath | DatasetFolder, *, retire: bool = False, destroyed: GivenPath | None = None
) -> list[HandedOut]:
    """What has left a dataset or a table, once its tests are retired or a `destroyed` handout is forgotten."""
    path = source.root if isinstance(source, DatasetFolder) else Path(source).expanduser()
    if path.exists() and not read_info(path):
        journal = Journal.of_table(path, _marks_of_table(path))
        _change(journal, retire, destroyed)
        return [_described(handout, set()) for handout in journal.entries()]
    dataset = DatasetFolder.open(path)
    if retire or destroyed:
        with reopened_locked(dataset) as dataset:
            _change(Journal.of_dataset(dataset), retire, destroyed)
    entries = Journal.of_dataset(dataset).entries()
    private: set[str] = set()
    if any(handout.use in ("public", "open") for handout in entries):
        private = photos_of_refusing(dataset, CONSENT, PUBLISH)
    return [_described(handout, private) for handout in entries]


def _marks_of_table(path: Path) -> set[str]:
    """A table that cannot be read without further options is known by its path and name alone."""
    with suppress(MorphsetError):
        data = open_set(path)
        files = [data.file(trial.image) for trial in data.images()]
        return {*map(place_of, files), *(sha256_file(file) for file in files if file.is_file())}
    return set()


def _change(journal: Journal, retire: bool, destroyed: GivenPath | None) -> None:
    if destroyed:
        journal.forget(Path(destroyed).expanduser())
    if retire:
        journal.retire()


def _described(handout: Handout, private: set[str]) -> HandedOut:
    remark = ""
    if handout.reissue:
        remark = "shows someone who has withdrawn"
    elif handout.use in ("public", "open") and not private.isdisjoint(handout.photos):
        remark = "shows someone who does not agree to publication"
    return HandedOut(handout.kind, handout.use, Path(handout.path), remark)
