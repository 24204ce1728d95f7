import numpy as np
import pytest

from qualipred.scanning.order import likely_first, priority, spread


@pytest.mark.parametrize("count", [0, 1, 2, 13, 100, 1000])
def test_any_start_of_the_spread_leaves_no_long_gap(count):
    order = spread(count)
    assert sorted(order) == list(range(count))
    for taken in range(8, count, 7):
        assert np.diff([-1, *sorted(order[:taken]), count]).max() <= 4 * count / taken + 1


def test_busy_stretches_come_first_wherever_they_lie():
    rates = np.random.default_rng(0).uniform(1000, 1100, 200)
    rates[[190, 77]], rates[[5, 150]] = 5000, 1500
    order = likely_first(rates).tolist()
    assert set(order[:2]) == {190, 77} and set(order[2:4]) == {5, 150}


def test_every_source_has_its_first_stretch_scanned_before_any_has_many():
    assert priority(500, 0) < priority(0, 0.1) < priority(1, 0.11) < priority(500, 0.1) < priority(0, 0.3)
