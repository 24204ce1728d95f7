"""Finding the row of a quality table that describes each probe or face. What cannot be joined is reported."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.boxes import overlaps
from qualipred.faces.status import Status
from qualipred.quality.imported import BOX, QualityTable
from qualipred.tables.names import AMBIGUOUS, UNMATCHED, match_names
from qualipred.tables.reading import listed

_DOMINANT = 1.5
"""Among several faces, the picture is of the largest if it has this many times the area of the next."""
_LEAST_OVERLAP = 0.3


@dataclass(frozen=True)
class Joined:
    rows: NDArray[np.intp]
    """A position in the table for each item, or a negative code."""
    notes: list[str]

    def take(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The items' rows of ``values``, with NaN for those that have none."""
        return np.where(self.rows[:, None] >= 0, values[self.rows.clip(0)], np.nan)


def join_pictures(
    table: QualityTable, names: Sequence[str], frames: NDArray[np.float64], what: str
) -> Joined:
    """One row for each picture, or frame of a video. ``what`` names the items in the notes."""
    candidates, rows = _candidates(table, names, frames)
    areas = np.prod(table.values(["w", "h"]), axis=1) if table.has("w") and table.has("h") else None
    in_frame = table.values(["frame"])[:, 0] if table.has("frame") else np.zeros(len(table.rows))
    largest = []
    for item, found in enumerate(candidates):
        if len(found) > 1 and areas is not None and len(set(np.nan_to_num(in_frame[found]))) == 1:
            first, second = sorted(found, key=lambda row: -areas[row])[:2]
            if areas[first] >= _DOMINANT * areas[second]:
                found = [first]
                largest.append(names[item])
        if found:
            rows[item] = found[0] if len(found) == 1 else AMBIGUOUS
    notes = _notes(table, names, rows, what)
    if largest:
        notes.append(
            f"{len(largest):,} {what} show several faces, and the largest is used: {listed(largest)}."
        )
    return Joined(rows, notes)


def join_faces(table: QualityTable, faces: pd.DataFrame) -> Joined:
    """One row for each face of a table with source, frame, x, y, w and h.

    Rows with boxes go to the faces that they overlap. A row without one describes its picture's largest face.
    """
    names, frames = faces["source"].astype(str).tolist(), faces["frame"].to_numpy(np.float64, na_value=np.nan)
    candidates, rows = _candidates(table, names, frames)
    boxes = faces[list(BOX)].to_numpy(np.float64, na_value=np.nan)
    theirs = table.values(BOX) if all(map(table.has, BOX)) else np.full((len(table.rows), 4), np.nan)
    boxed = np.isfinite(theirs.sum(axis=1))
    taken = set()
    for item in np.argsort(-np.nan_to_num(boxes[:, 2] * boxes[:, 3]), kind="stable"):
        found = candidates[item]
        if found and boxed[found].all():
            shared = np.nan_to_num(overlaps(boxes[item : item + 1], theirs[found])[0])
            found = [found[shared.argmax()]] if shared.max() >= _LEAST_OVERLAP else []
        if found:
            rows[item] = found[0] if len(found) == 1 and found[0] not in taken else AMBIGUOUS
            taken.add(rows[item])
    is_face = np.isfinite(boxes[:, 2])
    notes = _notes(
        table, [name for name, face in zip(names, is_face, strict=True) if face], rows[is_face], "faces"
    )
    return Joined(np.where(is_face, rows, UNMATCHED), notes + unused_rows(table, rows))


def imported_values(
    faces: pd.DataFrame, table: QualityTable, columns: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """For each face the ``columns`` of the table, or all of its numeric ones, and notes on the join."""
    columns = list(columns) or table.numeric_columns()
    joined = join_faces(table, faces)
    return pd.DataFrame(joined.take(table.values(columns)), faces.index, columns), joined.notes


def unused_rows(table: QualityTable, rows: NDArray[np.intp]) -> list[str]:
    """Notes on the table's images that nothing was joined to, if there are any."""
    images = table.rows["image"]
    unused, measured = ~images.isin(images.iloc[rows[rows >= 0]]), table.rows["status"] == Status.OK
    kinds = {"were not used": unused & measured, "have no face or could not be read": unused & ~measured}
    return [
        f"{len(names):,} images in {table.path.name} {words}: {listed(names)}."
        for words, chosen in kinds.items()
        if (names := images[chosen].unique().tolist())
    ]


def _candidates(
    table: QualityTable, names: Sequence[str], frames: NDArray[np.float64]
) -> tuple[list[list[int]], NDArray[np.intp]]:
    """The distinct rows with each item's name and frame, and the code to give an item that has none."""
    wanted, distinct = pd.factorize(np.asarray(names, dtype=object))
    offered, images = pd.factorize(table.rows["image"].to_numpy(object))
    matched = match_names(distinct.tolist(), images.tolist())[wanted]
    their_frames = (
        np.nan_to_num(table.values(["frame"])[:, 0]) if table.has("frame") else np.zeros(len(offered))
    )
    by_frame: dict[tuple[int, float], list[int]] = defaultdict(list)
    by_image: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(~table.rows.duplicated()).tolist():
        by_frame[offered[row], their_frames[row]].append(row)
        by_image[offered[row]].append(row)
    candidates = [
        by_image.get(image, []) if np.isnan(frame) else by_frame.get((image, frame), [])
        for image, frame in zip(matched.tolist(), frames.tolist(), strict=True)
    ]
    return candidates, np.where(matched == AMBIGUOUS, AMBIGUOUS, UNMATCHED)


def _notes(table: QualityTable, names: Sequence[str], rows: NDArray[np.intp], what: str) -> list[str]:
    causes = {
        UNMATCHED: f"are unmatched, with no row in {table.path.name}",
        AMBIGUOUS: f"are ambiguous in {table.path.name} (several rows fit, or one row fits several)",
    }
    notes = []
    for code, cause in causes.items():
        if len(items := np.flatnonzero(rows == code).tolist()):
            notes.append(
                f"{len(items):,} {what} {cause}: {listed(list(dict.fromkeys(names[i] for i in items)))}."
            )
    return notes
