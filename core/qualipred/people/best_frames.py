"""A track's best faces, and a person's few best that are different pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.table import BOX_COLUMNS
from qualipred.ranking import RankedFaces
from qualipred.screening.grades import GRADES, Grade

type Positions = NDArray[np.intp]
"""Rows of a ranking, counted from its best face."""

UNSUITABLE = GRADES.index(Grade.UNSUITABLE)

# Two faces are one picture if they are this near in time, unless the head has turned that far meanwhile.
_SAME_MOMENT_S, _TURNED_DEGREES = 0.5, 15.0
# Across files there is no common time, and one picture shows as the same pose in the same place.
_SAME_POSE_DEGREES, _SAME_PLACE_WIDTHS = 4.0, 0.25
_UNTIMED_FRAME_S = 0.125
# A difference counts in full from here on. Each one in full is worth twice the miss rate.
_FULL_TURN_DEGREES, _FULL_INTERVAL_S, _WORTH = 20.0, 2.0, np.log(2)
_NEGLIGIBLE_FNMR = 0.01
_FACES_AT_ONCE = 1 << 15


def source_keys(ranking: RankedFaces, positions: Positions) -> NDArray[np.int64]:
    """A number for each face that is the same just for those of one source, with or without a case."""
    return (ranking.column("source", positions).codes.astype(np.int64) << 8) + ranking.column(
        "stream", positions
    )


def best_positions_of_tracks(ranking: RankedFaces, count: int = 1) -> Positions:
    """The best ``count`` faces of each track, best first."""
    if count == 1:
        return ranking.track_bests
    order = ranking.in_preference(ranking.preference)
    return order[leading_in_tracks(ranking.table(order, ["track", "repeated"]), count)]


def leading_in_tracks(faces: pd.DataFrame, count: int) -> NDArray[np.bool_]:
    """Mark each track's first ``count`` rows. Only its very first may be a repeat."""
    eligible = ~(faces["repeated"].to_numpy(bool) & faces["track"].duplicated().to_numpy())
    taken = pd.Series(eligible).groupby(faces["track"].to_numpy()).cumsum()
    return eligible & (taken.to_numpy() <= count)


def best_frames(ranking: RankedFaces, positions: Positions, count: int) -> Positions:
    """Up to ``count`` different pictures among one person's faces, which are given in order of preference.

    After the best, each is the one of the best grade left whose miss rate is lowest, once its difference
    in pose, time and camera from those before is allowed for. An unsuitable face never pads out better ones.
    """
    return next(best_frames_of_each(ranking, [positions], count))


def best_frames_of_each(ranking: RankedFaces, people: Sequence[Positions], count: int) -> Iterator[Positions]:
    """``best_frames`` for many people, whose faces are looked up a large batch at a time."""
    if count == 1 or not people:
        yield from (positions[:1] for positions in people)
        return
    batch_of = np.cumsum(list(map(len, people))) // _FACES_AT_ONCE
    for members in np.split(np.arange(len(people)), np.flatnonzero(np.diff(batch_of)) + 1):
        faces, start = _Looks.of(ranking, np.concatenate([people[member] for member in members])), 0
        for positions in (people[member] for member in members):
            own = faces[start : start + len(positions)] if len(positions) > 1 else None
            yield positions[own.different(count)] if own else positions
            start += len(positions)


@dataclass(frozen=True)
class _Looks:
    """What makes some faces good, and what makes them differ. The faces lie along the last axis."""

    grade: NDArray[np.int8]
    damaged: NDArray[np.bool_]
    repeated: NDArray[np.bool_]
    cost: NDArray[np.float64]
    pose: NDArray[np.float64]
    boxes: NDArray[np.float64]
    time_s: NDArray[np.float64]
    source: NDArray[np.int64]

    @staticmethod
    def of(ranking: RankedFaces, positions: Positions) -> _Looks:
        def values(*names: str) -> NDArray[np.float64]:
            columns = [ranking.column(name, positions) for name in names if name in ranking.columns]
            return np.array(columns, float).reshape(-1, len(positions))

        fnmr, time_s, frame = values("fnmr", "time_s", "frame")
        return _Looks(
            ranking.column("grade", positions).codes,
            ranking.column("damaged", positions),
            ranking.column("repeated", positions),
            np.log(np.nan_to_num(fnmr, nan=1) + _NEGLIGIBLE_FNMR),
            np.nan_to_num(values("yaw", "pitch")),
            values(*BOX_COLUMNS),
            np.where(np.isnan(time_s), frame * _UNTIMED_FRAME_S, time_s),
            source_keys(ranking, positions),
        )

    def __getitem__(self, which: slice) -> _Looks:
        return _Looks(*(values[..., which] for values in vars(self).values()))

    def different(self, count: int) -> list[int]:
        free = ~self.repeated & ((self.grade < UNSUITABLE) | (self.grade[0] == UNSUITABLE))
        tier, chosen, novelty = 2 * self.grade + self.damaged, [0], np.full(len(free), np.inf)
        while len(chosen) < count:
            same, difference = self.compared_with(chosen[-1])
            free &= ~same
            if not free.any():
                break
            np.minimum(novelty, difference, out=novelty)
            eligible = np.flatnonzero(free & (tier == tier[free].min()))
            chosen.append(int(eligible[(self.cost - _WORTH * novelty)[eligible].argmin()]))
        return chosen

    def compared_with(self, one: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
        """Which faces are much the same picture as this one, and how far each differs, from 0 to 3."""
        turn = np.linalg.norm(self.pose - self.pose[:, one, None], axis=0)
        moved = np.abs(self.boxes - self.boxes[:, one, None]).max(axis=0) / self.boxes[2, one]
        interval_s, elsewhere = np.abs(self.time_s - self.time_s[one]), self.source != self.source[one]
        same = np.where(
            elsewhere,
            (turn < _SAME_POSE_DEGREES) & (moved < _SAME_PLACE_WIDTHS),
            interval_s < np.where(turn < _TURNED_DEGREES, _SAME_MOMENT_S, _SAME_MOMENT_S / 2) - 1e-6,
        )
        in_time = np.where(elsewhere, 2, np.minimum(interval_s / _FULL_INTERVAL_S, 1))
        return same, np.minimum(turn / _FULL_TURN_DEGREES, 1) + in_time
