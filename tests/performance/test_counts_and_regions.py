import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from qualipred.errors import InputError
from qualipred.performance.counts import (
    STANDARD_FMRS,
    OperatingPoints,
    count_errors,
    operating_points,
    subject_folds,
)
from qualipred.performance.paper_model import training_draws
from qualipred.performance.regions import credible_interval, quantile_regions, tree_regions


@given(st.integers(0, 10_000), st.booleans())
def test_counts_agree_with_a_loop_over_the_scores(seed, distances):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random(200) < 0.1, np.nan, rng.integers(0, 8, 200))
    probe, mated = rng.integers(0, 5, 200), rng.random(200) < 0.3
    points = OperatingPoints((0.01, 0.1), (2, 5) if distances else (5, 2), distances)
    counts = count_errors(probe, scores, mated, list("aabbc"), points)
    for row, (point, threshold) in [(row, each) for row in range(5) for each in enumerate(points.thresholds)]:
        match = scores <= threshold if distances else scores >= threshold
        assert counts.false_non_matches[row, point] == ((probe == row) & mated & ~match).sum()
        assert counts.false_matches[row, point] == ((probe == row) & ~mated & match).sum()


@given(st.lists(st.integers(-30, 30), min_size=100, max_size=300))
def test_a_threshold_is_the_loosest_that_keeps_its_fmr_even_with_ties(scores):
    scores = np.array(scores, float)
    points = operating_points(scores)
    assert points.fmrs == tuple(fmr for fmr in STANDARD_FMRS if fmr * len(scores) >= 1)
    for fmr, threshold in zip(points.fmrs, points.thresholds, strict=True):
        assert np.mean(scores >= threshold) <= fmr < np.mean(scores >= scores[scores < threshold].max())


def test_folds_never_split_a_subject():
    subjects = np.repeat(np.arange(23), 4)
    folds = subject_folds(subjects, 5, 0).reshape(23, 4)
    assert (folds == folds[:, :1]).all()
    assert sorted(np.bincount(folds[:, 0])) == [4, 4, 5, 5, 5]


def test_the_papers_training_set_is_2000_draws_from_100_overlapping_regions(simulation):
    data = simulation.data()
    regions = quantile_regions(data.quality)
    low, high = np.quantile(data.quality, [0, 2 / 11], axis=0)
    assert len(regions) == 100
    assert (
        regions[0].tolist()
        == np.flatnonzero(((data.quality >= low) & (data.quality <= high)).all(axis=1)).tolist()
    )
    assert [
        each.shape
        for each in training_draws(regions, data.quality, data.counts, 20, np.random.default_rng(0))
    ] == [(2000, 4)] * 8

    draws = training_draws(regions[:1], data.quality, data.counts, 50_000, np.random.default_rng(0))[2]
    inside, counts = data.quality[regions[0]], data.counts[regions[0]]
    tallies = [(errors[:, 2].sum(), trials.sum()) for errors, trials in map(counts.of, ("fmr", "fnmr"))]
    posteriors = [beta(m + 1, n - m + 1) for m, n in tallies]
    np.testing.assert_allclose(
        draws.mean(axis=0), [*inside.mean(axis=0), *(p.mean() for p in posteriors)], rtol=0.01
    )
    np.testing.assert_allclose(
        draws.std(axis=0), [*inside.std(axis=0), *(p.std() for p in posteriors)], rtol=0.02
    )


def test_a_grid_over_many_features_is_refused():
    with pytest.raises(InputError, match=r"10\^9 regions"):
        quantile_regions(np.zeros((100, 9)))


def test_leaves_hold_150_to_200_probes_on_average_and_follow_the_errors():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(6000, 4))
    trees, importance = tree_regions(quality, (quality[:, 2] > 0.5) ^ (rng.random(6000) < 0.1), 5, 0)
    assert 150 <= np.mean([len(members) for tree in trees for members in tree]) <= 200
    assert importance[2] > 0.9


def test_the_credible_interval_holds_95_per_cent_of_the_posterior():
    low, high = credible_interval(np.array(3.0), np.array(40.0))
    assert beta(4, 38).cdf([low, high]) == pytest.approx([0.025, 0.975])
