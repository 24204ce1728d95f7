"""Labels for faces that a person can type, such as s1f362x459y298: source, frame and middle.

Unlike a face's id, its label is the same in whatever order the workers finished.
"""

import re

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.status import FACE_STATUSES


def face_labels(table: pd.DataFrame) -> list[str]:
    """Each row's label, which is empty for a row that is no face."""
    middle = table["x"] + table["w"] / 2, table["y"] + table["h"] / 2
    places = table["source_id"] + 1, table["frame"], *middle
    columns = (column.fillna(0).to_numpy(float).round().astype(int).tolist() for column in places)
    named = zip(table["status"].isin(FACE_STATUSES).tolist(), *columns, strict=True)
    return [f"s{source}f{frame}x{x}y{y}" if is_face else "" for is_face, source, frame, x, y in named]


def face_at(faces: pd.DataFrame, label: str) -> int:
    """The face under the label's point, which still finds it after a later scan has shifted its box."""
    if not (parts := re.fullmatch(r"s(\d+)f(\d+)x(-?\d+)y(-?\d+)", label.strip().lower())):
        raise InputError(f"'{label}' names no face. Take a label such as s1f362x459y298 from the ranking.")
    source, frame, x, y = map(int, parts.groups())
    near = faces[(faces["source_id"] == source - 1) & faces["frame"].eq(frame).fillna(False)]
    away = np.maximum(abs((x - near["x"]) / near["w"] - 0.5), abs((y - near["y"]) / near["h"] - 0.5))
    if not away.min() <= 0.5:
        raise InputError(f"The case has no face at {x}, {y} in frame {frame} of source {source}.")
    return int(away.idxmin())
