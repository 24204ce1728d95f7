import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import spearmanr

from benchmarks.simulation import Simulation, simulate
from qualipred.errors import InputError
from qualipred.performance.counts import OperatingPoints
from qualipred.performance.distribution import distribution
from qualipred.performance.profile import (
    Provenance,
    load_profile,
    profile_from_json,
    profile_to_json,
    save_profile,
)
from qualipred.performance.training import TrainSettings, fit_profile
from qualipred.quality.features import Feature

STORED = Path(__file__).parent / "data"
FACES = np.random.default_rng(5).uniform([-45, -60], [45, 60], (2000, 2))
ONE_POINT = OperatingPoints((0.001,), (float(ndtri(0.999)),))


def fitted(data, **settings):
    return fit_profile(data, Provenance("test", "simulated"), TrainSettings(**settings))[0]


@pytest.mark.parametrize(("irrelevant", "limit", "held"), [(0, 0.01, 0.94), (9, 0.012, 0.89)])
def test_the_default_recovers_a_known_asymmetric_surface(irrelevant, limit, held):
    profile = fitted(simulate(20_000, "turned from the light", irrelevant, non_mated=5).data(ONE_POINT))
    new = simulate(3000, "turned from the light", irrelevant, non_mated=1, seed=1)
    predicted = profile.predict(new.quality)
    assert np.abs(predicted.fnmr - new.truth).mean() < limit
    assert np.mean((predicted.fnmr_low <= new.truth) & (new.truth <= predicted.fnmr_high)) > held
    assert predicted.outside_range.mean() < 0.01


def test_a_dominant_feature_keeps_its_order_among_the_best_faces():
    rng = np.random.default_rng(0)
    base = simulate(5000, irrelevant=3, non_mated=5)
    utility = rng.uniform(0, 1, 5000)
    base.scores[:, 0] = 9 * utility + rng.normal(size=5000)
    data = replace(base, quality=base.quality.assign(utility=utility)).data(ONE_POINT)
    best = data.quality[utility > 0.75]
    predicted = fitted(data).predict(best)
    assert spearmanr(predicted.fnmr, best[:, -1])[0] < -0.9
    assert len(np.unique(predicted.fnmr)) == len(best)
    assert predicted.fnmr_high.min() > 0.001


def test_repeating_each_subjects_probes_does_not_narrow_the_intervals():
    once = simulate(500, non_mated=5).data(ONE_POINT)
    repeated = once[np.tile(np.arange(500), 8)]
    widths = [np.ptp(fitted(data).predict(FACES).of("fnmr"), axis=0).mean() for data in (repeated, once)]
    assert widths[0] > 0.9 * widths[1]


def test_both_methods_tell_left_from_right_and_validate_themselves(profile):
    left, frontal, right = profile.predict([[-38, 0], [0, 0], [38, 0]]).fnmr
    assert left > 2 * right > 2 * frontal
    assert profile.validation.calibration_error < 0.04
    assert profile.validation.ranking_gap < 0.55


def test_the_roc_never_runs_backwards_and_agrees_with_each_point(profile):
    roc = profile.roc(FACES * 1.5)
    assert (np.diff(roc.of("fnmr")) <= 0).all()
    assert (np.diff(roc.of("fmr")) >= 0).all()
    for rate in ("fnmr", "fmr"):
        centre, low, high = roc.of(rate)
        assert ((low >= 0) & (low <= centre) & (centre <= high) & (high <= 1)).all()
    for point, fmr in enumerate(profile.points.fmrs):
        np.testing.assert_allclose(
            profile.predict(FACES * 1.5, fmr).of("fnmr"), roc.of("fnmr")[..., point], atol=1e-12
        )


def test_the_papers_prediction_is_equation_14_clipped_and_flagged(paper):
    faces = FACES * 3
    fmr, fnmr = paper.model.mixtures[paper.point()].given(faces).mean()
    predicted = paper.predict(faces)
    np.testing.assert_allclose([predicted.fmr, predicted.fnmr], np.clip([fmr, fnmr], 0, 1), atol=1e-12)
    assert predicted.clipped.tolist() == ((fmr < 0) | (fnmr < 0) | (fnmr > 1)).tolist()
    assert predicted.clipped.any()


def test_beyond_the_data_there_is_no_validated_estimate(profile):
    predicted = profile.predict([[0, 0], [70, 0], [0, -1e300], [np.nan, 0]])
    assert predicted.outside_range.tolist() == [False, True, True, True]
    assert predicted.fnmr_high[1:3].tolist() == predicted.fmr_high[1:3].tolist() == [1, 1]
    assert np.isnan(predicted.fnmr).tolist() == [False, False, False, True]


