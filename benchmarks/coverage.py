"""How often the 95% intervals hold the true rate, how wide they are, and how often the tests err, in simulated sets.

python -m benchmarks.coverage [REPEATS]
"""

import math
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from morphset.evaluation.metrics.comparison import positions
from morphset.evaluation.metrics.curves import curve_of
from morphset.evaluation.metrics.differences import Outcomes, Trials, find_differences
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


ORDINARY = {
    "31 people, EER 16%": World(31, 2.0),
    "100 people, EER 12%": World(100, 2.4, personal=0.5, attempts=1),
    "60 people, 6 equal methods": World(60, 2.0, personal=0.1, attempts=1, methods=6),
    "60 people, scores in whole steps": World(60, 2.0, steps=1.0),
    "300 people, one attempt each": World(300, 2.0, personal=0.0, attempts=1, methods=1),
}
HARD = {
    "31 people, EER 2%": World(31, 4.0),
    "8 people, EER 16%": World(8, 2.0),
    "31 people, 8% always wrong, others never": World(31, 12.0, hopeless=0.08),
    "31 people, 5% always wrong, others rarely": World(31, 4.5, personal=0.0, attempts=10, hopeless=0.05),
    "30 people, each in 6 pairs": World(30, 2.5, personal=0.9, attempts=2, partners=6),
    "40 people, some with 10 times the attempts": World(40, 2.5, personal=0.9, attempts=2, uneven=True),
}
WORLDS = ORDINARY | HARD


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


def false_differences(world, repeats, rate="eer"):
    """How often the paired test tells two equally good detectors apart, among all pairs of many."""
    rng = np.random.default_rng(2)
    drawn = draw_trials(world, world.people, rng)
    sample = drawn.sample()
    curves = [CurveRates(sample, draw_scores(world, drawn, rng), sample.everyone) for _ in range(repeats)]
    if rate == "eer":
        values = [one.curve.eer for one in curves]
        rounds = [one.eer_rounds.low for one in curves]
    else:
        values = [one.at(OPERATING_POINTS[rate]).value for one in curves]
        rounds = [one.rounds_at(OPERATING_POINTS[rate]).low for one in curves]
    shown = sum(position.best - 1 for position in positions(np.array(values), np.array(rounds), world.people))
    return shown / math.comb(repeats, 2)


def deviation_coverage(world, repeats, shift=0.5):
    """How often the interval holds the true deviation of each half of the people, and its mean width in percent.

    In one half the classes lie twice `shift` further apart.
    """
    rng = np.random.default_rng(3)

    def with_halves(drawn):
        hard = drawn.first < (drawn.first.max() + 1) // 4 * 2
        scores = draw_scores(world, drawn, rng)
        return scores + np.where(hard, 0, np.where(drawn.attack, shift, -shift)), (hard, ~hard)

    population = draw_trials(world, POPULATION, rng)
    scores, halves = with_halves(population)
    eer = curve_of(scores, population.attack).eer
    truths = [100 * (curve_of(scores[half], population.attack[half]).eer / eer - 1) for half in halves]
    drawn = draw_trials(world, world.people, rng)
    sample = drawn.sample()
    held, widths = [], []
    for _ in range(repeats // 2):
        scores, halves = with_halves(drawn)
        overall = CurveRates(sample, scores, sample.everyone)
        for half, truth in zip(halves if overall.curve.eer else (), truths, strict=False):
            subset = CurveRates(sample, scores, half)
            low, high = deviation_rounds(subset, overall).interval(100 * (subset.curve.eer / overall.curve.eer - 1))
            held.append(low <= truth <= high)
            widths.append(high - low)
    return np.mean(held), np.mean(widths)


def groups_told_apart(world, repeats, shares=(0.5, 0.5), bpcers=None):
    """How often a column's groups are found to differ in APCER or BPCER. They are equal unless `bpcers` are given."""
    rng = np.random.default_rng(4)
    drawn = draw_trials(world, world.people, rng)
    people = np.column_stack([drawn.first, drawn.second])
    group = np.searchsorted(np.cumsum(shares) * world.people, drawn.first // 2 * 2, side="right")
    found = []
    for _ in range(repeats):
        wrong = (draw_scores(world, drawn, rng) >= 0) != drawn.attack
        if bpcers:
            refused = rng.random(world.people)[drawn.first] < np.array(bpcers)[group]
            wrong = np.where(drawn.attack, wrong, refused)
        questions = [
            Outcomes.among("column", rate, Trials(wrong[own], people[own]), {n: group[own] == n for n in set(group)})
            for rate, own in (("apcer", drawn.attack), ("bpcer", ~drawn.attack))
        ]
        found.append(any(difference.significant for difference in find_differences(questions)))
    return np.mean(found)


def main():
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print(f"| Set | {' | '.join(RATES)} | deviation | equal detectors told apart, by EER and BPCER10 | equal groups |")
    for name, world in WORLDS.items():
        cells = [f"{100 * held:.1f} ({100 * width:.0f})" for held, width in coverage(world, repeats).values()]
        held, width = deviation_coverage(world, repeats)
        detectors = [false_differences(world, repeats // 4, rate) for rate in ("eer", "bpcer10")]
        groups = [groups_told_apart(world, repeats, shares) for shares in ((0.5, 0.5), (0.5, 0.25, 0.15, 0.1))]
        cells += [f"{100 * held:.1f} ({width:.0f})"]
        cells += [", ".join(f"{100 * share:.1f}" for share in shares) for shares in (detectors, groups)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    found = groups_told_apart(World(100, 2.0, attempts=1), 5 * repeats, bpcers=(0.55, 0.25))
    print(f"A BPCER of 55% against 25%, with 50 people in each group, is found in {found:.1%} of sets.")


if __name__ == "__main__":
    main()
