"""Wang and Ji's performance metric f, and the plain measures of identification that it stands in for."""

import numpy as np
from numpy.typing import NDArray

FEWEST_ENTRIES = 5
"""Below this, the spread of the non-matching scores means nothing."""


def normalise(scores: NDArray) -> NDArray[np.float64]:
    """Stretch each query's row of (queries, gallery) scores to [0, 1]."""
    shifted = scores - scores.min(1, keepdims=True).astype(np.float64)
    return shifted / np.maximum(shifted.max(1, keepdims=True), 1e-300)


def log_f(scores: NDArray) -> NDArray[np.float64]:
    """log fᵢ = (S(xᵢ, g₁) − μᵢ) / σᵢ for each row, where μ and σ are those of all but its largest score."""
    rest = np.partition(normalise(scores), -1, axis=1)
    best, rest = rest[:, -1], rest[:, :-1]
    return (best - rest.mean(1)) / np.maximum(rest.std(1), 1e-6)


def mate_ranks(scores: NDArray, mates: NDArray) -> NDArray[np.int64]:
    """The rank, from 1, of each query's own gallery entry. A tie counts against it."""
    return (scores >= scores[np.arange(len(scores)), mates, None]).sum(1)


def cmc(ranks: NDArray, depth: int) -> NDArray[np.float64]:
    """The share of queries whose mate is within the first 1 to ``depth`` ranks; NaN without queries."""
    if not len(ranks):
        return np.full(depth, np.nan)
    return np.bincount(ranks, minlength=depth + 1)[1 : depth + 1].cumsum() / len(ranks)
