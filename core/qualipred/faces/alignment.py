"""Similarity transforms between a picture and the five-point template, and crops made by them."""

import math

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


def similarity(points: NDArray, template: NDArray) -> NDArray[np.float64]:
    """Least-squares rotation, scale and shift from points (..., k, 2) to template (k, 2): (..., 2, 3)."""
    # As complex numbers, in few calls: this runs several times for each frame of footage.
    source, target = _complex(points), _complex(template)
    centre = source.sum(-1) / len(target)
    centred = source - centre[..., None]
    factor = np.vecdot(centred, target) / (np.vecdot(centred, centred).real + 1e-12)
    columns = np.empty((*factor.shape, 3, 1), complex)
    columns[..., 0, 0], columns[..., 1, 0] = factor, 1j * factor
    columns[..., 2, 0] = target.sum() / len(target) - factor * centre
    return columns.view(float).swapaxes(-1, -2)


def _complex(points: NDArray) -> NDArray[np.complex128]:
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def face_size(landmarks: NDArray) -> NDArray[np.float64]:
    """The width in pixels that each face (..., 5, 2) would have from the front."""
    matrix = similarity(landmarks, ARCFACE_TEMPLATE)
    return FACE_WIDTH / np.maximum(np.hypot(matrix[..., 0, 0], matrix[..., 1, 0]), 1e-6)


def transform(points: NDArray, matrix: NDArray) -> NDArray[np.float64]:
    """Map points (..., k, 2) through matrix (..., 2, 3)."""
    return points @ matrix[..., :2].swapaxes(-1, -2) + matrix[..., None, :, 2]


def invert(matrix: NDArray) -> NDArray[np.float64]:
    linear = np.linalg.inv(matrix[..., :2])
    return np.concatenate([linear, -linear @ matrix[..., 2:]], -1)


def warp(image: NDArray, matrix: NDArray, size: tuple[int, int]) -> NDArray:
    """The (width, height) crop that ``matrix`` maps the image to, without aliasing; black beyond its edge."""
    scale = math.hypot(matrix[0, 0], matrix[1, 0])
    if 0 < scale < 0.6:
        corners = transform(np.array([[0, 0], [size[0], 0], [0, size[1]], size]), invert(matrix))
        step = round(1 / scale)
        left, top = np.maximum(corners.min(0) - step, 0).astype(int)
        right, bottom = np.clip(corners.max(0) + 2 * step, 0, image.shape[1::-1]).astype(int)
        width, height = (right - left) // step, (bottom - top) // step
        if width > 0 and height > 0:
            region = image[top : top + height * step, left : left + width * step]
            image = cv2.resize(region, (width, height), interpolation=cv2.INTER_AREA)
            middle = (step - 1) / 2
            matrix = matrix @ np.array([[step, 0, left + middle], [0, step, top + middle], [0, 0, 1]])
    return cv2.warpAffine(image, matrix, size)


def align(
    image: NDArray,
    landmarks: NDArray,
    template: NDArray = ARCFACE_TEMPLATE,
    size: tuple[int, int] = (112, 112),
) -> NDArray:
    """The crop that brings one face's landmarks (k, 2) closest to the template."""
    return warp(image, similarity(landmarks, template), size)
