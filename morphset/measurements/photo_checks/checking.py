"""From a photo to its scores and its verdict."""

from collections.abc import Collection

from pydantic import BaseModel

from morphset.faces.decode import PhotoRejected
from morphset.faces.face import Landmarks
from morphset.faces.landmarks import Pose
from morphset.manifests.verdicts import Faults, Verdict, verdict_of
from morphset.measurements.photo_checks.rules import DOUBTFUL_BELOW, FAILS_BELOW, RULES, SINGLE_FACE
from morphset.measurements.photo_checks.view import View
from morphset.support.arrays import RGB, Points

VERSION = 1
"""Raise it when a measure or a limit changes. A build then checks everything again."""


class Checked(BaseModel):
    scores: dict[str, int]
    """From 0 to 100, by measure. Without one clear face, nothing else is measured."""
    advice: dict[str, str] = {}
    """For each measure that does not pass."""

    @property
    def faults(self) -> Faults:
        return {name: "fail" if self.scores[name] < FAILS_BELOW else "doubtful" for name in self.advice}

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.faults)

    @property
    def reasons(self) -> list[str]:
        """Those of a failure come first."""
        names = sorted(self.advice, key=lambda name: self.scores[name] >= FAILS_BELOW)
        return [f"{name}: {self.advice[name]}." for name in names]

    def without(self, measures: Collection[str]) -> "Checked":
        return Checked(
            scores={name: score for name, score in self.scores.items() if name not in measures},
            advice={name: advice for name, advice in self.advice.items() if name not in measures},
        )


def check_image(image: RGB, measures: Collection[str] = RULES) -> Checked:
    try:
        landmarks = Landmarks.find(image)
    except PhotoRejected as error:
        return no_single_face(error)
    return check_face(image, landmarks.mesh, landmarks.pose, measures)


def no_single_face(error: PhotoRejected) -> Checked:
    hint = "; see that it is lit, sharp and uncovered" if error.reason == "no_face" else ""
    return Checked(scores={SINGLE_FACE: 0}, advice={SINGLE_FACE: error.detail + hint})


def check_face(image: RGB, mesh: Points, pose: Pose, measures: Collection[str] = RULES) -> Checked:
    """For a face whose landmarks are known. A measure's score is that of its worst rule."""
    view = View(image, mesh, pose)
    checked = Checked(scores={SINGLE_FACE: 100})
    for measure in measures:
        rules = RULES[measure]
        values = [rule.value(view) for rule in rules]
        scores = [rule.score(value) for rule, value in zip(rules, values, strict=True)]
        worst = scores.index(min(scores))
        checked.scores[measure] = scores[worst]
        if scores[worst] < DOUBTFUL_BELOW:
            checked.advice[measure] = rules[worst].advice.format(value=values[worst])
    return checked
