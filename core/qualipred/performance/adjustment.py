"""Recalibration: a shift and a stretch of a profile's logits, from a small sample of local data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qualipred.performance.arrays import Z_95, Array, expit, logit
from qualipred.performance.counts import RATES, Counts, Rate
from qualipred.performance.splines import fit_logistic

_PRIOR_PRECISION = np.array([1 / 3.0**2, 1 / 0.25**2])
"""A new site may shift the logits a long way, but it takes much evidence to change their slope."""
_FLOOR = 1e-6
"""Where the paper's method predicts exactly 0 or 1, the logit starts from here."""


def safe_logit(rates: Array) -> Array:
    return logit(rates.clip(_FLOOR, 1 - _FLOOR))


def shifted(logits: Array, variance: Array) -> Array:
    """Rates from moved logits (points, 3 or 1, n), the bounds widened by the move's variance (points, n)."""
    margins = np.sqrt((logits[:, 1:] - logits[:, :1]) ** 2 + Z_95**2 * variance[:, None])
    sides = np.array([[-1], [1]])[: margins.shape[1]]
    return expit(np.concatenate([logits[:, :1], logits[:, :1] + sides * margins], axis=1))


@dataclass(frozen=True)
class Adjustment:
    """For each rate and operating point: logit += shift + stretch × (logit − centre)."""

    sample: str
    centres: Array
    """(rates, points)."""
    coefficients: Array
    """(rates, points, 2): shift and stretch."""
    covariances: Array
    """(rates, points, 2, 2)."""

    @staticmethod
    def fit(predicted: Sequence[Array], counts: Counts, sample: str) -> Adjustment:
        """``predicted`` holds FNMR and FMR, each (probes, points), before any adjustment."""
        shape = (len(RATES), predicted[0].shape[1])
        centres, coefficients, covariances = np.zeros(shape), np.zeros((*shape, 2)), np.zeros((*shape, 2, 2))
        subjects = counts.subject_codes()
        for row, point in np.ndindex(shape):
            errors, trials = (values.astype(np.float64) for values in counts.of(RATES[row]))
            logits = safe_logit(predicted[row][:, point])
            centres[row, point] = np.average(logits, weights=trials)
            terms = np.stack([np.ones(len(logits)), logits - centres[row, point]])
            fit = fit_logistic(
                terms,
                errors[:, point],
                trials,
                subjects,
                np.arange(2),
                _PRIOR_PRECISION,
                np.zeros(2),
                offset=logits,
            )
            # A stretch below −1 would turn the ranking round.
            coefficients[row, point] = np.maximum(fit.coefficients, [-np.inf, -0.9])
            covariances[row, point] = fit.covariance
        return Adjustment(sample, centres, coefficients, covariances)

    def apply(self, rates: Array, rate: Rate, points: Sequence[int]) -> Array:
        """Adjust (points, 3 or 1, n), widening the bounds by the adjustment's own uncertainty."""
        row, points = RATES.index(rate), list(points)
        logits = safe_logit(rates)
        offsets = logits - self.centres[row, points, None, None]
        shift, stretch = self.coefficients[row, points].T[:, :, None, None]
        terms = np.stack([np.ones_like(offsets[:, 0]), offsets[:, 0]])
        variance = np.einsum("apn,pab,bpn->pn", terms, self.covariances[row, points], terms)
        return shifted(logits + shift + stretch * offsets, variance)
