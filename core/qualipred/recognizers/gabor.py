"""The family of 40 Gabor wavelets (5 scales, 8 directions) behind ``lgbphs`` and ``gabor-jet``."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

SCALES, DIRECTIONS = 5, 8
SIGMA = np.sqrt(2) * np.pi

_lengths = np.pi / 2 * np.sqrt(0.5) ** np.arange(SCALES)
_angles = np.pi * np.arange(DIRECTIONS) / DIRECTIONS
WAVE_VECTORS = (_lengths[:, None, None] * np.stack([np.cos(_angles), np.sin(_angles)], -1)).astype(np.float32)
"""(scales, directions, 2) as x, y in radians a pixel, finest scale first."""


@cache
def _spectra(height: int, width: int) -> NDArray[np.float32]:
    """Each wavelet in the frequency domain: a Gaussian about its wave vector, less its DC part."""
    frequency = 2 * np.pi * np.stack(np.meshgrid(np.fft.fftfreq(width), np.fft.fftfreq(height)), -1)
    vectors = WAVE_VECTORS.reshape(-1, 1, 1, 2)
    squared = (vectors**2).sum(-1)
    spread = SIGMA**2 / (2 * squared)
    carrier = np.exp(-spread * ((frequency - vectors) ** 2).sum(-1))
    constant = np.exp(-spread * ((frequency**2).sum(-1) + squared))
    return np.where(abs(carrier - constant) > 1e-10, carrier - constant, 0).astype(np.float32)


def gabor_transform(image: NDArray[np.float32], step: int = 1) -> NDArray[np.complex64]:
    """Responses (40, h / step, w / step) of one image, at the middle of each step × step cell."""
    height, width = image.shape
    spectrum = scipy.fft.fft2(np.roll(image, -(step // 2), (0, 1))) * _spectra(height, width)
    if step > 1:
        # Sampling a response folds its spectrum, so a far smaller inverse transform is exact.
        spectrum = spectrum.reshape(-1, step, height // step, width).mean(1)
        spectrum = spectrum.reshape(-1, height // step, step, width // step).mean(2)
    return scipy.fft.ifft2(spectrum, overwrite_x=True)
