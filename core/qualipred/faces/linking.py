"""Make tracks that each hold one person: cut following where it is doubtful, and join what is sure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.appearance import SAMPLES_SHAPE, head_patterns, is_cut
from qualipred.faces.boxes import centres
from qualipred.faces.link_odds import LONGEST_GAP_S, Ends, is_abrupt, likely_links, movement, ranges

_SURE = 0.9
"""Joining two people would hide one's best frame, so a link must be this probable."""
_UNTIMED_FRAME_S = 0.04
_WALK_PER_S = 2.6
_SLOWEST_FRAME_S, _LONGEST_STEP_S = 5.0, 1.0
# A step of following stands if it is brief and small, or if the head has hardly changed.
_BRIEF_S, _SMALL_STEP, _SMALL_GROWTH, _SMALL_CHANGE = 0.25, 0.5, 0.25, 0.6
_SMALL_SPEED = 3
_UNCHANGED = 0.02
_NEARBY_S = 0.2
_VELOCITY_OVER_S = (0.12, 0.4)


@dataclass(frozen=True)
class LooseEnd:
    """An end of a track so near the edge of its unit that the track may go on in the neighbouring one."""

    track: int
    is_start: bool
    frame: int
    time_s: float | None
    stretch: float
    """Seconds in the scene for each second of the file."""
    place: tuple[float, ...]
    velocity: tuple[float, ...] | None
    unrest: float | None
    hidden: bool
    samples: str
    scene: str
    """Both in hexadecimal."""


@dataclass(frozen=True)
class Followed:
    """The faces of one unit in order of frame, as parallel arrays."""

    frame: NDArray[np.int64]
    time_s: NDArray[np.float64]
    boxes: NDArray[np.float32]
    run: NDArray[np.int64]
    """Faces with the same number were followed from frame to frame."""
    repeated: NDArray[np.bool_]
    samples: NDArray[np.uint8]
    scene: NDArray[np.uint8]


def link_faces(followed: Followed) -> tuple[NDArray[np.int64], tuple[LooseEnd, ...]]:
    """Each face's track, counted from 0 as they start, and the ends that neighbouring units may join."""
    boxes = followed.boxes.astype(float)
    place = np.column_stack([centres(boxes), np.log(boxes[:, 2])])
    rows, frame = _distinct_frames(followed, place)
    place, time_s, unknown = place[rows], followed.time_s[rows], np.full(len(rows), np.nan)
    clock_s = _clock(frame, time_s)
    stretch = _stretch(frame, clock_s, _pace_s(frame, place))
    looks = _hidden(frame, place), followed.samples[rows], followed.scene[rows]
    faces = Ends(frame, clock_s * stretch, place, np.full_like(place, np.nan), unknown, *looks)
    piece = _sure_pieces(faces, followed.run[rows])
    (_, first), (_, last) = _ends(faces, piece)
    before, after, chance = likely_links(last, first, same_pieces=True)
    track = np.full(len(followed.frame), -1)
    track[rows] = chained(len(first), before[chance > _SURE], after[chance > _SURE])[piece]

    loose = []
    for is_start, (at, ends) in zip((True, False), _ends(faces, track[rows]), strict=True):
        for number in np.flatnonzero(
            np.abs(ends.clock_s - faces.clock_s[is_start - 1]) <= LONGEST_GAP_S
        ).tolist():
            row, velocity, unrest = rows[at[number]], ends.velocity[number], ends.unrest[number]
            when = int(followed.frame[row]), _or_none(followed.time_s[row]), stretch
            place = tuple(ends.place[number].tolist())
            speed = None if np.isnan(velocity[0]) else tuple(velocity.tolist())
            seen = (
                bool(ends.hidden[number]),
                ends.samples[number].tobytes().hex(),
                ends.scene[number].tobytes().hex(),
            )
            loose.append(LooseEnd(number, is_start, *when, place, speed, _or_none(unrest), *seen))
    # A face in a doubled frame has the track of the one that it repeats.
    order = np.argsort(followed.run, kind="stable")
    track[order] = track[order][np.maximum.accumulate(np.arange(len(order)) * (track[order] >= 0))]
    return track, tuple(loose)


