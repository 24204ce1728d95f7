"""Every face of one picture, from a crowd in a large photo to a crop that is all face."""

from collections.abc import Sequence, Sized
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Rectangle, areas, distinct, intersections
from qualipred.faces.detection import NO_DETECTIONS, Detections, Detector
from qualipred.faces.search import (
    LIKELY_SCORE,
    SURE_SCORE,
    Proposals,
    analyse,
    confirm,
    credible,
    propose,
    thorough_scale,
)
from qualipred.media.frame import Frame, Pixels, resized

_CROP_SHAPES = (0.5, 1.5)
_CROP_LEAST_PX = 12
_CROP_SEARCH_PX = 96
_SURE_CONFIDENCE = 0.8
# In widths of the face.
_SHIFTS = 0.12 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
_THUMBNAIL_PX = 112
_PORTRAIT_PX, _PORTRAIT_FACE_PX = (192, 1000), (64, 512)
_PORTRAIT_SCORE, _HINT_SCORE = 0.9, 0.15


class StillFaces(NamedTuple):
    faces: Analysis
    """The largest first."""
    scores: np.ndarray
    """The detector's: NaN where the whole picture is the box."""
    proposals: Proposals


def find_faces(frame: Frame, detector: Detector, analyser: Analyser) -> Analysis:
    """The faces of a still, largest first."""
    return search_stills([frame], detector, analyser)[0].faces


def search_stills(frames: Sequence[Frame], detector: Detector, analyser: Analyser) -> list[StillFaces]:
    """Each picture gets what it would get alone. Together, the analyser's calls are few and full."""
    proposals = [_proposals(frame, detector) for frame in frames]
    found = [confirm(frame, detector, its) for frame, its in zip(frames, proposals, strict=True)]
    every = Detections.concatenate(found)
    faces = analyse(_greys(frames, found), analyser, every)
    kept = credible(every, faces)
    completed = []
    for frame, rows in zip(frames, _slices(found), strict=True):
        which = rows if all(kept[rows]) else rows.start + np.flatnonzero(kept[rows])
        completed.append(_completed(frame, detector, analyser, faces[which], every.scores[which]))
    parts = [part for part, _ in completed]
    faces = analyser.reread(_greys(frames, parts), Analysis.concatenate(parts))
    # Worked out here for all, the boxes go with each picture's slice.
    _ = faces.boxes
    return [
        StillFaces(faces[rows], scores, its)
        for rows, (_, scores), its in zip(_slices(parts), completed, proposals, strict=True)
    ]


def _greys(frames: Sequence[Frame], faces: Sequence[Sized]) -> list[Pixels]:
    return [frame.grey() for frame, its in zip(frames, faces, strict=True) for _ in range(len(its))]


def _slices(parts: Sequence[Sized]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(map(len, parts), initial=0))]


def _proposals(frame: Frame, detector: Detector) -> Proposals:
    """A portrait is searched at half size, which will do if that shows large faces and no hint of others."""
    whole = Rectangle(0, 0, frame.width, frame.height)
    if _PORTRAIT_PX[0] <= frame.width <= 1.1 * frame.height <= _PORTRAIT_PX[1]:
        found = detector.detect(frame.bgr(0.5)).placed(0, 0, 0.5)
        found = found[found.scores >= _HINT_SCORE]
        sizes = [(score, width) for score, _, _, width in found.values[:, :4].tolist()]
        clear = all(score >= SURE_SCORE and width <= _PORTRAIT_FACE_PX[1] for score, width in sizes)
        if sizes and clear and sizes[0][0] >= _PORTRAIT_SCORE and sizes[0][1] >= _PORTRAIT_FACE_PX[0]:
            return Proposals(found, np.ones(len(found), bool))
    return propose(frame, detector, [(whole, thorough_scale(whole))])


def _completed(
    frame: Frame, detector: Detector, analyser: Analyser, faces: Analysis, scores: np.ndarray
) -> tuple[Analysis, np.ndarray]:
    """With any face that fills the picture, without doubles, and the largest first."""
    shaped = _CROP_SHAPES[0] <= frame.width / frame.height <= _CROP_SHAPES[1]
    if not any(scores >= SURE_SCORE) and shaped and min(frame.width, frame.height) >= _CROP_LEAST_PX:
        filling, score = _filling_face(frame, detector, analyser)
        apart = intersections(faces.boxes, filling.boxes).sum(1) < areas(faces.boxes) / 2
        faces, scores = Analysis.concatenate([faces[apart], filling]), np.concatenate([scores[apart], score])
    if len(faces) < 2:
        return faces, scores
    rows = distinct(faces.boxes, faces.confidence, 0.5)
    # YuNet may take part of a large face for a face. One that the analyser doubts cannot lie inside another.
    boxes, doubted = faces.boxes[rows], faces.confidence[rows] < _SURE_CONFIDENCE
    inside = np.any(intersections(boxes, boxes[~doubted]) > 0.9 * areas(boxes)[:, None], axis=1)
    rows = rows[~(doubted & inside)]
    order = rows[np.argsort(-areas(faces.boxes[rows]), kind="stable")]
    return faces[order], scores[order]


def _filling_face(frame: Frame, detector: Detector, analyser: Analyser) -> tuple[Analysis, np.ndarray]:
    """YuNet needs some room round a face. Failing that, the analyser judges the whole picture."""
    found = _detect_with_border(frame, detector)
    faces = analyse(frame.grey(), analyser, found)
    kept = credible(found, faces)
    if kept.any():
        return faces[kept], found.scores[kept]
    whole = np.array([[0.0, 0.0, frame.width, frame.height]])
    faces = analyser.from_boxes(frame.grey(), whole)
    if areas(faces.boxes)[0] >= areas(whole)[0] / 5 and _stays_a_face(frame, analyser, faces):
        return faces, np.array([np.nan])
    return Analysis.empty(), np.empty(0)


def _stays_a_face(frame: Frame, analyser: Analyser, face: Analysis) -> bool:
    """The analyser sees faces in patterns too, but seldom again from a shifted start."""
    if face.confidence[0] < _SURE_CONFIDENCE:
        return False
    again = analyser.from_landmarks(
        frame.grey(), face.landmarks + face_size(face.landmarks) * _SHIFTS[:, None]
    )
    # A thumbnail gets the benefit of the doubt: a pattern that passes is ranked as a hopeless face.
    return bool(again.confidence.mean() >= (0.5 if frame.width <= _THUMBNAIL_PX else 0.95))


def _detect_with_border(frame: Frame, detector: Detector) -> Detections:
    scale = _CROP_SEARCH_PX / max(frame.width, frame.height)
    border = _CROP_SEARCH_PX // 3
    small = resized(frame.grey(), (round(frame.width * scale), round(frame.height * scale)))
    framed = np.pad(small, border, constant_values=round(small.mean()))
    found = detector.detect(np.asarray(cv2.cvtColor(framed, cv2.COLOR_GRAY2BGR), np.uint8))
    found = found[(found.scores >= LIKELY_SCORE) & (found.boxes[:, 3] >= _CROP_SEARCH_PX / 2)]
    return found[[0]].placed(-border / scale, -border / scale, scale) if len(found) else NO_DETECTIONS
