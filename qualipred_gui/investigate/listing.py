"""Which faces of a ranking pass the filter, and which of them the list or the grid shows, in what order."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.clock import instant
from qualipred.case.store import Mark
from qualipred.people.best_frames import Positions
from qualipred_gui.investigate.ranking import Ranking, Row

Range = tuple[float | None, float | None]
Mode = Literal["tracks", "faces", "people"]
Shown = Literal["kept", "all", "unreviewed", "dismissed"]
type Mask = NDArray[np.bool_]
_REVIEWS: dict[Shown, tuple[str, ...]] = {
    "kept": ("", "reviewed"),
    "unreviewed": ("",),
    "dismissed": ("dismissed",),
}


def _between(values: NDArray, low: NDArray | float | None, high: NDArray | float | None) -> Mask:
    return (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))


@dataclass(frozen=True, eq=False)
class Filters:
    person: int | None = None
    """The id of one of that person's faces, which outlasts a change of name."""
    source_ids: tuple[int, ...] = ()
    clock: tuple[datetime | None, datetime | None] = (None, None)
    """As the cards show the time, which is in each source's own zone."""
    worst_grade: int | None = None
    ranges: dict[str, Range] = field(default_factory=dict)
    """By column: the time in the file, the predicted error, or a feature."""
    flagged: bool = False
    repeats: bool = False
    lasso: NDArray[np.int64] | None = None
    """Face ids."""

    @property
    def active(self) -> bool:
        chosen = self.person, self.worst_grade, self.lasso, *self.clock
        return any(each is not None for each in chosen) or bool(
            self.source_ids or self.ranges or self.flagged
        )

    def passing(self, ranking: Ranking, marks: dict[int, Mark]) -> Mask:
        keep = self.repeats | ~ranking.column("repeated") | np.isin(ranking.ids, list(marks))
        if self.source_ids:
            keep &= np.isin(ranking.source_id, self.source_ids)
        if self.person is not None:
            theirs = np.zeros_like(keep)
            if face := ranking.find(self.person):
                theirs[ranking.of_person(face.position)] = True
            keep &= theirs
        for name, ends in self.ranges.items():
            if name in ranking.faces.columns:
                keep &= _between(ranking.column(name), *ends)
        if "fnmr" in self.ranges:
            keep &= ranking.in_range
        flagged = [face for face, mark in marks.items() if mark.flagged] if self.flagged else None
        for ids in (flagged, self.lasso):
            if ids is not None:
                keep &= np.isin(ranking.ids, ids)
        # These two are the dearest, so they look only at what is left.
        if any(self.clock):
            keep[keep] = self._in_time(ranking, np.flatnonzero(keep))
        if self.worst_grade is not None:
            keep[keep] = _between(ranking.grades(np.flatnonzero(keep)), 0, self.worst_grade)
        return keep

    def _in_time(self, ranking: Ranking, positions: Positions) -> Mask:
        ends = np.tile([-np.inf, np.inf], (max(ranking.sources, default=0) + 1, 1))
        for source in ranking.sources.values():
            for side, time in enumerate(self.clock):
                if time and source.clock.readings:
                    ends[source.id, side] = instant(
                        time.replace(tzinfo=time.tzinfo or source.clock.time_zone)
                    )
        sources = ranking.source_id[positions]
        return _between(ranking.instants(positions), ends[sources, 0], ends[sources, 1])


@dataclass(frozen=True)
class Arrangement:
    mode: Mode = "tracks"
    opened: int | None = None
    """The id of a face of the track or the person whose frames are listed."""
    shown: Shown = "kept"
    by_time: bool = False


@dataclass(frozen=True, eq=False)
class Listing:
    ranking: Ranking
    arrangement: Arrangement
    opened: Row | None
    passing: Mask
    rows: Positions

    @staticmethod
    def build(ranking: Ranking, passing: Mask, arrangement: Arrangement) -> Listing:
        if arrangement.shown != "all":
            passing = passing & np.isin(ranking.review_of_track, _REVIEWS[arrangement.shown])[ranking.track]
        opened = None if arrangement.mode == "faces" else ranking.find(arrangement.opened)
        if opened:
            frames = _faces_behind(ranking, arrangement.mode, opened)
            rows = ranking.faces.in_preference(frames[passing[frames]])
        elif arrangement.mode == "faces":
            rows = np.flatnonzero(passing)
        else:
            if not passing[rows := ranking.faces.track_bests].all():
                rows = ranking.faces.bests_among(passing)
            if arrangement.mode == "people":
                rows = rows[_firsts(ranking.person_of_track[ranking.track[rows]])]
            else:
                rows = np.append(rows, np.flatnonzero(passing & ~ranking.is_face))
        if arrangement.by_time:
            rows = rows[np.lexsort((ranking.frame[rows], ranking.source_id[rows], ranking.instants(rows)))]
        return Listing(ranking, arrangement, opened, passing, rows)

    @property
    def mode(self) -> Mode:
        return self.arrangement.mode

    @property
    def grouped(self) -> bool:
        """Whether a card stands for a track or a person, rather than for one face."""
        return self.mode != "faces" and self.opened is None

    def number_of(self, row: Row) -> int | None:
        """The card that shows this face, or the one that opens to it."""
        if not (self.grouped and row.is_face):
            same = self.rows == row.position
        elif self.mode == "people":
            owner = self.ranking.person_of_track
            same = owner[self.ranking.track[self.rows]] == owner[row["track"]]
        else:
            same = self.ranking.track[self.rows] == row["track"]
        return int(same.argmax()) if same.any() else None

    def faces_behind(self, row: Row) -> Positions:
        """All that the card of this face stands for, whether or not they pass the filter."""
        return _faces_behind(self.ranking, self.mode, row)


def _firsts(numbers: NDArray[np.int32]) -> Mask:
    return ~pd.Index(numbers, copy=False).duplicated()


def _faces_behind(ranking: Ranking, mode: Mode, row: Row) -> Positions:
    return ranking.of_person(row.position) if mode == "people" else ranking.of_track(row["track"])
