"""Whether a set's probes were taken in the same sitting as its enrolment photos.

If they were, a document and its holder's probe show the same hair, clothes and backdrop, and a morph's other
contributor shows different ones. A differential detector then succeeds without looking at the face.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from morphset.support import geometry
from morphset.support.arrays import RGB, Array, Points

MOST_PEOPLE = 200
"""More people than this would not change the decision, so a caller need not open their photos."""
MOST_AUC = 0.68
"""Two in three morph attempts of the default recipe meet the hidden identity, so this is 0.62 on a D-MAD list."""
_SURE = 2.33
"""Standard errors above chance, which chance itself passes once in a hundred sets."""
_ALIKE = 0.58
"""Among too few people to be sure of an AUC, a median correlation above this counts as a shared sitting."""
_FEWEST_RIVALS = 3

_UNIT = 8
"""Thumbnail pixels between the eyes."""
_SIZE = (28, 34)
_EYES = np.array([[9.5, 15.0], [17.5, 15.0]])
_FINE = 4


@dataclass(frozen=True)
class Sitting:
    shared: bool
    people: int
    auc: float | None
    """How well the surround alone tells a person's own probe from a look-alike's. None for fewer than two people."""
    correlation: float | None
    """The median, between the surrounds of a person's enrolment photo and probe. None for nobody."""
    too_few: bool = False
    """There were too few people to be sure of the AUC, so the correlation decided."""

    @property
    def explanation(self) -> str:
        if self.correlation is None:
            return "Nobody has both an enrolment photo and a probe."
        figures = f"median correlation {self.correlation:.2f}"
        if self.auc is not None:
            figures = f"AUC {self.auc:.2f} over {self.people} people, {figures}"
        if self.too_few:
            verdict = "alike" if self.shared else "not alike"
            return (
                "There are too few people for a sure test, but hair, clothes and backdrop are "
                f"{verdict} in the enrolment photos and the probes ({figures})."
            )
        verdict = "tell" if self.shared else "do not tell"
        return f"With the face blanked, hair, clothes and backdrop {verdict} whose probe is whose ({figures})."


def surround(pixels: RGB, eyes: Points) -> Array:
    """A unit vector of what surrounds the face, aligned by the eyes. Exposure and white balance cancel out."""
    to_fine = geometry.between(eyes, (_EYES + 0.5) * _FINE - 0.5)
    fine = geometry.cut_out(pixels, to_fine, (_SIZE[0] * _FINE, _SIZE[1] * _FINE))
    values = geometry.reduce(fine, _FINE)[_outside_face()].astype(float)
    values -= values.mean(axis=0)
    return (values / max(float(np.linalg.norm(values)), 1e-9)).ravel()


def compare_sittings(people: Sequence[tuple[Array, Array]]) -> Sitting:
    """From each person's (enrolment, probe) surrounds."""
    if not people:
        return Sitting(shared=False, people=0, auc=None, correlation=None)
    people = people[:MOST_PEOPLE]
    enrolments = np.array([enrolment for enrolment, _ in people])
    probes = np.array([probe for _, probe in people])
    likeness = enrolments @ probes.T
    own = likeness.diagonal()
    correlation = float(np.median(own))
    if len(people) == 1:
        return Sitting(shared=correlation > _ALIKE, people=1, auc=None, correlation=correlation, too_few=True)

    rivals = np.take_along_axis(likeness, _lookalikes(enrolments), axis=1).ravel()
    auc = float(np.mean(np.sign(own[:, None] - rivals))) / 2 + 0.5
    standard_error = math.sqrt((len(own) + len(rivals) + 1) / (12 * len(own) * len(rivals)))
    beyond_chance = 0.5 + _SURE * standard_error
    too_few = auc <= beyond_chance and beyond_chance > MOST_AUC
    shared = correlation > _ALIKE if too_few else auc > MOST_AUC
    return Sitting(shared=shared, people=len(people), auc=auc, correlation=correlation, too_few=too_few)


def _lookalikes(enrolments: Array) -> Array:
    """For each person, the half of the others whose surround is most like theirs.

    Morph partners are look-alikes, so it gives nothing away that a stranger has hair of another colour and length.
    """
    likeness = enrolments @ enrolments.T
    np.fill_diagonal(likeness, -np.inf)
    others = len(enrolments) - 1
    count = min(others, max(_FEWEST_RIVALS, others // 2))
    return np.argsort(-likeness, axis=1, kind="stable")[:, :count]


def _outside_face() -> Array:
    blank = np.zeros(_SIZE[::-1], np.uint8)
    x, y = _EYES.mean(axis=0)
    cv2.ellipse(blank, ((x, y + 0.4 * _UNIT), (2.3 * _UNIT, 3.1 * _UNIT), 0), 1, cv2.FILLED)
    return blank == 0
