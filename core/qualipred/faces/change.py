"""Where a fixed camera's picture has changed since the detector last looked, noise and light aside."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.boxes import Rectangle
from qualipred.media.frame import Frame, halved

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
    """A cell's pattern is compared with how it was when last searched, so that slow movement adds up.

    Its level is compared only with the look before, so that a slow change of light does not.
    """

    def __init__(self) -> None:
        self._reference = np.empty((0, 0), np.float32)
        self._last_level = np.empty((0, 0), np.float32)

    def changed_cells(self, frame: Frame) -> NDArray[np.bool_]:
        """The cells to search now, which are then taken as searched. At first, all of them."""
        samples = _samples(frame)
        level, last_level = _per_cell(samples), self._last_level
        self._last_level = level
        if samples.shape != self._reference.shape:
            self._reference = samples
            return np.ones(level.shape, bool)
        old_level = _per_cell(self._reference)
        energy = _unexplained(samples, level, self._reference, old_level)
        window = (_LIGHT_CELLS, _LIGHT_CELLS)
        flicker = cv2.blur(level + 1, window) / cv2.blur(last_level + 1, window)
        energy += (level - last_level * flicker) ** 2
        # The lower quartile, since people may fill half of the picture.
        noise = np.partition(energy.ravel(), energy.size // 4)[energy.size // 4]
        changed = energy > _NOISE_RATIO**2 * noise + (_FLOOR_LEVELS + _FLOOR_SHARE * level) ** 2
        changed |= (
            np.maximum(level, old_level) > _RELIGHT_RATIO * np.minimum(level, old_level) + _FLOOR_LEVELS
        )
        if changed.any():
            around = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
            mask = cv2.resize(around, samples.shape[::-1], interpolation=cv2.INTER_NEAREST)
            cv2.copyTo(samples, mask, self._reference)
        return changed


def _unexplained(new: NDArray, new_level: NDArray, old: NDArray, old_level: NDArray) -> NDArray[np.float32]:
    """Each cell's mean square residual once ``old`` is fitted to ``new`` by a gain and an offset."""
    new_variance = _per_cell(new * new) - new_level**2
    old_variance = np.maximum(_per_cell(old * old) - old_level**2, 1e-2)
    covariance = _per_cell(new * old) - new_level * old_level
    gain = (covariance / old_variance).clip(1 / _RELIGHT_RATIO, _RELIGHT_RATIO)
    return new_variance - 2 * gain * covariance + gain**2 * old_variance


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
    for _ in range(_SAMPLE_PX.bit_length() - 1):
        luma = halved(luma)
    spare_rows, spare_columns = (-side % _CELL_SAMPLES for side in luma.shape)
    return cv2.copyMakeBorder(luma, 0, spare_rows, 0, spare_columns, cv2.BORDER_REPLICATE).astype(np.float32)


def _per_cell(samples: NDArray) -> NDArray[np.float32]:
    for _ in range(_CELL_SAMPLES.bit_length() - 1):
        size = samples.shape[1] // 2, samples.shape[0] // 2
        samples = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)
    return samples
