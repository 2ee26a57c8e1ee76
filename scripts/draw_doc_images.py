"""Draw the pictures in the README and the docs, from the synthetic sample alone."""

from pathlib import Path

import cv2
import numpy as np

import morphset
from morphset.morphers.base import Request
from morphset.pipelines.build.build import forecast, prepare
from morphset.pipelines.demo import SAMPLE
from morphset.pipelines.explain import explain, tile
from morphset.pipelines.single_image import as_frame, blend_faces
from morphset.postprocess.encoding import jpeg
from morphset.postprocess.retouch.steps import STEPS
from morphset.printscan.profiles import BUILT_IN, FERRARA, draw_parameters
from morphset.printscan.simulate import print_and_scan
from morphset.support.arrays import RGB
from morphset.support.files import write_atomic

IMAGES = Path(__file__).parents[1] / "docs/images"


def face(subject: str) -> morphset.Face:
    return morphset.Face.open(SAMPLE / f"enrolment/{subject}.jpg")


def write(name: str, image: RGB, width: int) -> None:
    size = width, round(width * image.shape[0] / image.shape[1])
    write_atomic(IMAGES / name, jpeg(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 88))


def main() -> None:
    records = forecast(prepare(SAMPLE / "subjects.csv", IMAGES / "unused")).records
    pairs = [tuple(map(face, pair)) for pair in sorted({tuple(sorted(r.subjects)) for r in records if r.method})]
    columns = [
        np.vstack(
            [
                tile(morphset.portrait(a), "holder"),
                tile(morphset.morph(a, b), "morph"),
                tile(morphset.portrait(b), "hidden identity"),
            ]
        )
        for a, b in pairs
    ]
    write("contact-sheet.jpg", np.hstack(columns), 1400)
    a, b = pairs[1]
    write(
        "stages.jpg",
        explain(blend_faces(a, b, "landmark", Request(as_frame((622, 800), "icao"), 0.5, 0.5)), b, STEPS),
        1100,
    )
    digital = morphset.portrait(a)
    scans = {
        name: print_and_scan(digital, draw_parameters(name, np.random.default_rng(1))) for name in (*BUILT_IN, FERRARA)
    }
    both = [
        np.vstack(
            [
                tile(image, name),
                tile(cv2.resize(image[300:400, 180:280], (400, 400), interpolation=cv2.INTER_NEAREST), "detail"),
            ]
        )
        for name, image in {"digital": digital, **scans}.items()
    ]
    write("printers.jpg", np.hstack(both), 1400)


if __name__ == "__main__":
    main()
