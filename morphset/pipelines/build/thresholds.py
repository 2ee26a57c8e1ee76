"""Thresholds for a false-match rate, from a set's own impostor comparisons."""

from collections.abc import Mapping, Sequence

import numpy as np

from morphset.faces.matchers import get_matcher
from morphset.manifests.comparisons import ReturnedScores
from morphset.manifests.inputs.subjects import Subject
from morphset.manifests.ledger import Ledger, first_ids
from morphset.manifests.records import Record, Threshold
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.pipelines.recipe import Recipe
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest

_LEAST_FALSE_MATCHES = 3
_MOST_PHOTOS = 2000
_LONDON_FMR = 0.001


def set_thresholds(ledger: Ledger, admitted: Admitted, recipe: Recipe) -> None:
    """For each labelling matcher that makes embeddings. One that the ledger has for the same model stays."""
    for name, key in recipe.embedding_keys(recipe.labelling.matchers).items():
        if (given := _given(name, recipe)) is not None:
            ledger.thresholds[key] = given
        elif not _is_frozen(key, ledger):
            ledger.thresholds[key] = calibrate(key, admitted, recipe.labelling.fmr)


def set_thresholds_from_scores(
    ledger: Ledger, records: Sequence[Record], recipe: Recipe, returned: Mapping[str, ReturnedScores]
) -> None:
    """For each matcher that gives only scores. Its threshold follows its table, so that a mended table mends it."""
    fmr = recipe.labelling.fmr
    for name, scores in returned.items():
        if not scores.is_about(records):
            raise MorphsetError(
                f"No row of {scores.path} is about this dataset's images. If they have been made anew, build once "
                f"without {name} in labelling.matchers, and run `morphset comparisons` for a new list."
            )
        distance = recipe.matchers[name].distance
        genuine, impostors = scores.genuine_and_impostor(records, ledger.duplicate_ids)
        _require_direction(name, genuine, impostors, distance)
        threshold = _given(name, recipe)
        if threshold is None:
            if len(scores.distinct_values) <= 2:
                raise MorphsetError(
                    f"{scores.path} has only two different scores, so they look like decisions. Give the scores, "
                    f"or set threshold in [matchers.{name}] to a value between the two."
                )
            if len(impostors) < _needed(fmr):
                raise _too_few(name, fmr, len(impostors), own=True)
            threshold = _at_rate(np.array(impostors), fmr, is_similarity=not distance)
        ledger.thresholds[recipe.key_of(name)] = threshold


def _require_direction(name: str, genuine: list[float], impostors: list[float], distance: bool) -> None:
    if not genuine or not impostors:
        return
    usual_genuine = np.median(genuine)
    usual_impostor = np.median(impostors)
    if usual_genuine != usual_impostor and (usual_genuine < usual_impostor) != distance:
        raise MorphsetError(
            f"By {name}, genuine comparisons score about {usual_genuine:g} and impostors {usual_impostor:g}, so "
            f"a {'high' if distance else 'low'} score means a match. "
            f"Set distance = {'false' if distance else 'true'} in [matchers.{name}]."
        )


def require_enough_people(subjects: Sequence[Subject], recipe: Recipe, ledger: Ledger) -> None:
    """Before any photo is opened: stop if a threshold could not be set even if every photo were usable."""
    fmr = recipe.labelling.fmr
    people = min(len(subjects), _MOST_PHOTOS)
    probes = min(sum(len(subject.with_role("probe")) for subject in subjects), _MOST_PHOTOS)
    most = max(probes * (people - 1), people * (people - 1) // 2)
    if most >= _needed(fmr):
        return
    for name in recipe.labelling.matchers:
        is_set = _given(name, recipe) is not None or _is_frozen(recipe.key_of(name), ledger)
        has_fallback = name not in recipe.matchers and fmr == _LONDON_FMR
        if not is_set and not has_fallback:
            raise _too_few(name, fmr, most, own=name in recipe.matchers)


def calibrate(key: str, admitted: Admitted, fmr: float) -> Threshold:
    """A set that is too small gets the threshold measured on the London set, or else the maker's."""
    matcher = get_matcher(key)
    impostors = _impostor_scores(key, admitted, _needed(fmr))
    if len(impostors) >= _needed(fmr):
        return _at_rate(impostors, fmr, matcher.is_similarity)
    if matcher.london_threshold is not None and fmr == _LONDON_FMR:
        return Threshold(value=matcher.london_threshold, is_similarity=matcher.is_similarity, source="london")
    makers = matcher.maker_threshold()
    if makers is not None and fmr == _LONDON_FMR:
        return Threshold(value=makers, is_similarity=matcher.is_similarity, source="maker")
    raise _too_few(matcher.name, fmr, len(impostors), own=makers is None and matcher.london_threshold is None)


def _impostor_scores(key: str, admitted: Admitted, needed: float) -> Array:
    """Enrolment photos against other people's probes, or against each other where there are too few probes."""
    first_id = first_ids(admitted.duplicate_ids)
    subjects = sorted(admitted.subjects, key=lambda subject: digest(subject.id))[:_MOST_PHOTOS]
    people = np.array([first_id.get(subject.id, subject.id) for subject in subjects])
    enrolled = admitted.matrix(key, [source_of(subject) for subject in subjects])
    probes = [(row, photo) for row, subject in enumerate(subjects) for photo in subject.with_role("probe")]
    probes = probes[:_MOST_PHOTOS]
    if len(probes) * (len(subjects) - 1) >= needed:
        scores = get_matcher(key).score_all(enrolled, admitted.matrix(key, [photo for _, photo in probes]))
        return scores[people[:, None] != people[[row for row, _ in probes]]]
    return get_matcher(key).score_all(enrolled, enrolled)[np.triu(people[:, None] != people)]


def _at_rate(impostors: Array, fmr: float, is_similarity: bool) -> Threshold:
    closest_first = np.sort(impostors)[::-1] if is_similarity else np.sort(impostors)
    value = round(closest_first[int(fmr * len(impostors))], 6)
    return Threshold(value=value, is_similarity=is_similarity, source="calibrated", comparisons=len(impostors))


def _needed(fmr: float) -> float:
    return _LEAST_FALSE_MATCHES / fmr


def _given(name: str, recipe: Recipe) -> Threshold | None:
    settings = recipe.matchers.get(name)
    if settings is None or settings.threshold is None:
        return None
    return Threshold(value=settings.threshold, is_similarity=not settings.distance, source="given")


def _is_frozen(key: str, ledger: Ledger) -> bool:
    return key in ledger.thresholds and ledger.thresholds[key].source != "given"


def _too_few(name: str, fmr: float, count: int, own: bool) -> MorphsetError:
    if own:
        advice = f"Give {name} a threshold in the recipe's [matchers.{name}]."
    else:
        advice = f"Leave it at {_LONDON_FMR} to use the thresholds measured on the London set."
    return MorphsetError(
        f"labelling.fmr = {fmr:g} needs {_needed(fmr):.0f} impostor comparisons, and this set has {count}. {advice}"
    )
