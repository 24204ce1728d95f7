"""Every face of one picture, from a crowd in a large photo to a crop that is all face."""

import math
from collections.abc import Iterable, Sequence, Sized
from typing import NamedTuple

import cv2
import numpy as np

from qualipred.faces.analyser import Analyser, Analysis, Face, Grey
from qualipred.faces.boxes import Box, Rectangle, area, distinct, overlap, shared_area
from qualipred.faces.detection import COARSEST_STRIDE, Detection, Detector
from qualipred.faces.search import (
    LIKELY_SCORE,
    SURE_SCORE,
    Proposal,
    analyse,
    confirm,
    is_credible,
    propose,
    thorough_scale,
)
from qualipred.media.frame import Frame, halved, resized

_CROP_SHAPES = (0.5, 1.5)
_CROP_LEAST_PX = 12
_CROP_SEARCH_PX = 96
_SURE_CONFIDENCE = 0.8
# In widths of the face.
_SHIFTS = [0.12 * way for way in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)]
_THUMBNAIL_PX = 112
_PORTRAIT_PX, _PORTRAIT_FACE_PX = (128, 1100), (64, 512)
_PORTRAIT_SCORE, _HINT_SCORE = 0.91, 0.15
_FEW_HINTS, _LEAST_HINT_PX = 2, 24


class StillFace(NamedTuple):
    face: Face
    score: float
    """The detector's: NaN where the whole picture is the box."""


class StillFaces(NamedTuple):
    faces: list[StillFace]
    """The largest first."""
    proposals: list[Proposal]


def find_faces(frame: Frame, detector: Detector, analyser: Analyser) -> Analysis:
    """The faces of a still, largest first."""
    return Analysis(face for face, _ in search_stills([frame], detector, analyser)[0].faces)


def search_stills(frames: Sequence[Frame], detector: Detector, analyser: Analyser) -> list[StillFaces]:
    """Each picture gets what it would get alone. Together, the analyser's calls are few and full."""
    proposals = [_proposals(frame, detector) for frame in frames]
    found = [confirm(frame, detector, its) for frame, its in zip(frames, proposals, strict=True)]
    analysed = iter(analyse(_greys(frames, found), analyser, [each for its in found for each in its]))
    kept = [
        _completed(frame, detector, analyser, _credible(its, analysed))
        for frame, its in zip(frames, found, strict=True)
    ]
    reread = iter(analyser.reread(_greys(frames, kept), [face for its in kept for face, _ in its]))
    return [
        StillFaces([StillFace(next(reread), score) for _, score in faces], its)
        for faces, its in zip(kept, proposals, strict=True)
    ]


def _greys(frames: Sequence[Frame], faces: Sequence[Sized]) -> list[Grey]:
    return [frame.grey() for frame, its in zip(frames, faces, strict=True) for _ in range(len(its))]


def _credible(found: list[Detection], faces: Iterable[Face]) -> list[StillFace]:
    """Takes as many of the faces as there are detections."""
    pairs = zip(found, faces, strict=False)
    return [StillFace(face, each.score) for each, face in pairs if is_credible(each, face)]


def _proposals(frame: Frame, detector: Detector) -> list[Proposal]:
    """A portrait is searched at half size, which will do unless that hints at small faces or at a crowd."""
    whole = Rectangle(0, 0, frame.width, frame.height)
    if _PORTRAIT_PX[0] <= frame.width <= 1.25 * frame.height <= _PORTRAIT_PX[1]:
        seen = detector.detect(halved(frame.bgr()))
        found = [each.placed(0, 0, 0.5) for each in seen if each.score >= _HINT_SCORE]
        hints = [each for each in found if each.score < SURE_SCORE]
        if (
            found
            and found[0].score >= _PORTRAIT_SCORE
            and _PORTRAIT_FACE_PX[0] <= found[0].box[2]
            and all(each.box[2] <= _PORTRAIT_FACE_PX[1] for each in found)
            and len(hints) <= _FEW_HINTS
            and all(each.box[2] >= _LEAST_HINT_PX for each in hints)
        ):
            sure = [Proposal(each, True) for each in found if each.score >= SURE_SCORE]
            parts = (_room_round(each.box).within(whole) for each in hints)
            closer = propose(frame, detector, [(part, 1) for part in parts if part.area])
            return sure + [
                each for each in closer if all(overlap(each.found.box, other.box) < 0.3 for other, _ in sure)
            ]
    return propose(frame, detector, [(whole, thorough_scale(whole))])


