"""Results as bytes: a line of JSON, then arrays in NumPy's format. Never a pickle."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from qualipred.faces.linking import LooseEnd
from qualipred.faces.units import SEARCH_VERSION, FaceRows, ScanSettings, Unit, UnitResult
from qualipred.media.correction import Correction
from qualipred.media.description import Description
from qualipred.media.sources import Source
from qualipred.media.spans import Loss, Span
from qualipred.quality.assessor import exact_name


@dataclass(frozen=True)
class UnitRecord:
    """A unit's result without its faces and their loose ends, and without any path, since footage moves."""

    source_id: int
    key: str
    faces: int
    span: Span | None = None
    exhaustive: bool = False
    region: tuple[int, int, int, int] | None = None
    pixel_aspect: float | None = None
    examined: tuple[Span, ...] = ()
    damaged: tuple[Span, ...] = ()
    losses: tuple[Loss, ...] = ()
    error: str = ""
    description: Description | None = None
    rotation: int = 0
    one_field: bool = False
    search_version: int = 1

    @classmethod
    def by_hand(cls, source_id: int, correction: Correction) -> UnitRecord:
        """The record of one face that was measured at given landmarks."""
        return cls(source_id, "manual", 1, **vars(correction))

    @property
    def correction(self) -> Correction:
        return Correction(self.rotation, self.pixel_aspect, self.one_field)

    @property
    def has_doubtful_losses(self) -> bool:
        """Version 0.1 called some sound footage damaged, so a new scan replaces what it found there."""
        return self.search_version == 1 and bool(self.losses)


@dataclass(frozen=True)
class Measurer:
    """What found and measured a batch of faces."""

    assessor: str
    identity: str
    features: tuple[str, ...]
    detector: str

    @property
    def exact_name(self) -> str:
        """What loads that very assessor, whichever is now the default."""
        return exact_name(self.assessor, self.identity)


type LooseEnds = tuple[LooseEnd, ...] | None


@dataclass(frozen=True)
class Batch:
    """The bulk of some units that were stored together."""

    faces: FaceRows
    loose_ends: list[LooseEnds]
    """Of each unit."""


@dataclass(frozen=True, eq=False)
class StoredUnit:
    record: UnitRecord
    batch: Callable[[], Batch]
    place: int
    """Which of the batch's units it is."""
    start: int
    """Where its own faces begin among the batch's."""
    first_id: int
    """Its faces' ids count up from here."""
    measurer: Measurer
    seq: int
    """The entry of the audit trail that stored it."""
    renumbered: Mapping[str, NDArray] | None = None
    """For each frame as it was numbered then, its ``frame`` and ``time_s`` now, if those have changed."""

    @property
    def faces(self) -> FaceRows:
        faces = self.batch().faces[self.start : self.start + self.record.faces]
        if self.renumbered is None:
            return faces
        return replace(faces, **{name: now[faces.frame] for name, now in self.renumbered.items()})

    def unit(self, source: Source) -> Unit:
        record = self.record
        settings = ScanSettings(
            exhaustive=record.exhaustive,
            region=record.region,
            assessor=self.measurer.exact_name,
        )
        return Unit(source, record.span, settings, record.correction)

    def result(self, unit: Unit) -> UnitResult:
        record, measurer = self.record, self.measurer
        return UnitResult(
            unit,
            self.faces,
            examined=record.examined,
            damaged=record.damaged,
            losses=record.losses,
            error=record.error,
            feature_names=measurer.features,
            assessor_identity=measurer.identity,
            detector=measurer.detector,
            description=record.description,
            loose_ends=self.batch().loose_ends[self.place],
        )


def unit_record(source_id: int, result: UnitResult, describe: bool) -> UnitRecord:
    unit, settings = result.unit, result.unit.settings
    return UnitRecord(
        source_id,
        unit.key,
        faces=len(result.faces),
        span=unit.span,
        exhaustive=settings.exhaustive,
        region=settings.region,
        **vars(unit.correction),
        search_version=SEARCH_VERSION,
        examined=result.examined,
        damaged=result.damaged,
        losses=result.losses,
        error=result.error,
        description=result.description if describe else None,
    )


@cache
def _records() -> TypeAdapter[list[UnitRecord]]:
    return TypeAdapter(list[UnitRecord])


@cache
def _loose_ends() -> TypeAdapter[list[LooseEnds]]:
    return TypeAdapter(list[LooseEnds])


def pack_arrays(arrays: Mapping[str, NDArray], header: Any = None) -> bytes:
    packed = io.BytesIO()
    packed.write(json.dumps([list(arrays), header]).encode() + b"\n")
    for array in arrays.values():
        np.save(packed, array, allow_pickle=False)
    return packed.getvalue()


def unpack_arrays(data: bytes) -> tuple[dict[str, NDArray], Any]:
    packed = io.BytesIO(data)
    names, header = json.loads(packed.readline())
    return {name: np.load(packed, allow_pickle=False) for name in names}, header


def pack_units(records: Sequence[UnitRecord], faces: FaceRows, loose_ends: Sequence[LooseEnds] = ()) -> bytes:
    arrays = {field.name: getattr(faces, field.name) for field in fields(faces)}
    header = _records().dump_python(list(records), exclude_defaults=True)
    for record, ends in zip(header, _loose_ends().dump_python(list(loose_ends)), strict=False):
        record |= {} if ends is None else {"loose_ends": ends}
    return pack_arrays(arrays, header)


def unpack_batch(data: bytes) -> Batch:
    arrays, header = unpack_arrays(data)
    return Batch(
        FaceRows(**arrays), _loose_ends().validate_python([each.get("loose_ends") for each in header])
    )


def unpack_units(
    data: bytes, first_id: int, measurer: Measurer, seq: int, batch: Callable[[], Batch] | None = None
) -> list[StoredUnit]:
    """Given ``batch``, which reads the same data's bulk when it is needed, none of that stays in memory."""
    batch = batch or cache(partial(unpack_batch, data))
    units, row = [], 0
    for place, record in enumerate(_records().validate_python(json.loads(data[: data.index(b"\n")])[1])):
        units.append(StoredUnit(record, batch, place, row, first_id + row, measurer, seq))
        row += record.faces
    return units
