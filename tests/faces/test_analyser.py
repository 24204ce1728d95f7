import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scenes import sample_head
from qualipred.faces.alignment import as_matrix, warp
from qualipred.faces.analyser import CROP_PX, MIRROR_SIGNS, _crop
from qualipred.media.frame import Brightness

LUMA = sample_head()[..., 1]


@given(st.floats(-50, 500), st.floats(-50, 500), st.floats(0.12, 4), st.floats(-3.2, 3.2))
def test_a_crop_of_video_is_that_of_the_whole_picture_in_full_range(x, y, scale, angle):
    factor = complex(scale * np.exp(1j * angle))
    shift = (CROP_PX - 1) / 2 * (1 + 1j) - factor * complex(x, y)
    whole = ((LUMA - 16.0) * 255 / 219).clip(0, 255).round().astype(np.uint8)
    expected = warp(whole, as_matrix(factor, shift), (CROP_PX, CROP_PX))
    assert np.abs(_crop(Brightness(LUMA, True), factor, shift).astype(int) - expected).max() <= 1


@pytest.mark.parametrize("off_px", [0, 12])
def test_a_still_reads_as_the_mean_of_itself_and_its_mirror_at_its_landmarks(analyser, off_px):
    (near,) = analyser.from_boxes(LUMA, [(150, 150, 150, 190)])
    (face,) = analyser._look(LUMA, [near.moved(off_px)])
    points = np.array([face.points]).view(float).reshape(1, 5, 2)
    mirrored = points[:, [1, 0, 2, 4, 3]] * (-1, 1) + (LUMA.shape[1] - 1, 0)
    plain, other = analyser.at_landmarks(LUMA, points), analyser.at_landmarks(LUMA[:, ::-1], mirrored)
    expected = (plain.outputs + other.outputs * MIRROR_SIGNS)[0] / 2
    (read,) = analyser.reread(LUMA, [face])
    assert read.points == face.points
    assert read.outputs[0] == pytest.approx(expected[0], abs=0.02)
    assert read.outputs[1:4] == pytest.approx(expected[1:4], abs=1.5)
