"""Opt-in guesses of gender, age and ethnicity by deepface. They are reported apart from what people said."""

from typing import Any

import cv2
import numpy as np

from morphset.evaluation.audit.material import Material
from morphset.faces.decode import PhotoRejected, read_image
from morphset.faces.detect import locate
from morphset.faces.matchers import load_deepface
from morphset.manifests.inputs.subjects import Subject, standard_value
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from morphset.support.progress import Report

_EYES = np.array([[72.0, 88.0], [152.0, 88.0]])


def estimate(material: Material, report: Report) -> list[Subject]:
    """Stand-ins for the people, with estimated attributes. Where a set names nobody, each bona fide image is one."""
    load_deepface("`estimate=True`")
    from deepface import DeepFace

    portraits = material.portraits or {item.name: item.path for item in material.items if item.kind == "bona_fide"}
    if population := material.population:
        portraits = {s.id: population.locate(s.photos[0]) for s in population.subjects}
    guessed = []
    for done, (name, path) in enumerate(portraits.items(), 1):
        report("Estimating attributes", done, len(portraits))
        guessed.append(subject := Subject(name))
        try:
            image = read_image(path)
            crop = geometry.cut_out(image, geometry.between(locate(image).eyes, _EYES), (224, 224))
        except PhotoRejected:
            continue
        try:
            bgr = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
            found: Any = DeepFace.analyze(bgr, ("age", "gender", "race"), detector_backend="skip", silent=True)[0]
        except Exception as error:  # deepface raises many types for missing weights or backends
            raise MorphsetError(f"deepface could not estimate attributes: {error}") from error
        subject.attributes = {
            "gender": standard_value("gender", found["dominant_gender"]),
            "age": f"{found['age']:.0f}",
            "ethnicity": standard_value("ethnicity", found["dominant_race"]),
        }
    return guessed
