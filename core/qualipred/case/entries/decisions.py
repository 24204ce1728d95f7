"""Entries for the examiner's decisions on faces, tracks, sources and the case, and for taking them back."""

from dataclasses import replace
from typing import TYPE_CHECKING

from qualipred.case.clock import ClockSetting
from qualipred.case.entries.event import Decision, Event, FaceDecision, FacePlace, Versioned, sources_text
from qualipred.case.packing import Measurer, unpack_units
from qualipred.case.state import Decisions, Face, Mark, Review
from qualipred.case.trail import Trail

if TYPE_CHECKING:
    from qualipred.case.history import History


class Flagged(FaceDecision):
    action = "select"
    selected: bool
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        for face in self.face_ids:
            made.marks[face] = replace(made.marks.get(face, Mark()), flagged=self.selected)

    def describe(self, history: History) -> str:
        return f"{'Flagged' if self.selected else 'Took the flag from'} {self.faces_text(history)}."


class Noted(FaceDecision):
    action = "note"
    note: str
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        for face in self.face_ids:
            made.marks[face] = replace(made.marks.get(face, Mark()), note=self.note)

    def describe(self, history: History) -> str:
        faces = self.faces_text(history)
        return f"Noted on {faces}: {self.note}" if self.note else f"Cleared the note on {faces}."


class FacePlaced(FaceDecision, Versioned):
    action = "manual"
    faces: tuple[FacePlace, ...] = ()
    measurer: Measurer
    software: dict[str, str]
    data: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        (unit,) = unpack_units(trail.get(self.data), -1, self.measurer, seq)
        history.add_drawn(self.faces[0].id, unit)
        super().apply(history, seq, trail)

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        face = self.faces[0].id
        made.manual[face] = Face(history.drawn(face, seq), 0, manual=True)

    def describe(self, history: History) -> str:
        return f"Placed {self.faces_text(history)} by hand."


class TrackSplit(FaceDecision):
    action = "split"
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.track_edits.append(("split", self.face_ids))

    def describe(self, history: History) -> str:
        return f"Split a track at {self.faces_text(history)}."


class TracksMerged(FaceDecision):
    action = "merge"
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.track_edits.append(("merge", self.face_ids))

    def describe(self, history: History) -> str:
        return f"Merged {self.tracks_text(history)}."


class PersonNamed(FaceDecision):
    action = "person"
    name: str
    basis: str
    """The recognizer's suggestion that the examiner confirmed, or empty for plain naming."""
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        _put_last(made.persons, self.face_ids, self.name)

    def describe(self, history: History) -> str:
        if not self.name:
            return f"Took the name from {self.tracks_text(history)}."
        basis = f" The examiner {self.basis}." if self.basis else ""
        return f"Named {self.tracks_text(history)}: {self.name}.{basis}"


class TracksReviewed(FaceDecision):
    action = "review"
    state: Review
    reason: str = ""
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        _put_last(made.reviews, self.face_ids, self.state)

    def describe(self, history: History) -> str:
        verb = {"reviewed": "Reviewed", "dismissed": "Dismissed", "": "Cleared the review of"}[self.state]
        return f"{verb} {self.tracks_text(history)}" + (f": {self.reason}" if self.reason else ".")


class CameraNamed(Decision):
    action = "camera"
    source_ids: tuple[int, ...]
    name: str

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.cameras |= dict.fromkeys(self.source_ids, self.name)

    def describe(self, history: History) -> str:
        return f"Named the camera of {sources_text(self.source_ids, history)}: {self.name or 'no name'}."


class ClockSet(Decision):
    action = "clock"
    source_ids: tuple[int, ...]
    clock: ClockSetting

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        for source_id in self.source_ids:
            made.clocks.setdefault(source_id, []).append(self.clock)

    def describe(self, history: History) -> str:
        return f"Set the clock of {sources_text(self.source_ids, history)}: {self.clock.describe()}."


class DetailsSet(Decision):
    action = "details"
    details: dict[str, str]

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.details |= self.details

    def describe(self, history: History) -> str:
        return f"Set the case's {', '.join(self.details)}."


class SourcesRemoved(Decision):
    action = "remove"
    source_ids: tuple[int, ...]

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.removed |= dict.fromkeys(self.source_ids, seq)

    def describe(self, history: History) -> str:
        return f"Removed {sources_text(self.source_ids, history)} from the ranking."


class Undone(Event):
    action = "undo"
    entry: int
    what: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.take_back()

    def describe(self, history: History) -> str:
        return f"Took back entry {self.entry} ({self.what})."


class Redone(Event):
    action = "redo"
    entry: int
    what: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.restore()

    def describe(self, history: History) -> str:
        return f"Restored entry {self.entry} ({self.what})."


def _put_last(by_face: dict[int, str], face_ids: list[int], value: str) -> None:
    """Where two faces of one track disagree the later decision counts, so the order is kept."""
    for face in face_ids:
        by_face.pop(face, None)
        by_face[face] = value
