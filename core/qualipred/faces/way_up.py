"""Which way up a source is, and whether it is squeezed, by the votes of the faces in it.

The detector gives a face its highest score when it is upright and in proportion. So each doubtful face is cut
out, shown to the detector in every turn and stretch, and votes for the one that is clearly best.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product

import cv2
import numpy as np

from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Box, Rectangle, middle, overlap
from qualipred.faces.detection import Detection, Detector
from qualipred.faces.search import FACE_CONFIDENCE, Proposal, unexplained
from qualipred.faces.stills import StillFace, find_faces, search_stills
from qualipred.faces.tracking import SeenFrame
from qualipred.faces.votes import Vote, elected, settled
from qualipred.media.correction import AS_DECLARED, ROTATIONS, Correction
from qualipred.media.frame import Frame, Pixels, as_pixels, resized, turned

_UPRIGHT_SCORE, _NOT_SIDEWAYS_SCORE = 0.91, 0.89
"""The detector hardly ever gives this much to a face that is inverted, and to one on its side."""
_SURE_SCORE, _PLAIN_SCORE = 0.9, 0.87
_LEAST_SCORE, _LEAST_IN_FOOTAGE = 0.8, 0.84
_NOTICED_SCORE = 0.2
_LEAST_LEAD, _LEAD_IN_SHAPE, _OUT_OF_THE_RUNNING = 0.04, 0.02, 0.3
_ODD_SHAPE, _ODD_SHAPE_SCORE = 2.2, 0.03
_FACE_SHAPE = 0.77
"""The width of a face's box over its height."""
_PATCH_PX = 96
_PATCH_CONTEXT = 2.0
_STRETCHES = (2.0, 0.5)
"""Recorders halve the width or the height."""
_FACES_A_FRAME, _FOLLOWED_EVERY = 3, 3
_OVERVIEW_PX = 192
_AMPLE_LEVEL, _MOST_GAIN = 100, 4
_TIMES_A_PLACE, _PLACES_KEPT, _SAME_PLACE = 3, 50, 0.6
"""A poster on its side, or someone lying down, must not outvote the people who walk by."""
_FIRST_ALLOWANCE, _SURVEY_SHARE = 1e6, 0.04
"""How many pixels surveys may cover: at first, and for each that the scan searches."""
_SURVEY_SCALE, _SURVEY_FULL_PIXELS, _SURVEY_SCORE = 0.5, 256 * 256, 0.4


@dataclass(frozen=True)
class _Look:
    score: float
    rotation: int
    stretch: float
    patch: Pixels
    found: Detection | None
    knows_shape: bool = True


