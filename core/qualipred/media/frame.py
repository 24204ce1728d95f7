"""One picture of a source."""

from copy import copy
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.media.correction import AS_DECLARED, Correction

type Pixels = NDArray[np.uint8]
type Edges = tuple[int, int, int, int]
"""Left, top, right and bottom."""
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_VIDEO_GAIN = 255 / 219


class Brightness(NamedTuple):
    """A grey picture that may be in video's range of 16 to 235, so that only what is used is converted."""

    plane: Pixels
    is_video_range: bool = False

    def around(self, centre: complex, across: float, down: float) -> tuple[Pixels, complex]:
        """The levelled pixels up to so far from a point, or one black pixel, and where they start."""
        left, top = max(0, int(centre.real - across)), max(0, int(centre.imag - down))
        part = self.plane[top : max(0, int(centre.imag + down)), left : max(0, int(centre.real + across))]
        return self.levelled(part) if part.size else np.zeros((1, 1), np.uint8), complex(left, top)

    def levelled(self, part: Pixels) -> Pixels:
        """Any of the plane's pixels, with black at 0 and white at 255."""
        if not self.is_video_range:
            return part
        return np.asarray(cv2.addWeighted(part, _VIDEO_GAIN, part, 0, -16 * _VIDEO_GAIN), np.uint8)


class Frame:
    """Pixels on demand, as displayed. The arrays are shared: copy one before drawing on it."""

    def __init__(
        self,
        width: int,
        height: int,
        index: int = 0,
        time_s: float | None = None,
        picture_type: str = "",
        damaged: bool = False,
        interlaced: bool = False,
    ) -> None:
        self.width = width
        self.height = height
        self.index = index
        self.time_s = time_s
        self.picture_type = picture_type
        self.damaged = damaged
        self.interlaced = interlaced
        self._bgr: dict[tuple[int, int], Pixels] = {}
        self._grey: Pixels | None = None

    @staticmethod
    def from_array(pixels: Pixels, index: int = 0, time_s: float | None = None) -> Frame:
        height, width = pixels.shape[:2]
        frame = Frame(width, height, index, time_s)
        frame._bgr[width, height] = pixels if pixels.ndim == 3 else as_pixels(pixels, cv2.COLOR_GRAY2BGR)
        return frame

    def bgr(self, scale: float = 1.0) -> Pixels:
        """Return (round(height × scale), round(width × scale), 3)."""
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        if size not in self._bgr:
            self._bgr[size] = self._make_bgr(size)
        return self._bgr[size]

    def grey(self) -> Pixels:
        """Return (height, width), with black at 0 and white at 255."""
        if self._grey is None:
            self._grey = self._make_grey()
        return self._grey

    def brightness(self) -> Brightness:
        """As ``grey()``, for a user of small parts of it."""
        return Brightness(self.grey())

    def crop(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        """``bgr()[top:bottom, left:right]``, without converting the rest where that can be avoided."""
        return self.bgr()[top:bottom, left:right]

    def reduced_crop(self, edges: Edges, size: tuple[int, int]) -> Pixels:
        """The ``crop`` at these edges, at about the colours that it has when resized to (width, height)."""
        return resized(self.crop(*edges), size)

    def colours_at(self, x: NDArray, y: NDArray) -> Pixels:
        """BGR on grids of the columns x (n, w) and the rows y (n, h): (n, h, w, 3). The edge is repeated."""
        return on_grids([self.bgr()], x, y)[0].reshape(len(x), y.shape[1], x.shape[1], 3)

    def luma(self) -> Pixels:
        """The cheapest brightness plane: upright, but in the file's own range and pixel aspect."""
        return self.grey()

    def stored(self) -> Pixels:
        """Upright BGR with one pixel for each that the file stores, whatever the pixel aspect."""
        return self.bgr()

    def field(self, bottom: bool) -> Pixels:
        """As ``bgr()``, from the top or the bottom field of the stored picture, with each line twice."""
        return doubled_lines(self.bgr(), bottom)

    def machine_bgr(self) -> Pixels:
        """As ``bgr()``, in this processor's fastest colours, by which version 0.1 hashed video's frames."""
        return self.bgr()

    def corrected(self, correction: Correction) -> Frame:
        """This frame, which is as its file declares it, stretched and turned."""
        return self if correction == AS_DECLARED else _CorrectedFrame(self, correction)

    def aspect_for(self, stretch: float) -> float:
        """The pixel aspect at which this frame would be ``stretch`` times as wide for its height."""
        return stretch

    def fresh(self) -> Frame:
        """The same frame with a cache of its own."""
        twin = copy(self)
        twin._bgr = dict(self._bgr)
        return twin

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        return resized(self.bgr(), size)

    def _make_grey(self) -> Pixels:
        return as_pixels(self.bgr(), cv2.COLOR_BGR2GRAY)


class _CorrectedFrame(Frame):
    def __init__(self, declared: Frame, correction: Correction) -> None:
        self._declared, self._rotation = declared, correction.rotation
        size = displayed_size(declared.width, declared.height, correction.pixel_aspect or 1)
        super().__init__(*(size[::-1] if self._rotation % 180 else size), declared.index, declared.time_s)

    def aspect_for(self, stretch: float) -> float:
        return 1 / stretch if self._rotation % 180 else stretch

    def stored(self) -> Pixels:
        return turned(self._declared.stored(), self._rotation)

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        return resized(turned(self._declared.bgr(min(1, size[0] / self.width)), self._rotation), size)

    def _make_grey(self) -> Pixels:
        return resized(turned(self._declared.grey(), self._rotation), (self.width, self.height))


def on_grids(planes: list[Pixels], x: NDArray, y: NDArray) -> list[Pixels]:
    """Each plane's samples, with a row for each grid.

    They are interpolated: whole pixels would make a small face's samples jump when its box barely moves.
    """
    maps = np.empty((2, len(x), y.shape[1], x.shape[1]), np.float32)
    maps[0], maps[1] = x[:, None] - 0.5, y[..., None] - 0.5
    columns, rows = maps.reshape(2, len(x), -1)
    return [
        np.asarray(
            cv2.remap(plane, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )
        for plane in planes
    ]


def turned(pixels: Pixels, rotation: int) -> Pixels:
    """Clockwise, by a multiple of 90 degrees."""
    return np.asarray(cv2.rotate(pixels, _TURNS[rotation]), np.uint8) if rotation else pixels


def doubled_lines(lines: np.ndarray, odd: bool) -> np.ndarray:
    """The even or the odd lines, each twice."""
    return lines[np.minimum(np.arange(len(lines)) & ~1 | odd, len(lines) - 1)]


def as_pixels(pixels: Pixels, conversion: int) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if (pixels.shape[1], pixels.shape[0]) == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR_EXACT
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def halved(pixels: Pixels) -> Pixels:
    """Without an odd last row or column. It is the one reduction that OpenCV does at the speed of memory."""
    height, width = (max(1, side // 2) for side in pixels.shape[:2])
    return resized(pixels[: 2 * height, : 2 * width], (width, height))


def displayed_size(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """Stretch the short side of non-square pixels, so that no stored detail is lost."""
    if pixel_aspect >= 1:
        return round(width * pixel_aspect), height
    return width, round(height / pixel_aspect)
