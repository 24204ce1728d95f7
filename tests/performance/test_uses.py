from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from benchmarks.simulation import SURFACES, simulate
from qualipred.evaluation.metrics import fnmr_at
from qualipred.performance.adaptive import adaptive_thresholds
from qualipred.performance.fusion import fuse, normalised_scores
from qualipred.performance.limits import limiting_factors, limiting_pair
from qualipred.performance.profile import Provenance, load_profile
from qualipred.performance.surface import components, surface
from qualipred.performance.training import TrainSettings, fit_profile
from qualipred.performance.wording import missed
from qualipred.quality.features import Feature


@pytest.fixture(scope="module")
def summarised():
    """A profile in which a utility that knows the truth leaves yaw and light nothing to explain."""
    simulation = simulate(3000, non_mated=20)
    utility = -ndtri(simulation.truth) + np.random.default_rng(0).normal(0, 0.05, 3000)
    data = replace(simulation, quality=simulation.quality.assign(utility=utility)).data()
    features = (Feature("yaw", ideal=0), Feature("light", ideal=0), Feature("utility", summary=True))
    return fit_profile(replace(data, features=features), Provenance("", ""), TrainSettings())[0]


def face(yaw, light):
    return [yaw, light, -ndtri(SURFACES["lopsided bowl"](np.array(yaw), np.array(light)))]


def test_the_cause_is_found_behind_a_summary_feature(summarised):
    turned = limiting_factors(summarised, face(-40, 5))
    assert [limit.feature.name for limit in turned] == ["yaw"]
    assert turned[0].gain == pytest.approx(0.51 - 0.03, abs=0.08)
    assert limiting_factors(summarised, face(3, 58))[0].feature.name == "light"


def test_a_persons_two_worst_faults_are_named_the_worse_first(summarised):
    assert limiting_pair(summarised, [face(-40, 5), face(-35, 10)]) == ("yaw", "light")
    assert limiting_pair(summarised, [face(3, 58), [np.nan] * 3]) == ("light", "yaw")


@pytest.mark.parametrize("averaged", [False, True])
def test_a_map_gives_no_rate_for_what_cannot_be_or_was_not_seen(averaged):
    shipped = load_profile()
    through = None if averaged else shipped.support.typical
    grid = surface(shipped, "yaw", "occlusion", None, through, 14, (-130, 130), (-0.1, 1.2))
    rated = ~grid.prediction.outside_range
    assert rated.any() and np.abs(grid.x[rated.any(axis=0)]).max() <= 90
    assert 0 <= grid.y[rated.any(axis=1)].min() <= grid.y[rated.any(axis=1)].max() <= 1
    grid = surface(shipped, "yaw", "exposure", through=through, size=3)
    assert -90 <= grid.x[0] < grid.x[-1] <= 90 and 0 <= grid.y[0] < grid.y[-1] <= 1
    large = surface(shipped, "yaw", "face_size_px", None, through, 3, (-5, 5), (100, 300))
    assert not large.prediction.outside_range.any()


def test_without_an_ideal_value_the_best_one_is_found(default):
    limit = limiting_factors(default, [-40, 5])[0]
    assert limit.feature.name == "yaw"
    assert abs(limit.mended_value) < 15


def test_the_averaged_surface_is_the_true_one(summarised):
    grid = surface(summarised, "yaw", "light", size=12, x_range=(-40, 40), y_range=(-50, 50))
    truth = SURFACES["lopsided bowl"](*np.meshgrid(grid.x, grid.y))
    assert np.abs(grid.prediction.fnmr - truth).mean() < 0.03
    assert not grid.prediction.outside_range.any()
    assert surface(summarised, "yaw", "light", size=3, x_range=(-90, 0)).prediction.outside_range[1, 0]


def test_dark_frontal_photos_do_not_make_a_frontal_pose_look_bad():
    simulation = simulate(3000, non_mated=5)
    rng = np.random.default_rng(1)
    dark = rng.random(3000) * np.where(simulation.quality["yaw"].abs() < 10, 1, 0.3)
    simulation.scores[:, 0] -= 3 * dark
    data = replace(simulation, quality=simulation.quality.assign(dark=dark)).data()
    profile = fit_profile(data, Provenance("", ""), TrainSettings())[0]
    frontal, _, turned = surface(profile, "yaw", "light", size=3, x_range=(0, 30)).prediction.fnmr[1]
    assert frontal < turned


@pytest.mark.parametrize("up", ["light", "utility"])
def test_a_slice_passes_through_the_faces_own_number(summarised, up):
    chosen = [-20, 30, 0.9]
    height = chosen[summarised.feature_names.index(up)]
    grid = surface(summarised, "yaw", up, None, chosen, 3, (-30, -10), (height - 1, height + 1))
    assert grid.prediction.fnmr[1, 1] == pytest.approx(summarised.predict(chosen).fnmr[0])


def test_components_are_in_the_features_own_units(profile):
    plane = components(profile, "light", "yaw")
    variance = plane.weights @ (plane.means**2 + np.diagonal(plane.covariances, axis1=1, axis2=2))
    np.testing.assert_allclose(np.sqrt(variance), np.array([120, 90]) / np.sqrt(12), rtol=0.15)


def test_the_adaptive_threshold_holds_the_fmr_where_the_fixed_one_drifts(default):
    light = np.array([-50, 0, 50])
    adapted = adaptive_thresholds(default, np.column_stack([np.zeros(3), light]), 0.01)
    fixed = ndtr(0.4 * light / 60 - default.threshold(0.01))
    assert fixed[2] > 4 * fixed[0]
    np.testing.assert_allclose(ndtr(0.4 * light / 60 - adapted.threshold), 0.01, rtol=0.15)
    assert adapted.held.all()


def test_a_face_outside_the_range_never_gets_a_looser_threshold(default):
    adapted = adaptive_thresholds(default, [[0, -500], [np.nan, 0]])
    np.testing.assert_allclose(adapted.threshold, default.threshold())
    assert not adapted.held.any()


def test_fusion_trusts_each_recognizer_where_it_is_good():
    def pair(seed):
        """One recognizer that fails on faces turned left, and one on faces turned right."""
        first = simulate(3000, non_mated=60, seed=seed)
        noise = np.random.default_rng(seed + 9).normal(size=(2, *first.scores.shape))
        noise[:, :, 0] += 2.2 + np.array([[1], [-1]]) * first.quality["yaw"].to_numpy() / 20
        return replace(first, scores=noise[0]), replace(first, scores=50 + 10 * noise[1])

    profiles = [fit_profile(each.data(), Provenance("", ""), TrainSettings())[0] for each in pair(0)]
    new = pair(1)
    fusion = fuse(profiles, [each.quality for each in new], [each.scores for each in new])
    singles = [normalised_scores(p.points, each.scores) for p, each in zip(profiles, new, strict=True)]
    fused, plain, *alone = (fnmr_at(s[:, 0], s[:, 1:], 0.01) for s in (fusion.scores, sum(singles), *singles))
    assert fused < 0.8 * plain < min(alone)
    assert np.corrcoef(fusion.weights[:, 0], new[0].quality["yaw"])[0, 1] > 0.9
    assert fusion.scores[:, 1:].std() == pytest.approx(1, abs=0.1)


def test_rates_in_words_never_claim_certainty():
    assert missed(0.04, 0.021, 0.07) == "Risk of a missed match 4% (2–7%)"
    assert missed(1e-5, 0, 0.004) == "Risk of a missed match <0.1% (0–0.4%)"
    assert missed(0.04, 0, 1, outside_range=True) == "No validated estimate"
