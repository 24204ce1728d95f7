"""From every scan and decision of a case to its one table of faces."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.packing import StoredUnit
from qualipred.case.state import Decisions, Face
from qualipred.case.track_numbers import lasting_numbers
from qualipred.faces.boxes import Rectangle, overlaps
from qualipred.faces.spilling import release_pages, spilled
from qualipred.faces.status import Status
from qualipred.faces.table import (
    BOX_COLUMNS,
    FaceGatherer,
    FaceTable,
    correction_columns,
    face_columns,
    rows_of_ids,
    source_order,
    text_column,
)
from qualipred.faces.units import FaceRows, UnitResult
from qualipred.media.sources import Source

_SAME_FACE_OVERLAP = 0.4


def scanned_faces(units: Mapping[int, list[StoredUnit]], sources: Mapping[int, Source]) -> pd.DataFrame:
    """The rows of ``face_table``, by the case's face ids. A source's own row has a negative id."""
    gathered, added, ids = FaceGatherer(), [], [np.empty(0, np.int64)]
    # In the table's own order, so that its columns seldom need sorting.
    for source_id in sorted(units, key=lambda number: source_order(sources[number])):
        ranked = zip(units[source_id], _not_superseded(units[source_id]), strict=True)
        for unit, shown in sorted(
            ranked, key=lambda pair: pair[0].record.span.start if pair[0].record.span else 0
        ):
            if shown is not None:
                result = unit.result(unit.unit(sources[source_id]))
                gathered.add(_remaining(result, shown))
                added.append(unit.record)
                ids.append(unit.first_id + np.flatnonzero(shown))
    faces, origins = gathered.table_and_origins()
    unit_of = np.arange(len(added), dtype=np.int32).repeat(list(map(len, ids[1:])))[origins]
    ids_of = {(str(source.path), source.stream): source_id for source_id, source in sources.items()}
    remarks = faces.rows.iloc[len(origins) :]
    remarked = np.array(
        [ids_of[key] for key in zip(remarks["source"], remarks["stream"], strict=True)], np.int32
    )
    table = faces.rows.assign(
        source_id=np.append(np.array([record.source_id for record in added], np.int32)[unit_of], remarked),
    )
    table.index = pd.Index(np.append(np.concatenate(ids)[origins], -1 - remarked), name="face_id")
    return table


def _remaining(result: UnitResult, shown: NDArray[np.bool_]) -> UnitResult:
    """Tracks are cut where faces were superseded, so that the later scan's can be linked in between."""
    if shown.all():
        return result
    faces = result.faces
    by_track = np.argsort(faces.track, kind="stable")
    cut = (np.diff(faces.track[by_track], prepend=-1) != 0) | ~shown[by_track]
    piece = np.empty(len(faces), np.int64)
    piece[by_track] = np.cumsum(cut)
    ends = None if result.loose_ends is None else ()
    return replace(result, faces=replace(faces, track=piece)[shown], loose_ends=ends)


def _not_superseded(ranked: list[StoredUnit]) -> list[NDArray[np.bool_] | None]:
    """For each unit the faces that no unit before it looked at, or None if those looked at all of it."""
    if len(ranked) == 1:
        return [np.ones(ranked[0].record.faces, bool)]
    frames = max((span.stop for unit in ranked for span in unit.record.examined), default=0)
    looked: dict[tuple[int, int, int, int] | None, NDArray[np.bool_]] = {None: np.zeros(frames, bool)}
    masks: list[NDArray[np.bool_] | None] = []
    for unit in ranked:
        record, shown = unit.record, np.ones(unit.record.faces, bool)
        for region, seen in looked.items():
            if not any(seen[span.start : span.stop].any() for span in record.examined):
                continue
            x, y, width, height = region or (0, 0, 0, 0)
            inside = Rectangle(x, y, x + width, y + height).holds(unit.faces.boxes) if region else True
            shown &= ~(seen[unit.faces.frame] & inside)
        covered = record.examined and all(
            looked[None][span.start : span.stop].all() for span in record.examined
        )
        masks.append(None if covered else shown)
        for span in record.examined:
            looked.setdefault(record.region, np.zeros(frames, bool))[span.start : span.stop] = True
    return masks


