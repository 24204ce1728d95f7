import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.faces.alignment import (
    ARCFACE_TEMPLATE,
    FACE_WIDTH,
    face_size,
    invert,
    similarity,
    transform,
    warp,
)


@given(st.integers(0, 2**32 - 1))
def test_similarity_is_the_least_squares_solution(seed):
    points = np.random.default_rng(seed).uniform(0, 500, (5, 2))
    rows = [row for x, y in points for row in ([x, -y, 1, 0], [y, x, 0, 1])]
    a, b, u, v = np.linalg.lstsq(np.array(rows), ARCFACE_TEMPLATE.ravel())[0]
    matrix = similarity(points, ARCFACE_TEMPLATE)
    np.testing.assert_allclose(matrix, [[a, -b, u], [b, a, v]], atol=1e-8)
    np.testing.assert_allclose(transform(transform(points, matrix), invert(matrix)), points, atol=1e-6)


def test_face_size_follows_scale_and_not_rotation():
    turned = transform(ARCFACE_TEMPLATE, np.array([[0, -3, 9], [3, 0, 4]]))
    assert face_size(turned) == pytest.approx(3 * FACE_WIDTH)


@pytest.mark.parametrize("scale", [0.9, 0.5, 0.21, 0.07])
def test_a_reduced_crop_keeps_its_place(scale):
    ramp = np.tile(np.arange(900, dtype=np.float32), (900, 1))
    crop = warp(ramp, np.array([[scale, 0, -100 * scale], [0, scale, -100 * scale]]), (32, 32))
    np.testing.assert_allclose(crop[5], 100 + np.arange(32) / scale, atol=0.04 / scale)


def test_fine_stripes_do_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (400, 200))
    assert abs(warp(stripes, np.array([[0.125, 0, -2], [0, 0.125, -2]]), (32, 32)) - 127.5).max() < 2
