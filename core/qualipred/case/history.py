"""What a case holds, found by replaying its audit trail."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

import pandas as pd
from numpy.typing import NDArray

from qualipred.case.coverage import is_finished
from qualipred.case.entries import Decision, Entry, Event, FacePlace, QualityImported
from qualipred.case.footage import Footage
from qualipred.case.packing import Measurer, StoredUnit, unpack_batch
from qualipred.case.state import Decisions, Face, Mark
from qualipred.case.trail import Trail
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.description import Description
from qualipred.media.spans import Span

_BATCHES_KEPT = 4


class History:
    def __init__(self, read: Callable[[str], bytes]) -> None:
        self.stored_batch = lru_cache(_BATCHES_KEPT)(lambda digest: unpack_batch(read(digest)))
        """By the hash of their data. Scanned faces stay on disk, since the case's table holds them too."""
        self.entries: list[Entry[Event]] = []
        self.footage: dict[int, Footage] = {}
        self.descriptions: dict[int, Description] = {}
        self.units: dict[int, dict[str, StoredUnit]] = {}
        """By source and key: the latest result of each unit."""
        self.last_scan: dict[int, tuple[int, ScanSettings]] = {}
        """By source: the entry that began its latest scan, and that scan's settings."""
        self.found_corrections: dict[int, Correction] = {}
        """By source: the turn and the stretch that its faces showed it to need."""
        self.planned: dict[int, list[Span]] = {}
        """By source: the frames that its latest scan was to examine, if that had a range of time."""
        self.doubted: set[int] = set()
        """The sources in which version 0.1 saw losses, and which have not been scanned since."""
        self.measurer: Measurer | None = None
        self.measured_since = 0
        """The entry that last set all scans aside."""
        self.next_face_id = 0
        self.track_anchors: list[pd.DataFrame] = []
        self.standing: list[tuple[int, Decision]] = []
        self.undone: list[tuple[int, Decision]] = []
        self._latest: dict[type[Event], Entry] = {}
        self._with_faces: list[StoredUnit] = []
        self._drawn: dict[int, StoredUnit] = {}
        self._measured_again: dict[int, StoredUnit] = {}

    def apply(self, entry: Entry[Event], trail: Trail) -> None:
        self.entries.append(entry)
        self._latest[type(entry.event)] = entry
        entry.event.apply(self, entry.seq, trail)

    def latest[Kind: Event](self, kind: type[Kind]) -> Entry[Kind] | None:
        return self._latest.get(kind)

    def add_results(self, units: list[StoredUnit]) -> None:
        for unit in units:
            record = unit.record
            known = self.units.setdefault(record.source_id, {})
            if record.examined and record.search_version > 1 and record.source_id in self.doubted:
                self.doubted.remove(record.source_id)
                for key in [key for key, old in known.items() if old.record.has_doubtful_losses]:
                    del known[key]
            if record.has_doubtful_losses:
                self.doubted.add(record.source_id)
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

    def start_again(self, seq: int, measurer: Measurer, faces: dict[int, StoredUnit]) -> None:
        self.units, self.measurer, self.measured_since, self._measured_again = {}, measurer, seq, faces
        self._latest.pop(QualityImported, None)
        # What was undone was not measured again, so it cannot come back.
        self.undone.clear()
        self._decisions_changed()

    def renumber(self, source_id: int, frames: Mapping[str, NDArray]) -> None:
        """Set the source's scans aside. The faces that decisions rest on stay with their pictures."""

        def moved(unit: StoredUnit) -> StoredUnit:
            return replace(unit, renumbered=frames) if unit.record.source_id == source_id else unit

        self.units.pop(source_id, None)
        self._with_faces = list(map(moved, self._with_faces))
        for units in (self._drawn, self._measured_again):
            units |= {key: moved(unit) for key, unit in units.items()}
        self._decisions_changed()

    def add_drawn(self, face_id: int, unit: StoredUnit) -> None:
        self._drawn[unit.seq] = unit
        self.next_face_id = max(self.next_face_id, face_id + 1)
        self.measurer = self.measurer or unit.measurer

    def drawn(self, face_id: int, seq: int) -> StoredUnit:
        """The present measurements of the face that entry ``seq`` placed by hand."""
        return self._measured_again[face_id] if seq < self.measured_since else self._drawn[seq]

    def decided(self, seq: int, decision: Decision) -> None:
        self.standing.append((seq, decision))
        self.undone.clear()
        self._decisions_changed()

    def take_back(self) -> None:
        self.undone.append(self.standing.pop())
        self._decisions_changed()

    def restore(self) -> None:
        self.standing.append(self.undone.pop())
        self._decisions_changed()

    def _decisions_changed(self) -> None:
        self.__dict__.pop("decisions", None)

    @cached_property
    def decisions(self) -> Decisions:
        made = Decisions()
        for seq, decision in self.standing:
            decision.decide(made, self, seq)
        made.marks = {face: mark for face, mark in made.marks.items() if mark != Mark()}
        return made

    @property
    def present(self) -> list[Footage]:
        """All but the sources that were removed and not added again."""
        removed = self.decisions.removed
        return [
            footage
            for number, footage in self.footage.items()
            if number not in removed or self.last_scan[number][0] > removed[number]
        ]

    def scan_settings(self, source_id: int) -> ScanSettings:
        """The settings of the source's latest scan."""
        return self.last_scan[source_id][1]

    def correction(self, source_id: int) -> Correction:
        return self.scan_settings(source_id).applied_to(self.found_corrections.get(source_id, AS_DECLARED))

    def source_name(self, source_id: int | None) -> str:
        if source_id is None or source_id not in self.footage:
            return "a source whose entry is damaged"
        return f"source {source_id + 1} ({self.footage[source_id].name})"

    def source_of(self, place: FacePlace) -> int | None:
        """The source of a face that an entry names. One that has since been set aside is found by hash."""
        if self.has(place.id):
            return self.face(place.id).unit.record.source_id
        same = (each for each in self.footage.values() if each.sha256 == place.source)
        return next((each.id for each in same if each.stream == place.stream), None)

    def ranked_units(self, source_id: int) -> list[StoredUnit]:
        """Where scans overlap: the present correction first, then an exhaustive scan, then a later."""
        units = list(self.units.get(source_id, {}).values())
        if len(units) < 2:
            return units
        correction = self.correction(source_id)
        # A failure of the whole file, as when the footage was away, says nothing once parts have been read.
        units = [unit for unit in units if unit.record.span or unit.record.examined] or units[-1:]
        return sorted(
            units,
            key=lambda unit: (unit.record.correction != correction, not unit.record.exhaustive, -unit.seq),
        )

    def is_scanned(self, source_id: int) -> bool:
        records = [unit.record for unit in self.ranked_units(source_id)]
        frames = self.descriptions[source_id].frames if source_id in self.descriptions else 0
        settings = self.scan_settings(source_id)
        planned = (
            self.planned.get(source_id, [])
            if settings.start_s is not None or settings.end_s is not None
            else [Span(0, frames)]
        )
        return is_finished(records, settings, self.correction(source_id), planned)

    def has(self, face_id: int) -> bool:
        """Whether the face is stored, and was not set aside when the case was measured again."""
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
            if face_id - unit.first_id < unit.record.faces and unit.seq > self.measured_since:
                return Face(unit, face_id - unit.first_id)
        raise InputError(f"The case has no face {face_id}.")
