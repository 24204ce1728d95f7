"""The table of faces: all results of a scan, which is the same in whatever order they came."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.joining import Border, join_tracks, piece_numbers
from qualipred.faces.spilling import Shelf, SpillingArray, release_pages, spilled
from qualipred.faces.status import FACE_STATUSES, Status
from qualipred.faces.units import FaceRows, UnitResult
from qualipred.media.correction import Correction
from qualipred.media.sources import Source, natural_key

BOX_COLUMNS = ("x", "y", "w", "h")
_PICTURE_TYPES = ["", *map(chr, range(1, 128))]


@dataclass(frozen=True, eq=False)
class FaceTable:
    """A row for each face, for each source without one, and for each source that was not read in full."""

    rows: pd.DataFrame
    """By face id: the place, the status, the measured features and the landmarks. Text is categorical."""
    assessor: str
    """The identity of the assessor that measured the features."""
    features: tuple[str, ...]
    imported: pd.DataFrame | None = None
    """Another tool's values, row for row. Its ``yaw`` is not the measured one."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: NDArray | slice) -> FaceTable:
        """The rows at some positions, or under a mask."""
        imported = None if self.imported is None else self.imported.iloc[which]
        return replace(self, rows=self.rows.iloc[which], imported=imported)

    @property
    def is_face(self) -> NDArray[np.bool_]:
        return self.rows["status"].array.codes < len(FACE_STATUSES)

    @property
    def imported_features(self) -> tuple[str, ...]:
        return () if self.imported is None else tuple(self.imported.columns)

    def assign(self, **columns: Any) -> FaceTable:
        """The table with more columns. The others are shared, not copied."""
        return replace(self, rows=self.rows.assign(**columns))


def rows_of_ids(table: pd.DataFrame, face_ids: ArrayLike) -> NDArray[np.intp]:
    """Each face's row in a table, or -1. The index's own look-up would keep 30 bytes for every face."""
    found = np.flatnonzero(table.index.isin(face_ids))
    return np.append(found, -1)[table.index[found].get_indexer(face_ids)]


def status_column(codes: NDArray[np.int8]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [status.value for status in Status], validate=False)


def text_column(texts: Sequence[str], codes: ArrayLike) -> pd.Categorical:
    """``texts[code]`` for each code, at a byte or two a row. The texts may repeat."""
    return pd.Categorical(pd.array(texts, str)).take(codes)


def sparse_text_column(length: int, texts: Mapping[int, str]) -> pd.Categorical:
    """A column that is empty but for the given positions."""
    codes = np.zeros(length, np.int32)
    codes[list(texts)] = np.arange(1, len(texts) + 1)
    return text_column(["", *texts.values()], codes)


def source_order(source: Source) -> tuple[Any, int]:
    return natural_key(str(source.path)), source.stream


def face_table(results: Iterable[UnitResult]) -> FaceTable:
    """Gather a scan's results. Ids count from 0, and tracks from 1 through all sources."""
    gathered = FaceGatherer()
    for result in results:
        gathered.add(result)
    return gathered.table()


