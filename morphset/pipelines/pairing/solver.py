"""The globally best way to pair people off: as many pairs as can be, and then the most similar."""

from collections.abc import Iterator

import numpy as np
import rustworkx

from morphset.pipelines.pairing.neighbours import Candidates, nearest
from morphset.support.arrays import Array
from morphset.support.compiled import kernel

EXACT_UP_TO = 600
"""Up to this many people, Edmonds's blossom algorithm sees every allowed pair. Its time grows with the cube."""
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
        ends, weights = _edges(rows, values)
        match = _blossom if exact else _match_by_auction
        found = np.array(match(ends, weights, len(left)), int).reshape(-1, 2)
        pairs += [(a, b) for a, b in np.sort(left[found]).tolist()]
        if exact or len(found) == 0:
            break
        has_a_candidate = rows[:, 0] >= 0
        left = np.setdiff1d(left[has_a_candidate], left[found])
    return sorted(pairs)


def _edges(rows: Array, values: Array) -> tuple[Array, Array]:
    """Each undirected edge once, with its weight scaled to between 0 and 1."""
    starts, places = np.nonzero(rows >= 0)
    ends = np.sort(np.column_stack([starts, rows[starts, places]]))
    _, first = np.unique(ends[:, 0] * len(rows) + ends[:, 1], return_index=True)
    weights = values[starts, places][first].astype(float)
    if len(weights) > 0:
        weights = (weights - weights.min()) / (np.ptp(weights) or 1)
    return ends[first], weights


def _blossom(ends: Array, weights: Array, count: int) -> list[tuple[int, int]]:
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from([(a, b, 1 + round(w * 1e6)) for (a, b), w in zip(ends.tolist(), weights, strict=True)])
    return list(rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int))


def _match_by_auction(ends: Array, weights: Array, count: int) -> list[tuple[int, int]]:
    """Let everyone pick one partner and be picked once, which an auction solves quickly.

    The picks form cycles. A cycle of two is a pair, and a longer one is cut into pairs.
    """
    own = np.arange(count)
    starts = np.concatenate([ends[:, 0], ends[:, 1], own])
    targets = np.concatenate([ends[:, 1], ends[:, 0], own])
    worth = np.concatenate([weights, weights, np.full(count, -0.25)])  # picking oneself is staying alone
    order = np.argsort(starts, kind="stable")
    targets, worth = targets[order], worth[order]
    first_edges = np.searchsorted(starts[order], np.arange(count + 1))
    picked = _auction(first_edges, targets, worth)
    pick_of = targets[picked].tolist()
    gains = worth[picked].tolist()
    pairs = []
    for cycle in _cycles(pick_of):
        pairs += [(person, pick_of[person]) for person in _best_cut(cycle, gains)]
    return pairs


def _cycles(pick_of: list[int]) -> Iterator[list[int]]:
    seen = set()
    for person in range(len(pick_of)):
        cycle = []
        while person not in seen:
            seen.add(person)
            cycle.append(person)
            person = pick_of[person]
        if cycle:
            yield cycle


def _best_cut(cycle: list[int], gains: list[float]) -> list[int]:
    """Every second person of a cycle, starting where their picks gain the most.

    An even cycle can be cut in two ways. An odd one leaves someone out, and up to 64 of its members are tried for that.
    """
    size = len(cycle)
    starts = range(2) if size % 2 == 0 else range(min(size, 64))
    cuts = []
    for start in starts:
        cuts.append([cycle[(start + 2 * k) % size] for k in range(size // 2)])
    return max(cuts, key=lambda cut: sum(gains[person] for person in cut))


@kernel
def _auction(first: Array, targets: Array, worth: Array) -> Array:
    """Bertsekas's auction for the assignment problem. Returns the edge that each person takes.

    Person p's edges run from `first[p]` to `first[p + 1]`. For 20,000 people this takes 0.1 s. scipy's
    min_weight_full_bipartite_matching takes 2.1 s, more than finding the neighbours, for 0.001% more weight.
    """
    count = len(first) - 1
    prices = np.zeros(count)
    picked = np.zeros(count, np.int64)
    for least in (64 * _PRECISION, 16 * _PRECISION, 4 * _PRECISION, _PRECISION):
        picked_by = np.full(count, -1)
        waiting = list(range(count))
        while waiting:
            person = waiting.pop()
            best, second = -np.inf, -np.inf
            for edge in range(first[person], first[person + 1]):
                profit = worth[edge] - prices[targets[edge]]
                if profit > best:
                    second = best
                    best = profit
                    picked[person] = edge
                elif profit > second:
                    second = profit
            target = targets[picked[person]]
            prices[target] += min(best - second, 1.0) + least
            if picked_by[target] >= 0:
                waiting.append(picked_by[target])
            picked_by[target] = person
    return picked
