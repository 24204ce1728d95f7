"""Which way up a source is, and whether it is squeezed, by the votes of the faces in it.

The detector gives a face its highest score when it is upright and in proportion. So each doubtful face is cut
out, shown to the detector in every turn and stretch, and votes for the one that is clearly best.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import centres
from qualipred.faces.detection import Detections, Detector
from qualipred.faces.search import FACE_CONFIDENCE, unexplained
from qualipred.faces.stills import find_faces, search_stills
from qualipred.media.correction import AS_DECLARED, ROTATIONS, Correction
from qualipred.media.frame import Frame, Pixels, as_pixels, resized, turned

UPRIGHT_SCORE = 0.91
"""The detector gives no face this much that is inverted, on its side or squeezed by half."""

_SURE_SCORE = 0.9
_LEAST_SCORE = 0.8
_NOTICED_SCORE = 0.2
_LEAST_LEAD = 0.04
_PATCH_PX = 96
_PATCH_CONTEXT = 2.0
_STRETCHES = (2.0, 0.5)
"""Recorders halve the width or the height."""
_FACES_A_FRAME = 3
_OVERVIEW_PX = 192
_MAJORITY = 0.75
# The votes that settle a run of frames, and the fewest that can correct a whole video.
_VOTES_TO_KEEP, _VOTES_TO_CHANGE, _LEAST_VIDEO_VOTES = 3, 8, 2


@dataclass(frozen=True)
class _Look:
    score: float
    rotation: int
    stretch: float
    patch: Pixels
    found: Detections


class Poll:
    """Collects the votes of one picture, or of one run of frames. Each is for a whole correction."""

    def __init__(
        self,
        detector: Detector,
        analyser: Analyser,
        applied: Correction = AS_DECLARED,
        turns: bool = True,
        stretches: bool = False,
    ) -> None:
        """The frames will come with ``applied`` applied."""
        self._detector, self._analyser, self._applied = detector, analyser, applied
        self._rotations = ROTATIONS if turns else (0,)
        self._stretches = _STRETCHES if stretches else ()
        self._fruitless = self._waited = 0
        self.votes: list[Correction] = []

    @property
    def verdict(self) -> Correction | None:
        """The correction that the votes so far put beyond doubt."""
        return settled(self.votes, self._applied)

    def watch(self, frame: Frame, faces: NDArray, scores: NDArray, doubtful: NDArray) -> None:
        """Take in a frame of footage: its faces' boxes and detector's scores, and the rejected boxes."""
        seen = ~np.isnan(scores)
        if not (seen.any() or len(doubtful)):
            return
        self.votes += [self._applied] * int((scores >= UPRIGHT_SCORE).sum())
        # Traffic or the backs of heads can go on for hours, so the looks thin out while they give nothing.
        self._waited += 1
        if self._waited > self._fruitless // 4 and not (scores >= UPRIGHT_SCORE).any():
            votes = self._ask(frame, np.r_[faces[seen][np.argsort(-scores[seen])], doubtful])
            self._waited, self._fruitless = 0, 0 if votes else self._fruitless + 1
            self.votes += votes

    def examine(self, frame: Frame, faces: NDArray, scores: NDArray, doubtful: NDArray) -> None:
        """As ``watch``, for a photo, which gets no second chance."""
        if (scores >= UPRIGHT_SCORE).any():
            self.votes.append(self._applied)
            return
        boxes = np.r_[faces, doubtful]
        self.votes += self._ask(frame, boxes) or self._ask_of_the_whole(frame, boxes, scores)

    def _ask_of_the_whole(self, frame: Frame, boxes: NDArray, scores: NDArray) -> list[Correction]:
        """For a face that fills the picture, or one on its side that the detector overlooked."""
        overview = frame.bgr(min(1, _OVERVIEW_PX / max(frame.width, frame.height)))
        needed = max(_SURE_SCORE, np.nan_to_num(scores).max(initial=0) + _LEAST_LEAD)
        for rotation in (90, 270, 180):
            picture = turned(overview, rotation)
            found = self._detector.detect(picture)
            if found.scores.max(initial=0) >= needed:
                return (
                    [Correction(rotation, self._applied.pixel_aspect)]
                    if self._is_face(picture, found)
                    else []
                )
            # After a quarter turn, a face that lay on its side is upright or inverted, and so is noticed.
            if not len(boxes) and found.scores.max(initial=0) < _NOTICED_SCORE:
                break
        return []

    def _ask(self, frame: Frame, boxes: NDArray) -> list[Correction]:
        return [vote for box in boxes[:_FACES_A_FRAME] if (vote := self._vote(frame, box))]

    def _vote(self, frame: Frame, box: NDArray) -> Correction | None:
        plain = _patch(frame, box, 1)
        looks = [self._look(plain, 0, 1)]
        if looks[0].score >= _SURE_SCORE:
            return self._applied
        looks += [self._look(plain, turn, 1) for turn in self._rotations[1:]]
        looks.sort(key=lambda look: -look.score)
        if _NOTICED_SCORE < looks[0].score < UPRIGHT_SCORE:
            likely = [look.rotation for look in looks[:2]]
            for stretch in self._stretches:
                patch = _patch(frame, box, stretch)
                looks += [self._look(patch, turn, stretch) for turn in likely]
        best = max(looks, key=lambda look: look.score)
        rivals = [look.score for look in looks if look.rotation != best.rotation]
        if best.score < max(_LEAST_SCORE, max(rivals, default=0) + _LEAST_LEAD):
            return None
        unstretched = next(look for look in looks if look.rotation == best.rotation)
        best = best if best.score >= unstretched.score + _LEAST_LEAD else unstretched
        if (best.rotation, best.stretch) == (0, 1):
            return self._applied
        if not self._is_face(best.patch, best.found):
            return None
        aspect = self._applied.pixel_aspect if best.stretch == 1 else frame.aspect_for(best.stretch)
        return Correction((self._applied.rotation + best.rotation) % 360, aspect)

    def _is_face(self, picture: Pixels, found: Detections) -> bool:
        box = found.boxes[found.scores.argmax()]
        face = self._analyser.from_boxes(as_pixels(picture, cv2.COLOR_BGR2GRAY), box)
        return bool(face.confidence[0] >= FACE_CONFIDENCE)

    def _look(self, patch: Pixels, rotation: int, stretch: float) -> _Look:
        patch = turned(patch, rotation)
        found = self._detector.detect(patch)
        central = np.abs(centres(found.boxes) - _PATCH_PX / 2).max(1) < _PATCH_PX / 4
        found = found[central & (found.boxes[:, 3] > _PATCH_PX / 5)]
        return _Look(found.scores.max(initial=0), rotation, stretch, patch, found)


def upright_photo(frame: Frame, detector: Detector, analyser: Analyser) -> tuple[int, Frame, Analysis]:
    """The clockwise turn that a photo needs, the photo so turned, and its faces, largest first."""
    faces, scores, proposals = search_stills([frame], detector, analyser)[0]
    poll = Poll(detector, analyser)
    poll.examine(frame, faces.boxes, scores, unexplained(proposals, faces.boxes))
    if (correction := elected(poll.votes, AS_DECLARED, is_photo=True)) == AS_DECLARED:
        return 0, frame, faces
    upright = frame.corrected(correction)
    return correction.rotation, upright, find_faces(upright, detector, analyser)


def settled(votes: Sequence[Correction], applied: Correction) -> Correction | None:
    """What so many votes agree on that no more are needed. Leaving the picture as it is needs fewer."""
    winner = _winner(votes)
    enough = _VOTES_TO_KEEP if winner == applied else _VOTES_TO_CHANGE
    return winner if len(votes) >= enough else None


def elected(votes: Sequence[Correction], applied: Correction, is_photo: bool) -> Correction:
    """The correction for a source, once all of its votes are in."""
    return (len(votes) >= (1 if is_photo else _LEAST_VIDEO_VOTES) and _winner(votes)) or applied


def _winner(votes: Sequence[Correction]) -> Correction | None:
    """The turn needs a large majority. The stretch then needs most of those votes."""
    if len(votes) == 1:
        return votes[0]
    for rotation, count in Counter(vote.rotation for vote in votes).most_common(1):
        for winner, agreeing in Counter(vote for vote in votes if vote.rotation == rotation).most_common(1):
            if count >= _MAJORITY * len(votes) and agreeing > count / 2:
                return winner
    return None


def _patch(frame: Frame, box: NDArray, stretch: float) -> Pixels:
    """The square round a box once the frame is ``stretch`` times as wide, grey beyond the frame's edge."""
    gain = np.array([max(stretch, 1), max(1 / stretch, 1)])
    # The detector's box of a squeezed face lies between its shape and a usual one.
    side = max(*box[2:] * gain**0.5, 12) * _PATCH_CONTEXT / gain
    left, top, right, bottom = np.round(centres(box[None])[0] + [-side / 2, side / 2]).astype(int).ravel()
    part = frame.crop(max(left, 0), max(top, 0), max(right, 0), max(bottom, 0))
    if not part.size:
        return np.zeros((_PATCH_PX, _PATCH_PX, 3), np.uint8)
    borders = np.maximum([-top, bottom - frame.height, -left, right - frame.width], 0).tolist()
    part = cv2.copyMakeBorder(part, *borders, cv2.BORDER_CONSTANT, value=cv2.mean(part))
    return resized(np.asarray(part, np.uint8), (_PATCH_PX, _PATCH_PX))
