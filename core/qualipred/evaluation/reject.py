"""Error-versus-reject curves (Dutta et al., section 4.4) at a fixed threshold, and the ranking gap."""

import numpy as np
from numpy.typing import ArrayLike

from qualipred.performance.arrays import Array, rounded
from qualipred.performance.evidence import RejectCurve

PARTIAL_LIMIT = 0.2
_SHOWN = np.arange(96) / 100


def _steps(badness: Array, errors: Array, trials: Array) -> tuple[Array, Array]:
    """The shares of comparisons at which whole ties have gone, and the error of what then remains."""
    ties = np.unique(-badness, return_inverse=True)[1]
    kept_errors, kept = (np.bincount(ties, values)[::-1].cumsum()[::-1] for values in (errors, trials))
    return 1 - kept / kept[0], kept_errors / kept


def _oracle(errors: Array, trials: Array) -> tuple[Array, Array]:
    """Knowing the answer, it has no need to discard equals together."""
    return _steps(np.argsort(np.argsort(errors / trials, kind="stable")).astype(np.float64), errors, trials)


def _area(discarded: Array, error: Array, limit: float) -> float:
    return float(np.diff(np.minimum(np.r_[discarded, 1], limit)) @ error)


def reject_curve(
    badness: ArrayLike, errors: ArrayLike, trials: ArrayLike | None = None, limit: float = PARTIAL_LIMIT
) -> RejectCurve:
    """Discard probes from the highest ``badness`` down, NaN first. Each has ``errors`` out of ``trials``.

    Ties go together: the curve is a staircase that falls only once the whole tie has been discarded.
    """
    order, wrong = np.asarray(badness, dtype=np.float64), np.asarray(errors, dtype=np.float64)
    weights = np.ones(len(order)) if trials is None else np.asarray(trials, dtype=np.float64)
    order, wrong, weights = (values[weights > 0] for values in (order, wrong, weights))
    curves = _steps(np.where(np.isnan(order), np.inf, order), wrong, weights), _oracle(wrong, weights)
    area, best = (_area(*curve, limit) for curve in curves)
    chance = limit * wrong.sum() / weights.sum()
    error, oracle = (rounded(rates[np.searchsorted(at, _SHOWN + 1e-12) - 1], 5) for at, rates in curves)
    gap = (area - best) / (chance - best) if chance - best > 1e-9 * chance else None
    return RejectCurve(_SHOWN, error, oracle, area, gap)


def ranking_gap(badness: ArrayLike, errors: ArrayLike, trials: ArrayLike | None = None) -> float:
    """The area above the oracle's curve over that of chance, to 20% discarded. NaN without errors."""
    gap = reject_curve(badness, errors, trials).gap
    return np.nan if gap is None else float(gap)
