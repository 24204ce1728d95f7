"""Faces of any size in any part of a frame: propose on a reduced pyramid, then confirm close up."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analyser, Face, Greys, pictures_of
from qualipred.faces.boxes import Box, Rectangle, distinct, overlap
from qualipred.faces.detection import COARSEST_STRIDE, Detection, Detector
from qualipred.media.frame import Frame, halved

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
_LAST_LEVEL_PX, _LARGEST_FACE_PX = 320, 256
_CLOSE_UP_FACE_PX = 64
_CLOSE_UP_CONTEXT = 2.2
_THOROUGH_PIXELS = 2_100_000
LEAST_SCALE = 0.5
"""At this scale YuNet still proposes a face that is 20 px wide."""


def thorough_scale(area: Rectangle) -> float:
    """The scale for a search that gets no second chance: full size up to 1080p."""
    return min(1, max(LEAST_SCALE, math.sqrt(_THOROUGH_PIXELS / area.area)))


class Proposal(NamedTuple):
    found: Detection
    is_final: bool
    """Whether a closer look would tell no more."""


def propose(frame: Frame, detector: Detector, searches: list[tuple[Rectangle, float]]) -> list[Proposal]:
    """Search each rectangle at its scale, and at smaller ones for the faces that fill it."""
    proposals = []
    for area, scale in searches:
        picture, is_finest = _pixels(frame, area, scale), True
        while True:
            for tile in _tiles(picture.shape[1], picture.shape[0]):
                seen = Rectangle(*(round(edge / scale) for edge in tile)).shifted(area.left, area.top)
                for found in detector.detect(picture[tile.top : tile.bottom, tile.left : tile.right]):
                    if is_finest if found.box[2] <= _FAINT_FACE_PX else found.score >= _PROPOSAL_SCORE:
                        found = found.placed(
                            area.left + tile.left / scale, area.top + tile.top / scale, scale
                        )
                        proposals.append(Proposal(found, _is_final(found, seen, frame, scale)))
            if min(picture.shape[:2]) <= _LAST_LEVEL_PX:
                break
            picture, scale, is_finest = halved(halved(picture)), scale / 4, False
    priority = [found.score + (is_final and found.score >= SURE_SCORE) for found, is_final in proposals]
    return [proposals[row] for row in distinct([found.box for found, _ in proposals], priority)]


def unexplained(proposals: Sequence[Proposal], faces: Sequence[Box]) -> list[Box]:
    """The boxes of the proposals that are none of the ``faces``, the strongest first."""
    return [
        found.box
        for found, _ in sorted(proposals, key=lambda proposal: -proposal.found.score)
        if all(overlap(found.box, face) < _SAME_PROPOSAL_OVERLAP for face in faces)
    ]


def confirm(frame: Frame, detector: Detector, proposals: Sequence[Proposal]) -> list[Detection]:
    """The proposals that are likely faces, after a closer look at those that need one."""
    seen = (found if is_final else close_up(frame, detector, found.box) for found, is_final in proposals)
    likely = [found for found in seen if found and found.score >= LIKELY_SCORE]
    return [likely[row] for row in distinct([each.box for each in likely], [each.score for each in likely])]


def close_up(frame: Frame, detector: Detector, box: Box) -> Detection | None:
    """The face at about this box, if there is one, from a small piece of the frame at a size that suits."""
    x, y, width, height = box
    scale = 0.5 ** max(0, math.ceil(math.log2(max(width, 1) / _CLOSE_UP_FACE_PX)))
    side = math.ceil(max(width, height, 24) * scale * _CLOSE_UP_CONTEXT / COARSEST_STRIDE) * COARSEST_STRIDE
    left, top = (int(middle - side / scale / 2) & ~1 for middle in (x + width / 2, y + height / 2))
    area = Rectangle(left, top, left + round(side / scale), top + round(side / scale))
    area = area.within(Rectangle(0, 0, frame.width, frame.height))
    if min(area.width, area.height) * scale < 8:
        return None
    found = [each.placed(area.left, area.top, scale) for each in detector.detect(_pixels(frame, area, scale))]
    if not any(overlap(each.box, box) > 0.2 for each in found):
        return None
    return max(found, key=lambda each: overlap(each.box, box) * each.score)


def analyse(grey: Greys, analyser: Analyser, found: Sequence[Detection]) -> list[Face]:
    """Analyse each detection. Where the analyser strays, as onto a face in front, YuNet's points stand."""
    faces = list(analyser.from_boxes(grey, [each.box for each in found]))
    if strayed := [row for row, each in enumerate(found) if overlap(faces[row].box, each.box) < 0.5]:
        landmarks = np.array([found[row].points for row in strayed]).view(float).reshape(-1, 5, 2)
        for row, face in zip(
            strayed, analyser.at_landmarks(pictures_of(grey, strayed), landmarks), strict=True
        ):
            faces[row] = face
    return faces


def is_credible(found: Detection, face: Face) -> bool:
    return found.score >= SURE_SCORE or face.confidence >= FACE_CONFIDENCE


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


def _is_final(found: Detection, seen: Rectangle, frame: Frame, scale: float) -> bool:
    """Whether a face was seen well: surely, at a size that suits, and clear of any edge that a tile cut."""
    x, y, width, height = found.box
    margin = 4 / scale
    return (
        (found.score >= SURE_SCORE or scale == 1)
        and width * scale <= _LARGEST_FACE_PX
        and (seen.left <= 0 or x >= seen.left + margin)
        and (seen.top <= 0 or y >= seen.top + margin)
        and (seen.right + margin >= frame.width or x + width <= seen.right - margin)
        and (seen.bottom + margin >= frame.height or y + height <= seen.bottom - margin)
    )
