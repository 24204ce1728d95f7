"""Video's colour to BGR, with the same values on every processor, so that any machine can verify a frame."""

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
    if size == (picture.width, picture.height):
        return part_to_bgr(picture, 0, 0, *size)
    return reduced_to_bgr(picture, (0, 0, picture.width, picture.height), size)


def reduced_to_bgr(picture: av.VideoFrame, edges: Edges, size: tuple[int, int]) -> Pixels:
    """A rectangle of a planar picture at a smaller size. The planes are reduced first, which costs less."""
    return _mixed(picture, [resized(plane, size) for plane in _parts(picture, *edges)[0]])


def part_to_bgr(picture: av.VideoFrame, left: int, top: int, right: int, bottom: int) -> Pixels:
    """A rectangle within a picture of a planar format. Each sample of colour covers all of its pixels."""
    planes, (down, across) = _parts(picture, left, top, right, bottom)
    for number in (1, 2):
        spread = cv2.resize(planes[number], None, fx=across, fy=down, interpolation=cv2.INTER_NEAREST)
        planes[number] = spread[top % down :, left % across :][: bottom - top, : right - left]
    return _mixed(picture, planes)


def _parts(
    picture: av.VideoFrame, left: int, top: int, right: int, bottom: int
) -> tuple[list[np.ndarray], tuple[int, int]]:
    """Each plane's samples for a rectangle, and the subsampling."""
    planes = [plane_pixels(picture, number) for number in range(3)]
    down, across = _subsampling(planes)
    colour = np.s_[top // down : -(-bottom // down), left // across : -(-right // across)]
    return [planes[0][top:bottom, left:right], planes[1][colour], planes[2][colour]], (down, across)


def grids_to_bgr(picture: av.VideoFrame, x: NDArray, y: NDArray) -> Pixels:
    """As ``Frame.colours_at``, for a picture of a planar format."""
    planes = [plane_pixels(picture, number) for number in range(3)]
    down, across = _subsampling(planes)
    samples = [on_grids(planes[0], x, y), *(on_grids(plane, x / across, y / down) for plane in planes[1:])]
    return _mixed(picture, [each.reshape(-1, x.shape[1]) for each in samples]).reshape(*samples[0].shape, 3)


def _subsampling(planes: list[np.ndarray]) -> tuple[int, int]:
    """How many rows and columns share a sample of colour."""
    return round(len(planes[0]) / len(planes[1])), round(planes[0].shape[1] / planes[1].shape[1])


def _mixed(picture: av.VideoFrame, planes: list[np.ndarray]) -> Pixels:
    matrix = colour_matrix(int(picture.colorspace), has_full_range(picture))
    return np.asarray(cv2.transform(cv2.merge(planes), matrix), np.uint8)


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
