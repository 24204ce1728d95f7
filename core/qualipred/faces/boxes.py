"""Geometry of boxes, which are (x, y, w, h), alone or as the rows of an array."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type Box = tuple[float, float, float, float]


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
        middles = centres(boxes)
        inside = (middles >= self[:2]) & (middles <= self[2:])
        return inside[:, 0] & inside[:, 1]


def centres(boxes: NDArray) -> NDArray[np.float64]:
    return boxes[:, :2] + boxes[:, 2:] / 2


def middle(box: Box) -> complex:
    return complex(box[0] + box[2] / 2, box[1] + box[3] / 2)


def area(box: Box) -> float:
    return box[2] * box[3]


def shared_area(first: Box, second: Box) -> float:
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    if across <= 0:
        return 0.0
    return across * max(min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1]), 0)


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared and shared / (area(first) + area(second) - shared)


def overlaps(first: Sequence[Box] | NDArray, second: Sequence[Box] | NDArray) -> NDArray[np.float64]:
    """The overlap of each of n boxes with each of m: (n, m)."""
    return np.array([overlap(*pair) for pair in product(first, second)], float).reshape(
        len(first), len(second)
    )


def distinct(boxes: Sequence[Box], priority: Sequence[float], limit: float = 0.3) -> list[int]:
    """Indices, by falling priority, of the boxes that overlap no kept box by more than ``limit``."""
    order = sorted(range(len(boxes)), key=priority.__getitem__, reverse=True)
    if len(order) < 2:
        return order
    kept = cv2.dnn.NMSBoxes([boxes[row] for row in order], list(range(len(order), 0, -1)), 0, limit)
    return [order[place] for place in kept]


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
