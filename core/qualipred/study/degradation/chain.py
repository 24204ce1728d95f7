"""One degraded copy of a photo: scene, optics, sensor, recorder and later handling, in that order."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.study.degradation import camera_faults as camera
from qualipred.study.degradation import random_faults as generic
from qualipred.study.degradation.coding import face_pattern, harm, record
from qualipred.study.degradation.geometry import Shot, as_levels, head_region, rescale
from qualipred.study.degradation.random_faults import Fault, between, in_part
from qualipred.study.degradation.scene import cover, covered_shares, relight

_BEFORE_THE_SENSOR: tuple[Fault, ...] = (
    *(camera.reflection, camera.haze, camera.grille, camera.reeded_glass, camera.smudge, camera.infrared),
    *(camera.colour_cast, camera.lens_distortion),
)
_AFTER_THE_SENSOR: tuple[Fault, ...] = (
    *(camera.sharpening, camera.noise_reduction, camera.local_contrast, camera.burnt_in_text),
    camera.line_jitter,
)
_AFTER_THE_RECORDER: tuple[Fault, ...] = (camera.digital_zoom, camera.filmed_monitor, camera.sharpening)
_ANYWHERE: tuple[Fault, ...] = (
    *(generic.random_filter, generic.random_tones, generic.random_texture, generic.random_spots),
    *(generic.random_stripes, generic.random_strokes, generic.random_bending, generic.random_ranks),
    *(generic.random_sampling, generic.random_echo, generic.random_slant, generic.random_patches),
    generic.random_dithering,
)
_STAGES = (_BEFORE_THE_SENSOR, _AFTER_THE_SENSOR, _AFTER_THE_RECORDER)


@dataclass(frozen=True)
class Degraded:
    """A degraded copy of a head, and what was done to it. The light is NaN where it was left alone."""

    image: NDArray[np.uint8]
    landmarks: NDArray[np.float64]
    light_azimuth: float
    light_elevation: float
    resolution_px: float
    noise: float
    compression: float
    motion_blur: float
    artefacts: float
    """The harm done by the faults that no other field describes."""
    squeeze: float
    """The natural logarithm of the factor on the picture's width over its height."""
    occlusion: float
    eyes_covered: float
    mouth_covered: float


def _cut_by_edge(image: NDArray, landmarks: NDArray, rng: Generator) -> Shot:
    axis, before = rng.integers(2), rng.random() < 0.5
    depth = rng.uniform(0.05, 0.4) * face_size(landmarks)
    line = int(landmarks[:, axis].mean() + (-depth if before else depth))
    if not 8 < line < image.shape[1 - axis] - 8:
        return image, landmarks
    kept = slice(line, None) if before else slice(line)
    return image[kept] if axis else image[:, kept], landmarks - np.eye(2)[axis] * line * before


def _motion_kernel(length: float, angle: float) -> NDArray[np.float32]:
    side = int(length) // 2 * 2 + 3
    y, x = np.mgrid[:side, :side] - side // 2
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.clip(length / 2 + 0.5 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1)
    return (kernel / kernel.sum()).astype(np.float32)


def _expose(image: NDArray, rng: Generator) -> NDArray:
    choice = rng.random()
    if choice < 0.11:
        return image * np.exp(rng.uniform(-2.9, -0.3)) + rng.choice([0, rng.uniform(5, 35)])
    if choice < 0.16:
        return image * rng.uniform(1.3, 2.4)
    if choice < 0.22:
        # Back light: a dark face under veiling glare.
        return image * rng.uniform(0.2, 0.7) + rng.uniform(15, 110)
    return image * rng.uniform(0.75, 1.15)


def _choose_faults(count: int, rng: Generator) -> list[list[Fault]]:
    """The faults of each of the three stages."""
    places = [(stage, fault) for stage, faults in enumerate(_STAGES) for fault in faults]
    places += [(int(rng.integers(len(_STAGES))), fault) for fault in _ANYWHERE]
    chosen = [places[at] for at in rng.choice(len(places), count, replace=False)]
    return [[fault for place, fault in chosen if place == stage] for stage in range(len(_STAGES))]


def _suffer(
    faults: Sequence[Fault], image: NDArray, landmarks: NDArray, rng: Generator
) -> tuple[Shot, float]:
    """The picture after the faults, and their harm."""
    if not faults:
        return (image, landmarks), 0.0
    before = face_pattern(as_levels(image), landmarks)
    for fault in faults:
        shot = (image.astype(np.float32, copy=False), landmarks)
        image, landmarks = in_part(fault, *shot, rng) if rng.random() < 0.12 else fault(*shot, rng)
        image = np.clip(image, 0, 255)
    return (image, landmarks), harm(before, face_pattern(as_levels(image), landmarks))


