"""The images of a table's release. Each is written anew, so that its file tells nothing that its pixels do not."""

import io
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

import cv2
import numpy as np
from PIL import Image

from morphset.faces.decode import PhotoRejected, open_image, read_bytes, read_image
from morphset.manifests.handouts import Colours, ImageForm
from morphset.support.arrays import Array, Size
from morphset.support.files import sha256_bytes, sha256_file
from morphset.support.paths import find_file


@dataclass(frozen=True)
class Seen:
    pixels: str
    """Their hash, which stays when a file is renamed or its metadata change."""
    file: str
    size: Size
    colours: Colours
    is_blank: bool


def hash_of_pixels(pixels: Array) -> str:
    return sha256_bytes(pixels.tobytes())


@dataclass
class Images:
    """Looks at each of a set's images once."""

    root: Path
    _seen: dict[str, Seen] = field(default_factory=dict)

    def file(self, path: str) -> Path:
        return find_file(self.root, path)

    def look_at(self, path: str) -> Seen:
        if path not in self._seen:
            file = self.file(path)
            pixels = read_image(file)
            height, width = pixels.shape[:2]
            is_blank = bool((pixels == pixels[0, 0]).all())
            hashes = hash_of_pixels(pixels), sha256_file(file)
            self._seen[path] = Seen(*hashes, (width, height), _colours_of(file), is_blank)
        return self._seen[path]

    def hash_if_there(self, path: str) -> str:
        try:
            return self.look_at(path).pixels
        except PhotoRejected:
            return ""

    def common_form(self, paths: Collection[str], keep_sizes: bool) -> ImageForm:
        seen = [self.look_at(path) for path in paths]
        colours = {one.colours for one in seen}
        size = median_low(one.size[0] for one in seen), median_low(one.size[1] for one in seen)
        return ImageForm(colours=colours.pop() if len(colours) == 1 else "rgb", size=None if keep_sizes else size)

    def rewritten(self, path: str, form: ImageForm) -> bytes:
        """A PNG file with no metadata. It is not compressed, so its length follows from its form alone."""
        if form.colours == "grey16":
            pixels = np.asarray(open_image(read_bytes(self.file(path)))).astype(np.uint16)
        else:
            pixels = read_image(self.file(path))
        if form.colours == "grey":
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        if form.size:
            pixels = _fitted(pixels, form.size)
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG", compress_level=0)
        return file.getvalue()


def _colours_of(path: Path) -> Colours:
    try:
        mode = open_image(read_bytes(path)).mode
    except Image.UnidentifiedImageError:  # a TIFF that only our own decoder reads
        return "rgb"
    if mode.startswith("I"):
        return "grey16"
    return "grey" if mode == "L" else "rgb"


def _fitted(pixels: Array, size: Size) -> Array:
    """The middle of the image, at this size."""
    height, width = pixels.shape[:2]
    if (width, height) == size:
        return pixels
    scale = max(size[0] / width, size[1] / height)
    kept_width = max(1, round(size[0] / scale))
    kept_height = max(1, round(size[1] / scale))
    left = (width - kept_width) // 2
    top = (height - kept_height) // 2
    middle = pixels[top : top + kept_height, left : left + kept_width]
    return cv2.resize(middle, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
