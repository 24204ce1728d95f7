"""Columns of numbers that name or count things, and so say nothing of quality."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_ALWAYS = {"id", "ids", "uid", "pid", "no", "nr", "idx", "key", "pk", "seq", "serial", "timestamp", "fold"}
_ALWAYS |= {"date", "year"}
_AFTER_A_THING = {"index", "number", "num", "code", "label"}
"""'Row index' counts rows, but 'sharpness index' is a quality."""
_THINGS = {"row", "line", "record", "image", "img", "file", "photo", "picture", "sample", "probe", "frame"}
_THINGS |= {"person", "subject", "identity", "user", "participant", "employee", "applicant", "template"}
_THINGS |= {"case", "exhibit", "camera", "cam", "video", "clip", "session", "batch"}
_FEWEST_VALUES = 8


def is_identifier(name: str, values: NDArray[np.float64]) -> bool:
    """Whether whole numbers have an identifier's heading, or number the rows. None may be missing."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("#", " no"))
    if "timestamp" not in words and not _whole(values):
        return False
    joined = re.fullmatch(rf"({'|'.join(_THINGS)})({'|'.join(_ALWAYS | _AFTER_A_THING)})", "".join(words))
    if joined or (
        words and (words[-1] in _ALWAYS or words[0] == "id" or {*words} <= _THINGS | _AFTER_A_THING)
    ):
        return True
    distinct = len(values) >= _FEWEST_VALUES and len(np.unique(values)) == len(values)
    rising = len(values) >= 3 * _FEWEST_VALUES and (np.diff(values) > 0).all()
    return bool(distinct and (rising or np.ptp(values) < 1.25 * len(values)))


def numbers_subjects(values: NDArray[np.float64], subjects: NDArray[np.object_]) -> bool:
    """Whether each subject has one whole number, which no other has, whatever the column is called."""
    known = np.isfinite(values)
    pairs = pd.DataFrame({"value": values[known], "subject": subjects[known]}).drop_duplicates()
    one_each = not any(pairs[name].duplicated().any() for name in pairs)
    return one_each and _FEWEST_VALUES <= len(pairs) <= known.sum() / 1.5 and _whole(values[known])


def _whole(values: NDArray[np.float64]) -> bool:
    return bool((values % 1 == 0).all())
