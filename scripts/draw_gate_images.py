"""Draw the pictures of docs/gates.md, from the synthetic sample alone."""

from pathlib import Path

import cv2
import numpy as np

import morphset
from morphset.cameras.gates import BUILT_IN, draw_gate, eyes_in, gate_capture
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.explain import tile
from morphset.postprocess.encoding import jpeg
from morphset.support import geometry
from morphset.support.arrays import RGB
from morphset.support.files import write_atomic
from morphset.support.seeds import generator

IMAGES = Path(__file__).parents[1] / "docs/images"
SIZE = (384, 512)
PEOPLE = ["s0001", "s0006", "s0007", "s0013", "s0014", "s0015"]
NO_EFFECT = {
    **dict.fromkeys(["offset_x", "offset_y", "yaw", "pitch", "roll", "side_light", "overhead_light"], 0.0),
    **dict.fromkeys(["focus_pixels", "motion_pixels", "exposure_stops", "warmth", "tint", "noise"], 0.0),
    "size": list(SIZE),
    "eye_distance": 100.0,
    "distance_metres": 10.0,
    "jpeg_quality": 100.0,
    "seed": 3,
    "visit": 3,
}
EFFECTS = {
    "hairstyle, clothes and hall": {},
    "the same, drawn again": {"seed": 4, "visit": 4},
    "pose: yaw, pitch and roll": {"yaw": 15.0, "pitch": 8.0, "roll": -6.0},
    "pose: from 0.4 m": {"distance_metres": 0.4},
    "lighting: from the side": {"side_light": 3.0, "side_azimuth": 70.0},
    "lighting: overhead": {"overhead_light": 4.0},
    "focus": {"focus_pixels": 2.5},
    "motion": {"motion_pixels": 10.0, "motion_angle": 0.0},
    "white balance": {"warmth": -0.7},
    "exposure": {"exposure_stops": -1.5},
    "sensor": {"noise": 0.25},
    "compression": {"jpeg_quality": 10.0},
}
"""Each alone, and stronger than at the built-in gates so that it shows in a small picture."""


def write(name: str, rows: list[list[RGB]]) -> None:
    sheet = np.vstack([np.hstack(row) for row in rows])
    size = 1400, round(1400 * sheet.shape[0] / sheet.shape[1])
    write_atomic(IMAGES / name, jpeg(cv2.resize(sheet, size, interpolation=cv2.INTER_AREA), 85))


def draw_gates() -> None:
    faces = [morphset.Face.open(SAMPLE / f"probe/{person}_1.jpg") for person in PEOPLE]
    eyes = eyes_in(NO_EFFECT)
    photos = [geometry.cut_out(face.pixels, geometry.between(face.eyes, eyes), SIZE) for face in faces]
    rows = [[tile(photo, "probe photo") for photo in photos]]
    for gate in BUILT_IN:
        captures = [
            gate_capture(face, draw_gate(gate, generator(gate, face.sha256)) | {"visit": n})
            for n, face in enumerate(faces)
        ]
        rows.append([tile(cv2.resize(image, SIZE, interpolation=cv2.INTER_CUBIC), gate) for image in captures])
    write("gates.jpg", rows)


def draw_effects() -> None:
    face = morphset.Face.open(SAMPLE / "enrolment/s0005.jpg")
    drawn = draw_gate("e-gate", generator("effects")) | NO_EFFECT
    tiles = [tile(gate_capture(face, drawn | changes), caption) for caption, changes in EFFECTS.items()]
    write("gate-effects.jpg", [tiles[:6], tiles[6:]])


if __name__ == "__main__":
    draw_gates()
    draw_effects()
