"""Shortcuts in a differential list: what tells a bona fide attempt from a morph's with both faces blanked."""

import numpy as np

from morphset.evaluation.audit.material import Attempts
from morphset.evaluation.audit.shortcuts.judging import Judge, SubsetShortcuts, as_columns, at_most
from morphset.measurements.store import Measurement
from morphset.measurements.surround import surround_traits


def examine(attempts: Attempts) -> SubsetShortcuts:
    morphs = at_most([(document, probe) for document, probe in attempts.pairs if document.kind == "morph"])
    bona_fide = at_most([(document, probe) for document, probe in attempts.pairs if document.kind != "morph"])
    traits = []
    if morphs and bona_fide:
        pairs = morphs + bona_fide
        is_morph = np.array([document.kind == "morph" for document, _ in pairs])
        judge = Judge(is_morph, [document.people for document, _ in pairs])
        if judge.has_enough_people:
            columns = as_columns([_differences(document.measured, probe.measured) for document, probe in pairs])
            traits = [judge.trait(name, values) for name, values in columns.items()]
    return SubsetShortcuts(attempts.name, len(morphs), len(bona_fide), traits, judged=bool(traits), task="dmad")


def _differences(document: Measurement, probe: Measurement) -> dict[str, float]:
    traits = surround_traits(document.thumbnail, probe.thumbnail) if document.thumbnail and probe.thumbnail else {}
    traits["exposure"] = abs(document.traits["brightness"] - probe.traits["brightness"])
    traits["probe size"] = probe.traits["width"] * probe.traits["height"]
    traits["probe sharpness"] = probe.traits["sharpness"]
    return traits
