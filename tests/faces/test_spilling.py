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
