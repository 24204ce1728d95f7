import numpy as np
import pytest

from qualipred.faces import spilling


@pytest.mark.parametrize("count", [0, 10, 1000])
def test_an_array_keeps_its_values_and_later_changes_in_memory_or_in_a_file(monkeypatch, count):
    monkeypatch.setattr(spilling, "MOST_BYTES_IN_MEMORY", 400)
    growing, values = spilling.SpillingArray(), np.arange(count, dtype=np.float32)
    for part in np.array_split(values, 7):
        growing.append(part)
    array = growing.finished(np.float32)
    array[::2] *= -1
    spilling.release_pages()
    assert array.tolist() == [value if number % 2 else -value for number, value in enumerate(values)]


def test_rows_gathered_by_stretches_are_those_of_plain_indexing(monkeypatch):
    monkeypatch.setattr(spilling, "ROWS_AT_ONCE", 16)
    table, rng = np.arange(200.0).reshape(100, 2), np.random.default_rng(0)
    for rows in (rng.integers(100, size=70), np.empty(0, np.intp)):
        assert np.array_equal(spilling.gathered(list(table.T), rows), table[rows].T)
