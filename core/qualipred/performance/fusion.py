"""Fusion of several recognizers, each weighted by its predicted performance (Dutta et al., section 1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import OperatingPoints
from qualipred.performance.profile import Profile


@dataclass(frozen=True)
class Fusion:
    scores: Array
    """Similarities on which a non-mated pair is about standard normal."""
    weights: Array
    """(probes, recognizers), never negative."""


def normalised_scores(points: OperatingPoints, scores: ArrayLike) -> Array:
    """Put scores on one scale: the normal deviate of the FMR that a threshold there would give.

    Beyond the operating points the scale goes on at its mean slope.
    """
    from scipy.special import ndtri

    thresholds, first = np.unique(points.similarities, return_index=True)
    if len(thresholds) < 2:
        raise InputError("Fusion needs profiles with at least two distinct thresholds, to compare scales.")
    deviates = -ndtri(np.array(points.fmrs))[first]
    similarities = points.sign * np.asarray(scores, dtype=np.float64)
    beyond = similarities - similarities.clip(thresholds[0], thresholds[-1])
    return np.interp(similarities, thresholds, deviates) + beyond * np.ptp(deviates) / np.ptp(thresholds)


def separation(profile: Profile, quality: ArrayLike) -> Array:
    """d′ (n,) of each face's predicted ROC, averaged over the operating points where it is best determined.

    It is NaN for a face with missing values.
    """
    from scipy.special import ndtri

    roc = profile.roc(quality)
    fnmr, fmr = roc.fnmr.clip(1e-4, 1 - 1e-4), roc.fmr.clip(1e-6, 1 - 1e-6)
    information = fnmr * (1 - fnmr)
    return ((-ndtri(fmr) - ndtri(fnmr)) * information).sum(axis=1) / information.sum(axis=1)


def fuse(
    profiles: Sequence[Profile],
    qualities: Sequence[ArrayLike],
    scores: Sequence[ArrayLike],
    probe: NDArray[np.integer] | None = None,
) -> Fusion:
    """Fuse each recognizer's ``scores``, given the probes' quality in the features of each one's profile.

    Scores are (probes, references) matrices, or lists of comparisons whose ``probe`` indexes the quality
    rows. Normal scores that are d′ apart are best summed with weights R⁻¹d′, where R is the recognizers'
    correlation, so that two which make the same mistakes do not count twice. A failed comparison counts as a
    typical non-mated one.
    """
    from scipy.optimize import nnls

    normal = np.array([normalised_scores(p.points, each) for p, each in zip(profiles, scores, strict=True)])
    failed = np.isnan(normal)
    normal[failed] = 0
    correlation = _impostor_correlation(normal.reshape(len(profiles), -1))
    apart = np.array([separation(p, each) for p, each in zip(profiles, qualities, strict=True)]).T
    typical = np.array([separation(profile, profile.support.typical)[0] for profile in profiles])
    apart = np.maximum(np.where(np.isnan(apart), typical, apart), 1e-3)
    root = np.linalg.cholesky(correlation)
    weights = np.array([nnls(root.T, target)[0] for target in np.linalg.solve(root, apart.T).T])
    weights /= np.sqrt(np.einsum("na,ab,nb->n", weights, correlation, weights))[:, None]
    spread = weights.T[:, :, None] if probe is None else weights.T[:, probe]
    return Fusion(np.where(failed.all(axis=0), np.nan, (spread * normal).sum(axis=0)), weights)


def _impostor_correlation(normal: Array) -> Array:
    """Of the comparisons that look non-mated, which needs no labels. With too few, assume independence."""
    identity = np.eye(len(normal))
    ordinary = normal[:, :: max(normal.shape[1] // 200_000, 1)]
    ordinary = ordinary[:, ordinary.max(axis=0) < 4]
    if ordinary.shape[1] < 100 or not ordinary.std(axis=1).all():
        return identity
    return 0.98 * np.corrcoef(ordinary).clip(-1, 1) + 0.02 * identity
