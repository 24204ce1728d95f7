"""Follow faces from frame to frame with the analyser, and backwards from where the detector finds them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Rectangle, distinct, overlaps, pair_up
from qualipred.faces.detection import Detections, Detector
from qualipred.faces.schedule import SearchSchedule, continues
from qualipred.faces.search import FACE_CONFIDENCE, analyse, close_up, confirm, credible, propose
from qualipred.faces.stills import find_scored_faces
from qualipred.media.frame import Frame

_KEEP_SCORE = 0.5
"""A track goes on while the detector gives it this much."""
_MATCH_OVERLAP = 0.3
_SAME_FACE_OVERLAP = 0.4
_REPEAT_SHARE = 0.03
"""A face repeats when its pixels differ, on average, by less than this share of their contrast."""
# Frames that are kept after a search, for following backwards from the next.
_HELD_FRAMES = 12
_HELD_PIXELS = 9_000_000


@dataclass(slots=True)
class Sighting:
    """One face in one frame."""

    track: int
    face: Analysis
    box: NDArray[np.float64]
    detector_score: float = np.nan
    """NaN until the detector has seen this face, or one that it repeats."""
    velocity: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    """Pixels a frame, in the direction of following."""
    repeated: bool = False
    pixels: NDArray[np.uint8] | None = None
    """The box as it was when last analysed."""


@dataclass(slots=True)
class SeenFrame:
    frame: Frame
    sightings: list[Sighting]


class Follower:
    """Starts with no state, so that a run of frames always gives the same faces."""

    def __init__(self, detector: Detector, analyser: Analyser, region: Rectangle | None = None) -> None:
        self._detector = detector
        self._analyser = analyser
        self._region = region
        self._schedule = SearchSchedule(region)
        self._numbers = count()

    def run(self, frames: Iterable[Frame]) -> Iterator[SeenFrame]:
        """Yield every frame with its faces, a little behind the reading."""
        held: deque[SeenFrame] = deque()
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None
            if held and not continues(held[-1].frame, frame):
                yield from held
                held.clear()
                self._schedule.restart()
            before = held[-1].sightings if held else []
            held.append(seen := SeenFrame(frame, self._follow(before, frame)))
            due = self._schedule.due(frame, following)
            new = self._search(seen) if due else []
            for track in sorted(_tracks(before) - _tracks(seen.sightings)):
                self._trim(track, list(held)[-2::-1])
            if due:
                self._follow_back(new, held)
                while len(held) > max(1, min(_HELD_FRAMES, _HELD_PIXELS // (frame.width * frame.height))):
                    yield held.popleft()
        yield from held

    def still(self, frame: Frame) -> SeenFrame:
        """A picture that has no neighbours."""
        faces, scores = find_scored_faces(frame, self._detector, self._analyser)
        rows = np.flatnonzero(self._region.holds(faces.boxes)).tolist() if self._region else range(len(faces))
        return SeenFrame(
            frame, [Sighting(next(self._numbers), faces[row], faces.boxes[row], scores[row]) for row in rows]
        )

    def complete(self, seen: SeenFrame) -> SeenFrame:
        """Search all of a finished frame at full size, and add whichever faces it lacks."""
        frame = seen.frame
        proposals = propose(frame, self._detector, [(Rectangle(0, 0, frame.width, frame.height), 1)])
        found = confirm(frame, self._detector, proposals)
        matches = dict(pair_up(overlaps(_boxes(seen.sightings), found.boxes), _MATCH_OVERLAP))
        for row, match in matches.items():
            sighting = seen.sightings[row]
            sighting.detector_score = np.fmax(sighting.detector_score, found.scores[match])
        unclaimed = found[np.delete(np.arange(len(found)), list(matches.values()))]
        return SeenFrame(frame, seen.sightings + self._start_tracks(frame, unclaimed, seen.sightings))

    def _follow(self, sightings: list[Sighting], frame: Frame) -> list[Sighting]:
        """The same faces in a neighbouring frame, without those that are lost."""
        if not sightings:
            return []
        grey = frame.grey()
        followed, moving = [], []
        for sighting in sightings:
            if _repeats(sighting, grey):
                followed.append(replace(sighting, repeated=True))
            else:
                moving.append(sighting)
        if not moving:
            return followed
        expected = np.array([sighting.box for sighting in moving])
        steps = np.array([sighting.velocity for sighting in moving])
        expected[:, :2] += steps
        landmarks = np.concatenate([sighting.face.landmarks for sighting in moving]) + steps[:, None]
        faces = self._analyser.from_landmarks(grey, landmarks)
        held = (faces.confidence >= FACE_CONFIDENCE) & (overlaps(faces.boxes, expected).diagonal() >= 0.5)
        for row, before in enumerate(moving):
            if held[row]:
                after = Sighting(before.track, faces[row : row + 1], faces.boxes[row])
            elif found := self._look_closely(frame, expected[row]):
                face = analyse(frame, self._analyser, found)
                after = Sighting(before.track, face, face.boxes[0], found.scores[0])
            else:
                continue
            moved = after.box[:2] - before.box[:2] + (after.box[2:] - before.box[2:]) / 2
            after.velocity = (before.velocity + 3 * moved) / 4
            after.pixels = _box_pixels(grey, after.box)
            followed.append(after)
        return self._plausible(followed, frame)

    def _look_closely(self, frame: Frame, box: NDArray) -> Detections:
        found = close_up(frame, self._detector, box)
        return found[found.scores >= _KEEP_SCORE]

    def _plausible(self, sightings: list[Sighting], frame: Frame) -> list[Sighting]:
        """Without faces that have left, and with one track for each face: the one that strayed least."""
        boxes = _boxes(sightings)
        inside = (self._region or Rectangle(0, 0, frame.width, frame.height)).holds(boxes)
        shared = overlaps(boxes, boxes) > _SAME_FACE_OVERLAP
        if shared.sum() > len(boxes):
            steadiness = -np.array([np.hypot(*sighting.velocity) for sighting in sightings])
            inside &= np.isin(np.arange(len(boxes)), distinct(boxes, steadiness, _SAME_FACE_OVERLAP))
        return [sighting for sighting, kept in zip(sightings, inside, strict=True) if kept]

    def _search(self, seen: SeenFrame) -> list[Sighting]:
        """Check the followed faces against the detector, add those that are new, and return the new."""
        frame = seen.frame
        searches = self._schedule.searches(frame)
        if not searches and not seen.sightings:
            return []
        proposals = propose(frame, self._detector, searches)
        boxes, scores = _boxes(seen.sightings), proposals.detections.scores
        matches = dict(pair_up(overlaps(boxes, proposals.detections.boxes), _MATCH_OVERLAP))
        kept = []
        for row, sighting in enumerate(seen.sightings):
            if row in matches and scores[matches[row]] >= _KEEP_SCORE:
                sighting.detector_score = scores[matches[row]]
            elif not self._confirmed(frame, sighting):
                matches.pop(row, None)
                continue
            kept.append(sighting)
        unclaimed = np.ones(len(scores), bool)
        unclaimed[list(matches.values())] = False
        new = self._start_tracks(frame, confirm(frame, self._detector, proposals[unclaimed]), kept)
        seen.sightings = kept + new
        return new

    def _start_tracks(self, frame: Frame, found: Detections, known: list[Sighting]) -> list[Sighting]:
        if not len(found):
            return []
        faces = analyse(frame, self._analyser, found)
        new = []
        for row in np.flatnonzero(credible(found, faces)):
            box = faces.boxes[row]
            pixels = _box_pixels(frame.grey(), box)
            new.append(
                Sighting(next(self._numbers), faces[row : row + 1], box, found.scores[row], pixels=pixels)
            )
        return self._plausible(_apart_from(new, known), frame)

    def _follow_back(self, new: list[Sighting], held: deque[SeenFrame]) -> None:
        sightings = new
        for seen in list(held)[-2::-1]:
            if not sightings:
                break
            later = {sighting.track: sighting for sighting in sightings}
            sightings = _apart_from(self._follow(sightings, seen.frame), seen.sightings)
            for sighting in sightings:
                # Of two equal pictures, it is the later that repeats.
                later[sighting.track].repeated, sighting.repeated = sighting.repeated, False
            seen.sightings = seen.sightings + sightings
        for sighting in new:
            if first := self._trim(sighting.track, held):
                first.repeated = False

    def _trim(self, track: int, inwards: Iterable[SeenFrame]) -> Sighting | None:
        """Shorten a track from one end until the detector sees the face, and return the new end."""
        for seen in inwards:
            if end := next((sighting for sighting in seen.sightings if sighting.track == track), None):
                if self._confirmed(seen.frame, end):
                    return end
                seen.sightings = [sighting for sighting in seen.sightings if sighting is not end]
        return None

    def _confirmed(self, frame: Frame, sighting: Sighting) -> bool:
        """The analyser alone might go on following the back of a head, or the wall behind it."""
        if np.isnan(sighting.detector_score):
            if not (found := self._look_closely(frame, sighting.box)):
                return False
            sighting.detector_score = found.scores[0]
        return True


def _tracks(sightings: list[Sighting]) -> set[int]:
    return {sighting.track for sighting in sightings}


def _boxes(sightings: list[Sighting]) -> NDArray[np.float64]:
    return np.array([sighting.box for sighting in sightings]).reshape(-1, 4)


def _apart_from(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    taken = np.any(overlaps(_boxes(sightings), _boxes(known)) > _SAME_FACE_OVERLAP, axis=1)
    return [sighting for sighting, doubled in zip(sightings, taken, strict=True) if not doubled]


def _box_pixels(grey: NDArray[np.uint8], box: NDArray) -> NDArray[np.uint8]:
    x, y, width, height = map(int, box.tolist())
    return grey[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]


def _repeats(sighting: Sighting, grey: NDArray[np.uint8]) -> bool:
    pixels = sighting.pixels
    if pixels is None or not pixels.size:
        return False
    difference = cv2.norm(pixels, _box_pixels(grey, sighting.box), cv2.NORM_L1) / pixels.size
    return difference <= _REPEAT_SHARE * cv2.meanStdDev(pixels)[1].item()
