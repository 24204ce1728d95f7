import numpy as np
import pytest

from qualipred.performance.default_model import Terms
from qualipred.performance.splines import Basis, Interactions


@pytest.mark.parametrize("interacting", [(), (2,), (2, 0, 3)])
@pytest.mark.parametrize("share_kept", [0, 0.5, 1])
def test_a_weighted_sum_is_that_of_the_terms_written_out(interacting, share_kept):
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(200, 4))
    terms = Terms(Basis.at_quantiles(quality, 3), Interactions.among(quality, interacting, 4))
    shape = 3, len(terms.groups())
    weights = rng.normal(size=shape) * (rng.random(shape[1]) < share_kept)
    assert terms.weighted(weights, 3 * quality) == pytest.approx(
        weights @ terms.expand(3 * quality), abs=1e-10
    )
