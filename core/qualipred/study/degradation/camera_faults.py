"""What stands before a camera, what its electronics do, and what clerks do to its pictures.

Each takes and gives a float32 BGR picture with its landmarks. Lengths follow the width of the face.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation.geometry import Shot, as_levels, displace, pixel_grid, rescale
from qualipred.study.degradation.random_faults import any_angle, any_colour, between, blotches, paint, waves


def _glow(image: NDArray, centre: NDArray, radius_px: float) -> NDArray[np.float32]:
    x, y = pixel_grid(image)
    return np.exp(-((x - float(centre[0])) ** 2 + (y - float(centre[1])) ** 2) / radius_px**2)[..., None]


def reflection(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Another scene in the glass: this one turned and shifted, or windows and lamps."""
    size = float(face_size(landmarks))
    other = np.roll(image[::-1, ::-1], rng.integers(0, image.shape[:2]), (0, 1))
    if rng.random() < 0.5:
        other = np.clip(
            128 + blotches(image, size * rng.uniform(0.15, 0.8), rng) * between(rng, 60, 900), 0, 255
        )
    return paint(image, other, rng.uniform(0.15, 0.6)), landmarks


def haze(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Mist, or the flare of a lamp."""
    size = float(face_size(landmarks))
    alpha = _glow(image, landmarks.mean(0) + rng.normal(0, 0.4 * size, 2), size * between(rng, 0.25, 4))
    scattered = paint(image, cv2.GaussianBlur(image, (0, 0), 0.05 * size), rng.uniform(0, 0.7))
    return paint(scattered, rng.uniform(130, 300), alpha * rng.uniform(0.4, 0.92)), landmarks


def grille(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Bars, slats or a mesh."""
    period, angle = max(3, float(face_size(landmarks)) * between(rng, 0.05, 0.7)), any_angle(rng)
    bars = waves(image, period, angle, rng)
    if rng.random() < 0.5:
        bars = np.maximum(bars, waves(image, period, angle + np.pi / 2, rng))
    edge = float(np.cos(np.pi * rng.uniform(0.06, 0.35)))
    alpha = np.clip(0.5 + (bars - edge) * period / between(rng, 1.5, 6), 0, 1)
    return paint(image, any_colour(rng), alpha * min(1, rng.uniform(0.5, 1.5))), landmarks


def reeded_glass(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    size, angle = float(face_size(landmarks)), any_angle(rng)
    shift = waves(image, size * between(rng, 0.06, 0.9), angle, rng)[..., 0] * size * between(rng, 0.01, 0.06)
    way = angle + rng.integers(2) * np.pi / 2
    return displace(image, landmarks, shift * np.cos(way), shift * np.sin(way))


def lens_distortion(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A wide lens close to the face swells what is near its axis. Correcting for one pinches it."""
    size = float(face_size(landmarks))
    centre = landmarks.mean(0) + rng.normal(0, size * rng.choice([0.15, 0.15, 0.5]), 2)
    swell = rng.uniform(0.08, 0.5) * rng.choice([1, 1, 1, -1])
    shifts = (centre[:, None, None] - pixel_grid(image)) * _glow(
        image, centre, size * between(rng, 0.3, 1.3)
    )[..., 0]
    return displace(image, landmarks, *(swell * shifts))


def smudge(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A lens out of focus, which spreads each point to a disc."""
    side = 2 * round(float(face_size(landmarks)) * between(rng, 0.02, 0.1)) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)).astype(np.float32)
    return cv2.filter2D(image, -1, disc / disc.sum()), landmarks


def infrared(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A lamp beside the lens: pale and waxy skin, a hot middle, and pupils that shine."""
    size = float(face_size(landmarks))
    grey = 255 * (np.clip(image[..., 2:], 0, 255) / 255) ** rng.uniform(0.4, 1)
    grey = paint(grey, cv2.GaussianBlur(grey, (0, 0), 0.03 * size)[..., None], rng.uniform(0, 0.8))
    grey *= 0.3 + rng.uniform(0.5, 1.2) * _glow(image, landmarks[2], size * rng.uniform(0.5, 1.5))
    shine = rng.choice([0, rng.uniform(50, 300)])
    grey += shine * sum(_glow(image, eye, 0.03 * size) for eye in landmarks[:2])
    return np.repeat(grey, 3, 2), landmarks


def colour_cast(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    mixing = np.diag(np.exp(rng.normal(0, 0.35, 3))) + rng.normal(0, 0.25 * rng.random() ** 2, (3, 3))
    return cv2.transform(image, mixing), landmarks


def sharpening(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    radius = max(0.7, float(face_size(landmarks)) * between(rng, 0.008, 0.06))
    return paint(image, cv2.GaussianBlur(image, (0, 0), radius), -between(rng, 0.6, 7)), landmarks


def noise_reduction(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Edges stay and texture goes, with whatever noise there was."""
    noisy = as_levels(image + rng.choice([0, rng.uniform(4, 25)]) * blotches(image, 1, rng))
    side = 2 * max(1, round(float(face_size(landmarks)) * rng.uniform(0.015, 0.06))) + 1
    if rng.random() < 0.45:
        return cv2.medianBlur(noisy, min(side, 9)).astype(np.float32), landmarks
    for _ in range(rng.integers(1, 4)):
        noisy = cv2.bilateralFilter(noisy, min(side, 9), between(rng, 25, 120), side)
    return noisy.astype(np.float32), landmarks


def local_contrast(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A wide dynamic range mode, or a clerk's "enhance"."""
    grey = cv2.cvtColor(as_levels(image), cv2.COLOR_BGR2GRAY)
    tiles = int(rng.integers(1, 10))
    lifted = cv2.createCLAHE(between(rng, 2, 30), (tiles, tiles)).apply(grey)
    return image + (lifted.astype(np.float32) - grey)[..., None], landmarks


def burnt_in_text(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    size = float(face_size(landmarks))
    height = size * between(rng, 0.1, 0.45)
    mask, colour = np.zeros(image.shape[:2], np.uint8), any_colour(rng)
    left, base = landmarks.mean(0) + size * np.array([rng.uniform(-1.2, -0.1), rng.uniform(-0.35, 0.4)])
    for line in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list("0123456789012:-/ CAMERHWNXT"), 24))
        where = int(left), int(base + 1.5 * height * line * (-1) ** line)
        cv2.putText(mask, text, where, cv2.FONT_HERSHEY_SIMPLEX, height / 22, 255, int(rng.integers(1, 3)))
    if rng.random() < 0.5:
        outline = cv2.dilate(mask, np.ones((3, 3 if rng.random() < 0.7 else int(height) + 3), np.uint8))
        image = paint(image, 255 - colour, outline[..., None] / np.float32(255))
    return paint(image, colour, mask[..., None] * np.float32(min(1, rng.uniform(0.4, 2)) / 255)), landmarks


def line_jitter(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """An analogue signal whose lines do not start together."""
    rows = rng.normal(0, face_size(landmarks) * between(rng, 0.008, 0.06), image.shape[0])
    return displace(image, landmarks, np.repeat(rows, rng.integers(1, 5))[: len(rows), None], np.zeros(1))


def digital_zoom(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A small face enlarged, and most often sharpened."""
    size = float(face_size(landmarks))
    small = min(size, between(rng, 16, 55))
    image, landmarks = rescale(image, landmarks, small / size, small / size, cv2.INTER_AREA)
    zoom = min(rng.uniform(1.5, 5), 130 / small)
    method = int(rng.choice([cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4]))
    image, landmarks = rescale(image, landmarks, zoom, zoom, method)
    return sharpening(image, landmarks, rng) if rng.random() < 0.7 else (image, landmarks)


def filmed_monitor(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """The screen's grid, coloured moiré, a rolling band and harsher tones, seen at a slant."""
    size = float(face_size(landmarks))
    period, angle = rng.uniform(2, 5), rng.normal(0, 0.1)
    grid = waves(image, period, angle, rng) + waves(image, period, angle + np.pi / 2, rng) * rng.random()
    beat, angle = size * between(rng, 0.05, 0.4), rng.uniform(0, np.pi)
    moire = np.dstack([waves(image, beat, angle, rng) for _ in range(3)])
    band = waves(image, size * rng.uniform(0.4, 3), np.pi / 2, rng)
    gain = 1 + rng.uniform(0, 0.25) * grid + rng.uniform(0, 0.25) * moire + rng.uniform(0, 0.2) * band
    shown = 255 * (np.clip(image, 0, 255) / 255) ** between(rng, 0.6, 1.6) * gain + rng.uniform(0, 40)
    x, y = pixel_grid(image) - landmarks.mean(0).astype(np.float32)[:, None, None]
    shear, keystone = rng.normal(0, 0.06), rng.normal(0, 0.08) / size
    return displace(shown, landmarks, shear * y + keystone * x * y, keystone * x * y)
