"""GAR at fixed FAR, and DFW's tiers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphset.evaluation.metrics.intervals import Bootstrap, Rate
from morphset.evaluation.verification.result import FARS, SystemResult, Tiers, Verification
from morphset.evaluation.verification.systems import System
from morphset.manifests.protocols.detection import tier
from morphset.manifests.protocols.mask_matrix import GENUINE, IMPOSTOR, LOOKALIKE, MORPH, MaskMatrix
from morphset.manifests.protocols.specs import TIERS
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError, some_of

_SYSTEMS_FOR_TIERS = 3
_KINDS = {GENUINE: "genuine", IMPOSTOR: "impostor", LOOKALIKE: "lookalike", MORPH: "morph"}


class Comparisons:
    """The pairs of one protocol, with each system's scores turned so that a high one means the same person."""

    def __init__(self, protocol: str, matrix: MaskMatrix) -> None:
        self.protocol = protocol
        self.matrix = matrix
        self.rows, self.columns = matrix.pairs()
        self.codes = matrix.codes[self.rows, self.columns]
        self.genuine = self.codes == GENUINE
        self.impostor = (self.codes == IMPOSTOR) | (self.codes == LOOKALIKE)
        self._similarities: dict[str, Array] = {}
        self._signs: dict[str, int] = {}

    @property
    def has_both_classes(self) -> bool:
        return bool(self.genuine.any() and self.impostor.any())

    def add(self, system: System, lenient: bool = False) -> None:
        """A comparison that failed is a rejection. With `lenient`, so is one that has no score."""
        scores = system.scores[self.rows, self.columns]
        if self.matrix.is_symmetric:
            scores = np.where(np.isnan(scores), system.scores[self.columns, self.rows], scores)
        missing = np.flatnonzero(np.isnan(scores))
        if len(missing) == len(scores) or (len(missing) and not lenient):
            names = [
                f"{self.matrix.rows[self.rows[at]]} with {self.matrix.columns[self.columns[at]]}" for at in missing[:3]
            ]
            raise MorphsetError(
                f"{system.name} has no score for {len(missing):,} of the {len(scores):,} pairs of {self.protocol}, "
                f"such as {some_of(names, '; ')}. `lenient=True` counts them as rejections."
            )
        if system.is_similarity is None:
            self._require_similarity(system.name, scores)
        sign = -1 if system.is_similarity is False else 1
        self._signs[system.name] = sign
        self._similarities[system.name] = np.where(np.isfinite(scores), sign * scores, -np.inf)

    def _require_similarity(self, name: str, scores: Array) -> None:
        genuine, impostor = (scores[members & np.isfinite(scores)] for members in (self.genuine, self.impostor))
        if len(genuine) and len(impostor) and np.median(genuine) < np.median(impostor):
            raise MorphsetError(
                f"In {name}, the genuine pairs of {self.protocol} score lower than the impostors. "
                "Give `high_is_bona_fide=False` if its scores are distances, or `high_is_bona_fide=True` if they are "
                "similarities."
            )

    def result(self, split: str) -> Verification:
        pairs = {kind: int(np.count_nonzero(self.codes == code)) for code, kind in _KINDS.items()}
        systems = [self._result_of(name) for name in self._similarities]
        tiers = [self._tiers_at(far) for far in FARS.values()] if len(systems) > 1 else []
        return Verification(self.protocol, split, pairs, systems, tiers)

    def _threshold(self, name: str, far: float) -> float:
        """The lowest that at most this share of the impostors lie above."""
        impostors = self._similarities[name][self.impostor]
        place = len(impostors) - 1 - math.floor(far * len(impostors) + 1e-9)
        return float(np.partition(impostors, place)[place])

    def _accepted(self, name: str, far: float) -> Array:
        return self._similarities[name] > self._threshold(name, far)

    def _result_of(self, name: str) -> SystemResult:
        rates = {}
        thresholds: dict[str, float | None] = {}
        for title, far in FARS.items():
            threshold = self._threshold(name, far)
            thresholds[f"far_{title}"] = self._signs[name] * threshold if math.isfinite(threshold) else None
            least = round(1 / far)
            needs = f"{least:,} impostor pairs" if self.impostor.sum() < least else None
            for rate, code in (("gar", GENUINE), ("lookalikes", LOOKALIKE), ("morphs", MORPH)):
                if (members := self.codes == code).any():
                    accepted = self._similarities[name][members] > threshold
                    rates[f"{rate}_at_far_{title}"] = replace(self._share(accepted, members), needs=needs)
        failed = np.isinf(self._similarities[name])
        failures = {kind: int(np.count_nonzero(failed & (self.codes == code))) for code, kind in _KINDS.items()}
        return SystemResult(name, rates, thresholds, failures)

    def _share(self, accepted: Array, members: Array) -> Rate:
        people = [self.matrix.people[row] for row in self.rows[members].tolist()]
        return Bootstrap(people).rate(accepted, np.ones(len(people), bool))

    def _best_systems(self) -> Sequence[str]:
        def gar(name: str) -> float:
            return float(self._accepted(name, FARS["1"])[self.genuine].mean())

        return sorted(self._similarities, key=gar, reverse=True)[:_SYSTEMS_FOR_TIERS]

    def _tier_numbers(self, far: float) -> Array:
        """For each pair, its tier's place in `TIERS`."""
        systems = self._best_systems()
        right = np.zeros(len(self.codes), np.uint8)
        for name in systems:
            right += self._accepted(name, far) == self.genuine
        by_count = [TIERS.index(tier(count, len(systems))) for count in range(len(systems) + 1)]
        return np.array(by_count, np.uint8)[right]

    def _tiers_at(self, far: float) -> Tiers:
        numbers = self._tier_numbers(far)

        def counts(members: Array) -> dict[str, int]:
            return dict(zip(TIERS, np.bincount(numbers[members], minlength=len(TIERS)).tolist(), strict=True))

        return Tiers(far, list(self._best_systems()), counts(self.genuine), counts(self.impostor))

    def tier_matrix(self, far: float) -> MaskMatrix:
        """The mask with each pair's tier for its code: 1 easy, 2 medium, 3 hard."""
        codes = np.zeros_like(self.matrix.codes)
        codes[self.rows, self.columns] = self._tier_numbers(far) + 1
        return replace(self.matrix, codes=np.maximum(codes, codes.T) if self.matrix.is_symmetric else codes)
