"""An entry of the audit trail holds one event, which knows how it changes a case and how to say so.

Stored entries must open for ever: a field is never renamed, and a new one needs a default.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from qualipred.case.state import Decisions
from qualipred.case.trail import DamagedCase, Link, Trail
from qualipred.errors import InputError
from qualipred.performance.wording import counted

if TYPE_CHECKING:
    from qualipred.case.history import History

_MOST_NAMED = 3
_KINDS: dict[str, type[Event]] = {}


class Stored(BaseModel):
    """A part of an entry. Only the fields that were given are written, in the order of their declaration."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Event(Stored):
    action: ClassVar[str]
    """The kind's name in the case file."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "action" in vars(cls):
            _KINDS[cls.action] = cls

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        """Change the history as entry ``seq``. An event that is only on record changes nothing."""

    def describe(self, history: History) -> str:
        """What was done, in a sentence, without the hashes and versions that the entry also holds."""
        raise NotImplementedError

    def stored_text(self) -> str:
        """The event as it is stored and hashed."""
        return json.dumps(self.model_dump(exclude_unset=True), allow_nan=False)


@dataclass(frozen=True)
class Entry[Kind: Event](Link):
    event: Kind


def read_entry(link: Link, trail: Trail) -> Entry[Event]:
    if link.action not in _KINDS:
        raise InputError(
            f"{trail.path} has an entry of a kind that this version does not know ({link.action}). "
            "Update Qualipred to open it."
        )
    try:
        return Entry(**vars(link), event=_KINDS[link.action].model_validate(json.loads(link.details)))
    except (ValidationError, json.JSONDecodeError) as error:
        raise DamagedCase(f"Its details are not those of a '{link.action}' entry.") from error


class Versioned:
    """Marks an event that records the software's versions, which hold until the next such event."""

    if TYPE_CHECKING:
        software: dict[str, str]


class Decision(Event):
    """An action of the examiner, which a later entry can undo."""

    what: str
    """Its name in an Undo menu."""

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.decided(seq, self)

    def decide(self, made: Decisions, history: History, seq: int) -> None:
        """Add itself to the decisions that stand before it."""
        raise NotImplementedError


class FacePlace(Stored):
    """A face's id, and enough to find the face again with no case at all."""

    id: int
    source: str
    """The SHA-256 of its file."""
    stream: int
    frame: int
    box: tuple[float, float, float, float]


class FaceDecision(Decision):
    """A decision on faces, or on the tracks that hold them."""

    if TYPE_CHECKING:
        # Each kind declares the field itself, since the order of the stored fields differs between them.
        faces: tuple[FacePlace, ...] = ()

    @property
    def face_ids(self) -> list[int]:
        return [face.id for face in self.faces]

    def faces_text(self, history: History) -> str:
        places = [
            f"{history.source_name(history.source_of(face))}, frame {face.frame}, x {face.box[0]:.0f}"
            for face in self.faces[:_MOST_NAMED]
        ]
        more = ["…"] if self.faces[_MOST_NAMED:] else []
        return f"{counted(len(self.faces), 'face')} ({'; '.join(places + more)})"

    def tracks_text(self, history: History) -> str:
        return f"the track{'s' * (len(self.faces) != 1)} of {self.faces_text(history)}"


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def sources_text(source_ids: Iterable[int], history: History) -> str:
    return some(map(history.source_name, source_ids))
