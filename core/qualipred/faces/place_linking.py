"""Join pieces of track by place alone, where no appearance is known.

That is so where two scans of one source meet, and in cases of version 0.1, whose tracks must not change.
"""

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.boxes import centres, pair_up

_GAP_S = 0.4
_UNTIMED_FRAME_S = 0.04
# How far a face may be from where it vanished, in face widths: at once, and more for each second.
_REACH = 0.5
_REACH_PER_S = 1.5
_WALK_PER_S = 5.0
_GROWTH = 1.3
_GROWTH_PER_S = 0.5


def link_by_place(
    frame: NDArray, time_s: NDArray, boxes: NDArray, piece: NDArray, judged: NDArray
) -> NDArray[np.int64]:
    """Number the tracks of one source from 0, as they start. Rows are in order of frame.

    Joining two people would hide one's best frame, so a long step is taken only when it is the only choice.
    Pieces whose rows have the same number in ``judged``, other than 0, are known not to belong together.
    """
    _, first, inverse = np.unique(piece, return_index=True, return_inverse=True)
    last = len(piece) - 1 - np.unique(piece[::-1], return_index=True)[1]
    clock = np.where(np.isnan(time_s), frame * _UNTIMED_FRAME_S, time_s)
    by_start = np.argsort(first)
    track = np.full(len(first), -1)
    open_ends: list[int] = []
    tracks = 0
    for starting in np.split(by_start, np.flatnonzero(np.diff(frame[first[by_start]])) + 1):
        if not len(starting):
            break
        row = first[starting[0]]
        ends = np.array(open_ends, int)
        steps, gap_s = frame[row] - frame[last[ends]], clock[row] - clock[last[ends]]
        alive = (steps <= 1) | ((gap_s >= 0) & (gap_s <= _GAP_S))
        waiting = alive & (steps > 0)
        open_ends = ends[alive].tolist()
        if waiting.any():
            # Without timestamps, neighbouring frames may lie half a second apart.
            gap_s = np.where(np.isnan(time_s[row]) & (steps == 1), 0.5, gap_s.clip(0, 1))
            ends = ends[waiting]
            affinity = _affinity(boxes[last[ends]], boxes[first[starting]], gap_s[waiting], steps[waiting])
            ending = judged[last[ends], None]
            affinity[(ending != 0) & (ending == judged[first[starting]])] = 0
            for end, start in pair_up(affinity, 1e-9):
                track[starting[start]] = track[ends[end]]
                open_ends.remove(ends[end])
        new = starting[track[starting] < 0]
        track[new] = tracks + np.arange(len(new))
        tracks += len(new)
        open_ends += starting.tolist()
    return track[inverse]


def _affinity(before: NDArray, after: NDArray, gap_s: NDArray, steps: NDArray) -> NDArray[np.float64]:
    """Above 0 where a piece ending at ``before`` (n, 4) may go on at ``after`` (m, 4); nearer is higher."""
    gap_s = gap_s[:, None]
    widths = np.sqrt(before[:, 2:3] * after[:, 2])
    distance = np.linalg.norm(centres(before)[:, None] - centres(after), axis=2) / widths
    similar = np.abs(np.log(before[:, 2:3] / after[:, 2])) <= np.log(_GROWTH + _GROWTH_PER_S * gap_s)
    reachable = similar & (
        distance <= _REACH + np.where(steps[:, None] == 1, _WALK_PER_S, _REACH_PER_S) * gap_s
    )
    alone = (reachable.sum(0) == 1) & (reachable.sum(1, keepdims=True) == 1)
    return (reachable & (alone | (distance <= _REACH))) / (1 + distance)
