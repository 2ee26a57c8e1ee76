import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.coverage import WORLDS, coverage, deviation_coverage, false_differences
from morphset.evaluation.metrics.intervals import Bootstrap, percent


def share_interval(hits, people):
    return Bootstrap(people).rate(hits, np.ones(len(people), bool)).interval


def exact_interval(errors, people):
    return tuple(binomtest(errors, people).proportion_ci(method="exact"))


@pytest.mark.parametrize(("errors", "people"), [(0, 31), (1, 31), (12, 31), (31, 31), (0, 3), (40, 5000)])
def test_with_one_trial_a_person_it_is_clopper_pearson(errors, people):
    exact = exact_interval(errors, people)
    hits = np.arange(people) < errors
    assert share_interval(hits, [[str(person)] for person in range(people)]) == pytest.approx(exact, rel=0.12)


def test_more_probes_of_the_same_people_do_not_narrow_it():
    people = [[str(person)] for person in range(31)]
    assert share_interval(np.zeros(310), people * 10) == pytest.approx(share_interval(np.zeros(31), people))


def test_the_morphs_of_a_pair_count_once():
    pairs = [[f"a{pair}", f"b{pair}"] for pair in range(15)] * 8
    assert share_interval(np.zeros(120), pairs)[1] == pytest.approx(exact_interval(0, 15)[1], rel=0.1)


def test_morphs_of_everyone_with_everyone_count_no_more_than_their_people():
    pairs = [[str(first), str(second)] for first in range(20) for second in range(first)]
    assert share_interval(np.zeros(len(pairs)), pairs)[1] > exact_interval(0, 20)[1]


@pytest.mark.parametrize(
    "world",
    [
        "31 people, EER 2%",
        "8 people, EER 16%",
        "31 people, 8% always wrong, others never",
        "31 people, 5% always wrong, others rarely",
        "30 people, each in 6 pairs",
        "60 people, 6 equal methods",
    ],
)
def test_intervals_keep_their_coverage(world):
    """Of 100 sets, a true 95% interval misses over 10 about once in a hundred times."""
    for rate, (held, _) in coverage(WORLDS[world], repeats=100).items():
        assert held >= 0.9, rate


def test_intervals_are_not_needlessly_wide():
    """An exact binomial interval for 16% of 300 is 8.6 points wide."""
    widths = coverage(WORLDS["300 people, one attempt each"], repeats=10)
    assert widths["bpcer"][1] < 0.095
    assert widths["eer"][1] < 0.095


def test_equal_detectors_are_seldom_told_apart():
    assert false_differences(WORLDS["31 people, EER 16%"], repeats=80) <= 0.1


def test_a_deviations_interval_keeps_its_coverage():
    assert deviation_coverage(WORLDS["31 people, EER 16%"], repeats=50) >= 0.9


@pytest.mark.parametrize(("share", "shown"), [(0, "0.0"), (0.1234, "12.3"), (0.0002, "0.02"), (0.9997, "99.97")])
def test_a_rare_error_is_not_rounded_away(share, shown):
    assert percent(share) == shown
