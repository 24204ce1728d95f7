"""Entries for the examiner's decisions on suggested groups and on reference photos."""

from itertools import islice
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from qualipred.case.entries.event import Decision, FaceDecision, FacePlace
from qualipred.case.state import Decisions
from qualipred.people.references import Reference

if TYPE_CHECKING:
    from qualipred.case.history import History


class GroupSplit(FaceDecision):
    action = "split-group"
    group: int
    sizes: tuple[int, ...]
    """How many of the faces, one for each track, go to each part in turn."""
    faces: tuple[FacePlace, ...] = ()

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        faces = iter(self.face_ids)
        made.group_splits[seq] = [list(islice(faces, size)) for size in self.sizes]

    def describe(self, history: History) -> str:
        return (
            f"Split the suggested group {self.group} into {len(self.sizes):,}: {self.tracks_text(history)}."
        )


class ReferenceAdded(Decision):
    action = "reference"
    reference: Reference
    data: str
    """The picture of the head."""

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.references[self.reference.id] = self.reference, self.data

    def describe(self, history: History) -> str:
        photo = self.reference
        file = PureWindowsPath(photo.path).name
        return f"Recorded {file} as reference photo {photo.id}, with the label {photo.name}."


class ReferenceChosen(Decision):
    action = "choose-reference"
    reference: int | None

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.chosen_reference = self.reference

    def describe(self, history: History) -> str:
        against = (
            f"reference photo {self.reference}, from its quality alone" if self.reference else "a good photo"
        )
        return f"Had the rates predicted against {against}."


class ReferenceRemoved(Decision):
    action = "remove-reference"
    reference: int

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        made.references.pop(self.reference, None)

    def describe(self, history: History) -> str:
        return f"Removed reference photo {self.reference}."
