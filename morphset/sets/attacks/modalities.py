"""Which images of a table show one presentation in several modalities, such as colour, depth and infrared."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from morphset.manifests.inputs.subjects import MISSING
from morphset.manifests.protocols.specs import slug
from morphset.sets.trial import Trial

MODALITY = "modality"
SAMPLE = "sample"
SAMPLE_COLUMNS = (SAMPLE, "sample_id", "presentation", "presentation_id")
USUAL_MODALITIES = {"rgb", "color", "colour", "vis", "visible", "depth", "ir", "nir", "infrared", "thermal"}
_MOST_MODALITIES = 12

Sample = dict[str, Trial]
"""The images of one presentation, by modality."""


def modality_of(trial: Trial) -> str:
    return slug(trial.attributes.get(MODALITY, (MISSING,))[0])


def modalities_in(trials: Sequence[Trial]) -> list[str]:
    """In the table's order. Empty unless there are several."""
    names = [name for name in dict.fromkeys(map(modality_of, trials)) if name and name != MISSING]
    return names if 1 < len(names) <= _MOST_MODALITIES else []


def link_samples(trials: Sequence[Trial], modalities: Sequence[str]) -> list[Trial] | None:
    """The trials of the presentations that have every modality, each with its `sample` attribute.

    A sample column says which images belong together, or else paths that differ only in the modality's name.
    None if that leaves most images alone, or gives a presentation two images of one modality.
    """
    column = next((name for name in SAMPLE_COLUMNS if name in trials[0].attributes), None)
    modality_words = USUAL_MODALITIES | {word for name in modalities for word in name.split("-")}
    samples: dict[tuple[object, ...], Sample] = {}
    for trial in trials:
        name = ";".join(trial.attributes.get(column, ())) if column else _without(modality_words, trial.task)
        sample = samples.setdefault((name, trial.people, trial.label, trial.species, trial.split), {})
        if sample.setdefault(modality_of(trial), trial) is not trial:
            return None
    whole = [(str(key[0]), sample) for key, sample in samples.items() if sample.keys() >= set(modalities)]
    if 2 * len(whole) * len(modalities) < len(trials):
        return None
    names_are_tasks = column is not None and max(Counter(name for name, _ in whole).values()) == 1
    linked = []
    for name, sample in whole:
        task = name if names_are_tasks else sample[modalities[0]].task
        for modality in modalities:
            trial = sample[modality]
            linked.append(replace(trial, attributes=trial.attributes | {SAMPLE: (task,)}))
    return linked


def _without(words: set[str], path: str) -> str:
    stem = path.casefold().rpartition(".")[0] or path.casefold()
    return "".join(part for part in re.split(r"([a-z]+)", stem) if part not in words)


def samples_of(trials: Sequence[Trial]) -> dict[str, list[int]]:
    """By the name of each presentation, the places of its linked trials."""
    places: dict[str, list[int]] = {}
    for place, trial in enumerate(trials):
        places.setdefault(trial.attributes[SAMPLE][0], []).append(place)
    return places


def as_one_task(name: str, images: Sequence[Trial]) -> Trial:
    first, *others = images
    attributes = {column: groups for column, groups in first.attributes.items() if column != MODALITY}
    return replace(first, task=name, more_images=tuple(other.image for other in others), attributes=attributes)