class Poll:
    """Collects the votes of one picture, or of one run of frames."""

    def __init__(
        self,
        detector: Detector,
        analyser: Analyser,
        applied: Correction = AS_DECLARED,
        turns: bool = True,
        stretches: bool = False,
        is_combed: Callable[[Frame, Box], bool] | None = None,
    ) -> None:
        """The frames will come with ``applied`` applied. With ``is_combed``, faces vote on the fields too."""
        self._is_combed = is_combed
        self._detector, self._analyser, self._applied = detector, analyser, applied
        self._rotations: tuple[int, ...] = ROTATIONS if turns else (0,)
        self._stretches = _STRETCHES if stretches else ()
        self._least_to_change = _LEAST_SCORE
        self._score_as_it_is, self._utility_as_it_is = 0.0, -math.inf
        self._fruitless = self._waited = 0
        self._allowance = _FIRST_ALLOWANCE
        self._places: deque[Box] = deque(maxlen=_PLACES_KEPT)
        guesses = product(self._rotations, (1.0, *self._stretches))
        # One fault is likelier than two.
        self._guesses = cycle(sorted(guesses, key=lambda each: (each[0] != 0) + (each[1] != 1))[1:])
        self._lead: tuple[int, float] | None = None
        self.votes: list[Vote] = []

    @property
    def verdict(self) -> Correction | None:
        """The correction that the votes so far put beyond doubt."""
        return settled(self.votes, self._applied)

    def watch(self, seen: SeenFrame) -> None:
        """Take in a frame of footage."""
        frame, self._least_to_change = seen.frame, _LEAST_IN_FOOTAGE
        if not (seen.searched or (seen.sightings and frame.index % _FOLLOWED_EVERY == 0)):
            return
        self._allowance += _SURVEY_SHARE * sum(area.area for area in seen.searched)
        # Traffic or the backs of heads can go on for hours, so the looks thin out while they give nothing.
        self._waited += 1
        if self._waited <= self._fruitless // 4:
            return
        faces = sorted(seen.boxes, key=lambda box: -box[2])
        votes = self._ask(frame, self._fresh(faces + seen.doubtful))
        # The first search takes in the whole picture, and is no sign that anything moved.
        if not votes and seen.searched and (self._fruitless or self.votes):
            area = max(seen.searched, key=lambda area: area.area)
            if self._lead or self._allowance >= area.area:
                self._allowance -= area.area
                votes = self._ask(frame, self._fresh(self._survey(frame, area)))
        self._waited, self._fruitless = (
            0,
            0 if any(vote.knows_shape for vote in votes) else self._fruitless + 1,
        )
        self.votes += votes

    def _fresh(self, boxes: list[Box]) -> list[Box]:
        """The first few boxes whose places have not had their say."""
        fresh = [
            box
            for box in boxes
            if sum(overlap(box, place) > _SAME_PLACE for place in self._places) < _TIMES_A_PLACE
        ][:_FACES_A_FRAME]
        self._places += fresh
        return fresh

    def _survey(self, frame: Frame, area: Rectangle) -> list[Box]:
        """The boxes that a search finds in one other correction: the one last voted for, or each in turn."""
        rotation, stretch = self._lead or next(self._guesses, (0, 1))
        scale = 1 if area.area <= _SURVEY_FULL_PIXELS else _SURVEY_SCALE
        sides = np.array([area.width, area.height])
        width, height = np.ceil(sides * scale * (max(stretch, 1), max(1 / stretch, 1))).astype(int).tolist()
        picture = turned(resized(frame.crop(*area), (width, height)), rotation)
        return _in_frame(self._detector.detect(picture), picture, rotation, area)

    def examine(self, frame: Frame, faces: Sequence[StillFace], proposals: Sequence[Proposal]) -> None:
        """Take in a photo, with what its search found."""
        self._score_as_it_is = max((score for _, score in faces if score > 0), default=0)
        if self._score_as_it_is >= _UPRIGHT_SCORE:
            self.votes.append(Vote(self._applied))
            return
        if self._score_as_it_is >= _NOT_SIDEWAYS_SCORE:
            self._rotations = (0, 180)
        plain = (face.utility for face, score in faces if score >= _PLAIN_SCORE)
        self._utility_as_it_is = max(plain, default=-math.inf)
        boxes = [face.box for face, _ in faces]
        boxes += unexplained(proposals, boxes)
        self.votes += self._ask(frame, boxes) or self._ask_of_the_whole(frame, boxes, bool(faces))

    def _ask_of_the_whole(self, frame: Frame, boxes: list[Box], has_faces: bool) -> list[Vote]:
        """For a face that fills the picture, or one on its side that the detector overlooked."""
        scale = _OVERVIEW_PX / max(frame.width, frame.height)
        overview = _brightened(frame.bgr(min(1, scale)))
        needed = max(_SURE_SCORE, self._score_as_it_is + _LEAST_LEAD)
        for rotation in sorted(self._rotations[1:], key=lambda rotation: rotation == 180):
            picture = turned(overview, rotation)
            found = self._detector.detect(picture)
            best = found[0].score if found else 0
            if best >= needed and self._is_face(picture, found[0]):
                return [Vote(Correction(rotation, self._applied.pixel_aspect))]
            if best >= _SURVEY_SCORE and not has_faces:
                whole = Rectangle(0, 0, frame.width, frame.height)
                if votes := self._ask(frame, _in_frame(found, picture, rotation, whole)[:1]):
                    return votes
            # After a quarter turn, a face that lay on its side is upright or inverted, and is mostly noticed.
            if not boxes and best < _NOTICED_SCORE and scale < 1 / 2:
                break
        return []

    def _ask(self, frame: Frame, boxes: list[Box]) -> list[Vote]:
        votes = []
        for box in boxes[:_FACES_A_FRAME]:
            if vote := self._vote(frame, box):
                combed = bool(self._is_combed and self._is_combed(frame, box))
                votes.append(replace(vote, correction=replace(vote.correction, one_field=combed)))
        return votes

    def _vote(self, frame: Frame, box: Box) -> Vote | None:
        centre, side = middle(box), max(*box[2:], 12) * _PATCH_CONTEXT
        plain = _patch(frame, centre, side, side)
        looks = [self._look(plain, 0, 1)]
        if looks[0].score < _SURE_SCORE:
            looks += [self._look(plain, turn, 1) for turn in self._rotations[1:]]
        looks.sort(key=lambda look: -look.score)
        if self._stretches:
            likely = [
                look
                for look in looks[:2]
                if look.score > max(_NOTICED_SCORE, looks[0].score - _OUT_OF_THE_RUNNING)
            ]
            looks = [self._in_shape(frame, centre, side, look) for look in likely] + looks[len(likely) :]
            looks.sort(key=lambda look: -look.score)
        best, *rivals = looks
        if best.score < max(_LEAST_SCORE, rivals[0].score + _LEAST_LEAD if rivals else 0):
            return None
        if (best.rotation, best.stretch) == (0, 1):
            return Vote(self._applied, best.knows_shape)
        # A head that is bowed far can pass for one on its side, but then scores no better turned.
        if best.rotation % 180 and best.score < self._score_as_it_is:
            return None
        # Footage offers so many patterns that a few pass for a face on its side.
        if best.score < self._least_to_change or not self._is_face(best.patch, best.found):
            return None
        self._lead = best.rotation, best.stretch
        aspect = self._applied.pixel_aspect if best.stretch == 1 else frame.aspect_for(best.stretch)
        return Vote(Correction((self._applied.rotation + best.rotation) % 360, aspect), best.knows_shape)

    def _in_shape(self, frame: Frame, centre: complex, side: float, look: _Look) -> _Look:
        """The best stretch for one look's face, which is cut out afresh so that only its shape differs."""
        assert look.found
        centre += side * middle(_turned_back(look.found.box, look.patch, look.rotation))
        width, height = (length / _PATCH_PX for length in look.found.box[2:])
        looks = []
        for stretch in (1, *self._stretches):
            widens = (stretch > 1) == (look.rotation % 180 == 0)
            # The side that the stretch leaves alone gives the face's size.
            size = (
                max(height, width / _FACE_SHAPE)
                if stretch == 1
                else height
                if widens
                else width / _FACE_SHAPE
            )
            longer = side * size * _PATCH_CONTEXT
            patch = _patch(frame, centre, longer / max(stretch, 1), longer * min(stretch, 1))
            looks.append(self._look(patch, look.rotation, stretch))
        plain, stretched = (
            max(look, looks[0], key=lambda each: each.score),
            max(looks[1:], key=lambda each: each.score),
        )
        shape = frame.width / frame.height
        lead = stretched.score - plain.score + _oddness(shape) - _oddness(shape * stretched.stretch)
        if abs(lead) < _LEAD_IN_SHAPE:
            return replace(plain, knows_shape=False)
        return stretched if lead > 0 else plain

    def _is_face(self, picture: Pixels, found: Detection | None) -> bool:
        """And better than one that the photo plainly shows: the detector may prefer a profile inverted."""
        faces = self._analyser.from_boxes(
            as_pixels(picture, cv2.COLOR_BGR2GRAY), [found.box] if found else []
        )
        return any(
            face.confidence >= FACE_CONFIDENCE and face.utility > self._utility_as_it_is for face in faces
        )

    def _look(self, patch: Pixels, rotation: int, stretch: float) -> _Look:
        patch = turned(patch, rotation)
        for found in self._detector.detect(patch):
            away = middle(found.box) - _PATCH_PX / 2 * (1 + 1j)
            if max(abs(away.real), abs(away.imag)) < _PATCH_PX / 4 and found.box[3] > _PATCH_PX / 5:
                return _Look(found.score, rotation, stretch, patch, found)
        return _Look(0, rotation, stretch, patch, None)


