"""Faces of any size in any part of a frame: propose on a reduced pyramid, then confirm close up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analyser, Analysis, Greys, pictures_of
from qualipred.faces.boxes import Rectangle, distinct, overlaps
from qualipred.faces.detection import COARSEST_STRIDE, NO_DETECTIONS, Detections, Detector
from qualipred.media.frame import Frame, resized

SURE_SCORE = 0.8
"""A detection this strong is a face, whatever the analyser makes of it."""
LIKELY_SCORE = 0.6
"""One this strong is a face if the analyser agrees."""
FACE_CONFIDENCE = 0.5
"""The analyser's confidence from which it takes a crop for a face."""

# Below this score, only a face too small for the network is worth a closer look.
_PROPOSAL_SCORE = 0.25
_FAINT_FACE_PX = 16
_SAME_PROPOSAL_OVERLAP = 0.3
# Tiles bound the memory. A face too tall for their overlap is at least 24 px wide on the next level.
_TILE_WIDTH_PX, _TILE_HEIGHT_PX = 1088, 640
_TILE_OVERLAP_PX = 128
_LEVEL_RATIO = 4
_LAST_LEVEL_PX = 256
_CLOSE_UP_FACE_PX = 64
_CLOSE_UP_CONTEXT = 2.2
_THOROUGH_PIXELS = 2_100_000
LEAST_SCALE = 0.5
"""At this scale YuNet still proposes a face that is 20 px wide."""


def thorough_scale(area: Rectangle) -> float:
    """The scale for a search that gets no second chance: full size up to 1080p."""
    return min(1, max(LEAST_SCALE, math.sqrt(_THOROUGH_PIXELS / area.area)))


@dataclass(frozen=True)
class Proposals:
    detections: Detections
    final: NDArray[np.bool_]
    """Whether a closer look would tell no more."""

    def __getitem__(self, which: NDArray) -> Proposals:
        return Proposals(self.detections[which], self.final[which])


