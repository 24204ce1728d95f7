"""Alignment and light normalisation, as the classical recognizers expect their input."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, align

CROP_SIZE = (64, 80)
# The usual 64 × 80 crop has the eyes 33 px apart. All five landmarks place it, because
# two eyes alone would magnify a turned head without limit.
_SCALE = 33 / (ARCFACE_TEMPLATE[1, 0] - ARCFACE_TEMPLATE[0, 0])
CROP_TEMPLATE = (ARCFACE_TEMPLATE - ARCFACE_TEMPLATE[:2].mean(0)) * _SCALE + (31.5, 20)


def colour_crop(image: NDArray[np.uint8], landmarks: NDArray) -> NDArray[np.uint8]:
    return align(image, landmarks, CROP_TEMPLATE, CROP_SIZE)


def grey_crop(image: NDArray[np.uint8], landmarks: NDArray) -> NDArray:
    return cv2.cvtColor(colour_crop(image, landmarks), cv2.COLOR_BGR2GRAY)


def standardise(values: NDArray, axis: int | tuple[int, ...]) -> NDArray[np.float32]:
    """Zero mean and unit variance along ``axis``. What is constant becomes zero."""
    centred = values - values.mean(axis, keepdims=True, dtype=np.float32)
    return centred / np.maximum(np.sqrt((centred**2).mean(axis, keepdims=True)), 1e-4)


def tan_triggs(crops: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Tan and Triggs (2010) on (n, h, w): gamma, a difference of Gaussians, then contrast equalisation."""
    alpha, limit = 0.1, 10
    bands = np.stack(
        [
            cv2.GaussianBlur(crop, (11, 11), 1) - cv2.GaussianBlur(crop, (11, 11), 2)
            for crop in crops.astype(np.float32) ** 0.2
        ]
    )
    for ceiling in (np.inf, limit):
        level = (np.minimum(abs(bands), ceiling) ** alpha).mean((1, 2), keepdims=True) ** (1 / alpha)
        bands /= np.maximum(level, 1e-6)
    return limit * np.tanh(bands / limit)
