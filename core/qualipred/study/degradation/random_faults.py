"""Faults that imitate nothing in particular, so that a model meets more kinds than anyone could list.

Each takes and gives a float32 BGR picture with its landmarks. Lengths follow the width of the face.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation.geometry import Shot, as_levels, displace, pixel_grid, rescale

Fault = Callable[[NDArray, NDArray, Generator], Shot]


def between(rng: Generator, low: float, high: float) -> float:
    """A draw that is as likely in each octave."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blotches(image: NDArray, grain_px: float, rng: Generator, channels: int = 1) -> NDArray[np.float32]:
    """Smooth noise of about unit spread, sometimes drawn out one way: (height, width, channels)."""
    stretch = between(rng, 0.25, 4) if rng.random() < 0.3 else 1
    cells = np.clip(np.array(image.shape[:2]) / grain_px * (stretch, 1 / stretch), 2, image.shape[:2])
    noise = rng.standard_normal((*cells.astype(int), channels), np.float32)
    return cv2.resize(noise, image.shape[1::-1], interpolation=cv2.INTER_CUBIC).reshape(*image.shape[:2], -1)


def waves(image: NDArray, period_px: float, angle: float, rng: Generator) -> NDArray[np.float32]:
    """A sine between −1 and 1 that runs at ``angle``: (height, width, 1)."""
    x, y = pixel_grid(image)
    across, down = (float(2 * np.pi / period_px * part(angle)) for part in (np.cos, np.sin))
    return np.sin(across * x + down * y + rng.uniform(0, 2 * np.pi))[..., None]


def any_angle(rng: Generator) -> float:
    """Things are often level or upright."""
    return float(rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]))


def any_colour(rng: Generator) -> NDArray[np.float32]:
    level = rng.choice([rng.uniform(0, 40), rng.uniform(0, 255), rng.uniform(200, 255)])
    return np.clip(level + rng.normal(0, 50 * rng.random() ** 2, 3), 0, 255).astype(np.float32)


def paint(image: NDArray, colour: NDArray | float, alpha: NDArray | float) -> NDArray[np.float32]:
    return (image + (colour - image) * alpha).astype(np.float32, copy=False)


