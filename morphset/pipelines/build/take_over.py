"""What a build does first in a folder that an earlier version or an interrupted command has left."""

from pathlib import Path

from morphset.manifests.folder import MANIFEST, DatasetFolder, read_info
from morphset.manifests.lock import make_ready
from morphset.pipelines.build.environment import drop_stale_caches
from morphset.pipelines.build.publish import mark_unfinished
from morphset.pipelines.erasure import erase
from morphset.support.folders import make_private


def take_over(root: Path) -> None:
    """Upgrade the folder, and erase whoever has been recorded as withdrawn."""
    info = read_info(root)
    if info is None:
        make_private(root)
    elif (root / MANIFEST).exists():
        dataset = DatasetFolder(root, info)
        make_ready(dataset, rebuilding=True)
        if info.pending and info.pending.person:
            erase(dataset, info.pending.person)
            mark_unfinished(root, info)
    drop_stale_caches(root)
