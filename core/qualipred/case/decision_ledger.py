"""The examiner's decisions on a case's faces, tracks and sources, each saved as it is made."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from qualipred.case import entries
from qualipred.case.clock import ClockSetting
from qualipred.case.packing import Measurer, UnitRecord, pack_units
from qualipred.case.software import software_versions
from qualipred.case.sources import SourceLedger
from qualipred.case.state import Face, Mark, Review
from qualipred.errors import InputError
from qualipred.faces.units import FaceRows
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.description import ClockReading

DETAILS = {
    "number": "Case number",
    "title": "Title",
    "examiner": "Examiner",
    "organisation": "Organisation",
    "reviewer": "Reviewer",
    "remarks": "Remarks",
    "request": "Request",
    "exhibits": "Exhibits",
    "conclusion": "Conclusion",
}
MAX_DETAIL_CHARACTERS = 1_000_000
MAX_NOTE_CHARACTERS = 20_000


class DecisionLedger(SourceLedger):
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

    def select(self, face_ids: Iterable[int], selected: bool = True) -> None:
        """Flag faces for the export and the report, or take their flags away."""
        self._decide(
            entries.Flagged, "flag" if selected else "clear a flag", face_ids, selected=bool(selected)
        )

    def set_note(self, face_id: int, note: str) -> None:
        if len(note) > MAX_NOTE_CHARACTERS:
            raise InputError(f"A note holds at most {MAX_NOTE_CHARACTERS:,} characters.")
        self._decide(entries.Noted, "change a note", [face_id], note=note)

    def split_track(self, face_id: int) -> None:
        """This face and the later ones of its track become a new track."""
        self.keep_track_numbers()
        self._decide(entries.TrackSplit, "split a track", [face_id])

    def merge_tracks(self, face_ids: Iterable[int]) -> None:
        """Join the tracks that hold these faces."""
        self.keep_track_numbers()
        self._decide(entries.TracksMerged, "merge tracks", face_ids)

    def name_person(self, face_ids: Iterable[int], name: str, basis: str = "") -> None:
        """Name the tracks that hold these faces, one face for each. An empty name takes the name away.

        ``basis`` goes on from 'The examiner', and says which suggestion of a recognizer was confirmed.
        """
        what = "confirm a person" if basis else "name a person"
        self._decide(entries.PersonNamed, what, face_ids, name=name.strip(), basis=basis)

    def review_tracks(self, face_ids: Iterable[int], state: Review, reason: str = "") -> None:
        """Mark the tracks that hold these faces, one face for each. An empty state takes the mark away."""
        what = {"reviewed": "mark as reviewed", "dismissed": "dismiss", "": "clear a mark"}[state]
        self._decide(entries.TracksReviewed, what, face_ids, state=state, reason=reason.strip())

    def add_manual_face(
        self,
        source_id: int,
        face: FaceRows,
        replaces: int | None = None,
        correction: Correction = AS_DECLARED,
    ) -> int:
        """Keep one face measured by hand, and return its id. A correction keeps the id that it replaces."""
        self.keep_track_numbers()
        with self._writing():
            measurer = self._history.measurer
            if measurer is None:
                raise InputError("Examine the footage before marking a face by hand.")
            self.check_assessor(measurer.assessor)
            face_id = self._history.next_face_id if replaces is None else int(replaces)
            record = UnitRecord.by_hand(int(source_id), correction)
            placed = entries.FacePlaced(
                what="draw a face" if replaces is None else "correct a face",
                faces=(self._place(face_id, record, face),),
                measurer=measurer,
                software=software_versions(),
                data=self._trail.put(pack_units([record], face)),
            )
            self._append(placed)
        return face_id

    def decided_faces(self) -> dict[int, Face]:
        with self._lock:
            return {face_id: self.face(face_id) for face_id in sorted(self._history.decisions.faces)}

    def start_again(self, measurer: Measurer, faces: Mapping[int, FaceRows]) -> None:
        """Set all scans aside for another assessor, which measured the decided ``faces`` so."""
        self.keep_track_numbers()
        with self._writing():
            before = [face.unit.record for face in map(self.face, faces)]
            records = [UnitRecord.by_hand(old.source_id, old.correction) for old in before]
            rows = FaceRows.concatenate([FaceRows.empty(len(measurer.features)), *faces.values()])
            data, software = self._trail.put(pack_units(records, rows)), software_versions()
            self._append(
                entries.MeasuredAgain(face_ids=tuple(faces), measurer=measurer, software=software, data=data)
            )

    def set_details(self, **details: str) -> None:
        for name, text in details.items():
            if name not in DETAILS:
                raise InputError(f"A case has no detail '{name}'. It has {', '.join(DETAILS)}.")
            if len(text) > MAX_DETAIL_CHARACTERS:
                raise InputError(f"A case's {name} holds at most {MAX_DETAIL_CHARACTERS:,} characters.")
        self.log(entries.DetailsSet(what="change the case details", details=details))

    def set_camera(self, source_ids: Sequence[int], name: str) -> None:
        self.log(
            entries.CameraNamed(what="name a camera", source_ids=self._known(source_ids), name=name.strip())
        )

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
        anchor = shown and ClockReading(int(frame), time_s, shown.isoformat())
        given: dict[str, Any] = {"anchor": anchor, "offset_s": offset_s, "zone": zone}
        setting = ClockSetting(**{name: value for name, value in given.items() if value is not None})
        for source_id in source_ids:
            setting.applied(self.source(source_id).clock).check()
        self.log(entries.ClockSet(what="set a clock", source_ids=self._known(source_ids), clock=setting))

    def remove_sources(self, source_ids: Sequence[int]) -> None:
        """Leave footage out of the ranking. The trail and the report still show that it was there."""
        self.keep_track_numbers()
        self.log(entries.SourcesRemoved(what="remove footage", source_ids=self._known(source_ids)))

    def _decide(
        self, kind: type[entries.FaceDecision], what: str, face_ids: Iterable[int], **details: Any
    ) -> None:
        with self._writing():
            faces = {int(face_id): self.face(face_id) for face_id in face_ids}
            places = tuple(
                self._place(face_id, face.unit.record, face.rows) for face_id, face in faces.items()
            )
            self._append(kind(what=what, faces=places, **details))

    def _place(self, face_id: int, record: UnitRecord, face: FaceRows) -> entries.FacePlace:
        footage = self.source(record.source_id).footage
        x, y, w, h = (round(value, 2) for value in face.boxes[0].tolist())
        return entries.FacePlace(
            id=face_id,
            source=footage.sha256,
            stream=footage.stream,
            frame=int(face.frame[0]),
            box=(x, y, w, h),
        )

    def _known(self, source_ids: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.source(int(source_id)).id for source_id in source_ids)
