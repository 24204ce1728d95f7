from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from qualipred.errors import InputError
from qualipred.performance.profile import load_profile, profile_from_json, profile_to_json
from qualipred.performance.references import PairCounts, ReferenceModel

POINTS = np.array([0.4, 0, -0.4])


def truth(rate, probe, reference):
    """A poor reference raises the FNMR of every probe, and the FMR of poor probes above all."""
    alone = -3 - 1.5 * probe if rate == "fnmr" else np.full_like(probe, -7.0)
    moved = -0.8 * reference if rate == "fnmr" else 0.7 * (probe - 1) * (reference - 1) / 2
    points = POINTS if rate == "fnmr" else -POINTS
    return expit(alone[:, None] + points), expit((alone + moved)[:, None] + points)


@pytest.fixture(scope="module")
def model():
    rng, pairs = np.random.default_rng(0), []
    for rate, trials in (("fnmr", 1), ("fmr", 200)):
        probe, reference = rng.uniform(-2, 1.5, (2, 8000))
        alone, together = truth(rate, probe, reference)
        counts = rng.binomial(trials, together), np.full(8000, float(trials)), np.arange(8000) % 400
        pairs.append(PairCounts(alone, probe[:, None], reference[:, None], *counts))
    return ReferenceModel.fit([0], pairs, 1)


def test_rates_against_a_reference_recover_a_known_truth(model):
    probe, covered = np.linspace(-1.8, 1, 15), []
    for rate, reference in product(("fnmr", "fmr"), np.linspace(-1.8, 1.2, 7)):
        alone, together = truth(rate, probe, np.full(15, reference))
        rates = np.repeat(alone.T[:, None], 3, axis=1)
        centre, low, high = model.apply(rates, rate, range(3), probe[:, None], np.array([[reference]]))[1]
        np.testing.assert_allclose(centre, together[:, 1], rtol=0.35)
        covered.append((low <= together[:, 1]) & (together[:, 1] <= high))
    assert np.mean(covered) > 0.9


def test_a_profile_without_a_reference_model_refuses_a_reference():
    profile = replace(load_profile(), references=None)
    with pytest.raises(InputError, match="against a good photo only"):
        profile.against(dict(zip(profile.feature_names, profile.support.typical, strict=True)))


def test_a_profile_against_a_reference_survives_its_file_and_doubts_an_unknown_one():
    shipped = load_profile()
    rng, points = np.random.default_rng(0), len(shipped.points)
    pairs = PairCounts(
        np.full((500, points), 0.1),
        *rng.normal(size=(2, 500, 1)),
        np.full((500, points), 3),
        np.full(500, 10.0),
        np.arange(500),
    )
    profile = replace(shipped, references=ReferenceModel.fit([0], [pairs, pairs], shipped.point()))
    typical = dict(zip(profile.feature_names, profile.support.typical, strict=True))
    against = profile.against(typical)
    stored = profile_from_json(profile_to_json(against)).predict(profile.support.typical)
    assert stored.fnmr == pytest.approx(against.predict(profile.support.typical).fnmr)
    assert stored.fnmr > profile.predict(profile.support.typical).fnmr and not stored.outside_range
    assert profile.against(typical | {"utility": -5.0}).predict(profile.support.typical).outside_range
