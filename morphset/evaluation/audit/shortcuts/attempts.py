"""Shortcuts in a differential list: what tells a bona fide attempt from a morph's with both faces blanked."""

import numpy as np

from morphset.evaluation.audit.material import Attempts
from morphset.evaluation.audit.shortcuts.judging import Judge, SubsetShortcuts, at_most, with_median_in_gaps
from morphset.measurements.store import Measurement
from morphset.measurements.surround import surround_traits
from morphset.support.arrays import Array


def examine(attempts: Attempts) -> SubsetShortcuts:
    morphs = at_most([(document, probe) for document, probe in attempts.pairs if document.kind == "morph"])
    bona_fide = at_most([(document, probe) for document, probe in attempts.pairs if document.kind != "morph"])
    traits = []
    if morphs and bona_fide:
        pairs = morphs + bona_fide
        is_morph = np.array([document.kind == "morph" for document, _ in pairs])
        judge = Judge(is_morph, [document.people for document, _ in pairs])
        if judge.has_enough_people:
            columns = _differences([document.measured for document, _ in pairs], [probe.measured for _, probe in pairs])
            traits = [judge.trait(name, values) for name, values in columns.items()]
    return SubsetShortcuts(attempts.name, len(morphs), len(bona_fide), traits, judged=bool(traits), task="dmad")


def _differences(documents: list[Measurement], probes: list[Measurement]) -> dict[str, Array]:
    surround = surround_traits([one.thumbnail for one in documents], [one.thumbnail for one in probes])
    columns = {name: with_median_in_gaps(values) for name, values in surround.items() if not np.isnan(values).all()}
    pairs = list(zip(documents, probes, strict=True))
    return columns | {
        "exposure": np.array([abs(one.traits["brightness"] - probe.traits["brightness"]) for one, probe in pairs]),
        "probe size": np.array([probe.traits["width"] * probe.traits["height"] for probe in probes]),
        "probe sharpness": np.array([probe.traits["sharpness"] for probe in probes]),
    }
