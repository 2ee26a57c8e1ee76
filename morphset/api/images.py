"""The photos that `morph` and `portrait` take, and the file that they write."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.faces.face import Face
from morphset.postprocess.encoding import WRITERS
from morphset.support.arrays import RGB
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import write_atomic

GivenFace = Face | str | PathLike[str]
"""A face, or the path of its photo."""


def open_face(given: GivenFace, template: bool = False) -> Face:
    return given if isinstance(given, Face) else Face.open(Path(given).expanduser(), template)


def checked_target(out: str | PathLike[str] | None, faces: Sequence[GivenFace]) -> Path | None:
    if out is None:
        return None
    target = Path(out).expanduser()
    if target.suffix.lower() not in WRITERS:
        raise MorphsetError(unknown("file type", target.suffix, WRITERS))
    refuse_overwriting([target], [Path(face).expanduser() for face in faces if not isinstance(face, Face)])
    return target


def write_image(target: Path | None, image: RGB) -> None:
    if target:
        write_atomic(target, WRITERS[target.suffix.lower()](image))
