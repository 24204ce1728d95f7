"""The pieces that a scan is cut into, and what each gives. They depend only on the file and the settings."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.votes import Vote
from qualipred.media.correction import Correction
from qualipred.media.sources import Source
from qualipred.media.spans import Loss, Span
from qualipred.progress import Progress

if TYPE_CHECKING:
    from qualipred.faces.linking import LooseEnd
    from qualipred.media.description import Description

SEARCH_VERSION = 4
"""Raise this with any release that finds or follows faces differently, so that ``verify`` knows."""


@dataclass(frozen=True)
class ScanSettings:
    exhaustive: bool = False
    start_s: float | None = None
    end_s: float | None = None
    region: tuple[int, int, int, int] | None = None
    """x, y, w, h: only faces whose middle lies inside are kept."""
    pixel_aspect: float | None = None
    """In place of the file's. By default, footage that its faces show to be squeezed by half is stretched."""
    sequence: bool = False
    assessor: str = "builtin"
    models_dir: Path | None = None
    gpu: bool = False
    workers: int | None = None
    """Local processes: by default one for each core, if the memory allows. With 0, none: all runs here."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""
    rotate: int | None = None
    """Degrees clockwise. By default, each source is turned the way up that its faces show."""
    woven: bool = False
    """Keep both fields. By default, video in which most faces are combed is scored by its top field."""
    detector: str = ""
    """The detector to use where several are installed, by the name that a case records."""

    def __post_init__(self) -> None:
        times = [time for time in (self.start_s, self.end_s) if time is not None]
        if not all(math.isfinite(time) and time >= 0 for time in times) or times != sorted(times):
            raise InputError("A range of time starts at 0 or later, and does not end before it starts.")
        if self.region and (min(self.region[:2]) < 0 or min(self.region[2:]) <= 0):
            raise InputError("A region is X,Y,W,H in pixels from the top left, with W and H above 0.")
        self.applied_to(Correction())

    @cached_property
    def asked(self) -> Correction:
        """The correction of a source whose faces show the need of none."""
        return self.applied_to(Correction())

    def applied_to(self, found: Correction) -> Correction:
        """A correction that the faces showed, with whatever these settings ask for in its place."""
        aspect = found.pixel_aspect if self.pixel_aspect is None else self.pixel_aspect
        rotation = found.rotation if self.rotate is None else self.rotate
        return Correction(rotation, aspect, found.one_field and not self.woven)

    def identity(self) -> dict[str, object]:
        """The settings that change what is found, as JSON values."""
        return {
            "exhaustive": self.exhaustive,
            "start_s": self.start_s,
            "end_s": self.end_s,
            "region": self.region and list(self.region),
            "pixel_aspect": self.pixel_aspect,
            "rotate": self.rotate,
            "woven": self.woven,
            "sequence": self.sequence,
            "assessor": self.assessor,
        }


@dataclass(frozen=True)
class Unit:
    source: Source
    span: Span | None
    """None stands for the whole file: a picture with all its pages, or a file that cannot be cut up."""
    settings: ScanSettings
    decided: Correction | None = None
    """The source's correction, once that is known."""
    key_frame: int | None = field(default=None, compare=False)
    """Where decoding must start. Units that share one are best scanned in a single pass."""

    @property
    def correction(self) -> Correction:
        return self.decided or self.settings.asked

    @property
    def is_polled(self) -> bool:
        """Whether its faces vote on the way up, the shape or the fields."""
        return self.decided is None and (
            self.settings.rotate is None or self.may_be_squeezed or self.may_be_combed
        )

    @property
    def may_be_combed(self) -> bool:
        return not self.settings.woven and self.source.kind == "video"

    @property
    def may_be_squeezed(self) -> bool:
        return self.settings.pixel_aspect is None and self.source.kind != "image"

    @property
    def key(self) -> str:
        """Names the unit among those of its file, wherever that file lies."""
        frames = None if self.span is None else [self.span.start, self.span.stop]
        settings, correction = self.settings, self.correction
        parts = [self.source.stream, frames, settings.exhaustive, settings.region, correction.pixel_aspect]
        more = [correction.rotation, correction.one_field]
        return json.dumps([*parts, *more] if any(more) else parts)


@dataclass(frozen=True)
class FaceRows:
    """Parallel arrays with a row for each face, in order of frame."""

    frame: NDArray[np.int64]
    time_s: NDArray[np.float64]
    picture_type: NDArray[np.str_]
    damaged: NDArray[np.bool_]
    repeated: NDArray[np.bool_]
    track: NDArray[np.int64]
    """Counts within the unit."""
    boxes: NDArray[np.float32]
    landmarks: NDArray[np.float32]
    confidence: NDArray[np.float32]
    detector_score: NDArray[np.float32]
    """NaN where the face was followed and the detector did not look."""
    features: NDArray[np.float32]

    @classmethod
    def empty(cls, features: int = 0) -> FaceRows:
        kinds = (np.int64, np.float64, "U1", bool, bool, np.int64)
        shapes = ((4,), (5, 2), (), (), (features,))
        arrays: list[NDArray] = [np.empty(0, kind) for kind in kinds]
        return cls(*arrays, *(np.empty((0, *shape), np.float32) for shape in shapes))

    @classmethod
    def concatenate(cls, parts: Sequence[FaceRows]) -> FaceRows:
        """Join one part or more."""
        filled = [part for part in parts if len(part)] or parts[:1]
        return cls(*(np.concatenate([getattr(part, f.name) for part in filled]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, which: NDArray | slice) -> FaceRows:
        return FaceRows(*(getattr(self, each.name)[which] for each in fields(self)))


@dataclass(frozen=True)
class UnitResult:
    unit: Unit
    faces: FaceRows
    examined: tuple[Span, ...] = ()
    """The runs of frames that were decoded and searched. What no unit examined was not looked at."""
    damaged: tuple[Span, ...] = ()
    """Examined frames in which the decoder concealed errors."""
    losses: tuple[Loss, ...] = ()
    error: str = ""
    """Why the unit could not be read, or not to its end. A resumed scan tries such a unit again."""
    feature_names: tuple[str, ...] = ()
    assessor_identity: str = ""
    detector: str = ""
    description: Description | None = None
    votes: tuple[Vote, ...] = ()
    """What its faces say of the source's way up and shape."""
    abandoned: bool = False
    """Whether the scan stopped because they say that the source needs correcting."""
    loose_ends: tuple[LooseEnd, ...] | None = None
    """Where its tracks may go on in the neighbouring units. Without any, they are joined by place alone."""

    @property
    def problems(self) -> list[str]:
        """A message for each thing that could not be read, naming the file."""
        path = self.unit.source.path
        messages = [f"{path}: {loss}" for loss in self.losses]
        for span in self.damaged:
            messages.append(f"{path}: frames {span.start} to {span.stop - 1} hold concealed errors.")
        return [*messages, self.error] if self.error else messages


class UnitStore(Protocol):
    """Where finished units are kept, so that a stopped scan goes on where it was."""

    def begin(self, sources: Sequence[Source], settings: ScanSettings, progress: Progress) -> None:
        """Called once, before any other."""

    def finished(self, units: Sequence[Unit]) -> dict[Unit, UnitResult]:
        """The units that need not be scanned again."""

    def found_correction(self, source: Source) -> Correction | None:
        """What an earlier scan found the source to need."""

    def add_corrections(self, found: Mapping[Source, Correction]) -> None:
        """Record that these sources will be scanned again with a correction."""

    def add(self, results: Sequence[UnitResult]) -> None:
        """Keep these, all or none."""
