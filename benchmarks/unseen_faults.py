"""Whole families of fault that stay out of training and calibration, to test on."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation.geometry import Shot, displace, pixel_grid
from qualipred.study.degradation.random_faults import paint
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


def snow(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Flakes at three distances, the nearest far out of focus, in flat light."""
    size, heaviness = float(face_size(landmarks)), rng.uniform(0.2, 1)
    image = paint(image, 190, 0.3 * heaviness)
    for radius, count in ((0.008, 150), (0.02, 25), (0.06, 3)):
        flakes = (rng.random(image.shape[:2]) < heaviness * count / size**2).astype(np.float32)
        spread = max(radius * size, 0.5)
        alpha = cv2.GaussianBlur(flakes, (0, 0), spread, sigmaY=1.5 * spread) * 8 * spread**2
        image = paint(image, 245, np.minimum(alpha, 0.9)[..., None])
    return image, landmarks


def cheap_lens(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """The corner of a plastic lens: the colours part, each point trails a tail, and the light falls off."""
    size, way = float(face_size(landmarks)), np.exp(2j * np.pi * rng.random())
    step = size * rng.uniform(0.005, 0.03) * np.array([way.real, way.imag])
    copies = [displace(image, landmarks, *(at * step)[:, None])[0] for at in range(-1, 4)]
    colours = [
        0.6 * copies[at][..., at] + 0.25 * copies[at + 1][..., at] + 0.15 * copies[at + 2][..., at]
        for at in range(3)
    ]
    reach = (
        np.tensordot(step / np.hypot(*step), pixel_grid(image) - landmarks.mean(0)[:, None, None], 1) / size
    )
    return np.dstack(colours) * np.clip(0.75 - rng.uniform(0.1, 0.6) * reach, 0.1, 1)[..., None], landmarks


def crumpled_print(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A print that was folded in a pocket: each crease tilts the paper, and has worn white."""
    size, light, wear = float(face_size(landmarks)), 1.0, 0.0
    offsets, shifts = pixel_grid(image) - landmarks.mean(0)[:, None, None], np.zeros((2, *image.shape[:2]))
    for angle in rng.uniform(0, 2 * np.pi, rng.integers(2, 9)):
        normal = np.array([np.cos(angle), np.sin(angle)])
        beyond, tilt = np.tensordot(normal, offsets, 1) - rng.normal(0, 0.25 * size), rng.normal(0, 0.12)
        fading = np.exp(-np.abs(beyond) / (0.3 * size))
        shifts += normal[:, None, None] * tilt * beyond * fading
        light, wear = (
            light + tilt * np.sign(beyond) * fading,
            np.maximum(wear, rng.random() * np.exp(-(beyond**2))),
        )
    return displace(paint(image * np.atleast_3d(light), 235, np.atleast_3d(wear)), landmarks, *shifts)


UNSEEN = [one_of(fault.__name__, fault) for fault in (rain, snow, cheap_lens, crumpled_print)]
