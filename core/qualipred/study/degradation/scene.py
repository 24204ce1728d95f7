"""Changes in front of the camera, drawn on a photo: another light, and things that cover the face.

Shapes are laid out in the units of the five-point template, and follow the face's landmarks.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, invert, similarity, transform

_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)


@dataclass(frozen=True)
class Layout:
    """A face's landmarks in template units, and the way back to its picture."""

    points: NDArray
    to_picture: NDArray
    size: tuple[int, int]

    @classmethod
    def of(cls, image: NDArray, landmarks: NDArray) -> Layout:
        matrix = similarity(landmarks, ARCFACE_TEMPLATE)
        return cls(transform(landmarks, matrix), invert(matrix), (image.shape[1], image.shape[0]))

    def polygon(self, mask: NDArray, corners: NDArray) -> None:
        cv2.fillPoly(mask, [(transform(corners, self.to_picture) * 8).astype(np.int32)], 255, cv2.LINE_AA, 3)


def ellipse(centre: NDArray, radii: tuple[float, float], angle: float = 0, boxy: float = 1) -> NDArray:
    outline = np.sign(_CIRCLE) * abs(_CIRCLE) ** boxy * radii
    return centre + outline @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _head_depth(x: NDArray, y: NDArray, points: NDArray) -> NDArray:
    """A generic head: an ellipsoid with a nose, eye sockets and lips."""

    def bump(centre: NDArray, width: float, height: float) -> NDArray:
        return np.exp(-(((x - centre[0]) / width) ** 2) - ((y - centre[1]) / height) ** 2)

    # The skull lies behind the face, so it shifts away from where the nose points.
    middle = 56 - 1.6 * (points[2, 0] - points[[0, 1, 3, 4], 0].mean())
    spread = abs(middle - 56) * 0.5
    inside = 1 - ((x - middle) / (44 + spread)) ** 2 - ((y - 58) / 74) ** 2
    depth = 44 * np.sqrt(np.logaddexp(0, 12 * inside) / 12)
    bridge = (points[:2].mean(0) + points[2]) / 2
    depth += 10 * bump(points[2], 7, 6) + 7 * bump(bridge, 5, 10) + 2 * bump(points[3:].mean(0), 14, 5)
    return depth - 4 * (bump(points[0], 10, 7) + bump(points[1], 10, 7))


def relight(image: NDArray, landmarks: NDArray, azimuth: float, elevation: float, ambient: float) -> NDArray:
    """Lambertian shading from one distant lamp plus ambient light, on a float image in gamma space."""
    layout = Layout.of(image, landmarks)
    step, origin = 3.0, -40.0
    y, x = np.mgrid[0:64, 0:64] * step + origin
    slope_y, slope_x = np.gradient(_head_depth(x, y, layout.points), step)
    turn, rise = np.radians([azimuth, elevation])
    across = np.array([np.sin(turn) * np.cos(rise), -np.sin(rise)])
    rotation = layout.to_picture[:, :2] / np.hypot(*layout.to_picture[0, :2])
    lamp_x, lamp_y = across @ rotation
    facing = np.cos(turn) * np.cos(rise) - slope_x * lamp_x - slope_y * lamp_y
    shade = ambient + (1 - ambient) * np.maximum(facing / np.sqrt(1 + slope_x**2 + slope_y**2), 0)
    to_picture = layout.to_picture @ np.array([[step, 0, origin], [0, step, origin], [0, 0, 1]])
    gain = (1.15 * shade**0.8).astype(np.float32)
    return image * cv2.warpAffine(gain, to_picture, layout.size, borderMode=cv2.BORDER_REPLICATE)[..., None]


