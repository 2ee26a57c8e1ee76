import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphset.evaluation.metrics.detection import evaluate
from morphset.evaluation.scores import Scores
from morphset.hosting.engine.totals import Summary
from morphset.hosting.messages import FEWEST_IMAGES, METRICS
from tests.hosting.helpers import made_up_benchmark

BENCHMARK = made_up_benchmark()


def totals_of(scores, benchmark=BENCHMARK, public=False):
    return Summary(benchmark, np.asarray(scores, float), public).totals()


def ordinary_scores(benchmark):
    return np.random.default_rng(0).normal(1.5 * benchmark.morph)


def test_an_ordinary_detector_gets_the_rates_that_evaluate_gives():
    benchmark = made_up_benchmark(people=200)
    scores = ordinary_scores(benchmark)
    (expected,) = evaluate(benchmark, [Scores("detector", scores)]).detectors
    totals = totals_of(scores, benchmark)
    for metric in METRICS:
        rate = totals.rates[metric]
        assert rate.value == pytest.approx(expected.rates[metric].value, abs=1e-4)
        assert (rate.low, rate.high) == pytest.approx(expected.rates[metric].interval, abs=0.01)
    assert len(totals.histogram.morph) > 20


@pytest.mark.parametrize("probes", [1, 6])
@pytest.mark.parametrize("mark", [0.0, 1.0, 1e300, np.nan])
def test_singling_out_an_image_gives_the_same_result_whatever_its_label(mark, probes):
    benchmark = made_up_benchmark(probes=probes)
    results = []
    for image in ("morph7", "bona_fide7"):
        scores = np.array([mark if task.image == image else 0.5 for task in benchmark.tasks])
        summary = Summary(benchmark, scores)
        results.append((summary.totals(), summary.rounds()))
    assert results[0] == results[1]


@pytest.mark.parametrize("public", [False, True])
@given(st.lists(st.one_of(st.floats(allow_infinity=False), st.floats(0, 1), st.just(np.nan)), min_size=80, max_size=80))
def test_no_bin_describes_too_few_images(public, scores):
    totals = totals_of(scores, public=public)
    histogram = totals.histogram
    assert (np.diff(histogram.edges) > 0).all()
    assert sum(histogram.morph) + (totals.failures.morph or 0) == 40
    for morphs, bona_fide in zip(histogram.morph, histogram.bona_fide, strict=True):
        assert morphs + bona_fide >= FEWEST_IMAGES or totals.failures.total == 80
        assert 1 not in (morphs, bona_fide)


def test_on_a_public_release_the_eer_and_the_curve_never_differ_by_one_task():
    """One task scores between two halves. Figures from both sides of it would give its label away."""
    by_image = {f"{label}{n}": float(n >= 20) for label in ("morph", "bona_fide") for n in range(40)}
    by_image |= {"morph0": 1.0, "bona_fide30": 0.5}
    totals = totals_of([by_image[task.image] for task in BENCHMARK.tasks], public=True)
    missed_morphs, _ = totals.histogram.morph
    _, rejected_bona_fide = totals.histogram.bona_fide
    assert totals.rates["eer"].value == (missed_morphs + rejected_bona_fide) / 80


@pytest.mark.parametrize("people", [6, 12, 40])
def test_a_balanced_public_release_keeps_its_exact_eer(people):
    benchmark = made_up_benchmark(people)
    scores = ordinary_scores(benchmark)
    assert (
        totals_of(scores, benchmark, public=True).rates["eer"].value == totals_of(scores, benchmark).rates["eer"].value
    )


def test_the_digits_of_a_score_do_not_come_back():
    scores = ordinary_scores(BENCHMARK).round(2) + 0.00031415926
    assert "1415" not in totals_of(scores).model_dump_json()


def test_many_failures_are_counted_by_class_and_as_morphs():
    scores = BENCHMARK.morph.astype(float)
    scores[:20] = np.nan
    totals = totals_of(scores)
    assert (totals.failures.morph, totals.failures.bona_fide) == (10, 10)
    assert totals.rates["bpcer10"].value == 0.25


def test_a_subset_is_shown_only_if_it_and_the_rest_are_large():
    subsets = totals_of(ordinary_scores(BENCHMARK)).subsets
    assert [(subset.attribute, subset.value) for subset in subsets] == [("gender", "F"), ("gender", "M")]
