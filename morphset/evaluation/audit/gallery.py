"""Source, morph, source: the strongest and the weakest attacks."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from morphset.evaluation.audit.material import Item, Material
from morphset.evaluation.audit.strength import best_scores
from morphset.evaluation.reports.pages import data_uri
from morphset.faces.decode import read_image
from morphset.manifests.inputs.consent import PERMISSIONS
from morphset.manifests.permissions import UnclearPermissions, publishable, who_refuses
from morphset.postprocess.encoding import jpeg

_EACH = 4
_WIDTH = 200


@dataclass(frozen=True)
class Exhibit:
    caption: str
    pictures: list[tuple[str, str]]
    """(data URI, caption)."""


def exhibits(material: Material) -> dict[str, list[Exhibit]]:
    morphs = [item for item in showable(material) if item.kind == "morph" and item.is_digital]
    morphs = [item for item in morphs if item.headline] or morphs
    if scored := [item for item in morphs if item.quality in ("high", "low")]:
        ranked = _strongest_of_each_pair(material, scored)
        count = min(_EACH, (len(ranked) + 1) // 2)
        parts = {"Strongest": ranked[:count], "Weakest": ranked[count:][::-1][:count]}
    else:
        parts = {"Examples": morphs[:: len(morphs) // _EACH + 1]}
    return {title: [_exhibit(material, item) for item in part] for title, part in parts.items() if part}


def showable(material: Material) -> list[Item]:
    """The images whose people have all agreed to publication."""
    if material.dataset:
        try:
            allowed = {record.id for record in publishable(material.dataset, material.dataset)}
        except UnclearPermissions:  # a withdrawal ends with an audit, and nothing may stop it
            return []
        return [item for item in material.items if item.name in allowed]
    refused = who_refuses(material.people, *PERMISSIONS)
    return [item for item in material.items if not refused or (item.subjects and refused.isdisjoint(item.subjects))]


def _strongest_of_each_pair(material: Material, morphs: list[Item]) -> list[Item]:
    """Among the morphs whose alpha is closest to a half, from the strongest down."""

    def unevenness(morph: Item) -> float:
        return abs(float(morph.factors.get("alpha", 0.5)) - 0.5)

    least = min(map(unevenness, morphs))
    even = [morph for morph in morphs if unevenness(morph) == least]
    strongest: dict[frozenset[str], Item] = {}
    for morph in sorted(even, key=lambda morph: -_margin(material, morph)):
        strongest.setdefault(frozenset(morph.subjects), morph)
    return list(strongest.values())


def _margin(material: Material, morph: Item) -> float:
    """How far the worst score is on the right side of its threshold, relative to the threshold."""
    margins = []
    for name, threshold in material.thresholds.items():
        for score in best_scores(morph, name, threshold):
            if score is not None:
                beyond = score - threshold.value if threshold.is_similarity else threshold.value - score
                margins.append(beyond / (abs(threshold.value) or 1))
    return min(margins, default=0.0)


def _exhibit(material: Material, morph: Item) -> Exhibit:
    sources = [
        (_thumbnail(material.portraits[person]), _with_scores(material, morph, place))
        for place, person in enumerate(morph.subjects)
        if person in material.portraits
    ]
    caption = morph.factors["method"] if morph.record else morph.name
    if "alpha" in morph.factors:
        caption += f", alpha {morph.factors['alpha']}"
    if morph.quality:
        caption += f", quality {morph.quality}"
    return Exhibit(caption, [*sources[:1], (_thumbnail(morph.path), "morph"), *sources[1:]])


def _with_scores(material: Material, morph: Item, place: int) -> str:
    """One of a morph's people, and how each matcher scores the morph against them."""
    scores = []
    for name, threshold in material.thresholds.items():
        best = best_scores(morph, name, threshold)
        if best and best[place] is not None:
            scores.append(f"{name} {best[place]:.2f}")
    person = morph.subjects[place]
    return f"{person}: {', '.join(scores)}" if scores else person


def _thumbnail(path: Path) -> str:
    image = read_image(path)
    height = min(2 * _WIDTH, max(1, round(_WIDTH * image.shape[0] / image.shape[1])))
    return data_uri(jpeg(cv2.resize(image, (_WIDTH, height), interpolation=cv2.INTER_AREA), 85), "jpeg")