def links_across(earlier: Sequence[LooseEnd], later: Sequence[LooseEnd]) -> tuple[NDArray, NDArray]:
    """The tracks of one unit that surely go on in the next, and the tracks as which they do."""
    ends = [end for end in earlier if not end.is_start] + [end for end in later if end.is_start]
    ends.sort(key=lambda end: end.frame)

    def column(name: str, absent: object = np.nan) -> NDArray:
        return np.array([absent if (value := getattr(end, name)) is None else value for end in ends])

    def unpacked(name: str) -> NDArray[np.uint8]:
        return np.array([np.frombuffer(bytes.fromhex(getattr(end, name)), np.uint8) for end in ends])

    frame, is_start, track = column("frame"), column("is_start"), column("track")
    clock_s = _clock(frame, column("time_s")) * column("stretch").max()
    moves = column("place"), column("velocity", (np.nan,) * 3), column("unrest")
    looks = column("hidden"), unpacked("samples").reshape(-1, *SAMPLES_SHAPE), unpacked("scene")
    both = Ends(frame, clock_s, *moves, *looks)
    before, after, chance = likely_links(both[~is_start], both[is_start], same_pieces=False)
    return track[~is_start][before[chance > _SURE]], track[is_start][after[chance > _SURE]]


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _distinct_frames(followed: Followed, place: NDArray) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The rows to link and their frames' numbers, as if a slow recording's frames had not been doubled."""
    frame = followed.frame
    moving = np.unique(frame[~followed.repeated])
    rows = np.flatnonzero(np.isin(frame, moving))
    if len(rows) < 0.7 * len(frame):
        numbers = frame[rows] - np.searchsorted(np.setdiff1d(frame, moving), frame[rows])
        if _pace_s(numbers, place[rows]) > 2 * _UNTIMED_FRAME_S:
            return rows, numbers
    return np.arange(len(frame)), frame


def _pace_s(frame: NDArray, place: NDArray) -> float:
    """The time between frames that the faces' movement suggests, since a time-lapse is stamped too fast."""
    before, after = ranges(*np.searchsorted(frame, [frame + 1, frame + 2]))
    nearest = np.full(len(frame), np.inf)
    np.minimum.at(nearest, before, np.hypot(*movement(place[before], place[after])[:, :2].T))
    nearest = nearest[nearest < np.inf]
    return float(np.median(nearest)) / _WALK_PER_S if len(nearest) >= 5 else 0


def _clock(frame: NDArray, time_s: NDArray) -> NDArray[np.float64]:
    """Seconds that rise with the frames. A restart counts as a long gap."""
    frames, steps_s = np.diff(frame), np.diff(time_s)
    steps_s = np.where(np.isnan(steps_s), frames * _UNTIMED_FRAME_S, steps_s)
    return np.r_[
        0, np.cumsum(np.where(steps_s < 0, 2 * _SLOWEST_FRAME_S, np.maximum(steps_s, frames * 1e-3)))
    ]


def _stretch(frame: NDArray, clock_s: NDArray, pace_s: float) -> float:
    """What to multiply the clock by, to get the time that passed in the scene."""
    frames = np.diff(frame)
    usual_s = float(np.median(np.diff(clock_s)[frames > 0] / frames[frames > 0])) if frames.any() else 1
    if _LONGEST_STEP_S < usual_s <= _SLOWEST_FRAME_S:
        # So that on the slowest recorders someone who stays put is still one track.
        return _LONGEST_STEP_S / usual_s
    return max(1, min(pace_s, _LONGEST_STEP_S) / usual_s) if pace_s > 2 * usual_s else 1


def _hidden(frame: NDArray, place: NDArray) -> NDArray[np.bool_]:
    """Whether a wider face of the same frame is so close that its hair may cover each."""
    face, other = ranges(*np.searchsorted(frame, [frame, frame + 1]))
    width, other_width = np.exp(place[face, 2]), np.exp(place[other, 2])
    close = np.abs(place[face, :2] - place[other, :2]) < (width / 2 + 0.8 * other_width)[:, None] * (1, 1.3)
    return np.bincount(face, close.all(1) & (other_width > width), len(frame)) > 0


