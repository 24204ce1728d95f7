"""Follow faces from frame to frame with the analyser, and backwards from where the detector finds them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import as_points
from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Rectangle, distinct, overlaps, pair_up
from qualipred.faces.detection import NO_DETECTIONS, Detections, Detector
from qualipred.faces.schedule import SearchSchedule, continues
from qualipred.faces.search import (
    FACE_CONFIDENCE,
    Proposals,
    analyse,
    close_up,
    confirm,
    credible,
    propose,
    unexplained,
)
from qualipred.faces.stills import StillFaces, search_stills
from qualipred.media.frame import Frame

_KEEP_SCORE = 0.5
"""A track goes on while the detector gives it this much."""
_HOPELESS_UTILITY = 0.15
"""Below this, even a good recognizer misses a face nine times in ten."""
_MATCH_OVERLAP = 0.3
_SAME_FACE_OVERLAP = 0.4
_REPEAT_SHARE = 0.03
"""A face repeats when its pixels differ, on average, by less than this share of their contrast."""
# Frames that are kept after a search, for following backwards from the next.
_HELD_FRAMES = 12
_HELD_PIXELS = 9_000_000


@dataclass(slots=True)
class Sighting:
    """One face in one frame: a row of the faces that were analysed with it."""

    track: int
    faces: Analysis
    row: int
    box: list[float]
    detector_score: float = np.nan
    """NaN until the detector has seen this face, or one that it repeats."""
    velocity: complex = 0
    """Pixels a frame, as x + iy, in the direction of following."""
    repeated: bool = False
    pixels: NDArray[np.uint8] | None = None
    """The box as it was when last analysed."""


@dataclass(slots=True)
class SeenFrame:
    frame: Frame
    sightings: list[Sighting]
    proposals: Proposals | None = None
    """What a search of this frame proposed, if there was one."""
    searched: Sequence[Rectangle] = ()

    @property
    def faces(self) -> Analysis:
        return _faces(self.sightings)

    @property
    def boxes(self) -> NDArray[np.float64]:
        return _boxes(self.sightings)

    @property
    def doubtful(self) -> NDArray[np.float64]:
        """The boxes (n, 4) of the proposals that came to nothing, the strongest first."""
        return unexplained(self.proposals, self.boxes) if self.proposals else np.empty((0, 4))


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

    def still(self, frame: Frame, found: StillFaces | None = None) -> SeenFrame:
        """A picture that has no neighbours, whose faces may have been ``found`` already."""
        faces, scores, proposals = found or search_stills([frame], self._detector, self._analyser)[0]
        sightings = [
            Sighting(next(self._numbers), faces, row, box, score)
            for row, (box, score) in enumerate(zip(faces.boxes.tolist(), scores.tolist(), strict=True))
            if not self._region or self._region.has(_middle(box))
        ]
        return SeenFrame(frame, sightings, proposals)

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
        sightings = seen.sightings + self._start_tracks(frame, unclaimed, seen.sightings)
        return SeenFrame(frame, sightings, proposals, seen.searched)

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
        steps = np.array([sighting.velocity for sighting in moving], complex)
        expected = _boxes(moving)
        expected[:, :2] += as_points(steps)
        faces = self._analyser.from_landmarks(
            grey, _faces(moving).landmarks + as_points(steps)[:, None], _HOPELESS_UTILITY
        )
        held = (faces.confidence >= FACE_CONFIDENCE) & (overlaps(faces.boxes, expected).diagonal() >= 0.5)
        for row, (before, box, is_held) in enumerate(
            zip(moving, faces.boxes.tolist(), held.tolist(), strict=True)
        ):
            if is_held:
                after = Sighting(before.track, faces, row, box)
            elif found := self._look_closely(frame, expected[row].tolist()):
                face = analyse(grey, self._analyser, found)
                after = Sighting(before.track, face, 0, face.boxes[0].tolist(), found.scores[0])
            else:
                continue
            after.velocity = (before.velocity + 3 * (_middle(after.box) - _middle(before.box))) / 4
            after.pixels = _box_pixels(grey, after.box)
            followed.append(after)
        return self._plausible(followed, frame)

    def _look_closely(self, frame: Frame, box: list[float]) -> Detections:
        found = close_up(frame, self._detector, box)
        return found if found and found.scores[0] >= _KEEP_SCORE else NO_DETECTIONS

    def _plausible(self, sightings: list[Sighting], frame: Frame) -> list[Sighting]:
        """Without faces that have left, and with one track for each face: the one that strayed least."""
        if len(sightings) > 1:
            steadiness = np.array([-abs(sighting.velocity) for sighting in sightings])
            rows = distinct(_boxes(sightings), steadiness, _SAME_FACE_OVERLAP)
            sightings = [sightings[row] for row in sorted(rows.tolist())]
        within = self._region or Rectangle(0, 0, frame.width, frame.height)
        return [sighting for sighting in sightings if within.has(_middle(sighting.box))]

    def _search(self, seen: SeenFrame) -> list[Sighting]:
        """Check the followed faces against the detector, add those that are new, and return the new."""
        frame = seen.frame
        searches = self._schedule.searches(frame)
        if not searches and not seen.sightings:
            return []
        proposals = seen.proposals = propose(frame, self._detector, searches)
        seen.searched = [area for area, _ in searches]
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
        faces = analyse(frame.grey(), self._analyser, found)
        new = []
        for row in np.flatnonzero(credible(found, faces)).tolist():
            box = faces.boxes[row].tolist()
            pixels = _box_pixels(frame.grey(), box)
            new.append(Sighting(next(self._numbers), faces, row, box, found.scores[row], pixels=pixels))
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


def _faces(sightings: list[Sighting]) -> Analysis:
    together = sightings[0].faces if sightings else Analysis.empty()
    if all(sighting.faces is together for sighting in sightings):
        rows = [sighting.row for sighting in sightings]
        return together if rows == list(range(len(together))) else together[rows]
    return Analysis(
        np.array([sighting.faces.landmarks[sighting.row] for sighting in sightings]),
        np.array([sighting.faces.confidence[sighting.row] for sighting in sightings]),
        np.array([sighting.faces.outputs[sighting.row] for sighting in sightings]),
    )


def _middle(box: list[float]) -> complex:
    return complex(box[0] + box[2] / 2, box[1] + box[3] / 2)


def _boxes(sightings: list[Sighting]) -> NDArray[np.float64]:
    return np.array([sighting.box for sighting in sightings]).reshape(-1, 4)


def _apart_from(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    if not sightings or not known:
        return sightings
    taken = overlaps(_boxes(sightings), _boxes(known)).max(1) > _SAME_FACE_OVERLAP
    return [sighting for sighting, doubled in zip(sightings, taken, strict=True) if not doubled]


def _box_pixels(grey: NDArray[np.uint8], box: list[float]) -> NDArray[np.uint8]:
    x, y, width, height = map(int, box)
    return grey[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]


def _repeats(sighting: Sighting, grey: NDArray[np.uint8]) -> bool:
    pixels = sighting.pixels
    if pixels is None or not pixels.size:
        return False
    difference = cv2.norm(pixels, _box_pixels(grey, sighting.box), cv2.NORM_L1) / pixels.size
    # No contrast exceeds half of the range, so most moving faces need no more than this.
    return (
        difference <= _REPEAT_SHARE * 128 and difference <= _REPEAT_SHARE * cv2.meanStdDev(pixels)[1].item()
    )
