"""When the analyser's own doubt puts a face outside the range.

Doubt is naturally highest for middling faces, so it is judged beside that of other faces of like utility.
It counts only where the face also bears marks: those come from a fault whose harm no average can tell.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, rounded

_FEATURES = ("utility", "doubt", "artefacts")
_USUAL_SHARE = 0.995
_MARKED = 0.1
_FACES_IN_A_BAND = 500
_MOST_BANDS = 12


@dataclass(frozen=True)
class DoubtLimit:
    columns: tuple[int, ...]
    """Those of utility, doubt and artefacts."""
    curve: Array
    """(2, bands): a utility, and the doubt that few faces of that utility exceed."""

    @staticmethod
    def fit(quality: Array, names: Sequence[str]) -> DoubtLimit | None:
        """None for another assessor's features, or for too few faces to tell what is usual."""
        bands = min(len(quality) // _FACES_IN_A_BAND, _MOST_BANDS)
        if bands < 3 or not set(_FEATURES) <= set(names):
            return None
        columns = tuple(map(names.index, _FEATURES))
        ordered = quality[np.argsort(quality[:, columns[0]])][:, columns]
        points = [
            (np.median(band[:, 0]), np.quantile(band[:, 1], _USUAL_SHARE))
            for band in np.array_split(ordered, bands)
        ]
        return DoubtLimit(columns, rounded(np.array(points).T))

    def exceeded(self, quality: Array) -> NDArray[np.bool_]:
        utility, doubt, artefacts = quality[:, self.columns].T
        return (artefacts > _MARKED) & (doubt > np.interp(utility, *self.curve))
