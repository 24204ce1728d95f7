from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.table import FaceTable, status_column
from qualipred.ranking import RankedFaces

USUAL = {
    **{"source": "a.mp4", "stream": 0, "frame": 0, "track": 1, "miss": 0.02, "yaw": 0.0, "pitch": 0.0},
    **{
        "x": 0.0,
        "y": 0.0,
        "w": 80.0,
        "h": 100.0,
        "eye_distance_px": 40.0,
        "damaged": False,
        "repeated": False,
    },
    **{"person": "", "review": "", "selected": False, "message": ""},
    **dict.fromkeys(LANDMARK_COLUMNS, 0.0),
}


class Told:
    """A profile whose miss rate is the feature ``miss``."""

    name = recognizer = "told"
    reference = None
    assessor, assessor_identity, feature_names = "builtin", "made-up", ("miss",)

    def check_assessor(self, identity):
        pass

    def threshold(self, fmr):
        return 0.5

    def fnmr_and_range(self, quality, fmr):
        return quality[:, 0], np.zeros(len(quality), bool)

    def predict(self, quality, fmr):
        miss, rare = quality[:, 0], np.full(len(quality), 0.001)
        return SimpleNamespace(fnmr_low=miss, fnmr_high=miss, fmr=rare, fmr_low=rare, fmr_high=rare)


@pytest.fixture
def ranked():
    """Rank made-up faces at 25 frames a second, from the columns that are not as usual. Ids count up."""

    def rank(**columns):
        rows = pd.DataFrame(USUAL | {name: list(values) for name, values in columns.items()})
        rows = rows.assign(time_s=rows["frame"] / 25, status=status_column(np.zeros(len(rows), np.int8)))
        kinds = dict.fromkeys(("source", "person", "review"), "category") | dict.fromkeys(
            ("frame", "track"), "Int32"
        )
        return RankedFaces(FaceTable(rows.astype(kinds), "made-up", ("miss", "yaw", "pitch")), Told())

    return rank
