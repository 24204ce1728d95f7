"""Faults to draw into a good portrait, given its five landmarks."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size

Fault = Callable[[NDArray, NDArray], NDArray]


def _blot(image: NDArray, centre: NDArray, radii: NDArray, colour: NDArray | tuple[int, ...]) -> NDArray:
    return cv2.ellipse(
        image.copy(),
        centre.round().astype(int).tolist(),
        radii.round().astype(int).tolist(),
        0,
        0,
        360,
        np.asarray(colour, float).tolist(),
        -1,
        cv2.LINE_AA,
    )


def _over_eyes(
    image: NDArray, points: NDArray, *layers: tuple[float, float, NDArray | tuple[int, ...]]
) -> NDArray:
    for eye in points[:2]:
        for wide, high, colour in layers:
            image = _blot(image, eye, face_size(points) * np.array([wide, high]), colour)
    return image


def _closed_eyes(image: NDArray, points: NDArray) -> NDArray:
    """Painted lids, by other means than the training examples."""
    x, y = (points[0] + (0, 0.16 * face_size(points))).astype(int)
    skin = image[y - 1 : y + 2, x - 1 : x + 2].mean((0, 1))
    return _over_eyes(image, points, (0.11, 0.05, 0.85 * skin), (0.1, 0.006, 0.3 * skin))


def _busy(image: NDArray, points: NDArray) -> NDArray:
    tiles = np.random.default_rng(0).integers(40, 220, (12, 12, 3), np.uint8)
    head = _blot(np.zeros_like(image), points.mean(0), face_size(points) * np.array([0.75, 1.15]), (1, 1, 1))
    return np.where(head, image, cv2.resize(tiles, image.shape[1::-1], interpolation=cv2.INTER_NEAREST))


def _side_light(image: NDArray, points: NDArray) -> NDArray:
    across = (np.arange(image.shape[1]) - points[2, 0]) / face_size(points)
    return image * np.clip(0.7 + 1.2 * across, 0.35, 1)[:, None]


def _tinted(*gains: float) -> Fault:
    return lambda image, points: image * np.array(gains)


def _stretched(width: float) -> Fault:
    return lambda image, points: cv2.resize(image, None, fx=width, fy=1, interpolation=cv2.INTER_AREA)


def darker_skin(image: NDArray, gain: float) -> NDArray:
    """No fault: scale what has the warmth of skin, and leave the grey wall and the eyes' whites."""
    blue, red = (image[..., channel].astype(float) for channel in (0, 2))
    skin = np.clip(((red - blue) / (red + 10) - 0.1) / 0.08, 0, 1)
    return image * (1 - (1 - gain) * cv2.GaussianBlur(skin, (0, 0), 0.7))[..., None]


FAULTS: dict[str, tuple[str, Fault]] = {
    "two faces": ("faces", lambda image, points: np.hstack([image, image[:, ::-1]])),
    "no one": ("faces", lambda image, points: cv2.resize(image[int(0.85 * len(image)) :], (448, 448))),
    "upside down": ("rotation", lambda image, points: image[::-1, ::-1]),
    "on its side": ("rotation", lambda image, points: np.rot90(image)),
    "closed eyes": ("eyes_open", _closed_eyes),
    "covered mouth": (
        "mouth_covered",
        lambda image, points: _blot(
            image, points[3:].mean(0), face_size(points) * np.array([0.4, 0.22]), (200, 160, 90)
        ),
    ),
    "dark glasses": (
        "eyes_covered",
        lambda image, points: _over_eyes(image, points, (0.2, 0.14, (20, 20, 20))),
    ),
    "glare": ("glare", lambda image, points: _over_eyes(image, points, (0.08, 0.06, (255, 255, 255)))),
    "blurred": ("sharpness", lambda image, points: cv2.GaussianBlur(image, (0, 0), face_size(points) / 50)),
    "dark": ("underexposure", lambda image, points: image * 0.3),
    "bright": (
        "overexposure",
        lambda image, points: (
            image
            * 250.0
            / np.percentile(
                image[int(points[0, 1]) : int(points[3, 1]), int(points[0, 0]) : int(points[1, 0])].max(2), 20
            )
        ),
    ),
    "side light": ("light_balance", _side_light),
    "small": (
        "eye_distance_px",
        lambda image, points: cv2.resize(image, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA),
    ),
    "cut off": ("margin", lambda image, points: image[int(points[0, 1] - 0.5 * face_size(points)) :]),
    "busy background": ("background", _busy),
    "yellow": ("tint", _tinted(0.7, 1, 1)),
    "slightly yellow": ("tint", _tinted(0.8, 1, 1)),
    "tungsten": ("tint", _tinted(0.72, 0.9, 1)),
    "blue": ("tint", _tinted(1, 0.87, 0.72)),
    "green": ("tint", _tinted(0.78, 1, 0.78)),
    "magenta": ("tint", _tinted(1, 0.78, 1)),
    "sepia": ("tint", lambda image, points: image.mean(2, keepdims=True) * (0.7, 0.9, 1.05)),
    "grey": ("colour", lambda image, points: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None].repeat(3, 2)),
    **{f"{width:.0%} wide": ("squeeze", _stretched(width)) for width in (0.67, 0.75, 0.8, 0.85, 1.25, 1.33)},
    "washed out": ("dynamic_range", lambda image, points: image * 0.4 + 120),
    "JPEG quality 8": (
        "compression",
        lambda image, points: cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 8])[1], 1),
    ),
}
"""Each fault with the check that should catch it."""
