from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from morphset.api.results import Results
from morphset.evaluation.judge import judge
from morphset.evaluation.metrics.comparison import positions
from morphset.evaluation.metrics.intervals import percent
from morphset.evaluation.results import Scored
from morphset.evaluation.scores import Scores
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import made_up, noisy

SMAD = made_up(people=24)


@pytest.fixture(scope="module")
def known():
    """Half the opencv morphs are missed, one bona fide image is flagged, and another fails."""
    values = np.where(SMAD.morph, 0.9, 0.1)
    values[[task.species == "opencv" and task.attributes["alpha"] == ("0.3",) for task in SMAD.tasks]] = 0.05
    values[np.flatnonzero(~SMAD.morph)[:2]] = 0.6, np.nan
    return judge(SMAD, [Scores("a", values), Scores("perfect", SMAD.morph * 1.0)])


def subset_of(result, attribute, value):
    return next(subset for subset in result.subsets if (subset.attribute, subset.value) == (attribute, value))


def test_apcer_by_method(known):
    result = known.detectors[0]
    assert {name: rate.value for name, rate in result.apcer_by_method.items()} == {"landmark": 0, "opencv": 0.5}
    assert result.rates["apcer_weighted"].value == 0.25
    assert result.rates["apcer_worst"].value == 0.5


def test_a_failure_counts_as_called_a_morph(known):
    result = known.detectors[0]
    assert result.failures == {"morph": 0, "bona_fide": 1}
    assert result.rates["bpcer"].value == 2 / 24
    assert result.rates["acer"].value == pytest.approx((0.25 + 2 / 24) / 2)


def test_each_alpha_has_all_rates_against_all_bona_fide_tasks(known):
    subset = subset_of(known.detectors[0], "alpha", "0.3")
    assert subset.rates.keys() == known.detectors[0].rates.keys()
    assert (subset.morphs, subset.bona_fide) == (24, 24)
    assert subset.rates["apcer_weighted"].value == 0.5


def test_deviation_is_relative_to_the_overall_eer(known):
    result = known.detectors[0]
    subset, overall = subset_of(result, "method", "landmark"), result.rates["eer"].value
    assert subset.deviation == pytest.approx(100 * (subset.eer.value - overall) / overall)
    assert subset.deviation_interval[0] <= subset.deviation < subset.deviation_interval[1]


def test_tiers(known):
    assert {name: len(tasks) for name, tasks in known.tiers.items()} == {"easy": 58, "medium": 14, "hard": 0}


def test_no_errors_leave_room_for_some(known):
    rates = known.detectors[1].rates
    assert all(rate.interval[1] - rate.interval[0] > 0.1 for rate in rates.values())
    assert str(rates["bpcer"]).startswith("0.0% [0.0, 1")


def test_a_rate_that_the_sample_cannot_resolve_says_what_it_needs(known):
    assert str(known.detectors[1].rates["bpcer100"]) == "n/a (needs 100 morph tasks)"


def test_tpr_takes_the_live_faces_as_positives():
    scores = noisy(SMAD, 1.5)
    fpr, tpr, _ = roc_curve(~SMAD.morph, -scores.values, drop_intermediate=False)
    rates = judge(SMAD, [scores]).detectors[0].rates
    assert rates["tpr_at_fpr_10"].value == pytest.approx(tpr[fpr <= 0.1].max())
    assert rates["tpr_at_fpr_1"].needs == "100 morph tasks"


def test_the_worst_methods_interval_lies_below_no_methods():
    """A method with few morphs and no errors may still be the worst."""
    tasks = [replace(task, species="rare") if task.task.startswith("m0l") else task for task in SMAD.tasks]
    values = np.where([task.species == "rare" for task in tasks], 1, noisy(SMAD, 1).values)
    result = judge(SMAD.with_tasks(tasks), [Scores("a", values)]).detectors[0]
    low, high = result.rates["apcer_worst"].interval
    assert high == result.apcer_by_method["rare"].interval[1]
    assert all(low >= rate.interval[0] and high >= rate.interval[1] for rate in result.apcer_by_method.values())


@pytest.fixture(scope="module")
def by_traits():
    cells = {0: "moles;freckles", 1: "scar", 2: "freckles"}
    benchmark = made_up(people=60, traits=lambda person: cells.get(person, "moles" if person < 30 else ""))
    return judge(benchmark, [noisy(benchmark, 1), noisy(benchmark, 2, "better", seed=1)], by=["traits"])


def test_a_cell_with_two_traits_is_in_both_groups(by_traits):
    counts = {one.value: one.bona_fide for one in by_traits.detectors[0].subsets if one.attribute == "traits"}
    assert counts == {"freckles": 2, "moles": 28, "scar": 1, "missing": 30}


@pytest.mark.parametrize(("value", "cause"), [("freckles", "fewer than 10 people"), ("missing", "missing")])
def test_tiny_and_missing_groups_get_an_interval_and_no_deviation(by_traits, value, cause):
    subset = subset_of(by_traits.detectors[0], "traits", value)
    assert subset.deviation is None
    assert cause in subset.no_deviation
    assert subset.eer.interval[1] > subset.eer.value
    assert value not in [mean.value for mean in by_traits.deviations]


