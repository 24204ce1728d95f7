"""Whole families of fault that stay out of training and calibration, to test on."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation.geometry import Shot, displace, pixel_grid
from qualipred.study.degradation.random_faults import paint, waves
from training.unfamiliar import one_of


def rain(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Streaks and a wet pane."""
    shape, size, strength = image.shape[:2], float(face_size(landmarks)), rng.random()
    ripple = cv2.resize(
        rng.normal(0, 0.025 * size * strength, (14, 14, 2)), shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    image, landmarks = displace(image, landmarks, ripple[..., 0], ripple[..., 1])
    drops = cv2.blur((rng.random(shape) < 0.03 * strength).astype(np.float32), (1, max(2, int(size / 5))))
    return paint(image, 220, np.minimum(drops * size / 10, 0.7)[..., None]), landmarks


def newsprint(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Printed in black dots, and scanned."""
    period, angle = rng.uniform(2.2, 5), rng.uniform(0, np.pi / 2)
    screen = 128 + 62 * (waves(image, period, angle, rng) + waves(image, period, angle + np.pi / 2, rng))
    dots = np.repeat(image.mean(2, keepdims=True) > screen, 3, 2) * np.float32(255)
    return cv2.GaussianBlur(dots, (0, 0), period * rng.uniform(0.2, 0.45)), landmarks


def lost_slices(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Rows of blocks that never arrived, filled from the row above or from an earlier frame."""
    size, image = float(face_size(landmarks)), image.copy()
    for _ in range(rng.integers(1, 4)):
        top = int(np.clip(landmarks[2, 1] + rng.normal(0, 0.35 * size), 8, len(image) - 1)) // 8 * 8
        rows = slice(top, top + int(rng.choice([8, 16])))
        stale = np.roll(image, rng.normal(0, 0.12 * size, 2).astype(int), (0, 1))[rows]
        image[rows] = image[top - 1] if rng.random() < 0.5 else stale
    return image, landmarks


def door_camera(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A fisheye lens close to the face, which swells whatever is nearest."""
    size = float(face_size(landmarks))
    offsets = pixel_grid(image) - (landmarks[2] + rng.normal(0, 0.15 * size, 2))[:, None, None]
    swell = rng.uniform(0.1, 0.45) * np.exp(-(offsets**2).sum(0) / (size * rng.uniform(0.4, 0.8)) ** 2)
    return displace(image, landmarks, *(-swell * offsets))


UNSEEN = [one_of(fault.__name__, fault) for fault in (rain, newsprint, lost_slices, door_camera)]