def upright_photo(frame: Frame, detector: Detector, analyser: Analyser) -> tuple[int, Frame, Analysis]:
    """The clockwise turn that a photo needs, the photo so turned, and its faces, largest first."""
    faces, proposals = search_stills([frame], detector, analyser)[0]
    poll = Poll(detector, analyser)
    poll.examine(frame, faces, proposals)
    if (correction := elected(poll.votes, AS_DECLARED, is_photo=True)) == AS_DECLARED:
        return 0, frame, Analysis(face for face, _ in faces)
    upright = frame.corrected(correction)
    return correction.rotation, upright, find_faces(upright, detector, analyser)


def _oddness(shape: float) -> float:
    """The detector hardly minds a squat face, but few cameras give a picture as long as 704 × 288."""
    return _ODD_SHAPE_SCORE * (max(shape, 1 / shape) > _ODD_SHAPE)


def _in_frame(found: list[Detection], picture: Pixels, rotation: int, area: Rectangle) -> list[Box]:
    """The boxes of the likely faces in a turned picture of an area, as they lie in the frame, best first."""
    shares = (_turned_back(each.box, picture, rotation) for each in found if each.score >= _SURVEY_SCORE)
    across, down = area.width, area.height
    return [
        (area.left + (x + 0.5) * across, area.top + (y + 0.5) * down, width * across, height * down)
        for x, y, width, height in shares
    ]


