"""Cutting, scaling and bending a picture together with its face's landmarks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size

Shot = tuple[NDArray, NDArray]
"""A BGR picture, and the five landmarks (5, 2) of the face in it."""


def rescale(image: NDArray, landmarks: NDArray, x: float, y: float, method: int) -> Shot:
    size = np.maximum(np.round(np.array(image.shape[1::-1]) * (x, y)), 8).astype(int)
    moved = (landmarks + 0.5) * size / image.shape[1::-1] - 0.5
    return cv2.resize(image, tuple(size), interpolation=method), moved


def head_region(image: NDArray, landmarks: NDArray) -> Shot:
    """The head with some of its surroundings, as far as the picture has them."""
    centre, reach = landmarks.mean(0), 1.3 * float(face_size(landmarks))
    limit = np.array(image.shape[1::-1])
    start = np.clip(centre - reach, 0, limit - 1).astype(int)
    stop = np.clip(centre + reach, start + 1, limit).astype(int)
    return image[start[1] : stop[1], start[0] : stop[0]], landmarks - start


def pixel_grid(image: NDArray) -> NDArray[np.float32]:
    """Each pixel's x and y: (2, height, width)."""
    return np.indices(image.shape[:2], np.float32)[::-1]


def displace(image: NDArray, landmarks: NDArray, across: NDArray, down: NDArray) -> Shot:
    """Fetch each pixel from that far away. The landmarks follow the mean shift round them."""
    x, y = pixel_grid(image)
    shifts = np.dstack(np.broadcast_arrays(across, down, x)[:2]).astype(np.float32)
    bent = cv2.remap(
        image, x + shifts[..., 0], y + shifts[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    column, row = np.clip(landmarks, 0, np.array(image.shape[1::-1]) - 1).astype(int).T
    return bent, landmarks - cv2.blur(shifts, (int(face_size(landmarks) / 6) + 1,) * 2)[row, column]


def as_levels(image: NDArray) -> NDArray[np.uint8]:
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)
