"""What a gallery's scores against itself, the perfect-recognition similarity scores, say about it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from qualipred.gallery.metric import log_f

_MAD_TO_DEVIATION = 1.4826
# Unrelated faces have a heavier tail than a Gaussian, for look-alikes exist.
_CHANCE_DUPLICATES = 0.01


@dataclass(frozen=True)
class Intrinsic:
    log_f: NDArray[np.float64]
    """Of each entry as its own query. A low one stands out least from the other people."""
    nearest: NDArray[np.int64]
    """Each entry's most similar other entry."""
    duplicates: NDArray[np.int64]
    """(pairs, 2) entries too alike to be two people, the likeliest first."""
    duplicate_z: NDArray[np.float64]

    @property
    def mean_log_f(self) -> float:
        """The gallery's intrinsic performance. A mean of f itself would be that of its one best entry."""
        return float(self.log_f.mean())


def intrinsic_performance(perfect: NDArray) -> Intrinsic:
    """Analyse (gallery, gallery) scores, each entry against itself included."""
    count = len(perfect)
    others = perfect[~np.eye(count, dtype=bool)].reshape(count, -1)
    centre = np.median(others, axis=1, keepdims=True)
    spread = _MAD_TO_DEVIATION * np.median(abs(others - centre), axis=1, keepdims=True)
    # In a small gallery one entry's spread may be tiny by chance.
    z = (perfect - centre) / np.maximum(spread, max(np.median(spread), 1e-12))
    np.fill_diagonal(z, -np.inf)
    mutual = np.triu(np.minimum(z, z.T))
    pairs = np.argwhere(mutual > -ndtri(_CHANCE_DUPLICATES / (count * (count - 1) / 2)))
    pairs = pairs[np.argsort(-mutual[pairs[:, 0], pairs[:, 1]], kind="stable")]
    return Intrinsic(log_f(perfect), z.argmax(1), pairs, mutual[pairs[:, 0], pairs[:, 1]].astype(float))