def test_a_group_with_no_morphs_still_has_its_bpcer(by_traits):
    assert list(subset_of(by_traits.detectors[0], "traits", "scar").rates) == ["bpcer"]


def test_deviations_are_averaged_over_detectors_and_sorted(by_traits):
    means = [mean.deviation for mean in by_traits.deviations]
    assert means == sorted(means)
    first = by_traits.deviations[0]
    own = [subset_of(result, first.attribute, first.value).deviation for result in by_traits.detectors]
    assert first.deviation == pytest.approx(np.mean(own))


def test_a_column_with_a_value_for_each_person_is_refused():
    benchmark = made_up(people=202, traits=str)
    with pytest.raises(MorphsetError, match="202 values"):
        judge(benchmark, [noisy(benchmark, 1)], by=["traits"])


def test_the_ranking_gives_positions_and_the_range_that_the_sample_allows():
    benchmark = made_up(people=100)
    detectors = [noisy(benchmark, 1, "poor", 1), noisy(benchmark, 3, "good", 2), noisy(benchmark, 3, "as good", 3)]
    ranking = judge(benchmark, detectors).ranking
    assert [(place.rank, place.best, place.worst) for place in ranking] == [(1, 1, 2), (2, 1, 2), (3, 3, 3)]
    assert ranking[2].detector == "poor"


def test_the_paired_test_finds_a_steady_gain_that_the_intervals_hide():
    benchmark = made_up(people=100)
    evaluation = judge(benchmark, [noisy(benchmark, 1, "before"), noisy(benchmark, 1.5, "after")])
    before, after = (result.rates["eer"].interval for result in evaluation.detectors)
    assert after[1] > before[0]
    assert evaluation.comparisons[0].supported


def test_a_reversed_sign_gets_a_hint():
    reversed_scores = Scores("a", 1 - noisy(SMAD, 0.5).values)
    assert "high_is_bona_fide=True" in judge(SMAD, [reversed_scores]).detectors[0].remarks[0]


def test_scores_that_are_high_for_bona_fide_give_the_same_rates():
    clean = noisy(SMAD, 1.5)
    mirrored = Scores("mirrored", 1 - clean.values).meaning("bona_fide")
    first, second = judge(SMAD, [clean, mirrored]).detectors
    assert first.rates == second.rates
    assert second.threshold == 0.5


def test_a_set_that_names_nobody_says_what_its_intervals_assume():
    unnamed = SMAD.with_tasks(replace(task, people=()) for task in SMAD.tasks)
    assert "count as independent" in judge(unnamed, [noisy(SMAD, 1)]).notes[0]


def test_a_detector_that_fails_on_every_task_gets_its_commonest_cause_and_no_rates():
    broken = Scores("broken", np.full(72, np.nan), causes={"a time-out": 2, "no weights": 70})
    result = judge(SMAD, [broken, noisy(SMAD, 1)])
    assert [one.detector for one in result.detectors] == [place.detector for place in result.ranking] == ["noisy"]
    assert result.to_dict()["left_out"]["broken"].endswith("(70 tasks): no weights")
    with pytest.raises(MorphsetError, match=r"broken: It failed on all 72 tasks.*no weights"):
        Results([], [Scored(SMAD, [], result)]).raise_if_incomplete()


def test_a_caveat_stands_beside_the_figure():
    result = judge(SMAD, [noisy(SMAD, 1, "a"), noisy(SMAD, 2, "b")], caveats={"a": ["learnt from this camera"]})
    (line,) = [line for line in repr(result).splitlines() if "learnt from this camera" in line]
    assert percent(result.detector("a").rates["eer"].value) in line
    assert [row["Note"] for row in result.table("rates")[:2]] == ["learnt from this camera", ""]


def test_a_table_is_rows_of_plain_numbers(known):
    row = known.table("rates")[0]
    assert (row["Detector"], row["REJ BF"], row["BPCER100"]) == ("a", 1, None)
    assert row["EER"] == pytest.approx(100 * known.to_dict()["detectors"][0]["rates"]["eer"]["value"], abs=1e-4)


@pytest.mark.parametrize("high_means", ["attack", "bona_fide"])
@pytest.mark.parametrize(
    ("threshold", "rate", "limit"),
    [("dev", "bpcer", 0.1), ("dev:BSCER=5%", "bpcer", 0.05), ("dev:macer=0.2", "macer", 0.2)],
)
def test_a_threshold_from_dev_keeps_its_limit_there_and_is_used_on_the_test(threshold, rate, limit, high_means):
    dev = made_up(people=100)
    on_dev, on_test = (replace(noisy(one, 2, seed=seed), high_means=high_means) for seed, one in enumerate((dev, SMAD)))
    result = judge(SMAD, [on_test], threshold=threshold, dev=dev, dev_scores=[on_dev]).detectors[0]
    assert judge(dev, [on_dev], threshold=result.threshold).detectors[0].rate(rate).value == pytest.approx(limit)
    assert result.rate("bscer").value == np.mean(on_test.values[~SMAD.morph] >= on_test.sign * result.threshold)


