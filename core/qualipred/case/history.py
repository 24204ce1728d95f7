"""What a case holds, found by replaying its audit trail."""

from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from qualipred.case.coverage import is_finished
from qualipred.case.footage import Footage
from qualipred.case.packing import Measurer, StoredUnit, unpack_units
from qualipred.case.trail import Entry, Trail
from qualipred.errors import InputError
from qualipred.faces.units import FaceRows
from qualipred.media.description import Description

DECISIONS = ("select", "note", "manual", "split", "merge", "person", "camera", "clock", "details", "remove")
"""The examiner's actions, which a later entry can undo."""


@dataclass(frozen=True)
class Mark:
    selected: bool = False
    note: str = ""


@dataclass(frozen=True)
class Face:
    """Where a face is stored: one row of a unit."""

    unit: StoredUnit
    row: int
    manual: bool = False

    @property
    def rows(self) -> FaceRows:
        return self.unit.faces[self.row : self.row + 1]


@dataclass
class Decisions:
    """The sum of the examiner's actions that stand."""

    marks: dict[int, Mark] = field(default_factory=dict)
    manual: dict[int, Face] = field(default_factory=dict)
    track_edits: list[tuple[str, list[int]]] = field(default_factory=list)
    persons: dict[int, str] = field(default_factory=dict)
    """By the face that was named, oldest first."""
    cameras: dict[int, str] = field(default_factory=dict)
    clocks: dict[int, dict[str, Any]] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    removed: dict[int, int] = field(default_factory=dict)
    """The entry that removed each source."""

    @property
    def faces(self) -> set[int]:
        """Those that a decision rests on. No later scan takes them away."""
        edited = {face for _, faces in self.track_edits for face in faces}
        return {*self.marks, *self.manual, *self.persons, *edited}