def degrade(image: NDArray[np.uint8], landmarks: NDArray, rng: Generator) -> Degraded:
    """One random copy of the face at ``landmarks`` (5, 2) in a BGR picture, as a camera might deliver it.

    Half are small, soft or noisy faces, as on ordinary CCTV. The other half are good but for a few odd
    faults: those are the faces that get used, and whose rates must not be too hopeful.
    """
    odd, severity = rng.random() < 0.5, rng.random()
    count = rng.choice([1, 1, 1, 1, 2, 2, 3]) if odd else int(rng.random() < 0.2)
    early, middle, late = _choose_faults(count, rng)

    def happens(chance: float) -> bool:
        return rng.random() < chance * (0.25 if odd else 0.5 + severity)

    image, landmarks = head_region(image, landmarks)
    native = float(face_size(landmarks))
    size = min(
        native, between(rng, 36, 130) if odd else between(rng, 34 - 20 * severity, 120 - 50 * severity)
    )
    # A camera above the head foreshortens it, and a recorder may get the aspect wrong.
    squeeze = rng.uniform(0, 0.22) if happens(0.12) else rng.uniform(-0.75, 0.55) * (rng.random() < 0.08)
    method = cv2.INTER_LINEAR if size > 0.4 * native and happens(0.3) else cv2.INTER_AREA
    x, y = size / native * np.exp(np.minimum([squeeze, -squeeze], 0))
    image, landmarks = rescale(image, landmarks, x, y, method)
    if happens(0.04):
        image, landmarks = _cut_by_edge(image, landmarks, rng)

    scene, mask = image.astype(np.float32), np.zeros(image.shape[:2], np.uint8)
    if happens(0.15):
        scene, mask = cover(scene, landmarks, rng)
    shares = covered_shares(mask, landmarks)
    azimuth = elevation = np.nan
    if happens(0.3):
        azimuth, elevation = rng.uniform(-90, 90), rng.triangular(-40, 15, 70)
        lit = relight(scene, landmarks, azimuth, elevation, rng.uniform(0.03, 0.3))
        # The camera's own exposure makes up for some of the light that was lost.
        scene = lit * ((scene.mean() + 1) / (lit.mean() + 1)) ** rng.uniform(0.2, 0.7)
    (scene, landmarks), early_harm = _suffer(early, scene, landmarks, rng)

    defocus = size * rng.uniform(0.004, 0.015 + 0.04 * severity) if happens(0.4) else 0.0
    if defocus:
        scene = cv2.GaussianBlur(scene, (0, 0), defocus)
    streak = size * rng.uniform(0.04, 0.1 + 0.15 * severity) if happens(0.2) else 0.0
    if streak:
        scene = cv2.filter2D(scene, -1, _motion_kernel(streak, rng.uniform(0, np.pi)))
    if happens(0.08):
        # Interlacing: the second field is taken after the head has moved.
        shift = rng.choice([-1, 1]) * max(1, round(size * rng.uniform(0, 0.16)))
        scene[1::2], landmarks = np.roll(scene[1::2], shift, 1), np.add(landmarks, (shift / 2, 0))

    scene = _expose(scene, rng).astype(np.float32)
    sigma = rng.uniform(1, 4 + 14 * severity) if happens(0.4) else 0.0
    noiseless = scene
    if sigma:
        scene = scene + sigma * rng.standard_normal((*scene.shape[:2], rng.choice([1, 3])), np.float32)
    (scene, landmarks), middle_harm = _suffer(middle, scene, landmarks, rng)
    image = as_levels(scene)
    if happens(0.12):
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)

    compression = 0.0
    if rng.random() < (0.55 if odd else 0.85):
        sources = [face_pattern(each, landmarks) for each in (image, as_levels(noiseless))]
        image = record(
            image, landmarks, rng, rng.random() ** 3 if odd else rng.random() * (0.5 + 0.5 * severity)
        )
        # Taking noise away is no harm.
        compression = min(harm(source, face_pattern(image, landmarks)) for source in sources)
    (scene, landmarks), late_harm = _suffer(late, image, landmarks, rng)
    image = as_levels(scene)
    if face_size(landmarks) < 60 and happens(0.15):
        zoom = rng.uniform(1.5, min(4, 120 / face_size(landmarks)))
        method = int(rng.choice([cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
        image, landmarks = rescale(image, landmarks, zoom, zoom, method)
    if late and rng.random() < 0.4:
        image = record(image, landmarks, rng, 0.3 * rng.random())

    # Blurs add in variance; a pixel itself spreads a point by about half its width.
    resolution = size * np.exp(-abs(squeeze) / 2) / np.sqrt(1 + (defocus**2 + streak**2 / 24) / 0.5**2)
    return Degraded(
        np.ascontiguousarray(image),
        landmarks,
        azimuth,
        elevation,
        resolution,
        sigma / 20,
        min(compression, 1),
        streak / size * 4,
        min(float(np.linalg.norm([early_harm, middle_harm, late_harm])) / 2.5, 1),
        squeeze,
        *shares,
    )