def _turned_back(box: Box, picture: Pixels, rotation: int) -> Box:
    """A box from the picture's middle, in shares of the picture before it was turned."""
    down, across = picture.shape[:2]
    x, y, width, height = box[0] / across - 0.5, box[1] / down - 0.5, box[2] / across, box[3] / down
    for _ in range(rotation // 90):
        x, y, width, height = y, -x - width, height, width
    return x, y, width, height


def _patch(frame: Frame, centre: complex, width: float, height: float) -> Pixels:
    """A rectangle of the frame as a square, plain beyond the frame's edge."""
    left, right = round(centre.real - width / 2), round(centre.real + width / 2)
    top, bottom = round(centre.imag - height / 2), round(centre.imag + height / 2)
    part = frame.crop(max(left, 0), max(top, 0), max(right, 0), max(bottom, 0))
    if not part.size:
        return np.zeros((_PATCH_PX, _PATCH_PX, 3), np.uint8)
    borders = [max(beyond, 0) for beyond in (-top, bottom - frame.height, -left, right - frame.width)]
    part = cv2.copyMakeBorder(part, *borders, cv2.BORDER_CONSTANT, value=cv2.mean(part))
    return _brightened(resized(np.asarray(part, np.uint8), (_PATCH_PX, _PATCH_PX)))


def _brightened(picture: Pixels) -> Pixels:
    """The detector doubts a dim face whichever way up it is."""
    gain = min(_MOST_GAIN, _AMPLE_LEVEL / (max(cv2.mean(picture)) + 1))
    return np.asarray(cv2.convertScaleAbs(picture, alpha=gain), np.uint8) if gain > 1 else picture