def test_a_detector_without_a_dev_threshold_is_left_out():
    failing = replace(noisy(SMAD, 1, "failing"), values=np.where(np.arange(72) < 36, np.nan, 0.5))
    tested = [noisy(SMAD, 1, "failing"), noisy(SMAD, 1, "absent")]
    result = judge(SMAD, tested, threshold="dev", dev=SMAD, dev_scores=[failing])
    assert "no threshold gives" in result.failed["failing"]
    assert "no scores for the dev split" in result.failed["absent"]


@pytest.mark.parametrize("threshold", ["nan", "devil", "dev:5", "dev:eer=5%", float("inf")])
def test_a_threshold_that_means_nothing_is_refused(threshold):
    with pytest.raises(MorphsetError, match="threshold="):
        judge(SMAD, [noisy(SMAD, 1)], threshold=threshold, dev=SMAD)


def test_a_detector_that_refuses_more_women_draws_a_finding_unasked():
    benchmark = made_up(people=160)
    female = np.array([task.attributes["gender"] == ("female",) for task in benchmark.tasks])
    refused = np.random.default_rng(0).random(len(female)) < np.where(female, 0.55, 0.25)
    result = judge(benchmark, [Scores("biased", np.where(benchmark.morph | refused, 0.9, 0.1))])
    found = {one["rate"]: one for one in result.to_dict()["detectors"][0]["differences"]}
    assert (found["bpcer"]["column"], found["bpcer"]["groups"]) == ("gender", ["female", "male"])
    assert (found["bpcer"]["significant"], found["apcer"]["significant"]) == (True, False)
    assert "biased: By gender, BPCER differs" in repr(result)


def test_a_column_of_attacks_is_compared_in_apcer_alone():
    differences = judge(SMAD, [noisy(SMAD, 1)], by=["method"]).detectors[0].differences
    assert [one.rate for one in differences if one.column == "method"] == ["apcer"]


def test_a_rate_that_the_sample_cannot_bound_says_how_many_people_would():
    rate = judge(SMAD, [Scores("perfect", SMAD.morph * 1.0)]).detectors[0].rates["bpcer10"]
    assert str(rate) == "0.0% [no bound]"
    for people, is_bounded in ((rate.people_to_bound - 4, False), (rate.people_to_bound + 2, True)):
        larger = made_up(people)
        result = judge(larger, [Scores("perfect", larger.morph * 1.0)])
        assert (result.detectors[0].rates["bpcer10"].interval[1] < 1) == is_bounded
        assert ("BPCER10 (about" in repr(result)) != is_bounded


def ranges(result, rate, names):
    values = np.array([result.detector(name).rates[rate].value for name in names])
    return positions(values, np.array([result.rounds[name][rate].low for name in names]), result.people)


@pytest.mark.parametrize("rate", ["eer", "bpcer10", "bpcer20", "bpcer100"])
def test_a_perfect_detector_stands_above_a_useless_one_in_every_order(rate):
    result = judge(SMAD, [Scores("perfect", SMAD.morph * 1.0), Scores("useless", np.ones(72))])
    assert list(map(str, ranges(result, rate, ["perfect", "useless"]))) == ["1", "2"]


def test_unrelated_entries_leave_what_is_known_of_the_best_as_it_was():
    benchmark = made_up(people=100)
    result = judge(benchmark, [noisy(benchmark, 1.5, "a"), noisy(benchmark, 1, "b"), noisy(benchmark, -1, "poor", 1)])
    alone, among_many = ranges(result, "eer", "ab"), ranges(result, "eer", ["a", "b", *["poor"] * 499])
    assert list(map(str, alone)) == list(map(str, among_many[:2])) == ["1", "2"]
    assert str(among_many[-1]) == "3 [3, 501]"


def test_many_detectors_still_print_a_screenful():
    result = judge(SMAD, [Scores(f"d{n}", np.round(noisy(SMAD, 1, seed=n).values, 1)) for n in range(30)])
    lines = repr(result).splitlines()
    assert len(lines) < 45
    assert all(any(f" d{n} " in line for line in lines) for n in range(30))


def test_dmad_is_also_rated_on_the_accepted_attempts_and_against_the_matcher():
    """The detector knows only the morphs that the matcher refuses."""
    dmad = made_up(people=40, probes=2)
    refused = np.array([task.species == "opencv" for task in dmad.tasks])
    dmad = dmad.with_tasks(
        replace(task, attributes=task.attributes | {"accepted": ("no" if no else "yes",)})
        for task, no in zip(dmad.tasks, refused, strict=True)
    )
    result = judge(dmad, [Scores("lazy", refused * 1.0), noisy(dmad, 3, "matcher")])
    rows = {(row["Subset"], row["Detector"]): row for row in result.table("rates")}
    assert (rows["overall", "lazy"]["EER"], rows["accepted by the matcher", "lazy"]["EER"]) == (25, 50)
    assert rows["overall", "matcher"]["Note"] == "the line to beat"
    assert "EER, accepted" in repr(result)
    assert "No detector is shown to beat matcher" in repr(result)
