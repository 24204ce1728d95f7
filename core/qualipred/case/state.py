"""The examiner's decisions that stand, and the stored faces that they rest on."""

from dataclasses import dataclass, field
from typing import Literal

from qualipred.case.clock import ClockSetting
from qualipred.case.packing import StoredUnit
from qualipred.faces.units import FaceRows
from qualipred.people.references import Reference

Review = Literal["", "reviewed", "dismissed"]


@dataclass(frozen=True)
class Mark:
    flagged: bool = False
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
    """The sum of the examiner's actions that have not been undone."""

    marks: dict[int, Mark] = field(default_factory=dict)
    manual: dict[int, Face] = field(default_factory=dict)
    track_edits: list[tuple[Literal["split", "merge"], list[int]]] = field(default_factory=list)
    persons: dict[int, str] = field(default_factory=dict)
    """By the face whose track was named, oldest first."""
    reviews: dict[int, str] = field(default_factory=dict)
    """By the face whose track was reviewed, oldest first."""
    group_splits: dict[int, list[list[int]]] = field(default_factory=dict)
    """By entry: the parts, each with one face of each of its tracks."""
    references: dict[int, tuple[Reference, str]] = field(default_factory=dict)
    """The reference photos by number, each with the hash of its picture."""
    chosen_reference: int | None = None
    cameras: dict[int, str] = field(default_factory=dict)
    clocks: dict[int, list[ClockSetting]] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    removed: dict[int, int] = field(default_factory=dict)
    """The entry that removed each source."""

    @property
    def faces(self) -> set[int]:
        """The faces that a decision rests on. No later scan takes them away."""
        edited = {face for _, faces in self.track_edits for face in faces}
        split = {face for parts in self.group_splits.values() for part in parts for face in part}
        return {*self.marks, *self.manual, *self.persons, *self.reviews, *edited, *split}
