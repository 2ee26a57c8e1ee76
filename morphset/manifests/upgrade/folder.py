"""The one step that repairs what older versions stored. Every part of it can be repeated."""

import shutil
from contextlib import suppress
from pathlib import Path

from morphset.manifests.folder import DatasetFolder, read_info, read_ledger
from morphset.manifests.journal import Journal, read_journal
from morphset.manifests.kept import keep
from morphset.manifests.state import read_notes, remember
from morphset.manifests.upgrade.entries import images_to_keep
from morphset.manifests.upgrade.faults import abandoned_copies
from morphset.manifests.upgrade.latents import discard_unproven_latents, doubtful_latents
from morphset.manifests.upgrade.measured import move_measurements
from morphset.support.errors import MorphsetError
from morphset.support.folders import close_to_others


def upgrade(dataset: DatasetFolder, rebuilding: bool = False) -> None:
    """The caller holds the lock. Latents go only before a build, which alone can make their images again."""
    upgrade_state_folder()
    move_measurements(dataset)
    if dataset.info.format != 1:
        return
    close_to_others(dataset.root)
    for folder in abandoned_copies(dataset):
        shutil.rmtree(folder)
    for handout in read_journal(dataset):
        keep(dataset, images_to_keep(handout, dataset))
    if rebuilding:
        for latent in doubtful_latents(dataset.root):
            latent.unlink()
        in_use = {photo for record in dataset if record.steered_by for photo in record.sources}
        discard_unproven_latents(dataset.root, in_use)


def upgrade_state_folder() -> None:
    """Format 2 noted a dataset without its seed and its handouts. Both are read from the dataset, if it is there."""
    for note in read_notes():
        root = Path(note.path)
        with suppress(MorphsetError, OSError):  # the note then stays, and binds datasets of every seed
            if note.seed is None and (info := read_info(root)):
                ledger = read_ledger(root)
                Journal.of_dataset(DatasetFolder(root, info)).note_in_state()
                if set(note.withdrawn) <= set(ledger.withdrawn):
                    remember(root, info.seed, ledger)
                    note.file.unlink()
