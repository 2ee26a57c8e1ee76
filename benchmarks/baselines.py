"""The baseline table: every detector of the SOTAMD paper on London's four headline protocols, and what they cost.

    python -m benchmarks.baselines [--dataset DIR] [--deep model.onnx]

Without the options it builds London and trains `deep` itself. The times are of a first run only if the dataset has
no features cached.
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
from morphset.evaluation.metrics.detection import Evaluation
from morphset.evaluation.metrics.intervals import Rate
from morphset.evaluation.scores import Scores
from morphset.sets.benchmark import Benchmark
from morphset.sets.training import dev_set, training_set

SINGLE_IMAGE = ("prnu", "sse", "mblbp", "fusion")
DIFFERENTIAL = ("bsif", "dfr", "mblbp", "wl", "dr", "fade", "fade:fixed", "fusion", "matcher")
# The costliest comes first, so that it is timed with nothing cached.
PROTOCOLS = ("dmad-digital", "dmad-printscan", "smad-digital", "smad-printscan")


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


def percent(rate: Rate) -> str:
    return "n/a" if rate.needs else f"{rate.value:.1%}"


def show_rates(evaluation: Evaluation) -> None:
    results = {result.detector: result for result in evaluation.detectors}
    rows = []
    for place in evaluation.ranking:
        result = results[place.detector]
        eer = result.rates["eer"]
        low, high = eer.interval
        bpcers = [percent(result.rates[name]) for name in ("bpcer10", "bpcer20", "bpcer100")]
        failures = result.failed
        rows.append([f"`{place.detector}`", place.rank, f"{eer.value:.1%} [{100 * low:.0f}, {100 * high:.0f}]"])
        rows[-1] += [*bpcers, failures]
    title = f"`{evaluation.protocol}`: {evaluation.morphs:,} morph and {evaluation.bona_fide:,} bona fide trials"
    show(title, ["Detector", "Rank", "EER", "BPCER10", "BPCER20", "BPCER100", "Failures"], rows)


def measure(dataset: Path, deep: Path) -> None:
    costs = []
    for protocol in PROTOCOLS:
        test = Benchmark.open(dataset, protocol)
        scores, first = run_baselines(test)
        _, again = run_baselines(test)
        costs.append([f"`{protocol}`", f"{first:.0f}", f"{again:.1f}", f"{first / again:.0f}"])
        if not test.differential:
            scores.append(score(load_detector(deep, "deep"), test))
        show_rates(judge(test, scores))
    show("CPU seconds for all but `deep`", ["Protocol", "First run", "Again", "Ratio"], costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, help="A default build of London.")
    parser.add_argument("--deep", type=Path, help="The deep detector, trained on that build.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        dataset = options.dataset or Path(scratch, "london")
        deep = options.deep or Path(scratch, "deep.onnx")
        if not options.dataset:
            morphset.build(LONDON / "subjects.csv", dataset)
        if not options.deep:
            morphset.train(dataset, "deep", deep)
        measure(dataset, deep)


if __name__ == "__main__":
    main()
