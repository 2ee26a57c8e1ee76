"""The mask matrices of one split of a set."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.trial_set import TrialSet


@dataclass(frozen=True)
class Masks:
    split: str
    matrices: dict[str, MaskMatrix]
    """By protocol. They all have the same rows and columns."""

    @classmethod
    def of(cls, data: TrialSet, protocols: Sequence[str], split: str) -> "Masks":
        matrices = {}
        part = split
        for given in protocols or data.default_protocols():
            name = data.resolve(given, split or data.default_split)[0] if data.kind == "verification" else given
            part, matrices[name.strip().lower()] = data.mask_matrix(name, split)
        return cls(part, matrices)

    @property
    def layout(self) -> MaskMatrix:
        return next(iter(self.matrices.values()))
