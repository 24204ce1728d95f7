"""Faults that calibration sees and the network never does.

The network is surer of itself on the faults that it was trained on than it should be on new ones. These
teach a profile how much to believe it when it meets something new.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation.geometry import Shot, as_levels, displace, head_region, pixel_grid, rescale
from qualipred.study.degradation.random_faults import Fault, between, blotches, paint
from qualipred.study.degraded_copies import Alteration


def glass_bricks(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    size = float(face_size(landmarks))
    cells = (np.array(image.shape[:2]) / (size * rng.uniform(0.08, 0.3)) + 1).astype(int)
    shifts = rng.normal(0, size * rng.uniform(0.01, 0.05), (*cells, 2))
    shifts = cv2.resize(shifts, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return displace(image, landmarks, shifts[..., 0], shifts[..., 1])


def cobweb(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    size = float(face_size(landmarks))
    threads = np.exp(-((blotches(image, size * rng.uniform(0.15, 0.6), rng) / between(rng, 0.06, 0.3)) ** 2))
    return paint(image, rng.choice([20, 230]), threads * rng.uniform(0.3, 0.9)), landmarks


def shaken_pole(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """The camera turns and zooms during the exposure."""
    centre = (landmarks.mean(0) + rng.normal(0, 0.4 * face_size(landmarks), 2)).tolist()
    turn, zoom = rng.normal(0, 5), rng.normal(0, 0.08)
    moves = (cv2.getRotationMatrix2D(centre, turn * at, 1 + zoom * at) for at in np.linspace(-1, 1, 7))
    size = image.shape[1::-1]
    return sum(cv2.warpAffine(image, m, size, borderMode=cv2.BORDER_REFLECT) for m in moves) / 7, landmarks


def missing_frequencies(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A transform coder that keeps only its largest coefficients, over the whole picture."""
    spectrum = np.fft.rfft2(image, axes=(0, 1))
    strength = np.abs(spectrum).sum(2, keepdims=True)
    spectrum *= strength > np.quantile(strength, 1 - between(rng, 0.015, 0.15))
    return np.fft.irfft2(spectrum, image.shape[:2], axes=(0, 1)), landmarks


def outlined(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Edges drawn over the picture, as a focusing aid does."""
    grey = cv2.GaussianBlur(as_levels(image.mean(2)), (0, 0), rng.uniform(0.5, 1.5))
    edges = cv2.Canny(grey, limit := between(rng, 25, 120), 2 * limit)[..., None] / np.float32(255)
    return paint(image, rng.choice([0, 255]), edges * rng.uniform(0.3, 1)), landmarks


def false_colour(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    palette = int(rng.choice([cv2.COLORMAP_INFERNO, cv2.COLORMAP_JET, cv2.COLORMAP_OCEAN, cv2.COLORMAP_HOT]))
    return paint(image, cv2.applyColorMap(as_levels(image), palette), rng.uniform(0.3, 1)), landmarks


def rings(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A scratched dome's ghosts round a lamp."""
    size = float(face_size(landmarks))
    centre = landmarks.mean(0) + rng.normal(0, 0.5 * size, 2)
    radius = np.hypot(*(pixel_grid(image) - centre[:, None, None]))[..., None]
    alpha = np.sin(radius**1.3 / (size * between(rng, 0.04, 0.3))) ** 4
    return paint(image, 255, alpha * rng.uniform(0.15, 0.6)), landmarks


def one_of(name: str, *faults: Fault) -> Alteration:
    """A good face, 45 to 110 px wide, with one of the faults and nothing else wrong."""

    def alter(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
        image, landmarks = head_region(image, landmarks)
        factor = min(1, rng.uniform(45, 110) / float(face_size(landmarks)))
        image, landmarks = rescale(image, landmarks, factor, factor, cv2.INTER_AREA)
        image, landmarks = faults[rng.integers(len(faults))](image.astype(np.float32), landmarks, rng)
        return as_levels(image), landmarks

    return Alteration(name, alter)


FAULTS = (glass_bricks, cobweb, shaken_pole, missing_frequencies, outlined, false_colour, rings)
UNFAMILIAR = [one_of(f"unfamiliar{copy}", *FAULTS) for copy in (1, 2, 3)]