def _room_round(box: Box) -> Rectangle:
    """On the detector's grid, so that it sees there what it would see in the whole picture."""
    x, y, width, height = (length / COARSEST_STRIDE for length in box)
    edges = x - width / 2, y - height / 3, x + 1.5 * width + 1, y + 4 * height / 3 + 1
    return Rectangle(*(math.floor(edge) * COARSEST_STRIDE for edge in edges))


def _completed(
    frame: Frame, detector: Detector, analyser: Analyser, faces: list[StillFace]
) -> list[StillFace]:
    """With any face that fills the picture, without doubles, and the largest first."""
    shaped = _CROP_SHAPES[0] <= frame.width / frame.height <= _CROP_SHAPES[1]
    unsure = not any(score >= SURE_SCORE for _, score in faces)
    if unsure and shaped and min(frame.width, frame.height) >= _CROP_LEAST_PX:
        filling = _filling_face(frame, detector, analyser)
        faces = [each for each in faces if not _lies_in(each.face, filling, 0.5)] + filling
    rows = distinct([face.box for face, _ in faces], [face.confidence for face, _ in faces], 0.5)
    # YuNet may take part of a large face for a face. One that the analyser doubts cannot lie inside another.
    sure = [faces[row] for row in rows if faces[row].face.confidence >= _SURE_CONFIDENCE]
    doubted = [faces[row] for row in rows[len(sure) :] if not _lies_in(faces[row].face, sure, 0.9)]
    return sorted(sure + doubted, key=lambda each: -area(each.face.box))


def _lies_in(face: Face, others: list[StillFace], share: float) -> bool:
    return any(shared_area(face.box, other.box) > share * area(face.box) for other, _ in others)


def _filling_face(frame: Frame, detector: Detector, analyser: Analyser) -> list[StillFace]:
    """YuNet needs some room round a face. Failing that, the analyser judges the whole picture."""
    found = _detect_with_border(frame, detector)
    if faces := _credible(found, analyse(frame.grey(), analyser, found)):
        return faces
    whole = 0, 0, frame.width, frame.height
    (face,) = analyser.from_boxes(frame.grey(), [whole])
    if area(face.box) >= area(whole) / 5 and _stays_a_face(frame, analyser, face):
        return [StillFace(face, math.nan)]
    return []


def _stays_a_face(frame: Frame, analyser: Analyser, face: Face) -> bool:
    """The analyser sees faces in patterns too, but seldom again from a shifted start."""
    if face.confidence < _SURE_CONFIDENCE:
        return False
    again = Analysis(analyser.settle(frame.grey(), [face.moved(face.size_px * way) for way in _SHIFTS]))
    # A thumbnail gets the benefit of the doubt: a pattern that passes is ranked as a hopeless face.
    return bool(again.confidence.mean() >= (0.5 if frame.width <= _THUMBNAIL_PX else 0.95))


def _detect_with_border(frame: Frame, detector: Detector) -> list[Detection]:
    scale = _CROP_SEARCH_PX / max(frame.width, frame.height)
    border = _CROP_SEARCH_PX // 3
    small = resized(frame.grey(), (round(frame.width * scale), round(frame.height * scale)))
    framed = np.pad(small, border, constant_values=round(small.mean()))
    found = detector.detect(np.asarray(cv2.cvtColor(framed, cv2.COLOR_GRAY2BGR), np.uint8))
    large = [each for each in found if each.score >= LIKELY_SCORE and each.box[3] >= _CROP_SEARCH_PX / 2]
    return [each.placed(-border / scale, -border / scale, scale) for each in large[:1]]
