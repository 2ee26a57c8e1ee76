"""The globally best way to pair people off: as many pairs as can be, and then the most similar."""

import numpy as np
import rustworkx

from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.support.arrays import Array
from morphset.support.compiled import kernel

EXACT_UP_TO = 600
"""People. Edmonds's blossom algorithm sees every allowed pair up to here; its time grows with the cube."""
_NEIGHBOURS = 24
_PRECISION = 1e-3
"""The auction's least bid, as a share of the range of similarities."""


def best_matching(people: Candidates, exact_up_to: int = EXACT_UP_TO) -> list[tuple[int, int]]:
    """Pairs of rows. A large set is matched among nearest neighbours, and whoever is left is matched again."""
    pairs: list[tuple[int, int]] = []
    left = np.arange(len(people.features))
    while len(left) > 1:
        exact = len(left) <= exact_up_to
        rows, values = nearest(people.subset(left), len(left) - 1 if exact else _NEIGHBOURS)
        found = np.array((_blossom if exact else _relaxed)(*_edges(rows, values), len(left)), int).reshape(-1, 2)
        pairs += [(a, b) for a, b in np.sort(left[found]).tolist()]
        if exact or not len(found):
            break
        left = np.setdiff1d(left[rows[:, 0] >= 0], left[found])
    return sorted(pairs)


def _edges(rows: Array, values: Array) -> tuple[Array, Array]:
    """Each undirected edge once, with its weight scaled to between 0 and 1."""
    starts, places = np.nonzero(rows >= 0)
    ends = np.sort(np.column_stack([starts, rows[starts, places]]))
    _, first = np.unique(ends[:, 0] * len(rows) + ends[:, 1], return_index=True)
    weights = values[starts, places][first].astype(float)
    return ends[first], (weights - weights.min()) / (np.ptp(weights) or 1) if len(first) else weights


def _blossom(ends: Array, weights: Array, count: int) -> list[tuple[int, int]]:
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from([(a, b, 1 + round(w * 1e6)) for (a, b), w in zip(ends.tolist(), weights, strict=True)])
    return list(rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int))


def _relaxed(ends: Array, weights: Array, count: int) -> list[tuple[int, int]]:
    """Let everyone pick one partner and be picked once, which an auction solves quickly.

    The picks form cycles. A cycle of two is a pair; a longer one is cut into its better half of pairs.
    """
    own = np.arange(count)
    starts = np.concatenate([ends[:, 0], ends[:, 1], own])
    targets = np.concatenate([ends[:, 1], ends[:, 0], own])
    worth = np.concatenate([weights, weights, np.full(count, -0.25)])  # picking oneself is staying alone
    order = np.argsort(starts, kind="stable")
    targets, worth = targets[order], worth[order]
    picked = _auction(np.searchsorted(starts[order], np.arange(count + 1)), targets, worth)
    following, gains = targets[picked].tolist(), worth[picked].tolist()
    pairs, seen = [], set()
    for person in range(count):
        cycle = []
        while person not in seen:
            seen.add(person)
            cycle.append(person)
            person = following[person]
        size = len(cycle)
        cuts = [[cycle[(s + 2 * k) % size] for k in range(size // 2)] for s in range(min(size, 64) if size % 2 else 2)]
        pairs += [(a, following[a]) for a in max(cuts, key=lambda cut: sum(gains[a] for a in cut))]
    return pairs


@kernel
def _auction(first: Array, targets: Array, worth: Array) -> Array:
    """Bertsekas's auction for the assignment problem. Returns the edge that each person takes."""
    count = len(first) - 1
    prices, picked = np.zeros(count), np.zeros(count, np.int64)
    for least in (64 * _PRECISION, 16 * _PRECISION, 4 * _PRECISION, _PRECISION):
        holders, waiting = np.full(count, -1), list(range(count))
        while waiting:
            person = waiting.pop()
            best, second = -np.inf, -np.inf
            for edge in range(first[person], first[person + 1]):
                profit = worth[edge] - prices[targets[edge]]
                if profit > best:
                    best, second, picked[person] = profit, best, edge
                elif profit > second:
                    second = profit
            target = targets[picked[person]]
            prices[target] += min(best - second, 1.0) + least
            if holders[target] >= 0:
                waiting.append(holders[target])
            holders[target] = person
    return picked
