import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.media.frame import Brightness
from qualipred.quality.pixel_measures import FINEST_PX, fine_resolution_px, interlacing


def natural(side, seed=0):
    """Detail that falls as one over the frequency, as in a sharp photo."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side))) + 1 / side
    noise = np.fft.rfft2(np.random.default_rng(seed).normal(size=(side, side)))
    picture = np.fft.irfft2(noise / frequency**1.3)
    return np.clip(128 + 40 * picture / picture.std(), 0, 255).astype(np.uint8)


@given(seed=st.integers(0, 1000), noise=st.floats(0, 40))
def test_only_a_comb_reads_as_interlacing(seed, noise):
    plain = natural(64, seed)
    noisy = np.clip(plain + np.random.default_rng(seed).normal(0, noise, plain.shape), 0, 255)
    combed = plain.copy()
    combed[1::2] = np.roll(plain[1::2], 8, 1)
    assert interlacing(noisy.astype(np.uint8)) < 0.15
    assert interlacing(combed) > 0.5


@pytest.mark.parametrize("true_px", [64, 128, 256])
def test_enlarging_a_picture_does_not_raise_its_resolution(true_px):
    small = cv2.resize(natural(256), (true_px, true_px), interpolation=cv2.INTER_AREA)
    enlarged = cv2.resize(small, (256, 256), interpolation=cv2.INTER_CUBIC)
    assert fine_resolution_px(enlarged, 256, 64) == pytest.approx(true_px, rel=0.3)


@given(x=st.floats(-300, 400), y=st.floats(-300, 400), size=st.floats(1, 3000))
def test_a_face_anywhere_in_or_beyond_the_picture_is_measured(x, y, size):
    pixels, _ = Brightness(natural(128)).around(complex(x, y), size / 3, size / 3)
    assert 0 <= interlacing(pixels) <= 1
    assert 0 < fine_resolution_px(pixels, max(size, 65), 64) <= FINEST_PX
