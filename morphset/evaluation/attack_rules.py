"""What the protocols of presentation attacks do with scores before their rates are counted. No rule reads a label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphset.evaluation.scores import Scores
from morphset.sets.attacks.modalities import as_one_task, modality_of, samples_of
from morphset.sets.attacks.protocols import FUSION, LIVDET
from morphset.sets.trial import ATTACK, Trial
from morphset.support.arrays import Array

_LIVDET_LIVE_FROM = 50.0
_LIVDET_FAILURE = 1000.0
_LIVDET_RULE = "Read by LivDet's rule: from 0 to 100, live from 50 up, and 1000 for a sample that was not processed."


class AttackRules:
    """The rules of one protocol on one list of trials. Morphs and their scores stay as they are."""

    def __init__(self, protocol: str, trials: Sequence[Trial]) -> None:
        self._protocol = protocol
        self._apply = any(trial.label == ATTACK for trial in trials)
        self.trials = trials
        """Those whose errors are counted. Under fusion, one for each presentation."""
        self._images: Array | None = None
        """Under fusion, [presentation, modality]: the place of each image among the trials that were given."""
        self._modalities: list[str] = []
        if self._apply and protocol.endswith(f"-{FUSION}") and "-unseen-species-" not in protocol:
            samples = {
                name: sorted(places, key=lambda place: modality_of(trials[place]))
                for name, places in samples_of(trials).items()
            }
            self._images = np.array(list(samples.values()))
            self._modalities = [modality_of(trials[place]) for place in self._images[0]]
            self.trials = [as_one_task(name, [trials[place] for place in own]) for name, own in samples.items()]

    def scores(self, given: Scores, like: "tuple[AttackRules, Scores] | None" = None) -> list[Scores]:
        """For `trials`. Under fusion, the fused scores and then those of each modality alone.

        They are put on the same scale as the scores `like`, which the detector gave on another list.
        """
        rules, model = like or (self, given)
        if self._apply and self._is_on_livdet_scale(model):
            given, model = _by_livdet_rule(given), _by_livdet_rule(model)
        if self._images is None:
            return [given]
        alone = []
        for modality, own in zip(self._modalities, self._images.T, strict=True):
            decisions = None if given.decisions is None else given.decisions[own]
            name = f"{given.detector} ({modality})"
            alone.append(Scores(name, given.values[own], decisions, high_means=given.high_means, scale=given.scale))
        return [_fusion(given, given.values[self._images], model.values[rules._images]), *alone]

    def _is_on_livdet_scale(self, scores: Scores) -> bool:
        """Under another protocol than `livdet`, a score of 1000 among others from 0 to 100 shows the scale."""
        if scores.scale == "livdet":
            return True
        given = scores.as_given
        graded = given[~np.isnan(given) & (given != _LIVDET_FAILURE)]
        if scores.high_means == "attack" or not len(graded) or graded.min() < 0 or not 1 < graded.max() <= 100:
            return False
        return self._protocol == LIVDET or bool((given == _LIVDET_FAILURE).any())


def _by_livdet_rule(scores: Scores) -> Scores:
    """A failure counts as "attack" everywhere in morphset, which is LivDet's rule too."""
    liveness = np.where(scores.as_given == _LIVDET_FAILURE, np.nan, scores.as_given)
    called_attack = liveness < _LIVDET_LIVE_FROM
    # Elsewhere a score at the threshold is an attack, so a 50 moves up a little, for those who ask for that threshold.
    liveness[liveness == _LIVDET_LIVE_FROM] = np.nextafter(_LIVDET_LIVE_FROM, np.inf)
    remarks = [*scores.remarks, _LIVDET_RULE]
    return replace(
        scores, values=-liveness, decisions=called_attack, remarks=remarks, high_means="bona_fide", scale="livdet"
    )


def _fusion(scores: Scores, values: Array, model: Array) -> Scores:
    """The sum rule, on `values` [presentation, modality]. A presentation fails if any of its images does."""
    if scores.scale == "livdet":
        mean = values.mean(axis=1)
        return replace(scores, values=mean, decisions=-mean < _LIVDET_LIVE_FROM)
    given = scores.sign * model[~np.isnan(model)]
    if ((given >= 0) & (given <= 1)).all() or np.isnan(model).all(axis=0).any():
        remark = "Its fusion is the mean of the modalities' scores."
    else:
        spread = np.nanstd(model, axis=0)
        values = (values - np.nanmean(model, axis=0)) / np.where(spread > 0, spread, 1)
        remark = "Its fusion is the mean of the modalities' scores, each standardised over these tasks."
    return replace(scores, values=values.mean(axis=1), decisions=None, remarks=[*scores.remarks, remark])