def propose(frame: Frame, detector: Detector, searches: list[tuple[Rectangle, float]]) -> Proposals:
    """Search each rectangle at its scale, and at smaller ones for the faces that fill it."""
    parts, finals = [], []
    for area, scale in searches:
        picture = _pixels(frame, area, scale)
        while True:
            for tile in _tiles(picture.shape[1], picture.shape[0]):
                found = detector.detect(picture[tile.top : tile.bottom, tile.left : tile.right])
                if (
                    found := found
                    and found[(found.scores >= _PROPOSAL_SCORE) | (found.boxes[:, 2] <= _FAINT_FACE_PX)]
                ):
                    found = found.placed(tile.left, tile.top).placed(area.left, area.top, scale)
                    seen = Rectangle(*(round(edge / scale) for edge in tile)).shifted(area.left, area.top)
                    parts.append(found)
                    finals += [
                        _is_final(score, box, seen, frame, scale)
                        for score, *box in found.values[:, :5].tolist()
                    ]
            if min(picture.shape[:2]) <= _LAST_LEVEL_PX:
                break
            height, width = (side // _LEVEL_RATIO for side in picture.shape[:2])
            picture = resized(picture[: height * _LEVEL_RATIO, : width * _LEVEL_RATIO], (width, height))
            scale /= _LEVEL_RATIO
    proposals = Proposals(Detections.concatenate(parts), np.array(finals, bool))
    if len(finals) < 2:
        return proposals
    sure = proposals.final & (proposals.detections.scores >= SURE_SCORE)
    return proposals[distinct(proposals.detections.boxes, proposals.detections.scores + sure)]


def unexplained(proposals: Proposals, faces: NDArray) -> NDArray[np.float64]:
    """The boxes of the proposals that are none of the ``faces`` (n, 4), the strongest first."""
    found = proposals.detections
    if found and len(faces):
        found = found[overlaps(found.boxes, faces).max(1) < _SAME_PROPOSAL_OVERLAP]
    return found.boxes[np.argsort(-found.scores, kind="stable")]


def confirm(frame: Frame, detector: Detector, proposals: Proposals) -> Detections:
    """The proposals that are likely faces, after a closer look at those that need one."""
    found = proposals.detections
    if not all(proposals.final):
        closer = [close_up(frame, detector, box) for box in found.boxes[~proposals.final].tolist()]
        found = Detections.concatenate([found[proposals.final], *closer])
    return found[found.scores >= LIKELY_SCORE].distinct()


def close_up(frame: Frame, detector: Detector, box: Sequence[float]) -> Detections:
    """The face at about this box, if there is one, from a small piece of the frame at a size that suits."""
    x, y, width, height = box
    scale = 0.5 ** max(0, math.ceil(math.log2(max(width, 1) / _CLOSE_UP_FACE_PX)))
    side = math.ceil(max(width, height, 24) * scale * _CLOSE_UP_CONTEXT / COARSEST_STRIDE) * COARSEST_STRIDE
    left, top = (int(middle - side / scale / 2) & ~1 for middle in (x + width / 2, y + height / 2))
    area = Rectangle(left, top, left + round(side / scale), top + round(side / scale))
    area = area.within(Rectangle(0, 0, frame.width, frame.height))
    if min(area.width, area.height) * scale < 8:
        return NO_DETECTIONS
    if not (found := detector.detect(_pixels(frame, area, scale))):
        return found
    found = found.placed(area.left, area.top, scale)
    agreement = overlaps(found.boxes, np.array([box]))[:, 0]
    return found[[int((agreement * found.scores).argmax())]] if max(agreement) > 0.2 else NO_DETECTIONS


def analyse(grey: Greys, analyser: Analyser, found: Detections) -> Analysis:
    """Analyse each detection. Where the analyser strays, as onto a face in front, YuNet's points stand."""
    if not len(found):
        return Analysis.empty()
    faces = analyser.from_boxes(grey, found.boxes)
    strayed = overlaps(faces.boxes, found.boxes).diagonal() < 0.5
    if not any(strayed):
        return faces
    held = analyser.at_landmarks(pictures_of(grey, np.flatnonzero(strayed)), found.landmarks[strayed])
    order = np.argsort(np.argsort(strayed, kind="stable"))
    return Analysis.concatenate([faces[~strayed], held])[order]


def credible(found: Detections, faces: Analysis) -> NDArray[np.bool_]:
    return (found.scores >= SURE_SCORE) | (faces.confidence >= FACE_CONFIDENCE)


def _pixels(frame: Frame, area: Rectangle, scale: float) -> NDArray[np.uint8]:
    if area.width == frame.width and area.height == frame.height:
        return frame.bgr(scale)
    size = max(1, round(area.width * scale)), max(1, round(area.height * scale))
    return frame.reduced_crop(area, size)


def _tiles(width: int, height: int) -> Iterator[Rectangle]:
    for top, bottom in _overlapping_runs(height, _TILE_HEIGHT_PX):
        for left, right in _overlapping_runs(width, _TILE_WIDTH_PX):
            yield Rectangle(left, top, right, bottom)


def _overlapping_runs(length: int, most: int) -> list[tuple[int, int]]:
    count = max(1, math.ceil((length - _TILE_OVERLAP_PX) / (most - _TILE_OVERLAP_PX)))
    step = max(1, math.ceil((length - _TILE_OVERLAP_PX) / count / COARSEST_STRIDE)) * COARSEST_STRIDE
    return [(n * step, min(length, (n + 1) * step + _TILE_OVERLAP_PX)) for n in range(count)]


def _is_final(score: float, box: Sequence[float], seen: Rectangle, frame: Frame, scale: float) -> bool:
    """Whether a face was seen well: surely, at a size that suits, and clear of any edge that a tile cut."""
    x, y, width, height = box
    margin = 4 / scale
    return (
        (score >= SURE_SCORE or scale == 1)
        and width * scale <= _LAST_LEVEL_PX
        and (seen.left <= 0 or x >= seen.left + margin)
        and (seen.top <= 0 or y >= seen.top + margin)
        and (seen.right + margin >= frame.width or x + width <= seen.right - margin)
        and (seen.bottom + margin >= frame.height or y + height <= seen.bottom - margin)
    )
