"""A threshold that follows each face's quality, to hold a set FMR (Dutta et al., section 1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array, expit, logit
from qualipred.performance.counts import OperatingPoints
from qualipred.performance.profile import Prediction, Profile


@dataclass(frozen=True)
class AdaptiveThresholds:
    threshold: Array
    """Each face's threshold, in the recognizer's own units."""
    fnmr: Array
    """Predicted at that threshold."""
    held: NDArray[np.bool_]
    """False where the face is outside the range, or no threshold that the profile knows reaches the FMR."""


def interpolate_rows(at: Array, xs: Array, ys: Array) -> Array:
    """``np.interp`` for each row: ``at`` (n,) on rising ``xs`` (n, points), level beyond the ends."""
    rows = np.arange(len(at))
    left = ((xs <= at[:, None]).sum(axis=1) - 1).clip(0, xs.shape[1] - 2)
    x0, x1, y0, y1 = xs[rows, left], xs[rows, left + 1], ys[rows, left], ys[rows, left + 1]
    return y0 + (y1 - y0) * ((at - x0) / np.maximum(x1 - x0, 1e-12)).clip(0, 1)


def adaptive_thresholds(profile: Profile, quality: ArrayLike, fmr: float | None = None) -> AdaptiveThresholds:
    return thresholds_from_roc(
        profile.roc(quality), profile.points, profile.default_fmr if fmr is None else fmr
    )


def thresholds_from_roc(roc: Prediction, points: OperatingPoints, fmr: float) -> AdaptiveThresholds:
    """Read each face's predicted ROC at ``fmr``, which may lie between the operating points.

    A face outside the range has no validated ROC, so it gets the stricter of that and the fixed threshold.
    """
    if len(points) < 2 or not points.fmrs[0] <= fmr <= points.fmrs[-1]:
        raise InputError(
            f"An adaptive threshold needs operating points on both sides of FMR {fmr:g}, "
            f"and the profile has {', '.join(f'{known:g}' for known in points.fmrs)}."
        )
    outside = roc.outside_range[:, 0]
    similarities = np.broadcast_to(points.similarities, roc.fmr.shape)
    fixed = np.interp(logit(fmr), logit(points.fmrs), points.similarities)
    chosen = interpolate_rows(np.full(len(outside), logit(fmr)), logit(roc.fmr), similarities)
    chosen = np.where(outside, np.fmax(chosen, fixed), chosen)
    fnmr = expit(interpolate_rows(-chosen, -similarities, logit(roc.fnmr)))
    return AdaptiveThresholds(points.sign * chosen, fnmr, ~outside & (roc.fmr[:, 0] <= fmr))
