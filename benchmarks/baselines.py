"""The baseline table: the SOTAMD paper's detectors and the matcher on London's headline protocols, and their cost.

    python -m benchmarks.baselines [--dataset DIR] [PROTOCOL...]

Without a dataset it builds London. The first protocol's time is of a first run only if no features are cached.
`benchmarks.training` measures `deep`.
"""

import argparse
import os
import tempfile
from pathlib import Path

import morphset
from benchmarks.common import LONDON, show
from morphset.detectors.baselines.features.workers import end_idle_workers
from morphset.detectors.load import load_detector
from morphset.detectors.score import score
from morphset.evaluation.judge import judge
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.scores import Scores
from morphset.manifests.protocols.specs import HEADLINE
from morphset.sets.benchmark import Benchmark
from morphset.sets.training import dev_set, training_set

SINGLE_IMAGE = ("prnu", "sse", "mblbp", "fusion")
DIFFERENTIAL = ("bsif", "dfr", "mblbp", "wl", "dr", "fade", "fade:fixed", "fusion", "matcher")


def cpu_seconds() -> float:
    """Of this process and of its ended workers."""
    end_idle_workers()
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def run_baselines(test: Benchmark) -> tuple[list[Scores], float]:
    start = cpu_seconds()
    data = morphset.open_set(test.root)
    train, dev = training_set(test, data), dev_set(test, data)
    names = DIFFERENTIAL if test.differential else SINGLE_IMAGE
    scores = [score(load_detector(name).fit(train, dev), test) for name in names]
    return scores, cpu_seconds() - start


def cell(rates: dict[str, Rate]) -> str:
    eer, bpcer10 = rates["eer"], rates["bpcer10"]
    low, high = eer.interval
    return f"{100 * eer.value:.1f} [{100 * low:.0f}, {100 * high:.0f}] / {100 * bpcer10.value:.0f}"


def measure(dataset: Path, protocols: list[str]) -> None:
    for protocol in protocols:
        test = Benchmark.open(dataset, protocol)
        scores, seconds = run_baselines(test)
        result = judge(test, scores)
        rows = [[f"`{one.detector}`", cell(one.rates), one.failed] for one in result.detectors]
        title = f"`{protocol}`: {result.morphs:,} morph and {result.bona_fide:,} bona fide trials, {seconds:.0f} CPU s"
        show(title, ["Detector", "EER / BPCER10, in %", "Failures"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocols", nargs="*", default=sorted(HEADLINE))
    parser.add_argument("--dataset", type=Path, help="A default build of London.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        dataset = options.dataset or Path(scratch, "london")
        if not options.dataset:
            morphset.build(LONDON / "subjects.csv", dataset)
        measure(dataset, options.protocols)


if __name__ == "__main__":
    main()
