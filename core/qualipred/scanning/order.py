"""The order in which units are scanned: likely stretches of all sources first. It changes no result."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BUSY_RATIOS = (1.2, 2.0)
"""How many times a source's quiet rate of data marks a stretch as busy, and as very busy."""
_ROUNDS = (1 / 16, 1 / 4)
"""Every source gets each of these shares of its units done before any gets more."""
_SOURCES_IN_TURN = 8
"""A worker keeps the indexes of only so many videos, with room to spare."""


def spread(count: int) -> NDArray[np.intp]:
    """The numbers below ``count``, so that every start of the list covers their range evenly."""
    return np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1, kind="stable")


def likely_first(bytes_a_frame: ArrayLike) -> NDArray[np.intp]:
    """An order of a video's stretches. Movement costs an encoder data, so the busiest come first."""
    rates = np.asarray(bytes_a_frame, float)
    evenly = spread(len(rates))
    busyness = np.digitize(rates / max(np.quantile(rates, 0.25), 1), _BUSY_RATIOS)
    return evenly[np.argsort(-busyness[evenly], kind="stable")]


def priority(source_number: int, share: float) -> float:
    """Lower goes first. ``share`` is how much of the source's work comes before this task."""
    turn = source_number // _SOURCES_IN_TURN
    return 1 + sum(share >= limit for limit in _ROUNDS) + (turn + share) / (turn + share + 1)
