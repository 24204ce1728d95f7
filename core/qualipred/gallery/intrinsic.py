"""What a gallery's scores against itself, the perfect-recognition similarity scores, say about it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.gallery.metric import log_f

_MAD_TO_DEVIATION = 1.4826
_NEIGHBOURS = 10
# Without this limit, the many entries of one person would pass for a crowd.
_CLOSEST_CROWD = 4.5
DUPLICATE_MARGIN = 2.5


@dataclass(frozen=True)
class Intrinsic:
    log_f: NDArray[np.float64]
    """Of each entry as its own query. A low one stands out least from the other people."""
    nearest: NDArray[np.int64]
    """Each entry's most similar other entry."""
    duplicates: NDArray[np.int64]
    """(pairs, 2) entries too alike to be two people, the likeliest first."""
    margins: NDArray[np.float64]
    """The margin of each such pair."""

    @property
    def mean_log_f(self) -> float:
        """The gallery's intrinsic performance. A mean of f itself would be that of its one best entry."""
        return float(self.log_f.mean())


def _margins(perfect: NDArray) -> NDArray[np.floating]:
    """How far each score lies above its two entries' next best, in robust deviations of non-mated scores.

    Look-alikes come in crowds, of one age, sex or camera, so an entry's mean score is a poorer yardstick.
    """
    count = len(perfect)
    others = np.sort(perfect[~np.eye(count, dtype=bool)].reshape(count, -1))
    centre = np.median(others)
    spread = max(_MAD_TO_DEVIATION * np.median(abs(others - centre)), 1e-12)
    neighbours = min(_NEIGHBOURS, 2 + count // 12)
    next_best = np.median(others[:, -1 - neighbours : -1], axis=1, keepdims=True)
    above = (perfect - np.minimum(next_best, centre + _CLOSEST_CROWD * spread)) / spread
    margins = (above + above.T) / 2
    np.fill_diagonal(margins, -np.inf)
    return margins


def intrinsic_performance(perfect: NDArray) -> Intrinsic:
    """Analyse (gallery, gallery) scores, each entry against itself included."""
    margins = _margins(perfect)
    pairs = np.argwhere(np.triu(margins > DUPLICATE_MARGIN))
    pairs = pairs[np.argsort(-margins[tuple(pairs.T)], kind="stable")]
    nearest = np.where(np.eye(len(perfect), dtype=bool), -np.inf, perfect).argmax(1)
    return Intrinsic(log_f(perfect), nearest, pairs, margins[tuple(pairs.T)].astype(float))