class FaceGatherer:
    """Builds a table from results as they come, and leaves the values of a large one on disk."""

    def __init__(self) -> None:
        self._parts: dict[Source, list[_Part]] = {}
        self._measured: set[tuple[str, tuple[str, ...]]] = set()
        self._buffers = {field.name: SpillingArray() for field in fields(FaceRows)}
        self._shelf = Shelf()
        self._like = FaceRows.empty()
        self._count = 0

    def add(self, result: UnitResult) -> None:
        faces = result.faces
        if result.examined:
            self._measured.add((result.assessor_identity, result.feature_names))
        if len(self._measured) > 1:
            raise InputError(
                "These faces were measured by different assessors. Measure them all again with one."
            )
        ends, rest = result.loose_ends, replace(result, faces=self._like, loose_ends=None)
        kept = self._shelf.put(ends) if ends else tuple
        border = Border(result.unit.span, None if ends is None else bool(ends), kept)
        part = _Part(rest, border, self._count, len(faces), faces.frame[:1].tolist())
        self._parts.setdefault(result.unit.source, []).append(part)
        if len(faces):
            self._append(faces)

    def passing(self, results: Iterable[UnitResult]) -> Iterator[UnitResult]:
        """Add each result on its way to another use."""
        for result in results:
            self.add(result)
            yield result

    def _append(self, faces: FaceRows) -> None:
        if not self._count:
            self._like = faces[np.arange(0)]
        for name, buffer in self._buffers.items():
            buffer.append(np.asarray(getattr(faces, name), getattr(self._like, name).dtype))
        self._count += len(faces)

    def table(self) -> FaceTable:
        return self.table_and_origins()[0]

    def table_and_origins(self) -> tuple[FaceTable, NDArray[np.intp]]:
        """The table, and for each of its faces how many were added before it. Remarks follow the faces."""
        identity, names = next(iter(self._measured), ("", ()))
        sources = sorted(self._parts, key=source_order)
        counts = [sum(part.count for part in self._parts[source]) for source in sources]
        remarks = {
            number: remark
            for number, source in enumerate(sources)
            if (remark := _remark([part.result for part in self._parts[source]], counts[number]))
        }
        count = self._count
        self._append(_blank_rows(self._like if count else FaceRows.empty(len(names)), len(remarks)))
        faces = FaceRows(**{name: self._array(name) for name in list(self._buffers)})
        origins = _order_and_link(faces, [(source, self._parts[source]) for source in sources])

        status = np.zeros(len(faces), np.int8)
        status[count:] = [kind.code for kind, _ in remarks.values()]
        source = np.append(
            np.arange(len(sources), dtype=np.int32).repeat(counts), np.array(list(remarks), np.int32)
        )
        columns = {
            "source": text_column([str(each.path) for each in sources], source),
            "stream": spilled(np.array([each.stream for each in sources], np.int16)[source]),
            **face_columns(faces, names, status),
            **self._correction_columns(origins, [sources[number] for number in remarks]),
            "message": sparse_text_column(
                len(faces), {count + row: text for row, (_, text) in enumerate(remarks.values())}
            ),
        }
        release_pages()
        index = pd.RangeIndex(len(faces), name="face_id")
        return FaceTable(pd.DataFrame(columns, index, copy=False), identity, names), origins

    def _correction_columns(self, origins: NDArray[np.intp], remarked: list[Source]) -> dict[str, NDArray]:
        """A source's own row has the correction of the unit that came last."""
        parts = [part for parts in self._parts.values() for part in parts if part.count]
        parts.sort(key=lambda part: part.start)
        part_of = np.arange(len(parts), dtype=np.int32).repeat([part.count for part in parts])[origins]
        part_of = np.append(part_of, len(parts) + np.arange(len(remarked), dtype=np.int32))
        parts += [self._parts[source][-1] for source in remarked]
        columns = correction_columns([part.result.unit.correction for part in parts])
        return {name: spilled(values[part_of]) for name, values in columns.items()}

    def _array(self, name: str) -> NDArray:
        like = getattr(self._like, name)
        return self._buffers.pop(name).finished(like.dtype).reshape(self._count, *like.shape[1:])


@dataclass(frozen=True)
class _Part:
    """A unit's result without its faces, and where those lie among the gathered ones."""

    result: UnitResult
    border: Border
    start: int
    count: int
    first_frame: list[int]


