import numpy as np
import pytest
from scipy.stats import hypergeom

from benchmarks.coverage import HARD, World, groups_told_apart
from morphset.evaluation.metrics.differences import Outcomes, Trials, find_differences, not_shown
from morphset.evaluation.metrics.impostors import Impostors
from morphset.manifests.records import Threshold


def group(errors, people, attempts=1):
    """Each person's attempts end alike."""
    person = np.repeat(np.arange(people), attempts)
    return Trials(person < errors, np.column_stack([person, person]))


def bpcer(column="gender", **groups):
    return Outcomes(column, "bpcer", groups, np.concatenate([one.errors for one in groups.values()]).mean())


def test_a_gap_comes_with_its_p_value_interval_ratio_and_sentence():
    (found,) = find_differences([bpcer(male=group(10, 40), female=group(22, 40))])
    assert (found.groups, found.significant) == (["female", "male"], True)
    assert found.p == pytest.approx(2 * hypergeom.sf(22, 80, 32, 40) + hypergeom.pmf(22, 80, 32, 40))
    assert found.gap_interval == pytest.approx((0.085, 0.479), abs=0.002)
    assert found.ratio == pytest.approx(0.55 / 0.4)
    assert "55.0% for female against 25.0% for male, a gap of 30.0 points" in found.sentence()


def test_more_attempts_of_the_same_people_are_no_more_evidence():
    once, often = (find_differences([bpcer(a=group(3, 20, n), b=group(7, 20, n))])[0] for n in (1, 30))
    assert often.p == pytest.approx(once.p, rel=0.02)
    assert not often.significant


def test_further_tests_and_further_groups_are_corrected_for():
    two = {"a": group(10, 40), "b": group(22, 40)}
    (alone,) = find_differences([bpcer(**two)])
    beside, _ = find_differences([bpcer(**two), bpcer("age", a=group(5, 40), b=group(6, 40))])
    (among_three,) = find_differences([bpcer(**two, c=group(16, 40))])
    assert (beside.p, among_three.p) == pytest.approx((2 * alone.p, 3 * alone.p))


def test_what_could_not_be_seen_is_said():
    questions = [bpcer(a=group(20, 50), b=group(20, 50)), bpcer("age", old=group(4, 4), missing=group(0, 50))]
    gender, age = not_shown(["gender", "age"], find_differences(questions))
    assert "too small to see gaps below 27 points in BPCER" in gender
    assert "no two groups of 5 people" in age


@pytest.mark.parametrize(
    ("world", "shares"),
    [(World(100, 1.5, personal=0.9), (0.5, 0.5)), (HARD["30 people, each in 6 pairs"], (0.5, 0.3, 0.2))],
)
def test_equal_groups_are_seldom_told_apart(world, shares):
    assert groups_told_apart(world, 300, shares) <= 0.06


def test_55_against_25_percent_is_found_with_50_people_in_each_group():
    assert groups_told_apart(World(100, 2.0, attempts=1), 300, bpcers=(0.55, 0.25)) >= 0.7


@pytest.mark.parametrize(("lookalikes", "significant"), [("many", True), ("one person", False)])
def test_false_matches_differ_only_if_many_people_cause_them(lookalikes, significant):
    scores = np.zeros((100, 100))
    if lookalikes == "many":
        scores[:50, :50] = np.random.default_rng(0).random((50, 50)) < 0.04
    else:
        scores[0, :50] = scores[:50, 0] = 1
    impostors = Impostors([], {"m": scores}, ~np.eye(100, dtype=bool))
    groups = {"a": list(range(50)), "b": list(range(50, 100))}
    (found,) = find_differences([impostors.outcomes("m", Threshold(value=0.5, is_similarity=True), "age", groups)])
    assert found.rates["a"] == pytest.approx(0.04, abs=0.01)
    assert found.significant == significant
