import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qualipred.faces.boxes import distinct, overlaps, pair_up

box = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 15)] * 2)
boxes = st.lists(box, min_size=1, max_size=8).map(lambda rows: np.array(rows, float))


def pixels(x, y, w, h):
    return {(column, row) for column in range(x, x + w) for row in range(y, y + h)}


@given(box, box)
def test_overlap_is_the_share_of_pixels_in_common(first, second):
    expected = len(pixels(*first) & pixels(*second)) / len(pixels(*first) | pixels(*second))
    assert np.isclose(overlaps(np.array([first]), np.array([second])).item(), expected)


@given(boxes)
def test_each_dropped_box_overlaps_a_stronger_one_that_is_kept(rows):
    kept = np.array(distinct(rows.tolist(), -np.arange(len(rows))))
    clash = overlaps(rows, rows) > 0.3
    assert clash[np.ix_(kept, kept)].sum() == len(kept)
    assert all(clash[row, kept[kept <= row]].any() for row in range(len(rows)))


def test_the_closest_pair_is_made_first_and_nothing_is_used_twice():
    assert pair_up(np.array([[0.6, 0.5], [0.9, 0.1], [0.2, 0.2]]), 0.3) == [(1, 0), (0, 1)]
