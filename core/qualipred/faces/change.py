"""Where a fixed camera's picture has changed since the detector last looked, noise and light aside."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.boxes import Rectangle
from qualipred.media.frame import Frame

# Pixels are averaged over samples, which tames sensor noise, and judged over cells of 4 × 4 samples.
_SAMPLE_PX = 4
_CELL_SAMPLES = 4
_LIGHT_CELLS = 5
# A cell has changed when its root mean square difference, in grey levels, exceeds the picture's noise and a
# floor that falls with brightness, so that a face in a dark corner still counts.
_NOISE_RATIO = 2.5
_FLOOR_LEVELS = 1.0
_FLOOR_SHARE = 0.02
# Light that has changed this much may show a face that was there all along.
_RELIGHT_RATIO = 1.4
_MARGIN_CELLS = 2


class ChangeDetector:
    """Each cell is compared with how it was when last searched, so that slow changes add up."""

    def __init__(self) -> None:
        self._reference = np.empty((0, 0), np.float32)

    def changed_cells(self, frame: Frame) -> NDArray[np.bool_]:
        """The cells to search now, which are then taken as searched. At first, all of them."""
        samples = _samples(frame)
        if samples.shape != self._reference.shape:
            self._reference = samples
            return np.ones(_per_cell(samples).shape, bool)
        level = _per_cell(samples)
        window = (_LIGHT_CELLS, _LIGHT_CELLS)
        gain = cv2.divide(cv2.blur(level + 1, window), cv2.blur(_per_cell(self._reference) + 1, window))
        residual = samples - self._reference * cv2.resize(gain, samples.shape[::-1])
        energy = _per_cell(residual * residual)
        # The lower quartile, since people may fill half of the picture.
        noise = np.partition(energy.ravel(), energy.size // 4)[energy.size // 4]
        changed = energy > _NOISE_RATIO**2 * noise + (_FLOOR_LEVELS + _FLOOR_SHARE * level) ** 2
        changed |= (gain > _RELIGHT_RATIO) | (gain < 1 / _RELIGHT_RATIO)
        if changed.any():
            around = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
            mask = cv2.resize(around, samples.shape[::-1], interpolation=cv2.INTER_NEAREST)
            cv2.copyTo(samples, mask, self._reference)
        return changed


def covering_rectangles(cells: NDArray[np.bool_], frame: Frame) -> list[Rectangle]:
    """Few rectangles that cover the cells, with room round them for the rest of a head."""
    if not cells.any():
        return []
    grown = cv2.dilate(cells.view(np.uint8), np.ones((2 * _MARGIN_CELLS + 1,) * 2, np.uint8))
    across, down = frame.width / cells.shape[1], frame.height / cells.shape[0]
    rectangles: list[Rectangle] = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist():
        edges = (x * across, y * down, (x + width) * across, (y + height) * down)
        rectangle = Rectangle(*(2 * round(edge / 2) for edge in edges))
        # Two passes are merged where one costs hardly more than both.
        while near := [r for r in rectangles if r.joined(rectangle).area <= 1.1 * (r.area + rectangle.area)]:
            rectangles.remove(near[0])
            rectangle = rectangle.joined(near[0])
        rectangles.append(rectangle)
    whole = Rectangle(0, 0, frame.width, frame.height)
    if sum(rectangle.area for rectangle in rectangles) > 0.8 * whole.area:
        return [whole]
    return [rectangle.within(whole) for rectangle in rectangles]


def _samples(frame: Frame) -> NDArray[np.float32]:
    luma: NDArray = frame.luma()
    # Halving is the one reduction that OpenCV does at the speed of memory.
    for _ in range(_SAMPLE_PX.bit_length() - 1):
        height, width = (max(1, side // 2) for side in luma.shape)
        luma = cv2.resize(luma[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    spare_rows, spare_columns = (-side % _CELL_SAMPLES for side in luma.shape)
    return cv2.copyMakeBorder(luma, 0, spare_rows, 0, spare_columns, cv2.BORDER_REPLICATE).astype(np.float32)


def _per_cell(samples: NDArray) -> NDArray[np.float32]:
    for _ in range(_CELL_SAMPLES.bit_length() - 1):
        size = samples.shape[1] // 2, samples.shape[0] // 2
        samples = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)
    return samples
