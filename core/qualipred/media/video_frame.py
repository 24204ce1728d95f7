"""A decoded picture, converted only as far as it is asked for."""

import struct
import threading
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from qualipred.media.frame import Frame, Pixels, displayed_size, resized

_PLANAR_FORMATS = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444, 440, 411)} | {"gray"}
# FFmpeg's AVPictureType: switching pictures and sprites are named for how they are predicted.
_PICTURE_TYPES = ("", "I", "P", "B", "P", "I", "P", "B")
_GAIN = 255 / 219
"""From video's range of 16 to 235."""


class _Converters(threading.local):
    """Setting up a converter costs more than using it, so each thread keeps one for each size."""

    def __init__(self) -> None:
        self.by_size: dict[tuple[int, int], VideoReformatter] = {}

    def to_bgr(self, picture: av.VideoFrame, size: tuple[int, int]) -> Pixels:
        if size not in self.by_size:
            if len(self.by_size) > 8:
                self.by_size.clear()
            self.by_size[size] = VideoReformatter()
        converted = self.by_size[size].reformat(picture, *size, "bgr24", threads=1)
        return np.asarray(converted.to_ndarray(), np.uint8)


_converters = _Converters()


def plane_pixels(picture: av.VideoFrame, number: int) -> np.ndarray:
    plane = picture.planes[number]
    depth = np.uint8 if picture.format.components[0].bits <= 8 else np.uint16
    return np.frombuffer(plane, depth).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]


@dataclass(frozen=True)
class Orientation:
    """What makes a stored picture upright: first a mirror, then quarter turns anticlockwise."""

    mirrored: bool = False
    turns: int = 0

    @staticmethod
    def of(picture: av.VideoFrame) -> "Orientation":
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return Orientation()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        mirrored = a * d < b * c
        return Orientation(mirrored, (round(picture.rotation / 90) + 2 * mirrored) % 4)

    def upright(self, pixels: Pixels) -> Pixels:
        pixels = pixels[:, ::-1] if self.mirrored else pixels
        return np.rot90(pixels, self.turns) if self.turns else pixels


@dataclass(frozen=True)
class Geometry:
    pixel_aspect: float = 1.0
    orientation: Orientation = Orientation()


class VideoFrame(Frame):
    def __init__(self, picture: av.VideoFrame, geometry: Geometry, index: int, time_s: float | None) -> None:
        self._picture = picture
        self.geometry = geometry
        size = displayed_size(picture.width, picture.height, geometry.pixel_aspect)
        kind = _PICTURE_TYPES[picture.pict_type]
        super().__init__(*self._turned(size), index, time_s, kind, False, bool(picture.interlaced_frame))

    def luma(self) -> Pixels:
        picture = self._picture
        if picture.format.name not in _PLANAR_FORMATS:
            return self.grey()
        return self.geometry.orientation.upright(plane_pixels(picture, 0))

    def crop(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        picture = self._picture
        right, bottom = min(right, self.width), min(bottom, self.height)
        plain = picture.format.name in ("yuv420p", "yuvj420p") and self.geometry == Geometry()
        if not plain or (left | top | right | bottom) & 1 or not (0 <= left < right and 0 <= top < bottom):
            return super().crop(left, top, right, bottom)
        # Padded to whole blocks, which the converter's vector code needs to write every column.
        part = av.VideoFrame(-((left - right) // 16) * 16, bottom - top, picture.format.name)
        part.colorspace, part.color_range = picture.colorspace, picture.color_range
        for number, step in enumerate((1, 2, 2)):
            values = plane_pixels(picture, number)[top // step : bottom // step, left // step : right // step]
            plane_pixels(part, number)[:, : values.shape[1]] = values
        return np.ascontiguousarray(_converters.to_bgr(part, (part.width, part.height))[:, : right - left])

    def stored(self) -> Pixels:
        return self._upright_bgr((self._picture.width, self._picture.height))

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.geometry.orientation.turns % 2 else size

    def _upright_bgr(self, size: tuple[int, int]) -> Pixels:
        return np.ascontiguousarray(
            self.geometry.orientation.upright(_converters.to_bgr(self._picture, size))
        )

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        if size[0] >= self.width:
            return resized(self.stored(), size)
        return self._upright_bgr(self._turned(size))

    def _make_grey(self) -> Pixels:
        name = self._picture.format.name
        if name not in _PLANAR_FORMATS:
            return super()._make_grey()
        full = name.startswith(("yuvj", "gray")) or self._picture.color_range == ColorRange.JPEG
        luma = self.luma()
        grey = luma.copy() if full else cv2.addWeighted(luma, _GAIN, luma, 0, -16 * _GAIN)
        return resized(np.asarray(grey, np.uint8), (self.width, self.height))
