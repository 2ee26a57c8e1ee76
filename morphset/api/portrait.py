"""`morphset.portrait`."""

from os import PathLike

from morphset.api.images import GivenFace, checked_target, open_face, write_image
from morphset.pipelines import single_image
from morphset.rendering.frame import DEFAULT_SIZE, Framing
from morphset.support.arrays import RGB, Size


def portrait(
    face: GivenFace,
    size: Size | int = DEFAULT_SIZE,
    framing: Framing = "icao",
    *,
    out: str | PathLike[str] | None = None,
) -> RGB:
    """The bona fide image of a face, through the same resampling as a morph. It is also written to `out`."""
    target = checked_target(out, [face])
    opened = open_face(face)
    image = single_image.portrait(opened, size, framing, opened.headroom)
    write_image(target, image)
    return image
