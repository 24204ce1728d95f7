"""Entries that take in footage and store what was found in it."""

from dataclasses import fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from qualipred.case.entries.event import Event, Versioned, some, sources_text
from qualipred.case.footage import Footage
from qualipred.case.packing import Measurer, unpack_arrays, unpack_units
from qualipred.case.track_numbers import unpack_anchors
from qualipred.case.trail import Trail
from qualipred.faces.units import ScanSettings
from qualipred.media.correction import Correction
from qualipred.media.spans import Span
from qualipred.performance.wording import counted

if TYPE_CHECKING:
    from qualipred.case.history import History

_SETTINGS_IN_WORDS = {
    "exhaustive": "exhaustively",
    "start_s": "from {:g} s",
    "end_s": "up to {:g} s",
    "region": "in the region x, y, w, h = {}",
    "rotate": "turned {}° clockwise",
    "pixel_aspect": "with the pixel aspect set to {:g}",
    "woven": "with both fields",
    "sequence": "taking pictures as frames",
}


class Created(Event, Versioned):
    action = "create"
    format: int
    software: dict[str, str]

    def describe(self, history: History) -> str:
        return f"Made the case with Qualipred {self.software.get('qualipred', '')}."


class SourcesRecorded(Event):
    action = "sources"
    sources: tuple[Footage, ...]

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.footage |= {footage.id: footage for footage in self.sources}

    def describe(self, history: History) -> str:
        files = (f"{footage.name} as source {footage.id + 1}" for footage in self.sources)
        return f"Recorded the place and hash of {some(files)}."


class ScanBegan(Event, Versioned):
    action = "scan"
    source_ids: tuple[int, ...]
    settings: dict[str, Any]
    """``ScanSettings.identity`` as it was then. Read it through ``asked``."""
    software: dict[str, str]

    @cached_property
    def asked(self) -> ScanSettings:
        known = {field.name for field in fields(ScanSettings)}
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in self.settings.items()
            if name in known
        }
        return ScanSettings(**given)

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.last_scan |= dict.fromkeys(self.source_ids, (seq, self.asked))
        for source_id in self.source_ids:
            history.planned.pop(source_id, None)

    def describe(self, history: History) -> str:
        given = ((text, self.settings.get(name)) for name, text in _SETTINGS_IN_WORDS.items())
        settings = "".join(f", {text.format(value)}" for text, value in given if value)
        settings += ", without turning" if self.settings.get("rotate") == 0 else ""
        return f"Began to examine {sources_text(self.source_ids, history)}{settings}."


class SourcesCorrected(Event):
    action = "corrected"
    source_ids: tuple[int, ...]
    correction: Correction

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.found_corrections |= dict.fromkeys(self.source_ids, self.correction)

    def describe(self, history: History) -> str:
        sources = sources_text(self.source_ids, history)
        return f"Judging by the faces in {sources}, the software examined the picture {self.correction}."


class RangePlanned(Event):
    """The frames that a range of time came to, without which a stopped scan could not be told."""

    action = "range"
    source_id: int
    frames: tuple[tuple[int, int], ...]
    """Where each run starts, and the frame after its end."""

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.planned.setdefault(self.source_id, []).extend(Span(*run) for run in self.frames)

    def describe(self, history: History) -> str:
        first, last = min(self.frames)[0], max(self.frames)[1] - 1
        return f"Took the range of time in {history.source_name(self.source_id)} as frames {first} to {last}."


class FramesRenumbered(Event):
    """Version 0.1 numbered a rewrapped file's frames by its stamps, which are not in the order shown."""

    action = "renumbered"
    source_id: int
    data: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.renumber(self.source_id, unpack_arrays(trail.get(self.data))[0])

    def describe(self, history: History) -> str:
        return (
            f"Numbered the frames of {history.source_name(self.source_id)} in the order in which they are "
            "shown, and set its earlier results aside. Earlier entries give the old numbers."
        )


class ResultsStored(Event):
    action = "results"
    faces: int
    first_id: int
    measurer: Measurer
    data: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        batch = partial(history.stored_batch, self.data)
        history.add_results(unpack_units(trail.get(self.data), self.first_id, self.measurer, seq, batch))

    def describe(self, history: History) -> str:
        return f"Stored a part of the examination, with {counted(self.faces, 'face')}."


class TracksNumbered(Event):
    action = "tracks"
    first: int
    last: int
    data: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        history.track_anchors.append(unpack_anchors(trail.get(self.data)))

    def describe(self, history: History) -> str:
        if self.first == self.last:
            return f"Fixed the number of track {self.last}."
        return f"Fixed the numbers of tracks {self.first} to {self.last}."


class MeasuredAgain(Event, Versioned):
    action = "measure-again"
    face_ids: tuple[int, ...]
    """The faces that decisions rest on, which ``data`` holds as the new assessor measured them."""
    measurer: Measurer
    software: dict[str, str]
    data: str

    def apply(self, history: History, seq: int, trail: Trail) -> None:
        units = unpack_units(trail.get(self.data), -1, self.measurer, seq)
        history.start_again(seq, self.measurer, dict(zip(self.face_ids, units, strict=True)))

    def describe(self, history: History) -> str:
        return f"Set the earlier results aside, to measure with {self.measurer.identity}."
