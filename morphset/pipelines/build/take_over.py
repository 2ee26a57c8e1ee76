"""What a build does first in a folder that an earlier version or an interrupted command has left."""

from pathlib import Path

from morphset.manifests.folder import MANIFEST, DatasetFolder, read_info, read_ledger
from morphset.pipelines.build.environment import drop_stale_caches
from morphset.pipelines.build.publish import mark_unfinished
from morphset.pipelines.erasure import erase
from morphset.pipelines.known_datasets import remember
from morphset.pipelines.training.old_latents import discard_unproven_latents, doubtful_latents
from morphset.sharing.journal import settle_journal
from morphset.support.folders import make_private


def take_over(root: Path) -> None:
    """Migrate the journal and the latents, and erase whoever has been recorded as withdrawn."""
    info = read_info(root)
    if info is None or info.format == 1:
        make_private(root)
    if info and (root / MANIFEST).exists():
        dataset = DatasetFolder(root, info)
        settle_journal(dataset)
        if info.pending and info.pending.person:
            erase(dataset, info.pending.person)
            mark_unfinished(root, info)
        if info.format == 1:
            _drop_doubtful_latents(dataset)
    remember(root, read_ledger(root))
    drop_stale_caches(root)


def _drop_doubtful_latents(dataset: DatasetFolder) -> None:
    for latent in doubtful_latents(dataset.root):
        latent.unlink()
    discard_unproven_latents(dataset.root, {photo for r in dataset if r.steered_by for photo in r.sources})
