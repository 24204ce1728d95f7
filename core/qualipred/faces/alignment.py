"""Similarity transforms between a picture and the five-point template, and crops made by them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

LANDMARK_COLUMNS = tuple(
    f"{point}_{axis}" for point in ("eye_l", "eye_r", "nose", "mouth_l", "mouth_r") for axis in "xy"
)

ARCFACE_TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
"""Where ArcFace models expect the landmarks in a 112 × 112 crop."""
FACE_WIDTH = 76.0
"""The width of a frontal face in that crop."""

type Points = Sequence[complex]
"""Points as x + iy. On so few, Python's own numbers are several times as fast as arrays."""


def fit(points: Points, template: Points) -> tuple[complex, complex]:
    """The least-squares ``factor`` and ``shift`` that take points to a template: factor × point + shift."""
    centre, product, spread = sum(points) / len(points), 0j, 1e-12
    for point, target in zip(points, template, strict=True):
        arm = (point - centre).conjugate()
        product += arm * target
        spread += abs(arm) ** 2
    factor = product / spread
    return factor, sum(template) / len(template) - factor * centre


def as_points(landmarks: NDArray) -> list[list[complex]]:
    """Each set of points in an array (..., k, 2)."""
    return np.ascontiguousarray(landmarks, float).view(complex).reshape(-1, landmarks.shape[-2]).tolist()


def as_matrix(factor: complex, shift: complex) -> NDArray[np.float64]:
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def similarity(points: NDArray, template: NDArray) -> NDArray[np.float64]:
    """The transforms of ``fit`` for points (..., k, 2) and a template (k, 2), as matrices (..., 2, 3)."""
    (target,) = as_points(template)
    matrices = [as_matrix(*fit(each, target)) for each in as_points(points)]
    return np.reshape(matrices, (*points.shape[:-2], 2, 3))


def face_size(landmarks: NDArray) -> NDArray[np.float64]:
    """The width in pixels that each face (..., 5, 2) would have from the front."""
    matrices = similarity(landmarks, ARCFACE_TEMPLATE)
    return FACE_WIDTH / np.maximum(np.hypot(matrices[..., 0, 0], matrices[..., 1, 0]), 1e-6)


def transform(points: NDArray, matrix: NDArray) -> NDArray[np.float64]:
    """Map points (..., k, 2) through matrix (..., 2, 3)."""
    return points @ matrix[..., :2].swapaxes(-1, -2) + matrix[..., None, :, 2]


def invert(matrix: NDArray) -> NDArray[np.float64]:
    linear = np.linalg.inv(matrix[..., :2])
    return np.concatenate([linear, -linear @ matrix[..., 2:]], -1)


def warp(image: NDArray, matrix: NDArray, size: tuple[int, int]) -> NDArray:
    """The (width, height) crop that ``matrix`` maps the image to, without aliasing; black beyond its edge."""
    (a, b, x), (c, d, y) = matrix.tolist()
    scale = math.hypot(a, c)
    if 0 < scale < 0.6:
        step, area = round(1 / scale), a * d - b * c
        corners = [(across - x, down - y) for across in (0, size[0]) for down in (0, size[1])]
        columns = [(d * across - b * down) / area for across, down in corners]
        rows = [(a * down - c * across) / area for across, down in corners]
        left, top = int(max(min(columns) - step, 0)), int(max(min(rows) - step, 0))
        width = (int(min(max(columns) + 2 * step, image.shape[1])) - left) // step
        height = (int(min(max(rows) + 2 * step, image.shape[0])) - top) // step
        if width > 0 and height > 0:
            region = image[top : top + height * step, left : left + width * step]
            image = cv2.resize(region, (width, height), interpolation=cv2.INTER_AREA)
            across, down = left + (step - 1) / 2, top + (step - 1) / 2
            matrix = np.array(
                [
                    [a * step, b * step, a * across + b * down + x],
                    [c * step, d * step, c * across + d * down + y],
                ]
            )
    return cv2.warpAffine(image, matrix, size)


def align(
    image: NDArray,
    landmarks: NDArray,
    template: NDArray = ARCFACE_TEMPLATE,
    size: tuple[int, int] = (112, 112),
) -> NDArray:
    """The crop that brings one face's landmarks (k, 2) closest to the template."""
    return warp(image, similarity(landmarks, template), size)
