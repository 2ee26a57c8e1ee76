"""Where features are kept between runs.

They are biometric data. A file's name holds the SHA-256 of every image that it came from, which is how a
withdrawal finds it. Nothing is kept of an image in a release.
"""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from morphset.manifests.folder import DERIVED, read_info
from morphset.sets.release import is_release
from morphset.support.arrays import Array
from morphset.support.files import user_cache, write_atomic
from morphset.support.folders import make_private

_IN_USER_CACHE = "derived"


class FeatureCache:
    def __init__(self) -> None:
        self._home_of = cache(_home_of)
        self._real_path = cache(Path.resolve)

    def file_for(self, feature: str, images: Sequence[Path], hashes: Sequence[str]) -> Path | None:
        """The file for a feature of one image or of a pair, or None if it must not be kept."""
        homes = [
            self._home_of(Path(os.path.normpath(image.absolute())).parent, self._real_path(image).parent)
            for image in images
        ]
        home = homes[0]
        # No single withdrawal could find a file that came from two datasets.
        if home is None or any(other != home for other in homes):
            return None
        return home / feature / f"{'-'.join(hashes)}.npy"


def _home_of(folder: Path, real_folder: Path) -> Path | None:
    """The cache for the images in a folder. The two folders differ where a link leads to an image."""
    folders_above = [real_folder, *real_folder.parents, folder, *folder.parents]
    if any(is_release(above) for above in folders_above):
        return None
    for above in folders_above:
        if read_info(above) is not None and os.access(above, os.W_OK):
            return above / DERIVED
    return user_cache() / _IN_USER_CACHE


def read_cached(file: Path | None) -> Array | None:
    """None if the file is absent or damaged; the feature is then computed again."""
    if file is None:
        return None
    try:
        with file.open("rb") as opened:
            return np.lib.format.read_array(opened, allow_pickle=False)
    except (OSError, ValueError):
        return None


def write_cached(file: Path | None, value: Array, images: Sequence[Path]) -> None:
    # An image that has vanished meanwhile may have been withdrawn, and must leave nothing behind.
    if file is None or not all(image.is_file() for image in images):
        return
    data = io.BytesIO()
    np.save(data, value, allow_pickle=False)
    with suppress(OSError):  # a full or read-only cache costs time, and never the result
        make_private(file.parents[1])
        write_atomic(file, data.getvalue())