def _cover_shapes(kind: str, points: NDArray, rng: Generator) -> list[NDArray]:
    if kind == "sunglasses":
        radii = (rng.uniform(12, 17), rng.uniform(8, 13))
        lenses = [ellipse(eye + np.array([0, 2]), radii, boxy=rng.uniform(0.5, 1)) for eye in points[:2]]
        return [
            *lenses,
            ellipse(points[:2].mean(0) - (0, 2), (abs(points[1, 0] - points[0, 0]), 2), boxy=0.3),
        ]
    if kind == "mask":
        centre = np.array([points[3:, 0].mean(), points[2, 1] + rng.uniform(14, 30)])
        return [ellipse(centre, (rng.uniform(26, 44), rng.uniform(20, 28)), boxy=rng.uniform(0.1, 0.9))]
    if kind == "hand":
        palm = points[rng.choice([0, 1, 3, 4, 3, 4])] + rng.normal(0, 10, 2)
        angle = rng.uniform(np.pi, 2 * np.pi)
        along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        fingers = [
            ellipse(palm + 16 * along + gap * across, (24, 4.2), angle, 0.5) for gap in (-14, -5, 5, 14)
        ]
        return [ellipse(palm - 14 * along, (26, 20), angle, 0.7), *fingers]
    if kind == "head":
        side = rng.choice([-1, 1]) * rng.uniform(35, 70)
        return [ellipse(np.array([56 + side, rng.uniform(60, 130)]), (42, 56))]
    if kind == "cap":
        return [ellipse(np.array([56, rng.uniform(0, 24)]), (55, 30), rng.normal(0, 0.1), 0.6)]
    centre = points[rng.integers(5)] + rng.normal(0, 10, 2)
    radii = (rng.uniform(12, 45), rng.uniform(7, 22))
    return [ellipse(centre, radii, rng.normal(0, 0.5) * rng.integers(2), rng.uniform(0.05, 1))]


def cover(image: NDArray, landmarks: NDArray, rng: Generator) -> tuple[NDArray, NDArray[np.uint8]]:
    """Put sunglasses, a mask, a hand, a head, a cap or an object before the face. Returns image and mask."""
    layout = Layout.of(image, landmarks)
    kind = rng.choice(["sunglasses", "mask", "mask", "hand", "hand", "head", "cap", "object", "object"])
    mask = np.zeros(image.shape[:2], np.uint8)
    for shape in _cover_shapes(kind, layout.points, rng):
        layout.polygon(mask, shape)
    colour = rng.uniform(0, 255) + rng.normal(0, 25, 3)
    if kind == "sunglasses":
        colour = np.full(3, rng.uniform(0, 45))
    elif kind == "hand":
        x, y = np.clip(landmarks[2], 0, np.array(layout.size) - 1).astype(int)
        colour = image[y, x] * rng.uniform(0.75, 1.1)
    texture = 1 + rng.normal(0, 0.25 * rng.random() ** 2, (*rng.integers(2, 24, 2), 1)).astype(np.float32)
    paint = cv2.resize(texture, layout.size, interpolation=cv2.INTER_CUBIC)[..., None] * colour
    if kind == "head":
        paint = np.roll(image[:, ::-1], (layout.size[1] // 3, layout.size[0] // 4), (0, 1))
    alpha = mask[..., None] / np.float32(255)
    return (image * (1 - alpha) + paint * alpha).astype(np.float32), mask


def covered_shares(mask: NDArray[np.uint8], landmarks: NDArray) -> tuple[float, float, float]:
    """The hidden shares of the face, of the more hidden eye and of the mouth. Beyond the edge is hidden."""
    layout = Layout.of(mask, landmarks)
    points = layout.points
    zones = [
        (points.mean(0), (26, 32)),
        (points[0], (7, 4)),
        (points[1], (7, 4)),
        (points[3:].mean(0), (13, 6)),
    ]
    rings = np.array(
        [
            np.concatenate([ellipse(centre, (wide * k, high * k)) for k in (0.4, 0.7, 0.92)])
            for centre, (wide, high) in zones
        ]
    )
    where = transform(rings, layout.to_picture).astype(np.float32)
    hidden = cv2.remap(mask, where[..., 0], where[..., 1], cv2.INTER_NEAREST, borderValue=255).mean(1) / 255
    return float(hidden[0]), float(hidden[1:3].max()), float(hidden[3])
