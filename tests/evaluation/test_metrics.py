import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_auc_score, roc_curve

from qualipred.evaluation.metrics import auc, calibration_error, cllr, eer, roc
from qualipred.evaluation.pools import observed_rate
from qualipred.evaluation.reject import ranking_gap, reject_curve
from qualipred.performance.counts import Counts

scores = st.lists(st.integers(0, 12), min_size=1, max_size=40)


@given(scores, scores)
def test_roc_and_auc_agree_with_scikit_learn(mated, non_mated):
    truth = [1] * len(mated) + [0] * len(non_mated)
    false, true, _ = roc_curve(truth, mated + non_mated, drop_intermediate=False)
    np.testing.assert_allclose(roc(mated, non_mated)[:2], [false, 1 - true], atol=1e-12)
    assert auc(mated, non_mated) == pytest.approx(roc_auc_score(truth, mated + non_mated))


def test_eer_and_cllr_of_known_distributions():
    normal = ndtri((np.arange(5000) + 0.5) / 5000)
    assert eer(normal + 2, normal) == pytest.approx(ndtr(-1), abs=1e-3)
    assert (eer([2, 3], [0, 1]), eer([1, 1], [1])) == (0, 0.5)
    assert cllr([0], [0]) == pytest.approx(1)
    assert cllr([np.log(3)], [np.log(1 / 7)]) == pytest.approx((np.log2(4 / 3) + np.log2(8 / 7)) / 2)


def test_calibration_error_is_the_mean_gap_over_tenths():
    predicted = np.repeat(np.arange(10) / 10, 10)
    errors = (np.tile(np.arange(10), 10) < 10 * predicted - 1e-9).astype(int)
    assert calibration_error(predicted, errors) == pytest.approx(0)
    assert calibration_error(predicted + 0.05, errors) == pytest.approx(0.05)


@given(st.integers(0, 1000))
def test_the_reject_curve_agrees_with_discarding_one_at_a_time(seed):
    rng = np.random.default_rng(seed)
    errors = rng.permutation(100) < 15
    badness = errors + rng.normal(size=100)
    naive, best = (
        [errors[np.argsort(-by)[gone:]].mean() for gone in range(96)] for by in (badness, 1.0 * errors)
    )
    curve = reject_curve(badness, errors)
    np.testing.assert_allclose([curve.error, curve.oracle], [naive, best], atol=1e-5)
    assert curve.gap == pytest.approx((sum(naive[:20]) - sum(best[:20])) / (20 * 0.15 - sum(best[:20])))


def test_ties_are_discarded_together_so_their_order_cannot_help():
    errors = np.arange(100) < 10
    assert ranking_gap(np.zeros(100), errors) == ranking_gap(np.zeros(100), errors[::-1]) == pytest.approx(1)
    assert ranking_gap(-np.arange(100), errors) == pytest.approx(0)
    assert np.isnan(ranking_gap(np.arange(100), np.zeros(100)))


def test_repeating_a_subjects_trials_does_not_narrow_the_observed_interval():
    errors, ones = (np.arange(50) < 10).astype(int)[:, None], np.ones(50, int)
    once = Counts(np.arange(50), ones, ones, errors, errors)
    np.testing.assert_allclose(
        observed_rate(Counts.concatenate([once] * 20), "fnmr"), observed_rate(once, "fnmr")
    )