def face_columns(faces: FaceRows, features: Sequence[str], status: NDArray[np.int8]) -> dict[str, Any]:
    """The columns of a table that come from the faces' own arrays, which they share."""
    remark = status >= len(FACE_STATUSES)
    return {
        "frame": pd.arrays.IntegerArray(faces.frame.astype(np.int32), remark),
        "time_s": faces.time_s,
        "track": pd.arrays.IntegerArray(spilled(faces.track.astype(np.int32)), remark),
        **dict(zip(BOX_COLUMNS, faces.boxes.T, strict=True)),
        "status": status_column(status),
        **dict(zip(features, faces.features.T, strict=True)),
        **dict(zip(LANDMARK_COLUMNS, faces.landmarks.reshape(-1, 10).T, strict=True)),
        "confidence": faces.confidence,
        "detector_score": faces.detector_score,
        "picture_type": text_column(_PICTURE_TYPES, faces.picture_type.astype("U1").view(np.int32)),
        "damaged": faces.damaged,
        "repeated": faces.repeated,
    }


def corrected_rows(rows: pd.DataFrame) -> pd.Series:
    """Whether each row's picture is other than its file declares."""
    return (rows["rotation"] > 0) | rows["pixel_aspect"].notna() | rows["one_field"]


def correction_columns(corrections: Sequence[Correction]) -> dict[str, NDArray]:
    """The pixel aspect is NaN where it is the file's own."""
    return {
        "rotation": np.array([each.rotation for each in corrections], np.int16),
        "pixel_aspect": np.array([each.pixel_aspect or np.nan for each in corrections], np.float32),
        "one_field": np.array([each.one_field for each in corrections], bool),
    }


def _blank_rows(like: FaceRows, count: int) -> FaceRows:
    arrays = (getattr(like, field.name) for field in fields(like))
    blanks = (np.zeros((count, *array.shape[1:]), array.dtype) for array in arrays)
    filled: list[Any] = [blank + np.nan if blank.dtype.kind == "f" else blank for blank in blanks]
    return FaceRows(*filled)


def _order_and_link(faces: FaceRows, sources: list[tuple[Source, list[_Part]]]) -> NDArray[np.intp]:
    """Sort the faces in place by source and frame, number their tracks, and say where each had been."""
    orders, pieces = [np.empty(0, np.intp)], []
    for source, parts in sources:
        if len(parts) > 1:
            parts = sorted(parts, key=lambda part: (part.first_frame, part.result.unit.key))
        rows = np.concatenate([np.arange(part.start, part.start + part.count) for part in parts])
        if len(parts) > 1:
            for number, part in enumerate(parts):
                own = slice(part.start, part.start + part.count)
                faces.track[own] = piece_numbers(number, faces.track[own])
            rows = rows[np.argsort(faces.frame[rows], kind="stable")]
        orders.append(rows)
        pieces.append((source, len(rows), parts))
    origins = np.concatenate(orders)
    if (np.diff(origins) < 0).any():
        for field in fields(faces):
            # A column at a time, which needs little memory.
            for column in getattr(faces, field.name).reshape(len(faces), -1).T:
                column[: len(origins)] = column[origins]
    start, next_track = 0, 1
    for source, count, parts in pieces:
        rows_of = slice(start, start + count)
        if source.kind == "image":
            track = np.arange(count)
        else:
            track = join_tracks(faces[rows_of], [part.border for part in parts])
        faces.track[rows_of] = track + next_track
        start, next_track = start + count, next_track + track.max(initial=-1) + 1
    return origins


def _remark(results: list[UnitResult], faces: int) -> tuple[Status, str] | None:
    """The status and message of a source's own row, if it needs one."""
    results = sorted(results, key=lambda result: result.unit.span.start if result.unit.span else 0)
    lost = list(dict.fromkeys(str(loss) for result in results for loss in result.losses))
    errors = list(dict.fromkeys(result.error for result in results if result.error))
    if errors or lost:
        more = f" And {len(lost) - 5} more." if lost[5:] else ""
        return Status.UNREADABLE, " ".join(errors + lost[:5]) + more
    if faces:
        return None
    examined = sum(map(len, {span for result in results for span in result.examined}))
    if not examined:
        return Status.NO_FACE, "Not examined: it has no frames in the chosen range of time."
    return Status.NO_FACE, "No face was found" + (f" in {examined} frames." if examined > 1 else ".")