def test_an_unseen_combination_is_outside_and_a_saturated_feature_is_not():
    data = simulate(1500, non_mated=5).data(ONE_POINT)
    data = replace(data, quality=data.quality @ [[1, 1], [0, 0.05]])
    profile = fitted(replace(data, features=(Feature("a", high=30), Feature("b", high=30))))
    assert profile.predict([[-40, -40], [-40, 25], [500, 900]]).outside_range.tolist() == [False, True, False]


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("mated_score", [99, -99, None])
def test_the_smallest_and_dullest_data_still_give_honest_rates(method, mated_score):
    rng = np.random.default_rng(0)
    base = simulate(30, non_mated=4)
    scores = base.scores.copy()
    scores[:, 0] = mated_score or scores[:, 0]
    quality = base.quality.assign(light=rng.integers(0, 2, 30))
    data = Simulation(quality, base.truth, base.subjects, base.references, scores).data()
    settings = TrainSettings(method, 0.01, forms=("VVI",), components=(1, 2), quantiles=4)
    profile, held_out = fit_profile(data, Provenance("small", "simulated"), settings, validate=True)
    predicted, observed = profile.predict(data.quality), data.counts.false_non_matches[:, 0].mean()
    assert abs(predicted.fnmr.mean() - observed) < 0.2
    assert (predicted.fnmr_high - predicted.fnmr_low).min() > 0.05
    assert np.isfinite(held_out.prediction.of("fnmr")).all()


@pytest.mark.parametrize("seed", [5, 9])
def test_a_handful_of_false_matches_is_not_explained_by_chance_features(seed):
    points = OperatingPoints((0.001, 0.003, 0.01), tuple(-ndtri([0.001, 0.003, 0.01])))
    profile = fitted(simulate(200, irrelevant=7, non_mated=19, seed=seed).data(points))
    assert profile.predict(simulate(2000, irrelevant=7, non_mated=1, seed=1).quality).fmr.max() < 0.02


def test_validation_marks_a_subject_unlike_all_others_as_outside_the_range():
    data = simulate(300, non_mated=5).data(ONE_POINT)
    stranger = data.counts.subjects == 0
    data = replace(data, quality=data.quality + np.outer(stranger, [150, 0]))
    held_out = fit_profile(data, Provenance("", ""), TrainSettings(), validate=True)[1]
    assert held_out.prediction.outside_range[stranger].all()
    assert held_out.prediction.outside_range[~stranger].mean() < 0.03


def test_the_distribution_has_the_predictions_mean_and_interval(profile):
    face, rates = [[-30, 20]], np.linspace(0.0005, 0.9995, 1000)
    whole = distribution(profile, face)
    mass = whole.density(rates)[:, 0] / 1000
    assert mass @ rates == pytest.approx(profile.predict(face).fnmr[0], abs=2e-3)
    assert mass[(rates > whole.low[0]) & (rates < whole.high[0])].sum() == pytest.approx(0.95, abs=0.015)
    assert rates[mass.argmax()] == pytest.approx(whole.mode[0], abs=2e-3)


def test_a_saved_profile_predicts_exactly_the_same(profile, tmp_path):
    save_profile(profile, tmp_path / "p.json")
    np.testing.assert_array_equal(
        load_profile(tmp_path / "p.json").roc(FACES).of("fmr"), profile.roc(FACES).of("fmr")
    )


def test_the_seed_alone_decides_the_profile():
    data = simulate(300, non_mated=5).data(ONE_POINT)
    assert (
        profile_to_json(fitted(data))
        == profile_to_json(fitted(data))
        != profile_to_json(fitted(data, seed=1))
    )


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("default", [0.200612, 0.0912988, 0.385412, 0.00143438]),
        ("paper", [0.271906, 0.0571419, 0.439581, 0.00165823]),
    ],
)
def test_profiles_of_format_1_still_predict_what_they_did(method, expected):
    predicted = load_profile(STORED / f"format-1-{method}.json").predict([-30, 20])
    assert [*predicted.of("fnmr")[:, 0], predicted.fmr[0]] == pytest.approx(expected, rel=1e-4)


def test_a_profile_of_format_1_keeps_its_unbiased_assessor_and_its_measures():
    profile = load_profile(STORED / "format-1-unbiased.json")
    face = profile.unbiased.apply(np.array([[-20, -30]]))
    assert distribution(profile, face, "eer").mean[0] == pytest.approx(0.056907, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: [content], "not a Qualipred profile"),
        (lambda content: content | {"version": 2}, "Update Qualipred"),
        (lambda content: content | {"support": None}, "damaged at support"),
        (lambda content: content | {"features": content["features"][:1]}, "do not fit together"),
        (lambda content: content | {"default_fmr": 0.5}, "do not fit together"),
    ],
)
def test_a_damaged_profile_is_refused_on_opening(default, change, cause):
    with pytest.raises(InputError, match=cause):
        profile_from_json(json.dumps(change(json.loads(profile_to_json(default)))))


def test_another_assessors_features_and_an_unknown_fmr_are_refused(default):
    with pytest.raises(InputError, match="Measure them again"):
        replace(default, assessor_identity="one").check_assessor("another")
    with pytest.raises(InputError, match="no operating point"):
        default.predict(FACES, 0.5)
