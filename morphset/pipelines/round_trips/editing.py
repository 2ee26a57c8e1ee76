"""The round trip through a person with an image editor."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from morphset.cameras.capture import capture, capture_again
from morphset.faces.decode import PhotoRejected, read_bytes, read_image
from morphset.faces.face import Face
from morphset.faces.matchers import embed_image, get_matcher
from morphset.manifests.folder import IMPORTED
from morphset.manifests.handouts import Handout
from morphset.manifests.journal import Journal
from morphset.manifests.kept import keep, read_kept
from morphset.manifests.lock import reopened_locked
from morphset.manifests.protocols.specs import editors_batch
from morphset.manifests.records import Record
from morphset.manifests.steps import CaptureStep, EditStep, Step
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.worksheet import is_a_worksheets_source, write_worksheet
from morphset.pipelines.round_trips.importing import importing
from morphset.pipelines.round_trips.imports import Imported, code_for, files_in, store
from morphset.pipelines.round_trips.selection import require_current
from morphset.pipelines.single_image import finish
from morphset.postprocess.encoding import encode, saved_like
from morphset.postprocess.texture import as_detailed_as, to_levels
from morphset.rendering.blend import Blend
from morphset.rendering.frame import Frame, frame_for
from morphset.sharing.exports.card import CARD, card
from morphset.sharing.handing_out import handing_out
from morphset.sharing.ownership import refuse_if_owned
from morphset.support import geometry
from morphset.support.arrays import RGB, Array
from morphset.support.errors import MorphsetError
from morphset.support.files import sha256_bytes, write_atomic
from morphset.support.progress import Report, silent
from morphset.support.seeds import digest, generator

BONA_FIDE_FOLDER = "bona-fide"
SAME_TRIP = (
    f"Have the editor open the images in {BONA_FIDE_FOLDER} and save them, unchanged, just as they save the morphs. "
    "Otherwise the traces of their software mark the morphs alone."
)
_FAINT = 6
"""In levels. A smaller change may be the encoder's, and a larger one is the editor's."""
_SAME_MORPH = 0.6
"""An edit keeps at least this SFace similarity to the morph that it was made from."""
_SAME_FRAME = 0.008
"""How far the eyes may move, as a share of the width, before an edit is framed again."""


def export_for_editing(dataset: Dataset, records: list[Record], target: Path) -> int:
    """Morphs as PNG files named by id. An edited file must keep the id somewhere in its name.

    Their holders' bona fide images go into a folder of their own, to make the same trip through the editor's software.
    """
    morphs = [record for record in records if record.kind == "morph"]
    if not morphs:
        raise MorphsetError("No morph of the dataset fits this choice.")
    refuse_if_owned(target)
    with reopened_locked(dataset) as dataset:
        require_current(dataset, morphs)
        holders = {record.holder for record in morphs}
        portraits = [record for record in dataset if record.is_portrait and record.holder in holders]
        with handing_out(
            Journal.of_dataset(dataset), Handout.of("export", "work", target, morphs + portraits)
        ) as folder:
            keep(dataset, morphs + portraits)
            write_atomic(folder / CARD, card(dataset, morphs + portraits))
            for record in morphs:
                shutil.copyfile(dataset.file(record), folder / f"{record.id}.png")
            write_worksheet(dataset, morphs, folder)
            (folder / BONA_FIDE_FOLDER).mkdir()
            for record in portraits:
                shutil.copyfile(dataset.file(record), folder / BONA_FIDE_FOLDER / f"{record.id}.png")
    return len(morphs)


def import_edits(root: Path, edits: Sequence[Path], editor: str, report: Report = silent) -> Imported:
    editor = code_for("editor", editor)
    files = [file for file in files_in(edits) if not is_a_worksheets_source(file)]
    result = Imported()
    with importing(root, report) as dataset:
        # An edit belongs to the pixels that were exported, which a rebuild may have replaced since.
        records = [*read_kept(dataset.root), *dataset]
        sent = {r.id: r for r in records if r.is_portrait or (r.kind == "morph" and r.medium == "digital")}
        for done, file in enumerate(files, 1):
            try:
                if _import_edit(dataset, file, _parent_of(file, sent), editor):
                    result.added += 1
                else:
                    result.already_there += 1
            except PhotoRejected as error:
                result.skipped.append(f"{file}: {error.detail}")
            report("Reading edits", done, len(files))
    if result.added:
        result.notes += _advice(Dataset.open(root), editor)
    return result


def _advice(dataset: Dataset, editor: str) -> list[str]:
    theirs = [record for record in dataset if record.editor == editor]
    notes = []
    if all(record.kind == "morph" for record in theirs):
        notes.append(f"No bona fide image has come back from {editor}. {SAME_TRIP}")
    if batch := next((record.set_apart for record in theirs if record.set_apart == editors_batch(editor)), None):
        notes.append(f"The audit finds a shortcut, so these images are in the lists that end in -apart-{batch}.")
    return notes


def _import_edit(dataset: Dataset, file: Path, parent: Record, editor: str) -> bool:
    """False if it was there already."""
    pixels = read_image(file)
    if encode(pixels, parent.encoding) == read_bytes(file):  # no editor saves a file exactly as we do
        raise PhotoRejected("not_edited", "it has not been edited or saved again")
    name = digest(parent.id, editor, sha256_bytes(pixels.tobytes()))[:16]
    if all((dataset.root / IMPORTED / f"{name}{suffix}").exists() for suffix in (".json", ".png")):
        return False
    exported = dataset.image(parent)
    if parent.kind == "morph" and np.array_equal(pixels, exported):
        raise PhotoRejected("not_edited", "it has not been edited")
    framed = _framed(pixels, exported)
    steps: list[Step] = [EditStep(editor=editor)]
    if first := parent.step(CaptureStep):
        again = CaptureStep(drawn=capture_again(first.drawn, generator(dataset.info.seed, "capture", name)))
        framed = _captured(framed, exported, again, saved_as=read_bytes(file) if framed is pixels else None)
        steps.append(again)
    store(dataset, name, parent, framed, *steps, retouch="manual" if parent.kind == "morph" else "none", editor=editor)
    return True


def _captured(edit: RGB, exported: RGB, again: CaptureStep, saved_as: bytes | None) -> RGB:
    """A second capture covers the traces of the editor's encoder. It must leave no more grain than the first did.

    `saved_as` is the edit's file, if its pixels still lie where they were exported.
    """
    reference = exported
    if saved_as:
        # What a JPEG has taken is given back, since no capture covers its blocks. The editor's own marks stay whole.
        change = edit.astype(np.float32) - saved_like(exported, saved_as)
        edit = to_levels(exported + change)
        reference = to_levels(exported + change - np.clip(change, -_FAINT, _FAINT))
    eye_distance = frame_for((exported.shape[1], exported.shape[0])).eye_distance
    return as_detailed_as(edit, reference, eye_distance, then=partial(capture, drawn=again.drawn))


def _parent_of(file: Path, sent: dict[str, Record]) -> Record:
    for name in re.findall(r"(?=([0-9a-f]{16}))", file.stem.lower()):
        if name in sent:
            return sent[name]
    raise PhotoRejected("no_parent", "its name holds no id of a digital morph or bona fide image in this dataset")


def _framed(pixels: RGB, original: RGB) -> RGB:
    """An edit that kept the frame keeps its pixels, since resampling it again would blur it."""
    edited = Face.from_image(pixels)
    exported = Face.from_image(original)
    if get_matcher("sface").score(_embedding(edited), _embedding(exported)) < _SAME_MORPH:
        raise PhotoRejected("wrong_parent", "it does not show the face that its name gives")
    eyes_now = edited.eyes - edited.bounds[0]
    eyes_before = exported.eyes - exported.bounds[0]
    height, width = original.shape[:2]
    if pixels.shape == original.shape and np.abs(eyes_now - eyes_before).max() < _SAME_FRAME * width:
        return pixels
    x, y = eyes_before.mean(axis=0)
    frame = Frame((width, height), eye_distance=geometry.span(eyes_before), eye_height=y, shift=x - (width - 1) / 2)
    return finish(Blend.of_one(edited, frame), retouch=False)


def _embedding(face: Face) -> Array:
    return embed_image(face.pixels, ["sface"], face.landmarks.detection)["sface"]
