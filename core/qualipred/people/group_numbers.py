"""The ``group`` column: one number for all tracks that are named, or suggested, as one person."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from qualipred.faces.table import rows_of_ids


def group_column(rows: pd.DataFrame, groups: Iterable[Sequence[int]]) -> pd.arrays.IntegerArray:
    """For a table of faces. Each of ``groups`` has a face id for each track, and overrules those before it.

    A group's number is that of its lowest track. Names overrule suggestions: tracks with one name share a
    number, and an unnamed track goes with a name only if its group holds no other.
    """
    track = rows["track"].to_numpy(np.int32, na_value=0)
    label = np.arange(track.max(initial=0) + 1)
    groups = list(groups)
    places = rows_of_ids(rows, [face for group in groups for face in group])
    suggested = len(label) + np.arange(len(groups)).repeat(list(map(len, groups)))
    label[track[places[places >= 0]]] = suggested[places >= 0]
    if "person" in rows:
        name = np.zeros(len(label), np.int64)
        name[track] = np.where(rows["person"] == "", 0, -1 - rows["person"].array.codes.astype(np.int64))
        names = pd.Series(name).where(name < 0).groupby(label)
        only_name = names.transform("min").where(names.transform("nunique") == 1).fillna(0).to_numpy(int)
        label = np.where(name < 0, name, np.where(only_name < 0, only_name, label))
    lowest = pd.Series(np.arange(len(label), dtype=np.int32)).groupby(label).transform("min").to_numpy()
    return pd.arrays.IntegerArray(lowest[track], track == 0)