def _steps(faces: Ends, piece: NDArray) -> tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.float64]]:
    """The rows by piece, whether each next one is of that piece, and how far its head's pattern differs."""
    order = np.argsort(piece, kind="stable")
    goes_on, patterns = np.diff(piece[order]) == 0, head_patterns(faces.samples[order])
    return order, goes_on, np.where(goes_on, 1 - np.vecdot(patterns[:-1], patterns[1:]), np.nan)


def _sure_pieces(faces: Ends, followed: NDArray) -> NDArray[np.int64]:
    """Numbers for the runs of following that leave no doubt, counted as they start."""
    order, goes_on, change = _steps(faces, followed)
    before, after = order[:-1], order[1:]
    clock_s, step = faces.clock_s[after], movement(faces.place[before], faces.place[after])
    brief = clock_s - faces.clock_s[before] <= _BRIEF_S
    small = (
        np.hypot(step[:, 0], step[:, 1]) < _SMALL_STEP + _SMALL_SPEED * (clock_s - faces.clock_s[before])
    ) & (np.abs(step[:, 2]) < _SMALL_GROWTH)
    unrest, run = np.full(len(change), np.nan), np.cumsum(~goes_on)
    for apart in range(1, min(len(change), 13)):
        near = (run[apart:] == run[:-apart]) & (
            (clock_s[apart:] - clock_s[:-apart] <= _NEARBY_S) | (apart == 1)
        )
        unrest[apart:] = np.fmax(unrest[apart:], np.where(near, change[:-apart], np.nan))
        unrest[:-apart] = np.fmax(unrest[:-apart], np.where(near, change[apart:], np.nan))
    sure = small & (change < np.where(brief, _SMALL_CHANGE, _UNCHANGED)) & ~is_abrupt(change, unrest, step)
    sure &= ~is_cut(faces.scene[before], faces.scene[after])
    piece = np.empty(len(order), np.int64)
    piece[order] = np.r_[0, np.cumsum(~sure)]
    return as_they_start(piece)


def _ends(faces: Ends, piece: NDArray) -> list[tuple[NDArray[np.intp], Ends]]:
    """The pieces' first faces and then their last: the rows, and the faces with velocity and unrest."""
    order, goes_on, change = _steps(faces, piece)
    clock_s, place = faces.clock_s[order], faces.place[order]
    firsts, lasts = np.flatnonzero(np.r_[True, ~goes_on]), np.flatnonzero(np.r_[~goes_on, True])
    # One rising key for all pieces, so that a search by time stays within its piece.
    key = clock_s + np.r_[0, np.cumsum(~goes_on)] * (np.ptp(clock_s) + 10)
    change = np.r_[change, np.nan]

    def inwards(rows: NDArray, seconds: float) -> NDArray[np.intp]:
        """The row about so far into each piece, and at least the next."""
        if seconds > 0:
            return np.minimum(
                np.maximum(np.searchsorted(key, key[rows] + seconds, "right") - 1, rows + 1), lasts
            )
        return np.maximum(np.minimum(np.searchsorted(key, key[rows] + seconds), rows - 1), firsts)

    def ends(rows: NDArray, direction: int) -> tuple[NDArray[np.intp], Ends]:
        other = inwards(rows, direction * _VELOCITY_OVER_S[1])
        span_s = clock_s[other] - clock_s[rows]
        span_s[np.abs(span_s) < _VELOCITY_OVER_S[0]] = np.nan
        low, high = np.sort([rows, inwards(rows, direction * _NEARBY_S)], axis=0)
        unrest = np.where(low < high, np.fmax.reduceat(change, np.c_[low, high].ravel())[::2], np.nan)
        at = faces[order[rows]]
        velocity = movement(place[rows], place[other]) / span_s[:, None]
        return order[rows], replace(at, velocity=velocity, unrest=unrest)

    return [ends(firsts, 1), ends(lasts, -1)]


def chained(count: int, before: NDArray, after: NDArray) -> NDArray[np.int64]:
    """For each of ``count`` pieces its chain of links, counted in the order of the chains' first pieces."""
    root = np.arange(count)
    root[after] = before
    while (root[root] != root).any():
        root = root[root]
    return np.unique(root, return_inverse=True)[1]


def as_they_start(piece: NDArray) -> NDArray[np.int64]:
    """The same pieces, counted from 0 in the order of their first rows."""
    _, first, inverse = np.unique(piece, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
