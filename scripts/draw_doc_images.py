"""Draw the pictures in the README and the docs, from the synthetic sample alone."""

from pathlib import Path

import cv2
import numpy as np

import morphset
from morphset.morphers.base import Request
from morphset.pipelines.build.forecast import forecast
from morphset.pipelines.build.preparation import prepare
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


def demo_pairs() -> list[tuple[morphset.Face, morphset.Face]]:
    records = forecast(prepare(SAMPLE / "subjects.csv", IMAGES / "unused")).records
    pairs = {tuple(sorted(record.subjects)) for record in records if record.method}
    return [(face(a), face(b)) for a, b in sorted(pairs)]


def contact_sheet(pairs: list[tuple[morphset.Face, morphset.Face]]) -> RGB:
    columns = []
    for holder, hidden in pairs:
        tiles = [
            tile(morphset.portrait(holder), "holder"),
            tile(morphset.morph(holder, hidden), "morph"),
            tile(morphset.portrait(hidden), "hidden identity"),
        ]
        columns.append(np.vstack(tiles))
    return np.hstack(columns)


def stages(holder: morphset.Face, hidden: morphset.Face) -> RGB:
    request = Request(as_frame((622, 800), "icao"), shape=0.5, texture=0.5)
    return explain(blend_faces(holder, hidden, "landmark", request), hidden, STEPS)


def printers(person: morphset.Face) -> RGB:
    images = {"digital": morphset.portrait(person)}
    for name in (*BUILT_IN, FERRARA):
        images[name] = print_and_scan(images["digital"], draw_parameters(name, np.random.default_rng(1)))
    columns = []
    for name, image in images.items():
        detail = cv2.resize(image[300:400, 180:280], (400, 400), interpolation=cv2.INTER_NEAREST)
        columns.append(np.vstack([tile(image, name), tile(detail, "detail")]))
    return np.hstack(columns)


def main() -> None:
    pairs = demo_pairs()
    holder, hidden = pairs[1]
    write("contact-sheet.jpg", contact_sheet(pairs), width=1400)
    write("stages.jpg", stages(holder, hidden), width=1100)
    write("printers.jpg", printers(holder), width=1400)


if __name__ == "__main__":
    main()
