"""Source, morph, source: the strongest and the weakest attacks."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from morphset.evaluation.audit.material import Item, Material
from morphset.evaluation.reports.pages import data_uri
from morphset.faces.decode import read_image
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.protocols.detection import is_headline
from morphset.manifests.records import Record
from morphset.postprocess.encoding import jpeg

_EACH, _WIDTH = 4, 200


@dataclass(frozen=True)
class Exhibit:
    caption: str
    pictures: list[tuple[str, str]]
    """(data URI, caption)."""


def exhibits(material: Material) -> dict[str, list[Exhibit]]:
    morphs = [item for item in material.items if item.kind == "morph"]
    if not (dataset := material.dataset):
        chosen = morphs[:: len(morphs) // _EACH + 1]
        return {"Examples": [_exhibit(material, item, item.name, {}) for item in chosen]} if chosen else {}
    records = [item.record for item in morphs if item.record and item.record.medium == "digital"]
    records = [record for record in records if is_headline(record, dataset.info.easy_methods)] or records
    alpha = min((record.alpha or 0 for record in records), key=lambda alpha: abs(alpha - 0.5), default=None)
    records = sorted((r for r in records if r.alpha == alpha), key=lambda record: _margin(dataset, record))
    ranked = list({frozenset(record.subjects): record for record in records}.values())
    ranked.sort(key=lambda record: -_margin(dataset, record))
    items = {item.name: item for item in morphs}

    def show(record: Record) -> Exhibit:
        caption = f"{record.method}, alpha {record.alpha}, quality {record.quality}"
        scores = {
            who: ", ".join(
                f"{name} {best:.2f}" for name in record.scores if (best := _best(dataset, record, name, i)) is not None
            )
            for i, who in enumerate(record.subjects)
        }
        return _exhibit(material, items[record.id], caption, scores)

    count = min(_EACH, (len(ranked) + 1) // 2)
    parts = {"Strongest": ranked[:count], "Weakest": ranked[count:][::-1][:count]}
    return {title: list(map(show, part)) for title, part in parts.items() if part}


def _best(dataset: DatasetFolder, record: Record, matcher: str, person: int) -> float | None:
    known = [score for score in record.scores[matcher][person] if score is not None]
    return (max if dataset.info.thresholds[matcher].is_similarity else min)(known, default=None)


def _margin(dataset: DatasetFolder, record: Record) -> float:
    """How far the worst score is on the right side of its threshold, relative to the threshold."""
    margins = [
        (score - limit.value) / (abs(limit.value) or 1) * (1 if limit.is_similarity else -1)
        for name, limit in dataset.info.thresholds.items()
        for person in (0, 1)
        if (score := _best(dataset, record, name, person)) is not None
    ]
    return min(margins, default=0.0)


def _exhibit(material: Material, morph: Item, caption: str, scores: dict[str, str]) -> Exhibit:
    sides = [
        (_thumbnail(material.portraits[who]), f"{who}: {scores[who]}" if scores.get(who) else who)
        for who in morph.subjects
        if who in material.portraits
    ]
    return Exhibit(caption, [*sides[:1], (_thumbnail(morph.path), "morph"), *sides[1:]])


def _thumbnail(path: Path) -> str:
    image = read_image(path)
    size = _WIDTH, min(2 * _WIDTH, max(1, round(_WIDTH * image.shape[0] / image.shape[1])))
    return data_uri(jpeg(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 85), "jpeg")
