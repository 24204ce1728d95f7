"""A decoded picture, converted only as far as it is asked for."""

import struct
from dataclasses import dataclass, replace
from functools import cached_property

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.media.colour import (
    PLANAR_FORMATS,
    Planes,
    has_full_range,
    plane_pixels,
    to_bgr,
)
from qualipred.media.correction import AS_DECLARED, PIXEL_ASPECT_RANGE, Correction
from qualipred.media.frame import (
    Brightness,
    Edges,
    Frame,
    Pixels,
    displayed_size,
    doubled_lines,
    resized,
    turned,
)

# FFmpeg's AVPictureType: switching pictures and sprites are named for how they are predicted.
_PICTURE_TYPES = ("", "I", "P", "B", "P", "I", "P", "B")


@dataclass(frozen=True)
class Geometry:
    """What makes a stored picture the displayed one: a stretch, then a mirror, then a clockwise turn."""

    pixel_aspect: float = 1.0
    mirrored: bool = False
    rotation: int = 0

    @staticmethod
    def flagged_in(picture: av.VideoFrame) -> Geometry:
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return Geometry()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        mirrored = a * d < b * c
        return Geometry(1.0, mirrored, -90 * (round(picture.rotation / 90) + 2 * mirrored) % 360)

    def corrected(self, correction: Correction) -> Geometry:
        aspect, rotation = correction.pixel_aspect or self.pixel_aspect, self.rotation + correction.rotation
        return replace(self, pixel_aspect=aspect, rotation=rotation % 360)

    def upright(self, pixels: Pixels) -> Pixels:
        return turned(np.asarray(cv2.flip(pixels, 1), np.uint8) if self.mirrored else pixels, self.rotation)


class VideoFrame(Frame):
    def __init__(self, picture: av.VideoFrame, geometry: Geometry, index: int, time_s: float | None) -> None:
        self.picture = self._woven = picture
        self.geometry = geometry
        layout = picture.format.name
        self._has_luma = layout in PLANAR_FORMATS or layout == "gray"
        # Turned planes lie over each other only if the edge cuts no sample of colour.
        aligned = geometry == Geometry() or not (picture.width % 4 or picture.height % 4)
        self._is_plain = layout in PLANAR_FORMATS and geometry.pixel_aspect == 1 and aligned
        size = displayed_size(picture.width, picture.height, geometry.pixel_aspect)
        kind = _PICTURE_TYPES[picture.pict_type]
        super().__init__(*self._turned(size), index, time_s, kind, False, bool(picture.interlaced_frame))

    def corrected(self, correction: Correction) -> VideoFrame:
        if correction == AS_DECLARED:
            return self
        picture = _one_field(self.picture, bottom=False) if correction.one_field else self.picture
        twin = VideoFrame(picture, self.geometry.corrected(correction), self.index, self.time_s)
        twin._woven, twin.picture_type = self._woven, self.picture_type
        twin.damaged, twin.interlaced = self.damaged, self.interlaced
        return twin

    def aspect_for(self, stretch: float) -> float:
        aspect = self.geometry.pixel_aspect * (1 / stretch if self.geometry.rotation % 180 else stretch)
        return float(np.clip(aspect, *PIXEL_ASPECT_RANGE))

    def luma(self) -> Pixels:
        return self._luma.plane if self._has_luma else self.grey()

    def brightness(self) -> Brightness:
        return self._luma if self._has_luma and self.geometry.pixel_aspect == 1 else super().brightness()

    def crop(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        right, bottom = min(right, self.width), min(bottom, self.height)
        if self._is_plain and 0 <= left < right and 0 <= top < bottom:
            return self._planes.part((left, top, right, bottom))
        return super().crop(left, top, right, bottom)

    def reduced_crop(self, edges: Edges, size: tuple[int, int]) -> Pixels:
        if self._is_plain and size[0] < edges[2] - edges[0]:
            return self._planes.reduced(edges, size)
        return super().reduced_crop(edges, size)

    def colours_at(self, x: NDArray, y: NDArray) -> Pixels:
        return self._planes.on_grids(x, y) if self._is_plain else super().colours_at(x, y)

    def stored(self) -> Pixels:
        return self.geometry.upright(_whole(self._woven))

    def field(self, bottom: bool) -> Pixels:
        return self._displayed(_whole(_one_field(self._woven, bottom)))

    def machine_bgr(self) -> Pixels:
        return self._displayed(
            np.asarray(self.picture.reformat(format="bgr24", threads=1).to_ndarray(), np.uint8)
        )

    def _displayed(self, stored: Pixels) -> Pixels:
        return resized(self.geometry.upright(stored), (self.width, self.height))

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.geometry.rotation % 180 else size

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        if size[0] >= self.width:
            return resized(self.geometry.upright(_whole(self.picture)), size)
        return self.geometry.upright(to_bgr(self.picture, self._turned(size)))

    def _make_grey(self) -> Pixels:
        if not self._has_luma:
            return super()._make_grey()
        return resized(np.ascontiguousarray(self._luma.levelled(self._luma.plane)), (self.width, self.height))

    @cached_property
    def _planes(self) -> Planes:
        colour = (self.geometry.upright(plane_pixels(self.picture, number)) for number in (1, 2))
        return Planes(self.picture, [self._luma.plane, *colour])

    @cached_property
    def _luma(self) -> Brightness:
        plane = self.geometry.upright(plane_pixels(self.picture, 0))
        return Brightness(plane, not has_full_range(self.picture))


def _whole(picture: av.VideoFrame) -> Pixels:
    return to_bgr(picture, (picture.width, picture.height))


def _one_field(picture: av.VideoFrame, bottom: bool) -> av.VideoFrame:
    if picture.format.name not in PLANAR_FORMATS:
        return av.VideoFrame.from_ndarray(doubled_lines(_whole(picture), bottom), "bgr24")
    single = av.VideoFrame(picture.width, picture.height, picture.format.name)
    single.colorspace, single.color_range = picture.colorspace, picture.color_range
    # The lines of colour alternate between the fields too.
    for number in range(3):
        plane_pixels(single, number)[:] = doubled_lines(plane_pixels(picture, number), bottom)
    return single
