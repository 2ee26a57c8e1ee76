"""Turn frontal portraits of synthetic people on plain backdrops into the gates' stand-ins.

    python scripts/prepare_stand_ins.py FOLDER --long-hair PHOTO ... --short-hair PHOTO ...

Recorded captures are remade from the files in morphset/cameras/stand_in_files, so those must never change.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import griddata
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from morphset.cameras.effects.scene import blurred, ramp
from morphset.cameras.stand_ins import ANCHORS, DEPTH_RANGE, EYES, SIZE
from morphset.faces import regions
from morphset.faces.decode import read_image
from morphset.faces.face import Landmarks
from morphset.faces.matchers import get_matcher
from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points
from morphset.support.files import write_atomic

UNIT = geometry.span(EYES)
PIXELS = np.dstack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1])))
ACROSS, DOWN = np.moveaxis((PIXELS - EYES.mean(axis=0)) / UNIT, 2, 0)
BEHIND = -1.35
"""The depth of the head's outline, in inter-eye distances."""


def filled(points: Points) -> Array:
    mask = np.zeros(SIZE[::-1], np.uint8)
    cv2.fillPoly(mask, [np.rint(points).astype(np.int32)], 1)
    return mask > 0


def distance_inside(mask: Array) -> Array:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5) / UNIT


def spread(values: Array, known: Array) -> Array:
    """`values` continued smoothly from where they are `known`."""
    weight = known.astype(np.float32)[..., None]
    both = np.dstack([values * weight, weight]).astype(np.float32)
    small = geometry.reduce(both, 8)
    total = blurred(both, 2) + 0.05 * blurred(both, 6) + 0.001 * cv2.resize(blurred(small, 4), SIZE)
    total += 1e-6 * both.mean(axis=(0, 1))
    return total[..., :-1] / total[..., -1:]


