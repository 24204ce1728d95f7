"""The frames of a short synthetic clip, in which one portrait crosses a room three times."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE = (640, 480)
RATE = 25
_FRAMES = 150
# In the portrait's pixels.
_FACE_CENTRE = (264.0, 212.0)
_FACE_WIDTH = 180.0
_OUTLINE = (
    *((265, 14), (345, 36), (374, 92), (358, 150), (366, 230), (340, 310), (352, 352), (470, 400)),
    *((504, 470), (508, 596), (24, 596), (40, 440), (170, 372), (196, 318), (166, 240), (172, 150)),
    *((152, 92), (186, 36)),
)


@dataclass(frozen=True)
class _Walk:
    """One walk across the room. Each pair is the value at its start and at its end."""

    frames: tuple[int, int]
    x: tuple[float, float]
    y: tuple[float, float]
    width: tuple[float, float]
    defocus: tuple[float, float] = (0, 0)
    smear: tuple[float, float] = (0, 0)
    brightness: tuple[float, float] = (1, 1)
    side_light: tuple[float, float] = (0, 0)
    roll: tuple[float, float] = (0, 0)


_WALKS = (
    _Walk((100, 150), (380, 300), (230, 260), (30, 60), defocus=(0.5, 2.5), brightness=(0.7, 0.25)),
    _Walk((45, 120), (580, 440), (250, 265), (44, 66), smear=(13, 1), side_light=(-1.6, 0.4), roll=(10, -6)),
    _Walk((5, 90), (300, 170), (200, 270), (20, 112), defocus=(1, 0), brightness=(0.5, 1), side_light=(1, 0)),
)


def sample_frames(photo: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    portrait = photo.astype(np.float32)
    outline = cv2.fillPoly(np.zeros(portrait.shape[:2], np.float32), [np.array(_OUTLINE)], [1.0])
    mask = cv2.GaussianBlur(outline, (0, 0), 3).astype(np.float32)
    mask[-80:] *= np.linspace(1, 0, 80)[:, None]
    figure = np.dstack([portrait * mask[..., None], mask])
    room = _room()
    noise = np.random.default_rng(0).normal(0, 2, (SIZE[1] + _FRAMES, SIZE[0], 3)).astype(np.float32)
    for number in range(_FRAMES):
        picture = room + noise[number : number + SIZE[1]]
        for walk in _WALKS:
            if walk.frames[0] <= number < walk.frames[1]:
                _draw(picture, figure, walk, (number - walk.frames[0]) / (walk.frames[1] - walk.frames[0]))
        pixels = picture.clip(0, 255).astype(np.uint8)
        label = f"SYNTHETIC SAMPLE  {number / RATE:4.1f} s"
        cv2.putText(pixels, label, (12, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
        yield pixels


def _room() -> NDArray[np.float32]:
    width, height = SIZE
    room = np.full((height, width, 3), (128, 134, 138), np.uint8)
    surfaces = {
        (92, 96, 100): [(0, 0), (220, 110), (220, 290), (0, height)],
        (108, 114, 120): [(width, 0), (430, 110), (430, 290), (width, height)],
        (78, 74, 72): [(0, height), (220, 290), (430, 290), (width, height)],
        (70, 72, 74): [(0, 0), (220, 110), (430, 110), (width, 0)],
        (160, 150, 132): [(280, 150), (370, 150), (370, 290), (280, 290)],
    }
    for colour, corners in surfaces.items():
        cv2.fillPoly(room, [np.array(corners)], colour, cv2.LINE_AA)
    return room.astype(np.float32)


def _draw(picture: NDArray[np.float32], figure: NDArray[np.float32], walk: _Walk, share: float) -> None:
    def now(pair: tuple[float, float]) -> float:
        return pair[0] + (pair[1] - pair[0]) * share

    scale = now(walk.width) / _FACE_WIDTH
    small = cv2.resize(figure, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    centre = _FACE_CENTRE[0] * scale, _FACE_CENTRE[1] * scale
    across = (np.arange(small.shape[1]) - centre[0]) / now(walk.width)
    light = now(walk.brightness) * (1 + now(walk.side_light) * across).clip(0.15, 1.3)
    small[..., :3] *= light[:, None]
    # Drawn on a square round the face that is large enough for the shoulders.
    reach = round(2.3 * now(walk.width)) + 8
    left, top = max(0, int(now(walk.x)) - reach), max(0, int(now(walk.y)) - reach)
    canvas = picture[top : int(now(walk.y)) + reach, left : int(now(walk.x)) + reach]
    matrix: NDArray = cv2.getRotationMatrix2D(centre, -now(walk.roll), 1)
    matrix[:, 2] += (now(walk.x) - left - centre[0], now(walk.y) - top - centre[1])
    layer = cv2.blur(cv2.warpAffine(small, matrix, canvas.shape[1::-1]), (max(1, round(now(walk.smear))), 1))
    if now(walk.defocus) > 0.1:
        layer = cv2.GaussianBlur(layer, (0, 0), now(walk.defocus))
    canvas[:] = canvas * (1 - layer[..., 3:]) + layer[..., :3]
