"""Follow faces from frame to frame with the analyser, and backwards from where the detector finds them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, pairwise

import cv2

from qualipred.faces.analyser import Analyser, Face
from qualipred.faces.boxes import Box, Rectangle, distinct, middle, overlap, overlaps, pair_up
from qualipred.faces.detection import Detection, Detector
from qualipred.faces.schedule import SearchSchedule, continues
from qualipred.faces.search import (
    FACE_CONFIDENCE,
    Proposal,
    analyse,
    close_up,
    confirm,
    is_credible,
    propose,
    unexplained,
)
from qualipred.faces.stills import StillFaces, search_stills
from qualipred.media.frame import Frame, Pixels

_KEEP_SCORE = 0.5
"""A track goes on while the detector gives it this much."""
_HOPELESS_UTILITY = 0.15
"""Below this, even a good recognizer misses a face nine times in ten."""
_MATCH_OVERLAP = 0.3
_SAME_FACE_OVERLAP = 0.4
_REPEAT_SHARE = 0.03
"""A face repeats when its pixels differ, on average, by less than this share of their contrast."""
_HELD_FRAMES = 12
"""Those that are kept after a search, for following backwards from the next."""
_STRETCH_FRAMES = 30
_PIXELS_AT_ONCE = 15_000_000


@dataclass(slots=True)
class Sighting:
    """One face in one frame."""

    track: int
    face: Face
    detector_score: float = math.nan
    """NaN until the detector has seen this face, or one that it repeats."""
    velocity: complex = 0
    """Pixels a frame, as x + iy, in the direction of following."""
    repeated: bool = False
    pixels: Pixels | None = None
    """The box as it was when last analysed."""


@dataclass(slots=True)
class SeenFrame:
    frame: Frame
    sightings: list[Sighting]
    proposals: Sequence[Proposal] = ()
    """What a search of this frame proposed, if there was one."""
    searched: Sequence[Rectangle] = ()

    @property
    def boxes(self) -> list[Box]:
        return _boxes(self.sightings)

    @property
    def doubtful(self) -> list[Box]:
        """The boxes of the proposals that came to nothing, the strongest first."""
        return unexplained(self.proposals, self.boxes)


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
        for stretch in _stretches(frames):
            finished: list[SeenFrame] = []
            for seen, due in [self._searched(*pair) for pair in stretch]:
                frame = seen.frame
                if held and not continues(held[-1].frame, frame):
                    finished += held
                    held.clear()
                before = held[-1].sightings if held else []
                seen.sightings = self._follow(before, frame)
                held.append(seen)
                new = self._take_up(seen) if due else []
                for track in sorted(_tracks(before) - _tracks(seen.sightings)):
                    self._trim(track, list(held)[-2::-1])
                if due:
                    self._follow_back(new, held)
                    while len(held) > _fitting(_HELD_FRAMES, frame):
                        finished.append(held.popleft())
            yield from finished
        yield from held

    def still(self, frame: Frame, found: StillFaces | None = None) -> SeenFrame:
        """A picture that has no neighbours, whose faces may have been ``found`` already."""
        faces, proposals = found or search_stills([frame], self._detector, self._analyser)[0]
        sightings = [
            Sighting(next(self._numbers), face, score)
            for face, score in faces
            if not self._region or self._region.has(middle(face.box))
        ]
        return SeenFrame(frame, sightings, proposals)

    def complete(self, seen: SeenFrame) -> SeenFrame:
        """Search all of a finished frame at full size, and add whichever faces it lacks."""
        frame = seen.frame
        proposals = propose(frame, self._detector, [(Rectangle(0, 0, frame.width, frame.height), 1)])
        found = confirm(frame, self._detector, proposals)
        matches = _matches(seen.sightings, found)
        for row, match in matches.items():
            if not seen.sightings[row].detector_score >= found[match].score:
                seen.sightings[row].detector_score = found[match].score
        unclaimed = [each for row, each in enumerate(found) if row not in matches.values()]
        sightings = seen.sightings + self._start_tracks(frame, unclaimed, seen.sightings)
        return SeenFrame(frame, sightings, proposals, seen.searched)

    def _follow(self, sightings: list[Sighting], frame: Frame) -> list[Sighting]:
        """The same faces in a neighbouring frame, without those that are lost."""
        if not sightings:
            return []
        grey = frame.brightness()
        followed, moving = [], []
        for sighting in sightings:
            if _repeats(sighting, grey.plane):
                followed.append(replace(sighting, repeated=True))
            else:
                moving.append(sighting)
        framings = [sighting.face.moved(sighting.velocity) for sighting in moving]
        for before, face in zip(
            moving, self._analyser.settle(grey, framings, _HOPELESS_UTILITY), strict=True
        ):
            x, y, width, height = before.face.box
            expected = x + before.velocity.real, y + before.velocity.imag, width, height
            if face.confidence >= FACE_CONFIDENCE and overlap(face.box, expected) >= 0.5:
                after = Sighting(before.track, face)
            elif found := self._look_closely(frame, expected):
                after = Sighting(before.track, analyse(grey, self._analyser, [found])[0], found.score)
            else:
                continue
            after.velocity = after.face.centre - before.face.centre
            after.pixels = _box_pixels(grey.plane, after.face.box)
            followed.append(after)
        return self._plausible(followed, frame)

    def _look_closely(self, frame: Frame, box: Box) -> Detection | None:
        found = close_up(frame, self._detector, box)
        return found if found and found.score >= _KEEP_SCORE else None

    def _plausible(self, sightings: list[Sighting], frame: Frame) -> list[Sighting]:
        """Without faces that have left, and with one track for each face: the one that strayed least."""
        steadiness = [-abs(sighting.velocity) for sighting in sightings]
        rows = sorted(distinct(_boxes(sightings), steadiness, _SAME_FACE_OVERLAP))
        within = self._region or Rectangle(0, 0, frame.width, frame.height)
        return [sightings[row] for row in rows if within.has(middle(sightings[row].face.box))]

    def _searched(self, frame: Frame, following: Frame | None) -> tuple[SeenFrame, bool]:
        """The frame with any proposals but no faces yet, and whether its faces are due to be checked."""
        due = self._schedule.due(frame, following)
        searches = self._schedule.searches(frame) if due else []
        if following and not continues(frame, following):
            self._schedule.restart()
        proposals = propose(frame, self._detector, searches) if searches else []
        return SeenFrame(frame, [], proposals, [area for area, _ in searches]), due

    def _take_up(self, seen: SeenFrame) -> list[Sighting]:
        """Check the followed faces against the detector, add those that are new, and return the new."""
        frame, proposals = seen.frame, seen.proposals
        matches = _matches(seen.sightings, [found for found, _ in proposals])
        kept = []
        for row, sighting in enumerate(seen.sightings):
            if row in matches and (score := proposals[matches[row]].found.score) >= _KEEP_SCORE:
                sighting.detector_score = score
            elif not self._confirmed(frame, sighting):
                matches.pop(row, None)
                continue
            kept.append(sighting)
        unclaimed = [each for row, each in enumerate(proposals) if row not in matches.values()]
        new = self._start_tracks(frame, confirm(frame, self._detector, unclaimed), kept)
        seen.sightings = kept + new
        return new

    def _start_tracks(self, frame: Frame, found: list[Detection], known: list[Sighting]) -> list[Sighting]:
        found = [each for each in found if _is_apart(each.box, known)]
        if not found:
            return []
        grey = frame.brightness()
        new = [
            Sighting(next(self._numbers), face, each.score, pixels=_box_pixels(grey.plane, face.box))
            for each, face in zip(found, analyse(grey, self._analyser, found), strict=True)
            if is_credible(each, face)
        ]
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
        if math.isnan(sighting.detector_score):
            if not (found := self._look_closely(frame, sighting.face.box)):
                return False
            sighting.detector_score = found.score
        return True


def _stretches(frames: Iterable[Frame]) -> Iterator[list[tuple[Frame, Frame | None]]]:
    """Each frame with the next, many at a time.

    The decoder and each network push the others out of the processor's caches, so they take long turns.
    """
    stretch: list[tuple[Frame, Frame | None]] = []
    for frame, following in pairwise(chain(frames, [None])):
        assert frame is not None
        stretch.append((frame, following))
        if following is None or len(stretch) >= _fitting(_STRETCH_FRAMES, frame):
            yield stretch
            stretch = []


def _fitting(most: int, frame: Frame) -> int:
    """So many such frames, or fewer if they are large."""
    return max(1, min(most, _PIXELS_AT_ONCE // (frame.width * frame.height)))


def _tracks(sightings: list[Sighting]) -> set[int]:
    return {sighting.track for sighting in sightings}


def _boxes(sightings: list[Sighting]) -> list[Box]:
    return [sighting.face.box for sighting in sightings]


def _matches(sightings: list[Sighting], found: list[Detection]) -> dict[int, int]:
    """The detection of each sighting that has one."""
    if not sightings or not found:
        return {}
    return dict(pair_up(overlaps(_boxes(sightings), [each.box for each in found]), _MATCH_OVERLAP))


def _is_apart(box: Box, known: list[Sighting]) -> bool:
    return all(overlap(box, other.face.box) <= _SAME_FACE_OVERLAP for other in known)


def _apart_from(sightings: list[Sighting], known: list[Sighting]) -> list[Sighting]:
    return [each for each in sightings if _is_apart(each.face.box, known)]


def _box_pixels(grey: Pixels, box: Box) -> Pixels:
    x, y, width, height = map(int, box)
    return grey[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]


def _repeats(sighting: Sighting, grey: Pixels) -> bool:
    pixels = sighting.pixels
    if pixels is None or not pixels.size:
        return False
    difference = cv2.norm(pixels, _box_pixels(grey, sighting.face.box), cv2.NORM_L1) / pixels.size
    # No contrast exceeds half of the range, so most moving faces need no more than this.
    return (
        difference <= _REPEAT_SHARE * 128 and difference <= _REPEAT_SHARE * cv2.meanStdDev(pixels)[1].item()
    )
