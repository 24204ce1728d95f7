"""Geometry of boxes, which are rows of (x, y, w, h)."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray


class Rectangle(NamedTuple):
    """A part of a picture, in whole pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return max(0, self.right - self.left)

    @property
    def height(self) -> int:
        return max(0, self.bottom - self.top)

    @property
    def area(self) -> int:
        return self.width * self.height

    def shifted(self, x: int, y: int) -> Rectangle:
        return Rectangle(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, margin: int) -> Rectangle:
        return Rectangle(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, other: Rectangle) -> Rectangle:
        return Rectangle(
            *map(max, self[:2], other[:2], strict=True), *map(min, self[2:], other[2:], strict=True)
        )

    def joined(self, other: Rectangle) -> Rectangle:
        return Rectangle(
            *map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True)
        )

    def has(self, point: complex) -> bool:
        return self.left <= point.real <= self.right and self.top <= point.imag <= self.bottom

    def holds(self, boxes: NDArray) -> NDArray[np.bool_]:
        """Whether the middle of each box is inside."""
        middle = centres(boxes)
        inside = (middle >= self[:2]) & (middle <= self[2:])
        return inside[:, 0] & inside[:, 1]


def centres(boxes: NDArray) -> NDArray[np.float64]:
    return boxes[:, :2] + boxes[:, 2:] / 2


def areas(boxes: NDArray) -> NDArray[np.float64]:
    return boxes[:, 2] * boxes[:, 3]


def intersections(first: NDArray, second: NDArray) -> NDArray[np.float64]:
    """The area shared by each of (n, 4) with each of (m, 4): (n, m)."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum((first[:, :2] + first[:, 2:])[:, None], (second[:, :2] + second[:, 2:])[None])
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def overlaps(first: NDArray, second: NDArray) -> NDArray[np.float64]:
    """Intersection over union of each of (n, 4) with each of (m, 4): (n, m)."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def distinct(boxes: NDArray, priority: NDArray, limit: float = 0.3) -> NDArray[np.intp]:
    """Indices, by falling priority, of the boxes that overlap no kept box by more than ``limit``."""
    order = np.argsort(-priority, kind="stable")
    if len(order) < 2:
        return order
    falling = list(range(len(order), 0, -1))
    return order[np.asarray(cv2.dnn.NMSBoxes(boxes[order].tolist(), falling, 0, limit), np.intp)]


def pair_up(affinity: NDArray, least: float) -> list[tuple[int, int]]:
    """Pairs (row, column), the closest first, that use each row and each column at most once."""
    rows, columns = np.nonzero(affinity >= least)
    pairs: dict[int, int] = {}
    taken = set()
    for entry in np.argsort(-affinity[rows, columns], kind="stable"):
        row, column = int(rows[entry]), int(columns[entry])
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return list(pairs.items())
