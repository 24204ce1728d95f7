"""Lasting track numbers. Tracks are linked afresh from the stored faces, so each number is tied to faces."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.packing import pack_arrays, unpack_arrays
from qualipred.faces.spilling import gathered
from qualipred.faces.table import BOX_COLUMNS, rows_of_ids

_PLACE = ["source_id", "frame"]
_SAME_FACE_WIDTHS = 0.35


def pack_anchors(table: pd.DataFrame, above: int) -> bytes:
    """Tie each track above a number to its first face, and to its surest."""
    track, frame = (table[name].to_numpy(np.int32, na_value=0) for name in ("track", "frame"))
    place = table["source_id"].to_numpy(np.int64) << 32 | frame
    first = _least_of_each(track, place, above)
    surest = _least_of_each(track, -table["confidence"].to_numpy(), above)
    rows = pd.unique(np.append(first[np.lexsort((first, place[first]))], surest))
    arrays: dict[str, NDArray] = {"face_id": table.index.to_numpy(np.int64)[rows]}
    arrays |= {"track": track[rows], "source_id": (place[rows] >> 32).astype(np.int32), "frame": frame[rows]}
    boxes = gathered([table[name].to_numpy(np.float32) for name in BOX_COLUMNS], rows)
    return pack_arrays(arrays | dict(zip(BOX_COLUMNS, boxes, strict=True)))


def _least_of_each(track: NDArray[np.int32], values: NDArray, above: int) -> NDArray[np.intp]:
    """For each track above a number, in their order, the first row that has its least value."""
    least = np.empty(track.max() + 1, values.dtype)
    least[track] = values
    np.fmin.at(least, track, values)
    rows = np.flatnonzero((values == least[track]) & (track > above))
    return rows[np.unique(track[rows], return_index=True)[1]]


def unpack_anchors(data: bytes) -> pd.DataFrame:
    return pd.DataFrame(unpack_arrays(data)[0])


def lasting_numbers(
    table: pd.DataFrame, track: NDArray[np.int32], anchors: list[pd.DataFrame]
) -> NDArray[np.int32]:
    """``track`` with the anchored numbers, and with numbers above them all for tracks that have none.

    A number goes to the track that holds its first face, so that a split leaves it with the earlier part.
    After a new scan it follows the surest face. A track with several numbers takes the lowest.
    """
    if not anchors:
        return track
    tied = pd.concat(anchors, ignore_index=True)
    tied["row"] = rows_of_ids(table, tied["face_id"])
    if (superseded := tied["row"] < 0).any():
        successors = _successors(table, tied[superseded])
        tied.loc[successors.index, "row"] = successors
        # A track's first face is often faint, and a new scan may not link it to the rest.
        tied = tied.iloc[np.argsort(superseded & ~tied["track"].duplicated(), kind="stable")]
    found = tied[tied["row"] >= 0].drop_duplicates("track")
    lowest = found["track"].groupby(track[found["row"]]).min()
    number = np.zeros(track.max(initial=0) + 1, np.int32)
    number[track] = -1
    number[lowest.index], number[0] = lowest, 0
    new = np.flatnonzero(number < 0)
    number[new] = tied["track"].max() + 1 + np.arange(len(new))
    return number[track]


def _successors(table: pd.DataFrame, anchors: pd.DataFrame) -> pd.Series:
    """For each anchor that has one, the row of the face that a later scan found in its place."""
    rows = np.flatnonzero(
        table["frame"].isin(anchors["frame"]) & table["source_id"].isin(anchors["source_id"])
    )
    near = table[[*_PLACE, *BOX_COLUMNS]].iloc[rows].assign(now=rows)
    pairs = anchors.reset_index().merge(near, on=_PLACE, suffixes=("", "_now"))
    moved = np.abs(pairs[list(BOX_COLUMNS)].to_numpy() - pairs[[f"{n}_now" for n in BOX_COLUMNS]].to_numpy())
    pairs["moved"] = moved.max(axis=1) / pairs["w"]
    same = pairs[pairs["moved"] < _SAME_FACE_WIDTHS].sort_values("moved").drop_duplicates("index")
    return same.set_index("index")["now"]
