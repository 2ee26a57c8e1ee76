"""How often the 95% intervals hold the true rate, in simulated sets that are meant to break them.

python -m benchmarks.coverage [REPEATS]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.metrics.comparison import rank
from morphset.evaluation.metrics.curves import curve_of
from morphset.evaluation.metrics.rates import OPERATING_POINTS, CurveRates, Sample, decision_rates
from morphset.evaluation.metrics.subsets import deviation_rounds
from morphset.sets.trial import Trial

RATES = ("eer", "bpcer10", "apcer_at_bpcer_10", "apcer_weighted", "apcer_worst", "bpcer", "acer")
POPULATION = 60_000
"""The true rates are those of a set with this many people."""


@dataclass(frozen=True)
class World:
    people: int
    separation: float
    """Between the classes' mean scores, in standard deviations. The threshold lies midway."""
    personal: float = 0.7
    """The share of a score's variance that comes from its people."""
    attempts: int = 4
    """Bona fide trials of a person, and morph trials of a pair and method."""
    methods: int = 2
    partners: int = 1
    hopeless: float = 0.0
    """The share of people whom the detector always gets wrong."""
    uneven: bool = False
    """Whether one person in ten has ten times the attempts."""
    steps: float = 0.0
    """Scores are rounded to this."""


WORLDS = {
    "31 people, EER 16%": World(31, 2.0),
    "31 people, EER 2%": World(31, 4.0),
    "8 people, EER 16%": World(8, 2.0),
    "31 people, 8% always wrong, others never": World(31, 12.0, hopeless=0.08),
    "31 people, 5% always wrong, others rarely": World(31, 4.5, personal=0.0, attempts=10, hopeless=0.05),
    "30 people, each in 6 pairs": World(30, 2.5, personal=0.9, attempts=2, partners=6),
    "40 people, some with 10 times the attempts": World(40, 2.5, personal=0.9, attempts=2, uneven=True),
    "60 people, 6 equal methods": World(60, 2.0, personal=0.1, attempts=1, methods=6),
    "60 people, scores in whole steps": World(60, 2.0, steps=1.0),
    "300 people, one attempt each": World(300, 2.0, personal=0.0, attempts=1, methods=1),
}


@dataclass(frozen=True)
class Drawn:
    first: np.ndarray
    second: np.ndarray
    """The two people of each trial, who are one in a bona fide trial."""
    method: np.ndarray

    @property
    def attack(self):
        return self.first != self.second

    def sample(self):
        trials = []
        for number, (first, second, method) in enumerate(zip(self.first, self.second, self.method, strict=True)):
            if first == second:
                trials.append(Trial(str(number), str(number), label="bona_fide", people=(str(first),)))
            else:
                people = (str(first), str(second))
                trials.append(Trial(str(number), str(number), label="morph", species=str(method), people=people))
        return Sample(trials)


