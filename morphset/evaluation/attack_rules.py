"""What the protocols of presentation attacks do with scores before their rates are counted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphset.evaluation.scores import Scores
from morphset.sets.attacks.modalities import as_one_task, modality_of, samples_of
from morphset.sets.attacks.presentations import NOVELTY
from morphset.sets.attacks.protocols import FUSION, LIVDET
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import ATTACK
from morphset.support.arrays import Array

_LIVDET_LIVE_FROM = 50.0
_LIVDET_FAILURE = 1000.0
_LIVDET_RULE = "Read by LivDet's rule: from 0 to 100, live from 50 up, and 1000 for a sample that was not processed."


def with_attack_rules(benchmark: Benchmark, scores: Sequence[Scores]) -> tuple[Benchmark, list[Scores], list[str]]:
    """The tasks and the scores to evaluate, and the attributes whose groups get all rates. Morphs stay as they are."""
    if not any(trial.label == ATTACK for trial in benchmark.tasks):
        return benchmark, list(scores), []
    scores = [_by_livdet_rule(one) if _is_on_livdet_scale(one, benchmark) else one for one in scores]
    by = [NOVELTY] if any(NOVELTY in trial.attributes for trial in benchmark.tasks) else []
    if benchmark.protocol.endswith(f"-{FUSION}") and "-unseen-species-" not in benchmark.protocol:
        benchmark, scores = _fused(benchmark, scores)
    return benchmark, scores, by


def _is_on_livdet_scale(scores: Scores, benchmark: Benchmark) -> bool:
    """Under another protocol than `livdet`, a score of 1000 among others from 0 to 100 shows the scale."""
    given = scores.as_given
    graded = ~np.isnan(given) & (given != _LIVDET_FAILURE)
    if scores.high_means == "attack" or not graded.any() or not 1 < given[graded].max() <= 100:
        return False
    if given[graded].min() < 0:
        return False
    if benchmark.protocol == LIVDET:
        return True
    if not (given == _LIVDET_FAILURE).any():
        return False
    live = given[graded & ~benchmark.morph]
    attacks = given[graded & benchmark.morph]
    return scores.high_means == "bona_fide" or bool(len(live) and len(attacks) and live.mean() > attacks.mean())


def _by_livdet_rule(scores: Scores) -> Scores:
    """A failure counts as "attack" everywhere in morphset, which is LivDet's rule too."""
    liveness = np.where(scores.as_given == _LIVDET_FAILURE, np.nan, scores.as_given)
    called_attack = liveness < _LIVDET_LIVE_FROM
    # Elsewhere a score at the threshold is an attack, so a 50 moves up a little, for those who give --threshold 50.
    liveness[liveness == _LIVDET_LIVE_FROM] = np.nextafter(_LIVDET_LIVE_FROM, np.inf)
    return Scores(scores.detector, -liveness, called_attack, [*scores.remarks, _LIVDET_RULE], "bona_fide")


def _fused(benchmark: Benchmark, scores: Sequence[Scores]) -> tuple[Benchmark, list[Scores]]:
    """A task for each presentation. Each detector stands there as its fusion, and as each modality alone."""
    trials = benchmark.tasks
    samples = {
        name: sorted(places, key=lambda place: modality_of(trials[place]))
        for name, places in samples_of(trials).items()
    }
    places = np.array(list(samples.values()))
    modalities = [modality_of(trials[place]) for place in places[0]]
    results = []
    for one in scores:
        results.append(_fusion(one, one.values[places]))
        for modality, own in zip(modalities, places.T, strict=True):
            decisions = None if one.decisions is None else one.decisions[own]
            results.append(Scores(f"{one.detector} ({modality})", one.values[own], decisions, [], one.high_means))
    tasks = [as_one_task(name, [trials[place] for place in own]) for name, own in samples.items()]
    return benchmark.with_tasks(tasks), results


def _fusion(scores: Scores, values: Array) -> Scores:
    """The sum rule, on `values` [presentation, modality]. A presentation fails if any of its images does."""
    if _LIVDET_RULE in scores.remarks:
        mean = values.mean(axis=1)
        return replace(scores, values=mean, decisions=-mean < _LIVDET_LIVE_FROM)
    given = scores.as_given[~np.isnan(scores.values)]
    if ((given >= 0) & (given <= 1)).all() or np.isnan(values).all(axis=0).any():
        remark = "Its fusion is the mean of the modalities' scores."
    else:
        spread = np.nanstd(values, axis=0)
        values = (values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, 1)
        remark = "Its fusion is the mean of the modalities' scores, each standardised over these tasks."
    return replace(scores, values=values.mean(axis=1), decisions=None, remarks=[*scores.remarks, remark])
