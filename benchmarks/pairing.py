"""Pairing 50,000 embeddings: time against a blocked matrix product, memory, and weight against the best."""

import resource
import time

import numpy as np

from benchmarks.common import show, use_one_core
from morphset.pipelines.pairing.neighbours import Candidates
from morphset.pipelines.pairing.solver import best_matching
from morphset.support.arrays import Array


def embeddings(count: int) -> Array:
    """Two matchers' worth of dimensions, in loose clusters and with a falling spectrum, as real ones have."""
    rng = np.random.default_rng(count)
    centres = rng.standard_normal((12, 256), np.float32)[rng.integers(12, size=count)]
    features = (0.5 * centres + rng.standard_normal((count, 256), np.float32)) / np.sqrt(np.arange(8, 264, dtype="f"))
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def weight(features: Array, exact_up_to: int) -> float:
    matched = best_matching(Candidates.unconstrained(features), exact_up_to)
    return float(sum(features[a] @ features[b] for a, b in matched))


def main() -> None:
    use_one_core()
    best_matching(Candidates.unconstrained(embeddings(700)))  # compiles the kernels
    features = embeddings(50_000)
    start = time.process_time()
    matched = best_matching(Candidates.unconstrained(features))
    own = time.process_time() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    start = time.process_time()
    for top in range(0, len(features), 1024):
        for left in range(0, len(features), 4096):
            features[top : top + 1024] @ features[left : left + 4096].T
    product = time.process_time() - start
    small = embeddings(1500)
    rows = [
        ["Time", f"{own:.1f} s for {len(matched):,} pairs: {own / product:.2f} times the matrix product"],
        ["Peak memory", f"{memory:.2f} GB"],
        ["Weight, on 1,500", f"{weight(small, 0) / weight(small, len(small)):.2%} of the best matching's"],
    ]
    show("Pairing 50,000", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
