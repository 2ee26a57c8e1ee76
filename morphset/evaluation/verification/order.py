"""Checking that a matrix which names no images is in the order of the set."""

from collections.abc import Callable

import numpy as np

from morphset.evaluation.verification.systems import System
from morphset.manifests.protocols.mask_matrix import GENUINE, IMPOSTOR, LOOKALIKE, MaskMatrix
from morphset.support.arrays import Array
from morphset.support.errors import MorphsetError

_LEAST_SIGNAL = 0.15
"""How far from 0.5 the AUC must lie. In a wrong order, any matrix is at chance."""
_CLEARLY_BETTER = 0.05
_MOST_PAIRS = 100_000
_USUAL_ORDERS: tuple[Callable[[str], str], ...] = (str, str.casefold)
"""How programs sort the files of a folder."""


def require_order(system: System, masks: list[MaskMatrix]) -> None:
    """Stop unless the scores tell genuine pairs from impostors in the set's order, and no better in a usual other."""
    if not system.order_is_assumed:
        return
    layout = masks[0]
    codes = np.maximum.reduce([mask.codes for mask in masks])
    genuine = _some(codes == GENUINE)
    impostor = _some((codes == IMPOSTOR) | (codes == LOOKALIKE))
    if not len(genuine[0]) or not len(impostor[0]):
        return

    def signal(rows: Array, columns: Array) -> float:
        of_genuine, of_impostors = (system.scores[rows[at[0]], columns[at[1]]] for at in (genuine, impostor))
        return abs(_auc(of_genuine, of_impostors) - 0.5)

    as_given = signal(np.arange(len(layout.rows)), np.arange(len(layout.columns)))
    if_sorted = max(signal(_ranks(layout.rows, key), _ranks(layout.columns, key)) for key in _USUAL_ORDERS)
    if as_given < _LEAST_SIGNAL or if_sorted > as_given + _CLEARLY_BETTER:
        found = "fit the images sorted by name better" if if_sorted > as_given + _CLEARLY_BETTER else "are near chance"
        raise MorphsetError(
            f"{system.name} names no images, and in the order of the set its scores {found}. "
            "Give a file that lists its images in order, one a line, with `order=`."
        )


def _some(cells: Array) -> tuple[Array, Array]:
    rows, columns = np.nonzero(cells)
    step = max(1, len(rows) // _MOST_PAIRS)
    return rows[::step], columns[::step]


def _ranks(paths: list[str], key: Callable[[str], str]) -> Array:
    return np.argsort(sorted(range(len(paths)), key=lambda place: key(paths[place])))


def _auc(genuine: Array, impostor: Array) -> float:
    """Without the pairs that have no score, as in a matrix of which one half is filled."""
    genuine = genuine[np.isfinite(genuine)]
    impostor = np.sort(impostor[np.isfinite(impostor)])
    if not len(genuine) or not len(impostor):
        return 0.5
    below = np.searchsorted(impostor, genuine, "left") + np.searchsorted(impostor, genuine, "right")
    return float(below.mean()) / (2 * len(impostor))
