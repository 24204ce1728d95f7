"""Observed against predicted performance for pools of probes (Dutta et al., section 4.4)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, rounded
from qualipred.performance.counts import Counts, Rate
from qualipred.performance.evidence import Pool
from qualipred.performance.profile import Prediction
from qualipred.performance.regions import credible_interval

LEAST_POOL_SUBJECTS = 30
"""A pool with fewer is shown, but not counted for or against a profile."""


def observed_rate(counts: Counts, rate: Rate) -> Array:
    """(3, points): the rate and its credible interval (equation 8).

    One subject's trials are not independent, so the counts are first divided by the design effect: the
    variance of the rate between subjects over the binomial variance.
    """
    errors, trials = counts.of(rate)
    total = trials.sum()
    if not total:
        return np.full((3, errors.shape[1]), np.nan)
    observed = errors.sum(axis=0) / total
    subjects = counts.subject_codes()
    residuals = np.array(
        [np.bincount(subjects, column) for column in (errors - trials[:, None] * observed).T]
    )
    people = residuals.shape[1]
    between = (residuals**2).sum(axis=1) * people / max(people - 1, 1)
    effective = total / np.maximum(between / np.maximum(total * observed * (1 - observed), 1e-12), 1)
    low, high = credible_interval(observed * effective, effective)
    return np.stack([observed, np.minimum(low, observed), np.maximum(high, observed)])


def predicted_rate(prediction: Prediction, counts: Counts, rate: Rate) -> Array:
    """(3, points): the mean of the probes' predictions and of their bounds, each weighted by its trials."""
    trials = counts.of(rate)[1]
    if not trials.any():
        return np.full((3, prediction.fnmr.shape[1]), np.nan)
    return np.average(prediction.of(rate), axis=1, weights=trials)


def compare_pools(
    prediction: Prediction, counts: Counts, pools: Mapping[str, NDArray[np.bool_]]
) -> list[Pool]:
    """``prediction`` is a whole ROC for each probe. Probes outside the range have no estimate to test."""
    compared = []
    for name, chosen in pools.items():
        rows = chosen & ~prediction.outside_range[:, 0]
        if rows.any():
            part, predicted = counts[rows], prediction[rows]
            compared.append(
                Pool(
                    name,
                    len(part),
                    len(np.unique(part.subjects)),
                    rounded(observed_rate(part, "fnmr"), 5),
                    rounded(predicted_rate(predicted, part, "fnmr"), 5),
                    rounded(observed_rate(part, "fmr"), 5),
                    rounded(predicted_rate(predicted, part, "fmr"), 5),
                )
            )
    return compared


def agrees(pool: Pool, point: int, rate: Rate = "fnmr") -> bool:
    """Whether the observed rate, give or take its own sampling error, reaches the predicted interval."""
    _, seen_low, seen_high = getattr(pool, f"observed_{rate}")[:, point]
    _, low, high = getattr(pool, f"predicted_{rate}")[:, point]
    return not (seen_low > high or seen_high < low)


def range_pools(name: str, values: Array, parts: int) -> dict[str, NDArray[np.bool_]]:
    """Pools of equal size along one quantity, or one for each value where it has few."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) <= 2 * parts:
        return {f"{name} {value:.4g}": values == value for value in distinct}
    edges = np.unique(np.nanquantile(values, np.linspace(0, 1, parts + 1)))
    bins = np.searchsorted(edges[1:-1], values, side="right")
    return {
        f"{name} {edges[index]:.3g} to {edges[index + 1]:.3g}": (bins == index) & np.isfinite(values)
        for index in range(len(edges) - 1)
    }
