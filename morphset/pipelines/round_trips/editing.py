"""The round trip through a person with an image editor."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.face import Face
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.records import Record, Step
from morphset.manifests.sharing.journal import register
from morphset.pipelines.dataset import Dataset, open_locked
from morphset.pipelines.round_trips.imports import Imported, code_for, files_in, is_stored, store, take_in
from morphset.pipelines.single_image import finish
from morphset.rendering.blend import Blend
from morphset.rendering.frame import Frame
from morphset.support import geometry
from morphset.support.arrays import RGB
from morphset.support.files import new_folder, sha256_bytes
from morphset.support.progress import Report, silent
from morphset.support.seeds import digest

_SAME_MORPH = 0.6
"""An edit keeps at least this SFace similarity to the morph that it was made from."""


def export_for_editing(dataset: Dataset, records: list[Record], target: Path) -> int:
    """Morphs as PNG files named by id. An edited file must keep the id somewhere in its name."""
    morphs = [record for record in records if record.kind == "morph"]
    with new_folder(target) as folder:
        for record in morphs:
            shutil.copyfile(dataset.file(record), folder / f"{record.id}.png")
        register(dataset.root, "export", target, morphs)
    return len(morphs)


def import_edits(root: Path, edits: Sequence[Path], editor: str, report: Report = silent) -> Imported:
    editor, result, files = code_for("editor", editor), Imported(), list(files_in(edits))
    with open_locked(root) as dataset:
        for done, file in enumerate(files, 1):
            try:
                parent, pixels = _parent_of(dataset, file), read_image(file)
                if is_stored(dataset, name := digest(parent.id, editor, sha256_bytes(pixels.tobytes()))[:16]):
                    result.already_there += 1
                    continue
                step = Step(name="edit", params={"editor": editor})
                store(
                    dataset, name, parent, _framed(pixels, dataset.image(parent)), step, retouch="manual", editor=editor
                )
                result.added += 1
            except PhotoRejected as error:
                result.skipped.append(f"{file}: {error.detail}")
            finally:
                report("Reading edits", done, len(files))
        take_in(dataset, report)
    return result


def _parent_of(dataset: Dataset, file: Path) -> Record:
    for name in re.findall(r"(?=([0-9a-f]{16}))", file.stem.lower()):
        if (record := dataset.by_id.get(name)) and record.kind == "morph" and record.medium == "digital":
            return record
    raise PhotoRejected("no_parent", "its name holds no id of a digital morph in this dataset")


def _framed(pixels: RGB, original: RGB) -> RGB:
    """An edit that kept the frame keeps its pixels, since resampling it again would blur it."""
    if np.array_equal(pixels, original):
        raise PhotoRejected("not_edited", "it has not been edited")
    edited, before = Face.from_image(pixels), Face.from_image(original)
    both = (embed_image(face.pixels, ["sface"], face.landmarks.detection)["sface"] for face in (edited, before))
    if get_matcher("sface").score(*both) < _SAME_MORPH:
        raise PhotoRejected("wrong_parent", "it does not show the morph that its name gives")
    now, then = (face.eyes - face.bounds[0] for face in (edited, before))
    height, width = original.shape[:2]
    if pixels.shape == original.shape and np.abs(now - then).max() < 0.008 * width:
        return pixels
    x, y = then.mean(axis=0)
    return finish(Blend.of_one(edited, Frame((width, height), geometry.span(then), y, x - (width - 1) / 2)), False)