def grab_cut(features: Array, likely: Array, surely: Array, surely_not: Array) -> Array:
    labels = np.where(likely, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[surely_not] = cv2.GC_BGD
    labels[surely] = cv2.GC_FGD
    labels = np.ascontiguousarray(labels[::2, ::2])
    cv2.setRNGSeed(0)
    cv2.grabCut(geometry.reduce(features, 2), labels, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    chosen = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.float32)
    return cv2.resize(chosen, SIZE) > 0.5


def matte(image: RGB, face_and_neck: Array) -> tuple[RGB, Array]:
    """The person's colours with no backdrop mixed in at the edge, and how much of each pixel they cover."""
    colours = image.astype(np.float32)
    corners = (np.hypot(ACROSS / 1.9, (DOWN + 0.1) / 2.3) > 1) & (DOWN < 0.3)
    difference = np.linalg.norm(colours - spread(colours, corners), axis=2)
    person = grab_cut(image, difference > 35, face_and_neck, corners)
    _, parts = cv2.connectedComponents(person.astype(np.uint8))
    person = parts == parts[int(EYES[0, 1]), SIZE[0] // 2]
    _, gaps = cv2.connectedComponents((~person).astype(np.uint8))
    person = ~np.isin(gaps, [gaps[0, 0], gaps[0, -1]])
    inner, outer = distance_inside(person) > 0.05, distance_inside(~person) > 0.05
    front, back = spread(colours, inner), spread(colours, outer)
    share = ((colours - back) * (front - back)).sum(axis=2) / (((front - back) ** 2).sum(axis=2) + 1)
    cover = np.where(inner, 1, np.where(outer, 0, ramp(share, 0.15, 0.95)))
    pure = np.where(inner, 1, ramp(cover, 0.9, 1) * ramp(distance_inside(person), 0.01, 0.05))[..., None]
    return (pure * colours + (1 - pure) * front).round().clip(0, 255).astype(np.uint8), cover


def skin_of(image: RGB, cover: Array, face: Array, neck: Array, long_hair: bool) -> Array:
    """A classifier learns the person's skin and hair from places where each is certain, and judges the rest."""
    red, green, blue = np.moveaxis(np.log(blurred(image.astype(np.float32), 1.5) + 10), 2, 0)
    grey = np.log(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) + 15)
    grain = np.log(blurred(np.abs(blurred(grey, 0.6) - blurred(grey, 1.6)), 3) + 0.003)
    person = cover > 0.5
    from_face = distance_inside(~(face | neck))
    features = np.dstack([green, red - green, green - blue, grain])
    forehead = (DOWN < -0.5) & (from_face < 0.08) & (np.abs(ACROSS) < 0.35)
    cheeks = (distance_inside(face) > 0.05) & (DOWN > 0.25) & (np.abs(ACROSS) > 0.55)
    surely_skin = forehead | cheeks | (neck & (DOWN > 1.9) & (DOWN < 2.15))
    surely_hair = person & (distance_inside(person) < 0.3) & (from_face > 0.25) & (DOWN < -0.7)
    if long_hair:
        surely_hair |= person & (from_face > 0.45) & (DOWN < 1.9)
    known = surely_skin | surely_hair
    classifier = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    classifier.fit(features[known][::7], surely_skin[known][::7])
    odds = classifier.decision_function(features.reshape(-1, 4)).reshape(face.shape)
    # The nearer to the face, the likelier skin.
    skin = ramp(blurred(np.clip(odds, -5, 5), 2) + np.interp(from_face, (0, 0.3, 0.7), (3, 0, -4)), -3, 3)
    if not long_hair:  # ears lie in shadow and are not smooth
        skin = np.maximum(skin, ramp(DOWN, -0.35, -0.05))
    skin = np.maximum(skin, ramp(distance_inside(face | neck), 0, 0.12))
    return blurred(np.where(person, skin, spread(skin[..., None], person)[..., 0]).astype(np.float32), 2)


def depth_of(marks: Landmarks, cover: Array, face: Array) -> Array:
    """The mesh's depth on the face, and around it the outline blown up like a balloon."""
    assert marks.depth is not None
    forward = (marks.depth[[33, 133, 362, 263]].mean() - marks.depth[: regions.FACE_POINTS]) / UNIT
    on_face = griddata(marks.mesh[: regions.FACE_POINTS], forward, PIXELS, fill_value=BEHIND)
    inwards = np.minimum(distance_inside(cover > 0.5), 1)
    balloon = blurred(BEHIND + 0.8 * np.sqrt(1 - (1 - inwards) ** 2), 4)
    inner = distance_inside(face) > 0.03
    step = spread((on_face - balloon)[..., None], inner)[..., 0]
    # The forehead runs on into the skull, while the jaw stands clear of the neck.
    reach = np.interp(DOWN, (0, 1.2), (0.9, 0.08))
    around = balloon + step * (1 - ramp(distance_inside(~inner) / reach, 0, 1)) * ramp(inwards, 0, 0.3)
    return blurred(np.where(inner, on_face, around).astype(np.float32), 2.5)


def prepare(photo: Path, target: Path, long_hair: bool) -> dict[str, object]:
    """Write the two images of a stand-in, and return its entry in the index."""
    original = read_image(photo)
    found = Landmarks.find(original)
    embedding = get_matcher("dlib").embed(original, found.detection)
    matrix = geometry.between(regions.eye_centres(found.mesh), EYES)
    marks = found.moved(matrix)
    face = filled(marks.mesh[regions.OVAL])
    neck = (np.abs(ACROSS) < 0.55) & (DOWN > 1)
    image, cover = matte(geometry.cut_out(original, matrix, SIZE), (distance_inside(face) > 0.04) | neck)
    # The generator draws poor shoulders, and the traveller gets a coat.
    if long_hair:
        cover *= 1 - ramp(DOWN, 2.0, 2.25) * ramp(np.abs(ACROSS), 1.3, 1.7)
    else:
        cover *= 1 - ramp(DOWN, 1.3, 1.45) * ramp(np.abs(ACROSS), 0.92, 0.98)
    cover *= ramp(distance_inside(np.pad(np.ones((SIZE[1] - 2, SIZE[0] - 2)), 1)), 0.01, 0.05)
    skin = skin_of(image, cover, face, neck, long_hair)
    depth = np.interp(depth_of(marks, cover, face), DEPTH_RANGE, (0, 1))
    layers = geometry.reduce(np.dstack([cover, skin, depth]).astype(np.float32), 2).clip(0, 1)
    layers[..., :2] = (layers[..., :2] * 15).round() / 15  # for smaller files
    levels = (layers * 255).round().astype(np.uint8)
    write_atomic(target.with_suffix(".jpg"), encoded(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 84]))
    write_atomic(target.with_suffix(".png"), encoded(".png", levels, [cv2.IMWRITE_PNG_COMPRESSION, 9]))
    anchors = marks.mesh[ANCHORS].round(1).tolist()
    return {"long_hair": long_hair, "anchors": anchors, "dlib": embedding.astype(float).round(4).tolist()}


def encoded(suffix: str, image: RGB, options: list[int]) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--long-hair", type=Path, nargs="+", required=True)
    parser.add_argument("--short-hair", type=Path, nargs="+", required=True)
    arguments = parser.parse_args()
    lines = []
    for number, photo in enumerate([*arguments.long_hair, *arguments.short_hair], 1):
        name = f"{number:02d}"
        entry = prepare(photo, arguments.folder / name, long_hair=photo in arguments.long_hair)
        lines.append(f'"{name}": {json.dumps(entry, separators=(",", ":"))}')
    write_atomic(arguments.folder / "index.json", "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