def random_filter(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    side = int(rng.choice([3, 5, 5, 7, 9]))
    kernel = rng.normal(0, between(rng, 0.2, 2) / side, (side, side))
    kernel *= rng.random(kernel.shape) < rng.uniform(0.15, 1)
    kernel -= kernel.mean() * rng.integers(2)
    kernel[side // 2, side // 2] += 1 - kernel.sum()
    return cv2.filter2D(image, -1, kernel), landmarks


def random_tones(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A curve for each colour. Now and then it folds back, or has few steps."""
    knots, spread = int(rng.integers(3, 9)), rng.uniform(0.3, 1.3)
    rises = np.exp(rng.normal(0, spread, (knots, 1)) + rng.normal(0, 0.6 * rng.random() ** 2, (knots, 3)))
    rises *= np.where(rng.random((knots, 1)) < 0.06, -1, 1)
    curves = np.vstack([np.zeros(3), rises.cumsum(0)])
    curves = (curves - curves.min(0)) / np.ptp(curves, axis=0) * 255
    levels = np.linspace(0, knots, 256)
    if rng.random() < 0.25:
        step = knots / between(rng, 3, 16)
        levels = np.round(levels / step) * step
    table = np.stack([np.interp(levels, np.arange(knots + 1), curve) for curve in curves.T], 1)
    return cv2.LUT(as_levels(image), table[None].astype(np.float32)), landmarks


def random_texture(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Noise of any grain, added or multiplied."""
    grain = between(rng, 1, 0.5 * float(face_size(landmarks)) + 2)
    noise = blotches(image, grain, rng, int(rng.choice([1, 1, 3]))) * between(rng, 0.06, 0.45)
    return (image * np.exp(noise) if rng.random() < 0.5 else image + 100 * noise), landmarks


def random_spots(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Specks or patches, from single pixels to a third of the face."""
    grain = between(rng, 1, 0.35 * float(face_size(landmarks)) + 2)
    alpha = np.clip((blotches(image, grain, rng) - rng.uniform(0.5, 2)) * between(rng, 1, 10), 0, 1)
    return paint(image, any_colour(rng), alpha * rng.uniform(0.5, 1)), landmarks


def random_stripes(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    pattern = waves(image, between(rng, 2, float(face_size(landmarks)) + 3), any_angle(rng), rng)
    pattern = np.clip(pattern * between(rng, 0.7, 6), -1, 1) * between(rng, 0.06, 0.55)
    return (image * (1 + pattern) if rng.random() < 0.6 else image + 90 * pattern), landmarks


def random_strokes(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Lines, rings and boxes."""
    size, mask = float(face_size(landmarks)), np.zeros(image.shape[:2], np.uint8)
    count = int(between(rng, 1, 30))
    width, length = (
        max(1, round(size * between(rng, 0.01, 0.14) / count**0.3)),
        size * between(rng, 0.15, 1.5),
    )
    for start in landmarks.mean(0) + rng.normal(0, 0.2 * size * count**0.3, (count, 2)):
        step = rng.normal(0, length / 2, 2)
        first, second = (start - step).astype(int).tolist(), (start + step).astype(int).tolist()
        if (shape := rng.random()) < 0.7:
            cv2.line(mask, first, second, 255, width, cv2.LINE_AA)
        elif shape < 0.85:
            cv2.circle(mask, start.astype(int).tolist(), int(np.hypot(*step) / 2), 255, width, cv2.LINE_AA)
        else:
            cv2.rectangle(mask, first, second, 255, width)
    return paint(image, any_colour(rng), mask[..., None] * np.float32(rng.uniform(0.4, 1) / 255)), landmarks


def random_bending(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    size = float(face_size(landmarks))
    grain = between(rng, 1, 0.7 * size + 2)
    shifts = blotches(image, grain, rng, 2) * (size * between(rng, 0.006, 0.035) * (1 + grain / size))
    return displace(image, landmarks, shifts[..., 0], shifts[..., 1])


def random_slant(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Shear, keystone and bow: shifts that are quadratic in the place."""
    size = float(face_size(landmarks))
    x, y = np.clip((pixel_grid(image) - landmarks.mean(0)[:, None, None]) / size, -0.9, 0.9)
    weights = rng.normal(0, rng.uniform(0.08, 0.25), (2, 4)) * (0.7, 1, 1.5, 1) * (rng.random((2, 4)) < 0.6)
    across, down = (
        size * (w[0] * side + w[1] * x * x + w[2] * x * y + w[3] * y * y)
        for w, side in zip(weights, (y, x), strict=True)
    )
    return displace(image, landmarks, across, down)


def random_patches(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Blocks or bands that are misplaced, smeared or flat."""
    size, patched = float(face_size(landmarks)), image.copy()
    sides = rng.permutation([between(rng, 0.06, 0.35), between(rng, 0.1, 6)]) * size + 2
    for _ in range(int(between(rng, 1, 3 + 0.3 * size**2 / sides.prod()))):
        start = landmarks.mean(0)[::-1] + rng.normal(0, 0.3 * size, 2) - sides / 2
        part = tuple(
            slice(max(int(at), 0), max(int(at + side), 0)) for at, side in zip(start, sides, strict=True)
        )
        if (block := image[part]).size:
            moved = np.roll(image, rng.normal(0, size * between(rng, 0.04, 0.3), 2).astype(int), (0, 1))[part]
            patched[part] = (moved, moved, block[:1], block[:, :1], block.mean((0, 1)))[rng.integers(5)]
    return patched, landmarks


def random_dithering(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Few levels, with noise or a screen to stand in for the rest."""
    step = 255 / rng.choice([1, 1, 2, 3, 5])
    screen = sum(waves(image, between(rng, 2, 6), any_angle(rng), rng) for _ in range(2)) / 2
    pattern = screen if rng.random() < 0.6 else blotches(image, 1, rng) / 2
    tones = image if rng.random() < 0.3 else np.repeat(image.mean(2, keepdims=True), 3, 2)
    dithered = (np.round(tones / step + pattern * rng.uniform(0, 0.6)) * step).astype(np.float32)
    return cv2.GaussianBlur(dithered, (0, 0), rng.uniform(0.3, 1.5)), landmarks


def random_ranks(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """The darkest or the lightest of each neighbourhood."""
    shape = np.maximum(face_size(landmarks) * rng.uniform(0.01, 0.08, 2), (2, 1)).astype(int)
    operation = rng.choice([cv2.MORPH_ERODE, cv2.MORPH_DILATE, cv2.MORPH_OPEN, cv2.MORPH_CLOSE])
    return cv2.morphologyEx(image, int(operation), np.ones(rng.permutation(shape), np.uint8)), landmarks


def random_sampling(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """Down and up again, by any two methods and unequally in the two directions."""
    methods = [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA, cv2.INTER_LANCZOS4]
    factor = min(between(rng, 12, 60) / float(face_size(landmarks)), 0.8)
    x, y = rng.permutation([factor, factor if rng.random() < 0.6 else rng.uniform(factor, 1)])
    small = rescale(image, landmarks, x, y, int(rng.choice(methods)))[0]
    method = int(rng.choice([cv2.INTER_NEAREST_EXACT, *methods[1:]]))
    return cv2.resize(small, image.shape[1::-1], interpolation=method), landmarks


def random_echo(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """A shifted copy, added or taken away, in all colours or one."""
    shift = np.round(rng.normal(0, face_size(landmarks) * between(rng, 0.03, 0.2), 2)).astype(int)
    share = (
        rng.uniform(0.15, 0.55) * rng.choice([1, 1, -1]) if rng.random() < 0.8 else rng.permutation([1, 0, 0])
    )
    return paint(image, np.roll(image, shift, (0, 1)), np.asarray(share, np.float32)), landmarks


def in_part(fault: Fault, image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    """The fault in some regions of the picture only. One that changes the picture's size takes all of it."""
    faulty, moved = fault(image, landmarks, rng)
    if faulty.shape != image.shape:
        return faulty, moved
    regions = blotches(image, float(face_size(landmarks)) * rng.uniform(0.3, 1), rng)
    return paint(image, faulty, np.clip(0.5 + regions * between(rng, 1, 20), 0, 1)), (landmarks + moved) / 2
