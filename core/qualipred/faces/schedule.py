"""When, where and at what scale the detector searches footage."""

import numpy as np

from qualipred.faces.boxes import Rectangle
from qualipred.faces.change import ChangeDetector, covering_rectangles
from qualipred.faces.search import LEAST_SCALE, thorough_scale
from qualipred.media.frame import Frame

_LONGEST_WAIT_S = 0.201
"""Between searches: a fifth of a second, with room for rounded timestamps."""
_CAREFUL_EVERY = 25
"""Every so many searches, whatever changed in between is searched again thoroughly."""
_WHOLE_EVERY = 100
"""Every so many, that takes in the whole picture, changed or not."""
_FULL_SCALE_PIXELS = 192 * 192
_REGION_MARGIN_PX = 64


class SearchSchedule:
    def __init__(self, region: Rectangle | None = None) -> None:
        self._region = region
        self._change = ChangeDetector()
        self._skimmed = np.empty((0, 0), bool)
        self._searches = 0
        self._searched_s: float | None = None

    def due(self, frame: Frame, following: Frame | None) -> bool:
        """Whether waiting for the following frame would leave too long a gap, or one of unknown length."""
        if following is None or not continues(frame, following):
            return True
        if self._searched_s is None or frame.time_s is None or following.time_s is None:
            return True
        waited_s, would_wait_s = frame.time_s - self._searched_s, following.time_s - self._searched_s
        return not 0 <= waited_s < would_wait_s <= _LONGEST_WAIT_S

    def restart(self) -> None:
        """Search all of the next frame."""
        self._change = ChangeDetector()
        self._searches = 0
        self._searched_s = None

    def searches(self, frame: Frame) -> list[tuple[Rectangle, float]]:
        """The rectangles to search in this frame, each with its scale."""
        # On a slow recorder, a frame is often the only one that shows a face.
        waited_s = 0 if frame.time_s is None or self._searched_s is None else frame.time_s - self._searched_s
        careful = waited_s > _LONGEST_WAIT_S or self._searches % _CAREFUL_EVERY == 0
        self._searched_s = frame.time_s
        cells = self._change.changed_cells(frame) | (self._searches % _WHOLE_EVERY == 0)
        self._searches += 1
        skimmed = cells | self._skimmed if self._skimmed.shape == cells.shape else cells
        self._skimmed = np.zeros_like(cells) if careful else skimmed
        rectangles = covering_rectangles(skimmed if careful else cells, frame)
        if self._region:
            limit = Rectangle(*(edge & ~1 for edge in self._region.grown(_REGION_MARGIN_PX)))
            rectangles = [rectangle.within(limit) for rectangle in rectangles]
        scale = thorough_scale if careful else _skim_scale
        return [(part, scale(part)) for part in rectangles if part.area]


def continues(frame: Frame, following: Frame) -> bool:
    """Whether the second is the very next frame, with the same geometry."""
    return (following.index, following.width, following.height) == (
        frame.index + 1,
        frame.width,
        frame.height,
    )


def _skim_scale(rectangle: Rectangle) -> float:
    return 1 if rectangle.area <= _FULL_SCALE_PIXELS else LEAST_SCALE
