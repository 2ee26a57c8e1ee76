"""Shortcuts in single images: named traits, a model of the simple ones, and a model of many residual statistics."""

from dataclasses import replace

import numpy as np

from morphset.evaluation.audit.material import Item, Subset
from morphset.evaluation.audit.shortcuts.judging import Judge, Shortcut, SubsetShortcuts, as_columns, at_most
from morphset.support.arrays import Array

TOGETHER = "all together"
RESIDUALS = "residual model"
BLUR = ("sharpness", "file size", "colour detail", "luma spectrum", "chroma spectrum", "resampling", "block grid")
"""The traits that move when an image is blurred or resampled."""
STRONG_MODEL = 0.85
"""The model on residuals also sees real traces of morphing, so it is held to a higher limit than one trait."""
_LEAST_FALL = 0.04
_SET_BY_SOFTWARE = ("format", "metadata", "jpeg", "png", "width", "height")


def examine(subset: Subset) -> SubsetShortcuts:
    morphs = at_most([item for item in subset.items if item.kind == "morph"])
    bona_fide = at_most([item for item in subset.items if item.kind != "morph"])
    result = SubsetShortcuts(subset.name, len(morphs), len(bona_fide), [], judged=False)
    result = replace(result, imported=subset.imported, generated=subset.generated, set_apart=subset.set_apart)
    if not morphs or not bona_fide:
        return result
    items = morphs + bona_fide
    judge = Judge(np.array([item.kind == "morph" for item in items]), [item.people for item in items])
    simple = _simple_columns(items)
    traits = []
    for name, values in simple.items():
        if name.startswith(_SET_BY_SOFTWARE) and (marked := judge.software_trait(name, values)):
            traits.append(marked)
        elif judge.has_enough_people:
            traits.append(judge.trait(name, values))
    if judge.has_enough_people:
        traits.append(judge.verdict(TOGETHER, *judge.aucs(judge.model_scores(_ranks_and_squares(simple)))))
        for name, values in as_columns([item.measured.residual_traits for item in items]).items():
            traits.append(judge.trait(name, values))
        model, resaved_auc = _residual_model(judge, items)
        traits.append(model)
        result = replace(result, judged=True, resaved_auc=resaved_auc)
    if subset.blurred_by_design:
        traits = [replace(trait, expected=trait.trait in (*BLUR, TOGETHER, RESIDUALS)) for trait in traits]
    return replace(result, traits=traits)


def _simple_columns(items: list[Item]) -> dict[str, Array]:
    """An image has a trait for its own format only, so it gets 0 for the others. A sole format is called `format`."""
    formats = sorted({name for item in items for name in item.measured.traits if name.startswith("format")})
    columns = as_columns([dict.fromkeys(formats, 0.0) | item.measured.traits for item in items])
    return {"format" if formats == [name] else name: values for name, values in columns.items()}


def _ranks_and_squares(columns: dict[str, Array]) -> Array:
    """The squares let a linear model find a class that merely varies less."""
    from scipy.stats import rankdata

    features = np.column_stack(list(columns.values()))
    ranks = (rankdata(features, axis=0) - 0.5) / len(features) * 2 - 1
    return np.hstack([ranks, ranks**2])


def _residual_model(judge: Judge, items: list[Item]) -> tuple[Shortcut, float]:
    """The general test. A morph survives being saved again, so success that does not came from the files' past."""
    stored = _standardised([item.measured.residuals for item in items])
    resaved = _standardised([item.measured.residuals_resaved for item in items])
    auc, rounds = judge.aucs(judge.model_scores(stored))
    resaved_auc, resaved_rounds = judge.aucs(judge.model_scores(resaved))
    verdict = judge.verdict(RESIDUALS, auc, rounds)
    fall = auc - resaved_auc
    errors_double = 1 - resaved_auc > 2 * (1 - auc)
    falls_away = fall > _LEAST_FALL and errors_double and np.mean(rounds > resaved_rounds) > 0.99
    flagged = verdict.flagged and auc > STRONG_MODEL and falls_away
    return replace(verdict, flagged=bool(flagged)), round(resaved_auc, 4)


def _standardised(rows: list[Array]) -> Array:
    features = np.array(rows, float)
    return (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-9)
