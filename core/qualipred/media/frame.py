"""One picture of a source."""

from copy import copy

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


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
    def from_array(pixels: Pixels, index: int = 0, time_s: float | None = None) -> "Frame":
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

    def crop(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        """``bgr()[top:bottom, left:right]``, without converting the rest where that can be avoided."""
        return self.bgr()[top:bottom, left:right]

    def luma(self) -> Pixels:
        """The cheapest brightness plane: upright, but in the file's own range and pixel aspect."""
        return self.grey()

    def stored(self) -> Pixels:
        """Upright BGR with one pixel for each that the file stores, whatever the pixel aspect."""
        return self.bgr()

    def fresh(self) -> "Frame":
        """The same frame with a cache of its own."""
        twin = copy(self)
        twin._bgr = dict(self._bgr)
        return twin

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        return resized(self.bgr(), size)

    def _make_grey(self) -> Pixels:
        return as_pixels(self.bgr(), cv2.COLOR_BGR2GRAY)


def as_pixels(pixels: Pixels, conversion: int) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if (pixels.shape[1], pixels.shape[0]) == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR_EXACT
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def displayed_size(width: int, height: int, pixel_aspect: float) -> tuple[int, int]:
    """Stretch the short side of non-square pixels, so that no stored detail is lost."""
    if pixel_aspect >= 1:
        return round(width * pixel_aspect), height
    return width, round(height / pixel_aspect)
