import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal

from qualipred.performance.covariance import FORMS
from qualipred.performance.em import Points, select_mixture
from qualipred.performance.mixture import Mixture

MCLUST = json.loads((Path(__file__).parent / "data/mclust.json").read_text("utf-8"))
"""Recorded by python -m benchmarks.mixtures --record."""


@pytest.mark.parametrize("case", MCLUST)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reaches_mclusts_answer_from_the_same_start(case, form):
    recorded = MCLUST[case]
    fit = Points(np.array(recorded["data"])).fit(form, np.array(recorded["start"]), tolerance=1e-11)
    assert [fit.log_likelihood, fit.bic] == pytest.approx(recorded["log_likelihood_and_bic"][form], abs=1e-5)


def test_bic_finds_the_form_and_size_that_made_the_data():
    rng = np.random.default_rng(0)
    data = np.concatenate(
        [rng.normal(centre, size, (200, 3)) for centre, size in ((0, 0.5), (6, 1), (14, 2))]
    )
    assert select_mixture(data, components=range(1, 6))[1].chosen == ("VII", 3)


def test_a_collapsing_component_gives_no_fit():
    data = np.vstack([np.random.default_rng(0).normal(size=(50, 2)), np.full((5, 2), 30.0)])
    assert Points(data).fit("VVV", np.arange(55) // 50) is None


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 3))
def test_the_conditional_is_the_joint_density_over_its_integral(seed, components, features):
    rng = np.random.default_rng(seed)
    roots = rng.normal(0, 0.5, (components, features + 1, features + 1))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.2 * np.eye(features + 1)
    mixture = Mixture(rng.dirichlet([3] * components), rng.normal(size=roots.shape[:2]), covariances)
    quality, r = rng.normal(size=features), np.linspace(-15, 15, 6001)
    grid = np.column_stack([np.tile(quality, (len(r), 1)), r])
    parts = zip(mixture.weights, mixture.means, covariances, strict=True)
    mass = sum(weight * multivariate_normal(mean, covariance).pdf(grid) for weight, mean, covariance in parts)
    mass /= mass.sum()

    conditional = mixture.given(quality[None])
    np.testing.assert_allclose(conditional.density(r[:, None])[:, 0] * 0.005, mass, atol=1e-9)
    assert conditional.mean()[0, 0] == pytest.approx(mass @ r, abs=1e-6)
    assert conditional.mean_rate()[0] == pytest.approx(mass @ expit(r), abs=2e-3)
    assert np.interp(conditional.mode()[0], r, mass) == pytest.approx(mass.max(), rel=1e-3)
    for level in (0.025, 0.975):
        assert conditional.quantile(level)[0] == pytest.approx(
            r[np.searchsorted(mass.cumsum(), level)], abs=0.01
        )


def test_a_value_is_beyond_a_mixture_only_if_it_is_far_from_every_component():
    rng = np.random.default_rng(0)
    roots, values = rng.normal(size=(4, 3, 3)), 4 * rng.normal(size=(500, 3))
    mixture = Mixture(np.full(4, 0.25), 3 * rng.normal(size=(4, 3)), roots @ roots.mT + np.eye(3))
    offsets = values - mixture.means[:, None]
    far = np.einsum("kna,kab,knb->kn", offsets, np.linalg.inv(mixture.covariances), offsets).min(axis=0) > 9
    assert 50 < far.sum() < 450 and mixture.beyond(values, 9).tolist() == far.tolist()
