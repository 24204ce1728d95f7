"""Video's colour to BGR, with the same values on every processor, so that any machine can verify a frame."""

from collections.abc import Sequence
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation
from numpy.typing import NDArray

from qualipred.media.frame import Edges, Pixels, on_grids, resized

PLANAR_FORMATS = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444, 440, 411)}
# The weights of red and blue in luma, by FFmpeg's number for the colour space. Any other is BT.601.
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
_BT601 = (0.299, 0.114)
_EXACT_SCALER = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.BITEXACT


def plane_pixels(picture: av.VideoFrame, number: int) -> np.ndarray:
    plane = picture.planes[number]
    depth = np.uint8 if picture.format.components[0].bits <= 8 else np.uint16
    return np.frombuffer(plane, depth).reshape(plane.height, -1)[:, : plane.width]


def has_full_range(picture: av.VideoFrame) -> bool:
    """Whether black is 0 and white 255, and not 16 and 235."""
    return picture.format.name.startswith(("yuvj", "gray")) or picture.color_range == ColorRange.JPEG


def to_bgr(picture: av.VideoFrame, size: tuple[int, int]) -> Pixels:
    """The whole picture at (width, height), which is at most its own."""
    if picture.format.name not in PLANAR_FORMATS:
        converted = picture.reformat(*size, "bgr24", interpolation=_EXACT_SCALER, threads=1)
        return np.asarray(converted.to_ndarray(), np.uint8)
    planes, edges = Planes(picture), (0, 0, picture.width, picture.height)
    return planes.part(edges) if size == edges[2:] else planes.reduced(edges, size)


class Planes:
    """A picture of a planar format, from which parts are converted to BGR."""

    def __init__(self, picture: av.VideoFrame, upright: Sequence[Pixels] = ()) -> None:
        """``upright`` are its planes as displayed, where those are not as stored."""
        self._luma, *self._colour = upright or [plane_pixels(picture, number) for number in range(3)]
        # So many rows and columns share a sample of colour.
        self._down, self._across = (round(self._luma.shape[n] / self._colour[0].shape[n]) for n in (0, 1))
        self._matrix = colour_matrix(int(picture.colorspace), has_full_range(picture))

    def part(self, edges: Edges) -> Pixels:
        """A rectangle within the picture. Each sample of colour covers all of its pixels."""
        (left, top, right, bottom), (luma, *colour) = edges, self._parts(edges)
        spread = (
            cv2.resize(plane, None, fx=self._across, fy=self._down, interpolation=cv2.INTER_NEAREST)
            for plane in colour
        )
        own = (
            each[top % self._down :, left % self._across :][: bottom - top, : right - left] for each in spread
        )
        return self._mixed([luma, *own])

    def reduced(self, edges: Edges, size: tuple[int, int]) -> Pixels:
        """A rectangle at a smaller size. The planes are reduced first, which costs less."""
        return self._mixed([resized(plane, size) for plane in self._parts(edges)])

    def on_grids(self, x: NDArray, y: NDArray) -> Pixels:
        """As ``Frame.colours_at``."""
        samples = on_grids([self._luma], x, y) + on_grids(self._colour, x / self._across, y / self._down)
        return self._mixed(samples).reshape(len(x), y.shape[1], x.shape[1], 3)

    def _parts(self, edges: Edges) -> list[np.ndarray]:
        (left, top, right, bottom), down, across = edges, self._down, self._across
        colour = np.s_[top // down : -(-bottom // down), left // across : -(-right // across)]
        return [self._luma[top:bottom, left:right], *(plane[colour] for plane in self._colour)]

    def _mixed(self, planes: list[np.ndarray]) -> Pixels:
        return np.asarray(cv2.transform(cv2.merge(planes), self._matrix), np.uint8)


@cache
def colour_matrix(colour_space: int, full_range: bool) -> NDArray[np.float64]:
    """The matrix (3, 4) that turns Y, U, V and 1 into B, G and R.

    The entries are 512ths, and the offset an odd number of 1024ths. Every sum is then exact and never half
    way between two levels, so fixed point, floating point and every way of rounding agree.
    """
    red, blue = _LUMA_WEIGHTS.get(colour_space, _BT601)
    green, u, v = 1 - red - blue, 2 - 2 * blue, 2 - 2 * red
    gains = np.array([[1, u, 0], [1, -u * blue / green, -v * red / green], [1, 0, v]])
    gains *= 1 if full_range else 255 / np.array([219, 224, 224])
    gains = np.round(gains * 512) / 512
    return np.c_[gains, 1 / 1024 - gains @ (0 if full_range else 16, 128, 128)]
