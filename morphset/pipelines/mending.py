"""A copy of someone else's morph set, in which both classes have taken one path."""

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np

from morphset.cameras.capture import capture, draw_capture
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.detect import locate
from morphset.faces.face import Face
from morphset.manifests.inputs.tables import to_csv
from morphset.manifests.steps import HUFFMAN_PNG
from morphset.pipelines.single_image import finish
from morphset.postprocess.encoding import encode
from morphset.rendering.blend import Blend
from morphset.rendering.frame import DEFAULT_SIZE, Frame, frame_for
from morphset.sets.foreign.entries import BONA_FIDE, MORPH, PROBE, Entry, ForeignSet
from morphset.support import geometry
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import write_atomic
from morphset.support.progress import Report
from morphset.support.seeds import generator

TABLE = "set.csv"
_REDUCTION = 0.85
"""Even the class with the smallest faces is reduced by this, so that neither class keeps its own pixels."""
_TIGHTEST = 5
"""The frame fits all but this percentage of a class's images. Those are padded."""
_LEAST_MARGINS = (0.8, 0.5, 1.3)
"""Beside, above and below the point between the eyes, in inter-eye distances."""


def write_mended(found: ForeignSet, folder: Path, seed: int, report: Report) -> list[str]:
    """Write the images and their table. Returns the images that were left out, each with its cause."""
    entries = list({entry.name: entry for entry in found.entries}.values())
    frame = _common_frame([entry for entry in entries if entry.kind != PROBE], report)
    paths: dict[str, str] = {}
    skipped = []
    for number, entry in enumerate(entries, 1):
        report("Mending images", number, len(entries))
        suffix = entry.path.suffix if entry.kind == PROBE else ".png"
        path = f"{entry.kind}/{number}-{entry.path.stem[:100]}{suffix}"
        (folder / entry.kind).mkdir(exist_ok=True)
        try:
            if entry.kind == PROBE:  # both classes meet the same probes
                shutil.copyfile(entry.path, folder / path)
            else:
                write_atomic(folder / path, _mended(entry, frame, seed))
            paths[entry.name] = path
        except PhotoRejected as error:
            skipped.append(f"{entry.name}: {error.detail}")
    if not {BONA_FIDE, MORPH} <= {entry.kind for entry in entries if entry.name in paths}:
        raise MorphsetError(f"No image of one class of {found.title} could be mended: {some_of(skipped, '; ', 3)}")
    write_atomic(folder / TABLE, _table(found, paths))
    return skipped


def _common_frame(documents: list[Entry], report: Report) -> Frame:
    """As much of a passport photo as every method and the bona fide images show, or padding would tell the class."""
    measured = defaultdict(list)
    for done, entry in enumerate(documents, 1):
        report("Finding faces", done, len(documents))
        try:
            image = read_image(entry.path)
            eyes = locate(image).eyes
        except PhotoRejected:
            continue
        height, width = image.shape[:2]
        x, y = eyes.mean(axis=0)
        span = geometry.span(eyes)
        measured[entry.method].append([span, min(x, width - x) / span, y / span, (height - y) / span])
    passport = frame_for(DEFAULT_SIZE)
    eye_distance = passport.eye_distance
    margins = np.array([passport.size[0] / 2, passport.eye_height, passport.size[1] - passport.eye_height])
    margins /= passport.eye_distance
    for rows in map(np.array, measured.values()):
        eye_distance = min(eye_distance, _REDUCTION * float(np.median(rows[:, 0])))
        margins = np.minimum(margins, np.percentile(rows[:, 1:], _TIGHTEST, axis=0))
    beside, above, below = (np.maximum(margins, _LEAST_MARGINS) * eye_distance).tolist()
    return Frame((round(2 * beside), round(above + below)), eye_distance, eye_height=above)


def _mended(entry: Entry, frame: Frame, seed: int) -> bytes:
    face = Face.from_image(read_image(entry.path))
    camera = generator(seed, "camera", entry.subjects[0] if entry.subjects else face.sha256)
    drawn = draw_capture(generator(seed, "capture", face.sha256), camera)
    return encode(capture(finish(Blend.of_one(face, frame), retouch=False), drawn), HUFFMAN_PNG)


def _table(found: ForeignSet, paths: dict[str, str]) -> str:
    """A row for each image, or for each probe that it meets. Columns that would be empty are left out."""
    rows: list[dict[str, str]] = []
    for entry in found.entries:
        if entry.name not in paths:
            continue
        row = {
            "path": paths[entry.name],
            "label": MORPH if entry.kind == MORPH else BONA_FIDE,
            "role": PROBE if entry.kind == PROBE else "",
            "subject": "".join(entry.subjects[:1]),
            "subject_b": ";".join(entry.subjects[1:]),
            "method": entry.method,
            "split": entry.split or "",
            **entry.cells,
        }
        rows += [row | {"probe": paths[probe]} for probe in entry.probes if probe in paths] or [row]
    columns = list(dict.fromkeys(column for row in rows for column, cell in row.items() if cell))
    return to_csv([columns, *([row.get(column, "") for column in columns] for row in rows)])