def draw_trials(world, people, rng):
    everyone = np.arange(people)
    if world.partners == 1:
        pairs = everyone[: people // 2 * 2].reshape(-1, 2)
    else:
        steps = range(1, world.partners // 2 + 1)
        pairs = np.concatenate([np.column_stack([everyone, (everyone + step) % people]) for step in steps])
    rows = [np.column_stack([everyone, everyone, np.full(people, -1)])]
    rows += [np.column_stack([pairs, np.full(len(pairs), method)]) for method in range(world.methods)]
    table = np.concatenate(rows)
    attempts = np.full(people, world.attempts)
    if world.uneven:
        attempts[rng.random(people) < 0.1] *= 10
    return Drawn(*np.repeat(table, attempts[table[:, 0]], axis=0).T)


def draw_scores(world, drawn, rng):
    """A hard person is hard in both classes, which is the worst case for rates that mix the two."""
    people = drawn.first.max() + 2
    hardness = rng.normal(size=people)
    personal = np.where(drawn.attack, (hardness[drawn.first] + hardness[drawn.second]) / 2**0.5, hardness[drawn.first])
    noise = rng.normal(size=len(personal))
    margin = world.separation / 2 + world.personal**0.5 * personal + (1 - world.personal) ** 0.5 * noise
    hopeless = rng.random(people) < world.hopeless
    margin = np.where(hopeless[drawn.first] | hopeless[drawn.second], -np.abs(margin) - 10, margin)
    scores = np.where(drawn.attack, margin, -margin)
    return np.floor(scores / world.steps) * world.steps if world.steps else scores


def true_rates(world):
    rng = np.random.default_rng(0)
    drawn = draw_trials(world, POPULATION, rng)
    scores = draw_scores(world, drawn, rng)
    curve = curve_of(scores, drawn.attack)
    apcer, bpcer = np.mean(scores[drawn.attack] < 0), np.mean(scores[~drawn.attack] >= 0)
    return {
        "eer": curve.eer,
        "bpcer10": OPERATING_POINTS["bpcer10"].error(curve.apcer, curve.bpcer),
        "apcer_at_bpcer_10": OPERATING_POINTS["apcer_at_bpcer_10"].error(curve.apcer, curve.bpcer),
        "apcer_weighted": apcer,
        "apcer_worst": apcer,  # all methods are equally hard
        "bpcer": bpcer,
        "acer": (apcer + bpcer) / 2,
    }


def coverage(world, repeats):
    """For each rate, the share of sets whose interval holds the truth, and the interval's mean width."""
    truth, rng = true_rates(world), np.random.default_rng(1)
    held, widths = defaultdict(list), defaultdict(list)
    sample = None
    for _ in range(repeats):
        if sample is None or world.uneven:
            drawn = draw_trials(world, world.people, rng)
            sample = drawn.sample()
        scores = draw_scores(world, drawn, rng)
        on_curve = CurveRates(sample, scores, sample.everyone)
        rates = decision_rates(sample, scores >= 0, sample.everyone) | {"eer": on_curve.eer()}
        rates |= {name: on_curve.at(OPERATING_POINTS[name]) for name in RATES if name in OPERATING_POINTS}
        for name in RATES:
            low, high = rates[name].interval
            held[name].append(low <= truth[name] <= high)
            widths[name].append(high - low)
    return {name: (np.mean(held[name]), np.mean(widths[name])) for name in RATES}


def false_differences(world, repeats):
    """How often the paired test tells two equally good detectors apart."""
    rng = np.random.default_rng(2)
    drawn = draw_trials(world, world.people, rng)
    sample = drawn.sample()
    told_apart = []
    for _ in range(repeats):
        rates = {name: CurveRates(sample, draw_scores(world, drawn, rng), sample.everyone) for name in "ab"}
        eers = {name: rates[name].curve.eer for name in rates}
        _, comparisons = rank(eers, {name: rates[name].eer_rounds for name in rates}, world.people)
        told_apart.append(comparisons[0].supported)
    return np.mean(told_apart)


def deviation_coverage(world, repeats):
    """How often the interval holds the true deviation of a harder half of the people."""
    rng = np.random.default_rng(3)

    def with_hard_half(drawn):
        half = drawn.first < (drawn.first.max() + 1) // 4 * 2
        scores = draw_scores(world, drawn, rng)
        return scores + np.where(half, 0, np.where(drawn.attack, 0.5, -0.5)), half

    population = draw_trials(world, POPULATION, rng)
    scores, half = with_hard_half(population)
    truth = 100 * (curve_of(scores[half], population.attack[half]).eer / curve_of(scores, population.attack).eer - 1)
    drawn = draw_trials(world, world.people, rng)
    sample = drawn.sample()
    held = []
    for _ in range(repeats):
        scores, half = with_hard_half(drawn)
        overall, subset = CurveRates(sample, scores, sample.everyone), CurveRates(sample, scores, half)
        if overall.curve.eer:
            deviation = 100 * (subset.curve.eer / overall.curve.eer - 1)
            low, high = deviation_rounds(subset.eer_rounds, overall.eer_rounds).interval(deviation)
            held.append(low <= truth <= high)
    return np.mean(held)


def main():
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"| Set | {' | '.join(RATES)} | deviation | false differences |")
    for name, world in WORLDS.items():
        cells = [f"{held:.1%} ({width:.0%})" for held, width in coverage(world, repeats).values()]
        cells += [f"{deviation_coverage(world, repeats):.1%}", f"{false_differences(world, repeats):.1%}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
