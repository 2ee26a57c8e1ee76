import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from morphset.evaluation.metrics.curves import curve_of, lowest_where

tied_scores = st.lists(st.integers(0, 6), min_size=1, max_size=40)


def both_ways(morphs, bona_fide):
    scores = np.array(morphs + bona_fide, float)
    labels = np.arange(len(scores)) < len(morphs)
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    return curve_of(scores, labels), fpr, tpr, roc_auc_score(labels, scores)


@given(tied_scores, tied_scores)
def test_the_curve_equals_scikit_learns_with_ties(morphs, bona_fide):
    curve, fpr, tpr, auc = both_ways(morphs, bona_fide)
    assert np.allclose(curve.bpcer[::-1], fpr)
    assert np.allclose(curve.apcer[::-1], 1 - tpr)
    assert curve.auc == pytest.approx(auc)


@given(tied_scores, tied_scores)
def test_an_operating_point_is_the_best_within_its_limit(morphs, bona_fide):
    curve, fpr, tpr, _ = both_ways(morphs, bona_fide)
    assert lowest_where(curve.bpcer, curve.apcer, 0.1) == pytest.approx(fpr[tpr >= 0.9 - 1e-9].min())
    assert lowest_where(curve.apcer, curve.bpcer, 0.1) == pytest.approx(1 - tpr[fpr <= 0.1 + 1e-9].max())


@given(tied_scores, tied_scores)
def test_the_eer_is_at_the_lowest_threshold_where_the_rates_are_closest(morphs, bona_fide):
    curve, fpr, tpr, _ = both_ways(morphs, bona_fide)
    gaps = np.abs(fpr + tpr - 1)
    assert curve.eer == pytest.approx(((fpr + 1 - tpr) / 2)[gaps < gaps.min() + 1e-9][-1])


def test_few_points_trace_a_long_curve():
    rng = np.random.default_rng(0)
    attack = np.arange(40_000) % 2 == 0
    curve = curve_of(rng.normal(size=len(attack)) + 2 * attack, attack)
    kept = curve.landmarks(300)
    assert len(kept) <= 600
    assert np.diff(curve.apcer[kept]).max() < 0.006
    assert np.diff(-curve.bpcer[kept]).max() < 0.006
