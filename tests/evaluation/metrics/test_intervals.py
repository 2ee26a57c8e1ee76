import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

from benchmarks.coverage import HARD, ORDINARY, World, coverage, deviation_coverage, false_differences
from morphset.evaluation.metrics.intervals import Bootstrap, percent
from morphset.evaluation.metrics.rates import CurveRates, Sample
from tests.evaluation.made_up import made_up, noisy


def share_interval(hits, people):
    return Bootstrap(people).rate(hits, np.ones(len(people), bool)).interval


def exact_interval(errors, people):
    """The mid-p interval of a binomial share."""

    def bound(tail):
        return brentq(lambda p: binom.cdf(errors, people, p) - binom.pmf(errors, people, p) / 2 - tail, 0, 1)

    return bound(0.975) if errors else 0, bound(0.025) if errors < people else 1


@pytest.mark.parametrize(("errors", "people"), [(0, 31), (1, 31), (12, 31), (31, 31), (0, 3), (40, 5000)])
def test_with_one_trial_a_person_it_is_near_the_mid_p_interval(errors, people):
    low, high = exact_interval(errors, people)
    hits = np.arange(people) < errors
    found = share_interval(hits, [[str(person)] for person in range(people)])
    assert found == pytest.approx((low, high), abs=0.06 * (high - low))


def test_more_probes_of_the_same_people_do_not_narrow_it():
    people = [[str(person)] for person in range(31)]
    assert share_interval(np.zeros(310), people * 10) == pytest.approx(share_interval(np.zeros(31), people))


def test_the_morphs_of_a_pair_count_once():
    pairs = [[f"a{pair}", f"b{pair}"] for pair in range(15)] * 8
    assert share_interval(np.zeros(120), pairs)[1] == pytest.approx(exact_interval(0, 15)[1], rel=0.1)


def test_morphs_of_everyone_with_everyone_count_no_more_than_their_people():
    pairs = [[str(first), str(second)] for first in range(20) for second in range(first)]
    assert share_interval(np.zeros(len(pairs)), pairs)[1] > exact_interval(0, 20)[1]


def test_very_many_different_pairs_get_the_spread_that_their_people_cause():
    """A pair errs if its first person is one of 60 in 300. So the rate is as uncertain as a share of 300 people."""
    pairs = [(first, (first + step) % 300) for first in range(300) for step in range(1, 21)]
    hits = np.array([first % 5 == 0 for first, _ in pairs])
    low, high = share_interval(hits, [list(map(str, pair)) for pair in pairs])
    assert (low, high) == pytest.approx(exact_interval(60, 300), abs=0.01)


@pytest.mark.parametrize(
    "world", ["8 people, EER 16%", "31 people, 8% always wrong, others never", "30 people, each in 6 pairs"]
)
def test_intervals_keep_their_coverage_on_hard_sets(world):
    """Of 100 sets, a true 95% interval misses over 10 about once in a hundred times."""
    for rate, (held, _) in coverage(HARD[world], repeats=100).items():
        assert held >= 0.9, rate


def test_intervals_on_ordinary_sets_cover_neither_less_nor_much_more_than_they_say():
    found = coverage(ORDINARY["60 people, scores in whole steps"], repeats=400)
    assert 0.94 <= np.mean([held for held, _ in found.values()]) <= 0.98


def test_intervals_are_not_needlessly_wide():
    """An exact binomial interval for 16% of 300 is 8.6 points wide."""
    widths = coverage(ORDINARY["300 people, one attempt each"], repeats=10)
    assert widths["bpcer"][1] < 0.086
    assert widths["eer"][1] < 0.086


def test_the_rounds_near_an_operating_point_are_those_of_the_whole_curve(monkeypatch):
    benchmark = made_up(people=200)
    sample, scores = Sample(benchmark.tasks), noisy(benchmark, 2).values
    near = CurveRates(sample, scores, sample.everyone).all()
    monkeypatch.setattr("morphset.evaluation.metrics.rates._STEPS", 1000)
    for name, rate in CurveRates(sample, scores, sample.everyone).all().items():
        assert near[name].interval == pytest.approx(rate.interval, abs=0.015), name


def test_equal_detectors_are_seldom_told_apart():
    assert false_differences(ORDINARY["31 people, EER 16%"], repeats=60) <= 0.06


def test_a_deviations_interval_keeps_its_coverage_and_is_narrow():
    """One half has an EER of about 26%, and the other of 2%. The deviations are about +90 and -90."""
    held, width = deviation_coverage(World(60, 1.3, attempts=1), repeats=60, shift=1.5)
    assert held >= 0.9
    assert width < 90


@pytest.mark.parametrize(("share", "shown"), [(0, "0.0"), (0.1234, "12.3"), (0.0002, "0.02"), (0.9997, "99.97")])
def test_a_rare_error_is_not_rounded_away(share, shown):
    assert percent(share) == shown
