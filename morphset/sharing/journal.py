"""The journal of everything that has left a dataset. An entry is written before its copy starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from morphset.manifests.folder import HANDOUTS, DatasetFolder, read_json
from morphset.sharing import format_1
from morphset.sharing.handout import Handout
from morphset.sharing.kept import keep
from morphset.sharing.safety import refuse_if_unsafe
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import private_partial, write_atomic
from morphset.support.folders import discard_partial, is_partial, new_folder


def read_journal(dataset: DatasetFolder) -> list[Handout]:
    path = dataset.root / HANDOUTS
    entries = read_json(path, list[Handout | format_1.Entry]) if path.exists() else []
    return [format_1.migrated(entry, dataset) for entry in entries]


def write_journal(root: Path, journal: list[Handout]) -> None:
    write_atomic(root / HANDOUTS, TypeAdapter(list[Handout]).dump_json(journal, indent=1))


def settle_journal(dataset: DatasetFolder) -> list[Handout]:
    """The journal, for a command that holds the lock and is about to change the dataset or add to the journal.

    Entries in format 1 are migrated while the images that they name are still there. A copy that was cut short
    before it became visible is removed, with its entry.
    """
    if not (dataset.root / HANDOUTS).exists():
        return []
    journal = []
    for handout in read_journal(dataset):
        path = Path(handout.path)
        if handout.kind == "sheets":
            private_partial(path).unlink(missing_ok=True)
        if not handout.copied and is_partial(path):
            discard_partial(path)
            continue
        if not handout.checked:
            keep(dataset, format_1.images_to_keep(handout, dataset))
        # Without its scratch folder, nothing says that the copy did not leave.
        journal.append(handout.model_copy(update={"copied": True}))
    write_journal(dataset.root, journal)
    return journal


@contextmanager
def handing_out(dataset: DatasetFolder, handout: Handout) -> Iterator[Path]:
    """A folder to fill with a release or an export, if that is safe. The caller holds the dataset's lock."""
    earlier = settle_journal(dataset)
    refuse_if_unsafe(handout, earlier, dataset)
    with new_folder(Path(handout.path)) as folder:
        write_journal(dataset.root, [*earlier, handout.model_copy(update={"copied": False})])
        try:
            yield folder
            write_journal(dataset.root, [*earlier, handout])
        except BaseException:
            discard_partial(Path(handout.path))  # first, since the disk may be full
            write_journal(dataset.root, earlier)
            raise


def retire_releases(dataset: DatasetFolder) -> None:
    """End every sealed test so far. Its people may then be exported, and can never be sealed again."""
    journal = settle_journal(dataset)
    if not any(handout.is_sealed_test for handout in journal):
        raise MorphsetError(f"{dataset.root} has no sealed release to retire.")
    for handout in journal:
        if handout.is_sealed_test:
            handout.use = "open"
            handout.tasks = None
    write_journal(dataset.root, journal)


def forget_destroyed(dataset: DatasetFolder, path: Path) -> None:
    """Take something off the journal of which no copy is left anywhere."""
    journal = settle_journal(dataset)
    remaining = [handout for handout in journal if Path(handout.path).resolve() != path.resolve()]
    if len(remaining) == len(journal):
        raise MorphsetError(unknown("handout", str(path), dict.fromkeys(handout.path for handout in journal)))
    require_gone(path)
    write_journal(dataset.root, remaining)


def require_gone(path: Path) -> None:
    """A handout that is still at its path has not been destroyed."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise MorphsetError(f"{path} is still there. Delete it, and every copy of it, first.")
