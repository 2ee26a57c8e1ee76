"""A look at a few of a set's images, to check a reading that rests on their names."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from morphset.sets.people import face_in, same_faces
from morphset.support.errors import MorphsetError

Agreement = Literal["agrees", "joins", "splits", "unchecked"]
"""A reading `joins` where one id has several faces, and `splits` where one face has several ids."""
_RUNS = 4
_RUN_LENGTH = 4
_STRAY = 0.25
"""The share of the evidence that may be against a reading, since a set may hold twins or a misfiled photo."""
_STRIP = 1.8
"""A picture this many times as wide or as tall as the bona fide images may be several pictures."""
_SIZES_LOOKED_AT = 9


def agreement(person_of: Mapping[Path, str]) -> Agreement:
    """Whether the faces in photos of one person each agree with these ids. It opens at most 20 photos."""
    from morphset.faces.matchers.identity import plainly_differ

    faces = {}
    with suppress(MorphsetError):  # without the models, nothing can be checked
        faces = {path: face for path in _sample(person_of) if (face := face_in(path))}
    if len(faces) < 2:
        return "unchecked"
    paths = list(faces)
    of_one_id = [(one, other) for one, other in itertools.combinations(paths, 2) if person_of[one] == person_of[other]]
    if sum(plainly_differ(faces[one], faces[other]) for one, other in of_one_id) > _STRAY * len(of_one_id):
        return "joins"
    alike = same_faces(list(faces.values()), list(faces.values()))
    with_two_ids = {one for one, other in alike if person_of[paths[one]] != person_of[paths[other]]}
    return "splits" if len(with_two_ids) > _STRAY * len(paths) else "agrees"


def _sample(person_of: Mapping[Path, str]) -> list[Path]:
    """Neighbours by name, who are the likeliest to be one person, and the photo of their id that is furthest away."""
    paths = sorted(person_of, key=lambda path: (path.name, path))
    last_of = {person_of[path]: path for path in paths}
    chosen = []
    for start in range(0, len(paths), max(_RUN_LENGTH, -(-len(paths) // _RUNS))):
        chosen += [*paths[start : start + _RUN_LENGTH], last_of[person_of[paths[start]]]]
    return list(dict.fromkeys(chosen))


def strips_among(morphs: Sequence[Path], photos: Sequence[Path]) -> set[Path]:
    """The pictures that show several faces side by side, as some tools write them beside each morph."""
    shapes = [shape for photo in photos[:: max(1, len(photos) // _SIZES_LOOKED_AT)] if (shape := _shape(photo))]
    if not shapes:
        return set()
    usual = statistics.median(shapes)

    def is_long(path: Path) -> bool:
        shape = _shape(path) or usual
        return max(shape / usual, usual / shape) >= _STRIP

    named_alike = defaultdict(list)
    for path in morphs:
        named_alike[path.parent, re.sub(r"\d+", "", path.name)].append(path)
    suspects = [path for paths in named_alike.values() if is_long(paths[0]) or is_long(paths[-1]) for path in paths]
    return {path for path in suspects if is_long(path) and _has_several_faces(path)}


def _shape(path: Path) -> float | None:
    from morphset.faces.decode import upright_size

    with suppress(MorphsetError, OSError):
        width, height = upright_size(path)
        return width / height
    return None


def _has_several_faces(path: Path) -> bool:
    from morphset.faces.decode import PhotoRejected, read_image
    from morphset.faces.detect import locate

    try:
        locate(read_image(path))
    except PhotoRejected as error:
        return error.reason == "several_faces"
    return False
