"""A ranking as the views read it. It is built off the GUI thread, and then fixed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.store import CaseSource
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.status import FACE_STATUSES, Status
from qualipred.faces.table import FaceTable
from qualipred.people.best_frames import Positions
from qualipred.people.persons import Person, Persons
from qualipred.performance.profile import Profile
from qualipred.performance.wording import missed
from qualipred.quality.features import BUILTIN_FEATURES, Feature
from qualipred.ranking import RankedFaces
from qualipred.sorting import stable_order
from qualipred_gui.footage import Box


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


class _Places(NamedTuple):
    """What a name or a mark leaves as it was, so that the next ranking can share it."""

    ids: NDArray[np.int64]
    frame: NDArray[np.int32]
    source_id: NDArray[np.int32]
    is_face: NDArray[np.bool_]
    in_range: NDArray[np.bool_]
    of_row: NDArray[np.int32]
    """The position of each row of the table of faces."""

    @staticmethod
    def of(faces: RankedFaces) -> _Places:
        frame = faces.faces.rows["frame"].to_numpy(np.int32, na_value=-1)[faces.order]
        of_row = np.empty(len(faces), np.int32)
        of_row[faces.order] = np.arange(len(faces), dtype=np.int32)
        in_range = faces.column("status") == Status.OK
        return _Places(faces.ids, frame, faces.column("source_id"), faces.tracks >= 0, in_range, of_row)


class _Tracks(NamedTuple):
    """What another profile leaves as it was too."""

    rows: NDArray[np.int32]
    """Those of the faces in their table, in order of track, source and frame."""
    ends: NDArray[np.intp]

    @staticmethod
    def of(faces: FaceTable) -> _Tracks:
        rows = np.flatnonzero(faces.is_face).astype(np.int32)
        keys = [
            faces.rows[name].to_numpy(np.int32, na_value=-1)[rows] for name in ("track", "source_id", "frame")
        ]
        order = stable_order(np.ravel_multi_index(keys, [key.max(initial=0) + 1 for key in keys]))
        return _Tracks(rows[order], np.append(0, np.bincount(keys[0]).cumsum()))


class Ranking:
    """Its arrays are by position. One that is not ``complete`` has only a large case's likeliest faces."""

    def __init__(
        self,
        faces: RankedFaces,
        sources: list[CaseSource],
        complete: bool = True,
        offered: Profile | None = None,
        earlier: Ranking | None = None,
    ) -> None:
        assert faces.fmr is not None
        self.faces, self.profile, self.fmr, self.policy = faces, faces.profile, faces.fmr, faces.policy
        self.complete, self.offered = complete, offered or faces.profile
        """``offered`` is the profile as the user chose it, before it was set against a reference photo."""
        self.sources = {source.id: source for source in sources}
        self.track = faces.tracks
        # Finding the tracks' bests takes about as long as the places do, so the two go side by side.
        with ThreadPoolExecutor(1) as other_core:
            bests = other_core.submit(lambda: faces.track_bests)
            shared = earlier and earlier.track is self.track
            self._places: _Places = earlier._places if earlier and shared else _Places.of(faces)
            shared = earlier and faces.faces.rows["track"].equals(earlier.faces.faces.rows["track"])
            self._tracks: _Tracks = earlier._tracks if earlier and shared else _Tracks.of(faces.faces)
        self.ids, self.frame, self.source_id, self.is_face, self.in_range, self._of_row = self._places
        known = {feature.name: feature for feature in (*BUILTIN_FEATURES, *self.profile.features)}
        self.features = [known.get(name, Feature(name)) for name in faces.features]
        self.sentence = faces.sentence
        self.persons = Persons(faces)
        self.people = [each.name for each in self.persons.at(self.persons.named)]
        self.person_of_track = self.persons.place_of_track
        self.review_of_track = np.full(len(self.person_of_track), "", object)
        self.review_of_track[self.track[bests.result()]] = faces.column("review", bests.result())

    def by_track(self) -> NDArray[np.int32]:
        """Every face's position, in order of track, source and frame."""
        return self._of_row[self._tracks.rows]

    def column(self, name: str, positions: Positions | slice = slice(None)) -> NDArray[np.float64]:
        return np.asarray(self.faces.column(name, positions))

    def grades(self, positions: Positions) -> NDArray[np.int8]:
        """Places in ``GRADES``. They are worked out when first asked for, so ask for few."""
        return self.faces.column("grade", positions).codes

    def quality(self, positions: Positions) -> NDArray[np.float64]:
        names = self.profile.feature_names
        if not len(positions):
            return np.empty((0, len(names)))
        return np.array([self.column(name, positions) for name in names], float).T

    def instants(self, positions: Positions) -> NDArray[np.float64]:
        """Clock times in seconds, as ``Clock.instants`` counts them."""
        instants, times_s = np.full(len(positions), np.nan), self.column("time_s", positions)
        sources = self.source_id[positions]
        for source_id, rows in pd.Series(sources).groupby(sources).indices.items():
            instants[rows] = self.sources[source_id].clock.instants(
                self.frame[positions[rows]], times_s[rows]
            )
        return instants

    def row(self, position: int) -> Row:
        return Row(int(self.ids[position]), int(position), self.faces.row(position))

    def rows(self, positions: Positions) -> list[Row]:
        """Many rows, in about the time that one takes."""
        table = self.faces.table(positions)
        columns = {name: column.tolist() for name, column in table.items()}
        return [
            Row(int(self.ids[position]), position, {name: values[n] for name, values in columns.items()})
            for n, position in enumerate(positions.tolist())
        ]

    def find(self, face_id: int | None) -> Row | None:
        found = np.flatnonzero(self.ids == face_id) if face_id is not None else []
        return self.row(found[0]) if len(found) else None

    def of_track(self, track: int) -> Positions:
        """A track's faces, in order of time."""
        rows, ends = self._tracks
        return self._of_row[rows[ends[track] : ends[track + 1]]].astype(np.intp)

    def person_at(self, position: int) -> Person | None:
        number = self.person_of_track[self.track[position]]
        return self.persons[number] if number >= 0 else None

    def of_person(self, position: int) -> Positions:
        """The faces of this face's person, or of its track if that was dismissed."""
        person = self.person_at(position)
        return np.concatenate(list(map(self.of_track, person.tracks if person else [self.track[position]])))

    def in_frame(self, source_id: int, frame: int) -> Positions:
        positions = np.flatnonzero(self.frame == frame)
        return positions[self.source_id[positions] == source_id]
