"""A ranking as the views read it, and its filtered list. Both are built off the GUI thread, then fixed."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.store import Case, CaseSource
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.status import FACE_STATUSES, Status
from qualipred.performance.profile import Profile
from qualipred.performance.wording import missed
from qualipred.quality.features import BUILTIN_FEATURES, Feature
from qualipred.ranking import RankedFaces
from qualipred_gui.footage import Box

Positions = NDArray[np.intp]
"""Rows of the ranking, which counts from the best."""
Range = tuple[float | None, float | None]
Mode = Literal["tracks", "faces", "people"]


@dataclass(frozen=True)
class Row:
    """A face, or the remark on a source that has none."""

    id: int
    position: int
    values: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    @property
    def is_face(self) -> bool:
        return self["status"] in FACE_STATUSES

    @cached_property
    def box(self) -> Box:
        x, y, w, h = (float(self[name]) for name in "xywh")
        return x, y, w, h

    @property
    def landmarks(self) -> NDArray[np.float64]:
        return np.array([self[name] for name in LANDMARK_COLUMNS], float).reshape(5, 2)

    @property
    def verdict(self) -> str:
        if not self.is_face:
            return "No face found" if self["status"] == Status.NO_FACE else "Could not be read in full"
        return missed(self["fnmr"], self["fnmr_low"], self["fnmr_high"], self["status"] != Status.OK)

    def quality(self, profile: Profile) -> NDArray[np.float64]:
        return np.array([self[name] for name in profile.feature_names], float)


class Ranking:
    def __init__(self, faces: RankedFaces, sources: list[CaseSource]) -> None:
        assert faces.fmr is not None
        self.faces, self.profile, self.fmr = faces, faces.profile, faces.fmr
        self.sources = {source.id: source for source in sources}
        self.ids = faces.ids
        self.track, self.frame = (
            faces.column(name).to_numpy(np.int32, na_value=-1) for name in ("track", "frame")
        )
        self.source_id = faces.column("source_id")
        self.is_face = self.track >= 0
        self.in_range = faces.column("status") == Status.OK
        person = pd.Series(faces.column("person"))
        self.person, names = pd.factorize(person.where(person.ne("")))
        self.people: list[str] = list(names)
        self.track_sizes = np.bincount(self.track[self.is_face])
        known = {feature.name: feature for feature in (*BUILTIN_FEATURES, *self.profile.features)}
        self.features = [known.get(name, Feature(name)) for name in faces.features]
        self._by_id = np.argsort(self.ids)
        some = slice(faces.face_count)
        self.by_track = np.lexsort((self.frame[some], self.source_id[some], self.track[some]))
        self._track_ends = np.append(0, self.track_sizes.cumsum())

    @staticmethod
    def of_case(case: Case, profile: Profile, fmr: float) -> "Ranking":
        faces, sources = case.faces(), case.sources()
        # Another thread may have removed a source between the two calls.
        if not (present := faces.rows["source_id"].isin([source.id for source in sources])).all():
            faces = faces[present.to_numpy()]
        return Ranking(RankedFaces(faces, profile, fmr), sources)

    def column(self, name: str) -> NDArray[np.float64]:
        return np.asarray(self.faces.column(name))

    def row(self, position: int) -> Row:
        return Row(int(self.ids[position]), int(position), self.faces.row(position))

    def find(self, face_id: int | None) -> Row | None:
        if face_id is None or not len(self.ids):
            return None
        place = int(np.searchsorted(self.ids, face_id, sorter=self._by_id))
        position = int(self._by_id[min(place, len(self.ids) - 1)])
        return self.row(position) if self.ids[position] == face_id else None

    def of_track(self, track: int) -> Positions:
        """In order of time."""
        return self.by_track[self._track_ends[track] : self._track_ends[track + 1]]

    def in_frame(self, source_id: int, frame: int) -> Positions:
        return np.flatnonzero((self.frame == frame) & (self.source_id == source_id))


@dataclass(frozen=True, eq=False)
class Filters:
    source_id: int | None = None
    ranges: dict[str, Range] = field(default_factory=dict)
    """By column: the time, the predicted error, or a feature."""
    flagged: bool = False
    repeats: bool = False
    lasso: NDArray[np.int64] | None = None
    """Face ids."""

    @property
    def active(self) -> bool:
        return self.source_id is not None or bool(self.ranges) or self.flagged or self.lasso is not None

    def passing(self, ranking: Ranking, marked: list[int], flagged: list[int]) -> NDArray[np.bool_]:
        keep = self.repeats | ~ranking.column("repeated").astype(bool) | np.isin(ranking.ids, marked)
        if self.source_id is not None:
            keep &= ranking.source_id == self.source_id
        for name, (low, high) in self.ranges.items():
            if name in ranking.faces.columns:
                values = ranking.column(name)
                keep &= (values >= (-np.inf if low is None else low)) & (
                    values <= (np.inf if high is None else high)
                )
        if "fnmr" in self.ranges:
            keep &= ranking.in_range
        for ids in (flagged if self.flagged else None, self.lasso):
            if ids is not None:
                keep &= np.isin(ranking.ids, ids)
        return keep


@dataclass(frozen=True, eq=False)
class Listing:
    ranking: Ranking
    mode: Mode
    opened: Row | None
    """A face of the track or person whose faces are listed."""
    passing: NDArray[np.bool_]
    rows: Positions

    @staticmethod
    def build(ranking: Ranking, passing: NDArray[np.bool_], mode: Mode, opened: Row | None) -> "Listing":
        groups = ranking.person if mode == "people" else ranking.track
        if mode == "faces" or (opened and groups[opened.position] < 0):
            opened = None
        if opened:
            rows = np.flatnonzero(passing & (groups == groups[opened.position]))
        elif mode == "faces":
            rows = np.flatnonzero(passing)
        else:
            members = np.flatnonzero(passing & (groups >= 0))
            rows = np.sort(members[np.unique(groups[members], return_index=True)[1]])
            if mode == "tracks":
                rows = np.append(rows, np.flatnonzero(passing & ~ranking.is_face))
        return Listing(ranking, mode, opened, passing, rows)

    @property
    def grouped(self) -> bool:
        """Whether a card stands for a track or a person, rather than for one face."""
        return self.mode != "faces" and self.opened is None

    def number_of(self, row: Row) -> int | None:
        """The card that shows this face, or the one that opens to it."""
        groups = self.ranking.person if self.mode == "people" else self.ranking.track
        same = (
            groups[self.rows] == groups[row.position]
            if self.grouped and row.is_face
            else self.rows == row.position
        )
        return int(same.argmax()) if same.any() else None
