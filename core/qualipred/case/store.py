"""A case: footage, faces, the profile, and the examiner's decisions, each saved as it is made."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qualipred.case.case_faces import scanned_faces, with_kept_faces, with_tracks_edited
from qualipred.case.clock import clock_text
from qualipred.case.face_labels import face_at, handles
from qualipred.case.history import Face, Mark
from qualipred.case.packing import Measurer, UnitRecord, pack_arrays, pack_units, unpack_arrays
from qualipred.case.software import software_versions
from qualipred.case.source_record import CaseSource, corrected_clock
from qualipred.case.sources import SourceLedger
from qualipred.case.trail import SUFFIX, Trail, is_case
from qualipred.errors import InputError
from qualipred.faces.table import FaceTable, sparse_text_column, text_column
from qualipred.faces.units import FaceRows
from qualipred.media.description import ClockReading
from qualipred.media.sources import Source
from qualipred.performance.profile import RATE_COLUMNS, Profile, profile_from_json, profile_to_json
from qualipred.ranking import RankedFaces

__all__ = ["DETAILS", "SUFFIX", "Case", "CaseSource", "Mark", "is_case"]

DETAILS = {
    "number": "Case number",
    "title": "Title",
    "examiner": "Examiner",
    "organisation": "Organisation",
    "remarks": "Remarks",
}
MAX_NOTE_CHARACTERS = 20_000


class Case(SourceLedger):
    """Any thread may call any method. Faces are named by their ids in ``faces()``."""

    def __init__(self, trail: Trail) -> None:
        super().__init__(trail)
        self._scanned: tuple[object, pd.DataFrame] | None = None
        self._profile: tuple[str, Profile] | None = None

    def faces(self) -> FaceTable:
        """The faces, each under a lasting id, with the examiner's decisions and imported values."""
        with self._lock:
            history, decisions = self._history, self._history.decisions
            sources = self._named_sources()
            cameras = {source_id: self.source(source_id).camera for source_id in sources}
            version = [history.latest.get(action) for action in ("results", "scan", "measure-again")], sources
            units = {source_id: history.ranked_units(source_id) for source_id in sources}
            kept = {
                face_id: history.face(face_id) for face_id in sorted(decisions.faces) if history.has(face_id)
            }
            measurer, imported = history.measurer, history.latest.get("quality")
        if self._scanned is None or self._scanned[0] != version:
            self._scanned = version, scanned_faces(units, sources)
        table = with_tracks_edited(with_kept_faces(self._scanned[1], kept, sources), decisions)
        source_ids = table["source_id"].to_numpy()
        table["camera"] = text_column(
            [cameras.get(n, "") for n in range(max(cameras, default=0) + 1)], source_ids
        )
        table["selected"] = table.index.isin([key for key, mark in decisions.marks.items() if mark.selected])
        notes = {face_id: mark.note for face_id, mark in decisions.marks.items() if mark.note}
        noted = np.flatnonzero(table.index.isin(list(notes)))
        table["note"] = sparse_text_column(len(table), {row: notes[table.index[row]] for row in noted})
        return FaceTable(
            table,
            measurer.identity if measurer else "",
            measurer.features if measurer else (),
            self._stored_table(imported.details["data"]).reindex(table.index) if imported else None,
        )

    def with_clock(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add each face's clock time as text, where one is known."""
        clocks = {source.id: source.clock for source in self.sources() if source.clock.readings}
        rows = np.flatnonzero(table["source_id"].isin(clocks) & table["frame"].notna())
        keys = list(
            zip(*(table[name].iloc[rows].tolist() for name in ("source_id", "frame", "time_s")), strict=True)
        )
        times = {key: clock_text(clocks[key[0]].at(*key[1:])) for key in set(keys)}
        text = np.full(len(table), "", object)
        text[rows] = [times[key] for key in keys]
        return table.assign(clock=pd.array(text, str))

    def for_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """As users get it: with clock times and handles, and without the case's own ids."""
        return self.with_clock(table).assign(face=handles(table)).drop(columns="source_id")

    def face_ids(self, names: Iterable[str]) -> list[int]:
        """From handles."""
        faces = self.faces().rows
        return [face_at(faces, name) for name in names]

    def face(self, face_id: int) -> Face:
        with self._lock:
            return self._history.face(int(face_id))

    @property
    def measurer(self) -> Measurer | None:
        return self._history.measurer

    def marks(self) -> dict[int, Mark]:
        with self._lock:
            return dict(self._history.decisions.marks)

    def details(self) -> dict[str, str]:
        with self._lock:
            return dict.fromkeys(DETAILS, "") | self._history.decisions.details

    def profile(self) -> tuple[Profile, float] | None:
        """The stored profile and the FMR of its operating point."""
        if not (entry := self._history.latest.get("profile")):
            return None
        digest = entry.details["data"]
        if self._profile is None or self._profile[0] != digest:
            self._profile = digest, profile_from_json(self.stored(digest), f"The profile in {self.path}")
        return self._profile[1], entry.details["fmr"]

    def set_profile(self, profile: Profile, fmr: float | None = None) -> None:
        text, fmr = profile_to_json(profile).encode(), float(profile.points.fmrs[profile.point(fmr)])
        with self._writing():
            details = {"name": profile.name, "fmr": fmr, "data": self._trail.put(text)}
            latest = self._history.latest.get("profile")
            if not latest or latest.details != details:
                self._trail.append("profile", details)
        self._profile = str(details["data"]), profile

    def predictions(self) -> pd.DataFrame | None:
        """The rates as last stored, by face id, if they are of the present profile."""
        with self._lock:
            stored, profile = (self._history.latest.get(action) for action in ("predictions", "profile"))
            current = stored and profile and stored.details["profile"] == profile.details
            return self._stored_table(stored.details["data"]) if stored and current else None

    def store_predictions(self, ranking: RankedFaces) -> None:
        """Keep the present profile's rates in place of the last ones, whose hash stays in the trail."""
        rates = ranking.table(columns=RATE_COLUMNS)
        data = _packed_table(rates[rates["fnmr"].notna()].sort_index())
        with self._writing():
            latest = self._history.latest
            details = {"profile": latest["profile"].details, "data": self._trail.put(data)}
            if "predictions" in latest and latest["predictions"].details["data"] != details["data"]:
                self._trail.discard(latest["predictions"].details["data"])
            if "predictions" not in latest or latest["predictions"].details != details:
                self._trail.append("predictions", details)

    def store_quality(self, values: pd.DataFrame, path: Path, sha256: str, assessor: str = "") -> None:
        """Attach imported columns, by face id, in place of any imported before."""
        with self._writing():
            details = {"file": str(path), "sha256": sha256, "columns": list(values), "assessor": assessor}
            self._trail.append("quality", details | {"data": self._trail.put(_packed_table(values))})

    def select(self, face_ids: Iterable[int], selected: bool = True) -> None:
        self._decide("select", "select" if selected else "deselect", face_ids, selected=bool(selected))

    def set_note(self, face_id: int, note: str) -> None:
        if len(note) > MAX_NOTE_CHARACTERS:
            raise InputError(f"A note holds at most {MAX_NOTE_CHARACTERS:,} characters.")
        self._decide("note", "change a note", [face_id], note=note)

    def split_track(self, face_id: int) -> None:
        """This face and the later ones of its track become a new track."""
        self._decide("split", "split a track", [face_id])

    def merge_tracks(self, face_ids: Iterable[int]) -> None:
        """Join the tracks that hold these faces."""
        self._decide("merge", "merge tracks", face_ids)

    def name_person(self, face_ids: Iterable[int], name: str, basis: str = "") -> None:
        """Name the tracks that hold these faces, one face for each. An empty name takes the name away."""
        self._decide("person", "name a person", face_ids, name=name.strip(), basis=basis)

    def add_manual_face(
        self, source_id: int, face: FaceRows, replaces: int | None = None, pixel_aspect: float | None = None
    ) -> int:
        """Keep one face measured by hand, and return its id. A correction keeps the id that it replaces."""
        with self._writing():
            measurer = self._history.measurer
            if measurer is None:
                raise InputError("Examine the footage before marking a face by hand.")
            self.check_assessor(measurer.assessor)
            face_id = self._history.next_face_id if replaces is None else int(replaces)
            record = UnitRecord(int(source_id), "manual", 1, pixel_aspect=pixel_aspect)
            details = {
                "what": "draw a face" if replaces is None else "correct a face",
                "faces": [self._reference(face_id, record, face)],
                "measurer": asdict(measurer),
                "software": software_versions(),
            }
            self._trail.append("manual", details | {"data": self._trail.put(pack_units([record], face))})
        return face_id

    def decided_faces(self) -> dict[int, Face]:
        with self._lock:
            return {face_id: self.face(face_id) for face_id in sorted(self._history.decisions.faces)}

    def start_again(self, measurer: Measurer, faces: Mapping[int, FaceRows]) -> None:
        """Set all scans aside for another assessor, which measured the decided ``faces`` so."""
        with self._writing():
            before = [face.unit.record for face in map(self.face, faces)]
            records = [
                UnitRecord(old.source_id, "manual", 1, pixel_aspect=old.pixel_aspect) for old in before
            ]
            rows = FaceRows.concatenate([FaceRows.empty(len(measurer.features)), *faces.values()])
            details = {"face_ids": list(faces), "measurer": asdict(measurer), "software": software_versions()}
            self._trail.append(
                "measure-again", details | {"data": self._trail.put(pack_units(records, rows))}
            )

    def set_details(self, **details: str) -> None:
        self._decide("details", "change the case details", details=details)

    def set_camera(self, source_ids: Sequence[int], name: str) -> None:
        self._decide("camera", "name a camera", source_ids=self._known(source_ids), name=name.strip())

    def set_clock(
        self,
        source_ids: Sequence[int],
        shown: datetime | None = None,
        frame: int = 0,
        time_s: float | None = 0.0,
        offset_s: float | None = None,
        zone: str | None = None,
    ) -> None:
        """Set the time ``shown`` at one frame, how far the clock was behind, or its zone."""
        if shown and len(source_ids) != 1:
            raise InputError("The time at a frame can be set for only one source at a time.")
        time_s = None if time_s is None or time_s != time_s else float(time_s)
        anchor = shown and asdict(ClockReading(int(frame), time_s, shown.isoformat()))
        given = {"anchor": anchor, "offset_s": offset_s, "zone": zone}
        setting = {name: value for name, value in given.items() if value is not None}
        for source_id in source_ids:
            corrected_clock(self.source(source_id).clock, setting).check()
        self._decide("clock", "set a clock", source_ids=self._known(source_ids), clock=setting)

    def remove_sources(self, source_ids: Sequence[int]) -> None:
        """Leave footage out of the ranking. The trail and the report still show that it was there."""
        self._decide("remove", "remove footage", source_ids=self._known(source_ids))

    def _decide(self, action: str, what: str, face_ids: Iterable[int] = (), **details: Any) -> None:
        with self._writing():
            faces = {int(face_id): self.face(face_id) for face_id in face_ids}
            references = [
                self._reference(face_id, face.unit.record, face.rows) for face_id, face in faces.items()
            ]
            self._trail.append(action, {"what": what, **details} | ({"faces": references} if faces else {}))

    def _reference(self, face_id: int, record: UnitRecord, face: FaceRows) -> dict[str, Any]:
        """Enough to find the face again with no case at all."""
        footage = self.source(record.source_id).footage
        place = {"frame": int(face.frame[0]), "box": [round(value, 2) for value in face.boxes[0].tolist()]}
        return {"id": face_id, "source": footage.sha256, "stream": footage.stream, **place}

    def _known(self, source_ids: Sequence[int]) -> list[int]:
        return [self.source(int(source_id)).id for source_id in source_ids]

    def _named_sources(self) -> dict[int, Source]:
        """Each source under the name that the table shows: as it was typed, while that still leads to it."""
        present = self._history.present
        versions = Counter((footage.path, footage.stream) for footage in present)
        named = {}
        for footage in present:
            name = footage.given if os.path.abspath(footage.given) == footage.path else footage.path  # noqa: PTH100
            versions[footage.path, footage.stream] -= 1
            if versions[footage.path, footage.stream]:
                name += f" (earlier content, {footage.sha256[:8]})"
            named[footage.id] = footage.at(Path(name))
        return named

    def _stored_table(self, digest: str) -> pd.DataFrame:
        arrays, columns = unpack_arrays(self.stored(digest))
        return pd.DataFrame(arrays["values"], pd.Index(arrays["face_id"], name="face_id"), columns)


def _packed_table(table: pd.DataFrame) -> bytes:
    arrays = {"face_id": table.index.to_numpy(np.int64), "values": table.to_numpy(np.float64)}
    return pack_arrays(arrays, list(table.columns))