def with_kept_faces(
    table: pd.DataFrame, kept: Mapping[int, Face], sources: Mapping[int, Source]
) -> pd.DataFrame:
    """Add the manual faces, and those that a decision rests on but a later scan superseded.

    Each takes the place, and the track, of the scanned face that it coincides with.
    """
    table = table.assign(manual=False)
    kept = {
        face_id: face
        for (face_id, face), row in zip(kept.items(), rows_of_ids(table, list(kept)), strict=True)
        if face.unit.record.source_id in sources and (face.manual or row < 0)
    }
    if not kept:
        return table
    records = [face.unit.record for face in kept.values()]
    rows = FaceRows.concatenate([face.rows for face in kept.values()])
    features = next(iter(kept.values())).unit.measurer.features
    added = pd.DataFrame(face_columns(rows, features, np.full(len(rows), Status.OK.code, np.int8))).assign(
        message="",
        source=[str(sources[record.source_id].path) for record in records],
        stream=[sources[record.source_id].stream for record in records],
        source_id=[record.source_id for record in records],
        **correction_columns([record.correction for record in records]),
        manual=[face.manual for face in kept.values()],
    )
    added.index = pd.Index(list(kept), name=table.index.name)
    near = table[table["frame"].isin(added["frame"]) & table["source_id"].isin(added["source_id"])]
    by_frame = near.groupby(["source_id", "frame"]).indices
    replaced, tracks, next_track = [], [], int(table["track"].fillna(0).to_numpy(int).max(initial=0)) + 1
    for face_id, record, frame, box in zip(kept, records, rows.frame.tolist(), rows.boxes, strict=True):
        others = near.iloc[by_frame.get((record.source_id, frame), [])]
        overlap = overlaps(box[None], others[list(BOX_COLUMNS)].to_numpy(float))[0] + (
            others.index == face_id
        )
        if overlap.max(initial=0) >= _SAME_FACE_OVERLAP:
            replaced.append(others.index[overlap.argmax()])
            tracks.append(others["track"].iloc[overlap.argmax()])
        else:
            tracks.append(next_track)
            next_track += 1
    added["track"] = pd.array(tracks, "Int32")
    obsolete = table.index.isin(replaced) | (
        table["status"].eq(Status.NO_FACE) & table["source_id"].isin(added["source_id"])
    )
    table["source"] = table["source"].cat.set_categories(
        table["source"].cat.categories.union(added["source"].unique())
    )
    return _joined(table, ~np.asarray(obsolete), added)


def _joined(table: pd.DataFrame, kept: NDArray[np.bool_], added: pd.DataFrame) -> pd.DataFrame:
    """The ``kept`` rows and then the ``added`` ones, by columns, so that a large table stays on disk."""
    columns = {}
    for name, column in table.items():
        joined = pd.concat([column[kept], added[name].astype(column.dtype)], ignore_index=True)
        columns[name] = spilled(joined.to_numpy()) if isinstance(column.dtype, np.dtype) else joined.array
    release_pages()
    return pd.DataFrame(columns, table.index[kept].append(added.index), copy=False)


def with_tracks_edited(
    table: pd.DataFrame, decisions: Decisions, anchors: list[pd.DataFrame]
) -> pd.DataFrame:
    """Apply splits and merges in order, and give the tracks their lasting numbers, names and reviews."""
    track = table["track"].to_numpy(np.int32, na_value=0).copy()
    frame, source_id = table["frame"].to_numpy(np.int32, na_value=-1), table["source_id"].to_numpy()
    for action, faces in decisions.track_edits:
        rows = rows_of_ids(table, faces)
        if not len(rows := rows[rows >= 0]):
            continue
        if action == "merge":
            track[np.isin(track, track[rows])] = track[rows].min()
        else:
            row = rows[0]
            later = (source_id > source_id[row]) | ((source_id == source_id[row]) & (frame >= frame[row]))
            track[(track == track[row]) & later] = track.max() + 1
    track = lasting_numbers(table, track, anchors)

    def of_tracks(by_face: Mapping[int, str]) -> pd.Categorical:
        texts = np.full(track.max(initial=0) + 1, "", object)
        for row, text in zip(rows_of_ids(table, list(by_face)), by_face.values(), strict=True):
            if row >= 0:
                texts[track[row]] = text
        return text_column(texts.tolist(), track)

    return table.assign(
        track=pd.arrays.IntegerArray(track, track == 0),
        person=of_tracks(decisions.persons),
        review=of_tracks(decisions.reviews),
    )


def with_absent_paths(faces: FaceTable, absent: dict[Source, str]) -> FaceTable:
    """No input vanishes: a path that the case did not take has a row in this one ranking."""
    rows = faces.rows
    texts = list(rows.select_dtypes("category").columns.drop("status"))
    blank: dict[str, object] = dict.fromkeys(texts, "")
    blank |= dict.fromkeys(rows.select_dtypes(bool), False)
    blank |= dict.fromkeys(("stream", "rotation"), 0) | {"source_id": -1, "status": Status.UNREADABLE.value}
    added = pd.DataFrame(
        [blank | {"source": str(each.path), "message": message} for each, message in absent.items()],
        pd.Index(rows.index.to_numpy().min(initial=0) - 1 - np.arange(len(absent)), name=rows.index.name),
    )
    rows = pd.concat([rows, added]).astype(rows.dtypes.to_dict() | dict.fromkeys(texts, "category"))
    return replace(
        faces, rows=rows, imported=None if faces.imported is None else faces.imported.reindex(rows.index)
    )