class History:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.footage: dict[int, Footage] = {}
        self.descriptions: dict[int, Description] = {}
        self.units: dict[int, dict[str, StoredUnit]] = {}
        """By source and key: the latest result of each unit."""
        self.last_scan: dict[int, Entry] = {}
        self.measurer: Measurer | None = None
        self.latest: dict[str, Entry] = {}
        """By action."""
        self.next_face_id = 0
        self.standing: list[Entry] = []
        self.undone: list[Entry] = []
        self._with_faces: list[StoredUnit] = []
        self._drawn: dict[int, StoredUnit] = {}
        self._measured_again: dict[int, StoredUnit] = {}
        self._measured_again_at = 0

    def apply(self, entry: Entry, trail: Trail) -> None:
        self.entries.append(entry)
        self.latest[entry.action] = entry
        details = entry.details
        if entry.action == "sources":
            self.footage |= {each["id"]: Footage(**each) for each in details["sources"]}
        elif entry.action == "scan":
            self.last_scan |= dict.fromkeys(details["source_ids"], entry)
        elif entry.action == "results":
            self._add_results(self._stored_units(entry, trail))
        elif entry.action == "measure-again":
            self.units, self.measurer = {}, measurer_of(entry)
            self._measured_again = dict(
                zip(details["face_ids"], self._stored_units(entry, trail), strict=True)
            )
            self._measured_again_at = entry.seq
            self.latest.pop("quality", None)
            # What was undone was not measured again, so it cannot come back.
            self.undone.clear()
        elif entry.action in DECISIONS:
            if entry.action == "manual":
                (self._drawn[entry.seq],) = self._stored_units(entry, trail)
                self.next_face_id = max(self.next_face_id, details["faces"][0]["id"] + 1)
                self.measurer = self.measurer or measurer_of(entry)
            self.standing.append(entry)
            self.undone.clear()
        elif entry.action == "undo":
            self.undone.append(self.standing.pop())
        elif entry.action == "redo":
            self.standing.append(self.undone.pop())
        if entry.action in (*DECISIONS, "undo", "redo", "measure-again"):
            self.__dict__.pop("decisions", None)

    @property
    def undoable(self) -> Entry | None:
        return (
            self.standing[-1] if self.standing and self.standing[-1].seq > self._measured_again_at else None
        )

    @cached_property
    def decisions(self) -> Decisions:
        made = Decisions()
        for entry in self.standing:
            details = entry.details
            faces = [face["id"] for face in details.get("faces", ())]
            if entry.action in ("select", "note"):
                change = {key: details[key] for key in ("selected", "note") if key in details}
                made.marks |= {face: replace(made.marks.get(face, Mark()), **change) for face in faces}
            elif entry.action == "manual":
                again = entry.seq < self._measured_again_at
                unit = self._measured_again[faces[0]] if again else self._drawn[entry.seq]
                made.manual[faces[0]] = Face(unit, 0, manual=True)
            elif entry.action in ("split", "merge"):
                made.track_edits.append((entry.action, faces))
            elif entry.action == "person":
                for face in faces:
                    made.persons.pop(face, None)
                    made.persons[face] = details["name"]
            elif entry.action == "camera":
                made.cameras |= dict.fromkeys(details["source_ids"], details["name"])
            elif entry.action == "clock":
                for source_id in details["source_ids"]:
                    made.clocks[source_id] = made.clocks.get(source_id, {}) | details["clock"]
            elif entry.action == "details":
                made.details |= details["details"]
            elif entry.action == "remove":
                made.removed |= dict.fromkeys(details["source_ids"], entry.seq)
        made.marks = {face: mark for face, mark in made.marks.items() if mark != Mark()}
        return made

    @property
    def present(self) -> list[Footage]:
        """All but the sources that were removed and not added again."""
        removed = self.decisions.removed
        return [
            footage
            for number, footage in self.footage.items()
            if number not in removed or self.last_scan[number].seq > removed[number]
        ]

    def ranked_units(self, source_id: int) -> list[StoredUnit]:
        """Where scans overlap: the latest pixel aspect first, then an exhaustive scan, then a later."""
        units = list(self.units.get(source_id, {}).values())
        if len(units) < 2:
            return units
        aspect = self.last_scan[source_id].details["settings"]["pixel_aspect"]
        # A failure of the whole file, as when the footage was away, says nothing once parts have been read.
        units = [unit for unit in units if unit.record.span or unit.record.examined] or units[-1:]
        return sorted(
            units,
            key=lambda unit: (unit.record.pixel_aspect != aspect, not unit.record.exhaustive, -unit.seq),
        )

    def is_scanned(self, source_id: int) -> bool:
        records = [unit.record for unit in self.ranked_units(source_id)]
        frames = self.descriptions[source_id].frames if source_id in self.descriptions else 0
        return is_finished(records, self.last_scan[source_id].details["settings"], frames)

    def has(self, face_id: int) -> bool:
        """False only in a damaged case, for a face that a decision names."""
        with suppress(InputError):
            return bool(self.face(face_id))
        return False

    def face(self, face_id: int) -> Face:
        if face_id in self.decisions.manual:
            return self.decisions.manual[face_id]
        if face_id in self._measured_again:
            return Face(self._measured_again[face_id], 0)
        if place := bisect_right(self._with_faces, face_id, key=lambda unit: unit.first_id):
            unit = self._with_faces[place - 1]
            if face_id - unit.first_id < len(unit.faces) and unit.seq > self._measured_again_at:
                return Face(unit, face_id - unit.first_id)
        raise InputError(f"The case has no face {face_id}.")

    def _stored_units(self, entry: Entry, trail: Trail) -> list[StoredUnit]:
        data = trail.get(entry.details["data"])
        return unpack_units(data, entry.details.get("first_id", -1), measurer_of(entry), entry.seq)

    def _add_results(self, units: list[StoredUnit]) -> None:
        for unit in units:
            record = unit.record
            known = self.units.setdefault(record.source_id, {})
            # A picture that is away when a scan is repeated keeps what was found in it.
            if record.examined or record.key not in known or not known[record.key].record.examined:
                known[record.key] = unit
            if record.description:
                self.descriptions[record.source_id] = record.description
            if record.examined:
                self.measurer = unit.measurer
            if record.faces:
                self._with_faces.append(unit)
                self.next_face_id = unit.first_id + record.faces


def measurer_of(entry: Entry) -> Measurer:
    measurer = entry.details["measurer"]
    return Measurer(**measurer | {"features": tuple(measurer["features"])})
