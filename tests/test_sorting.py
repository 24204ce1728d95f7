import numpy as np
import pytest

from qualipred.sorting import stable_order


@pytest.mark.parametrize("count", [0, 1, 2, 1024, 3000])
@pytest.mark.parametrize("shift", [0, 40, 60])
def test_the_order_is_numpys_even_where_keys_differ_only_in_their_last_bits(count, shift):
    high, low = np.random.default_rng(0).integers(16, size=(2, count), dtype=np.uint64)
    keys = high << shift | low
    assert stable_order(keys).tolist() == np.argsort(keys, stable=True).tolist()
