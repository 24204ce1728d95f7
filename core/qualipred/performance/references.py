"""How the reference's quality moves the rates (Dutta et al., section 3, model both images of a pair).

For a probe p and a reference r, at each operating point,

    logit rate(p, r) = logit rate(p) + φ(p)ᵀ W ψ(r),

where rate(p) is against a good photo, φ is a constant, that logit and the probe's summary features, and ψ
is a spline in the reference's. The products are what lets two poor faces match each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.adjustment import safe_logit, shifted
from qualipred.performance.arrays import Array, rounded
from qualipred.performance.counts import RATES, Rate
from qualipred.performance.splines import Basis, LogisticFit, fit_logistic

_LOGIT_UNIT = 4.0
_PRIOR_PRECISION = np.array([0.1, 2.0])
"""Of the constant, and of every other weight."""


@dataclass(frozen=True)
class PairCounts:
    """Errors of one rate, with a row for a probe and some references of like quality."""

    rates: Array
    """(rows, points): the probe's, against a good photo."""
    probe: Array
    reference: Array
    """(rows, summaries), standardised."""
    errors: NDArray[np.int64]
    """(rows, points)."""
    trials: Array
    subjects: NDArray[np.intp]


def _probe_terms(logits: Array, summaries: Array) -> Array:
    """φ: from (n,) and (n, summaries) to (terms, n)."""
    return np.vstack([np.ones(len(logits)), logits / _LOGIT_UNIT, summaries.T])


@dataclass(frozen=True)
class ReferenceModel:
    columns: tuple[int, ...]
    """The profile's summary features."""
    basis: Basis
    weights: Array
    """W: (rates, points, probe terms, reference terms)."""
    covariances: Array
    """(rates, probe terms, reference terms) twice over, at the profile's own operating point."""

    @staticmethod
    def fit(columns: Sequence[int], pairs: Sequence[PairCounts], main: int) -> ReferenceModel:
        """``pairs`` are the mated ones and the non-mated ones."""
        basis = Basis(rounded(np.quantile(pairs[0].reference, [0.25, 0.7], axis=0).T))
        weights, covariances = [], []
        for each in pairs:
            right = basis.expand(each.reference)
            fits: list[LogisticFit] = []
            for point in range(each.errors.shape[1]):
                logits = safe_logit(each.rates[:, point])
                left = _probe_terms(logits, each.probe)
                terms = (left[:, None] * right).reshape(-1, len(logits))
                start = fits[-1].coefficients if fits else np.zeros(len(terms))
                sample = each.errors[:, point], each.trials, each.subjects
                groups = np.minimum(np.arange(len(terms)), 1)
                fits.append(fit_logistic(terms, *sample, groups, _PRIOR_PRECISION, start, offset=logits))
            shape = len(left), len(right)
            weights.append([fit.coefficients.reshape(shape) for fit in fits])
            covariances.append(fits[main].covariance.reshape(*shape, *shape))
        return ReferenceModel(tuple(columns), basis, np.round(weights, 5), np.round(covariances, 7))

    def apply(
        self, rates: Array, rate: Rate, points: Sequence[int], probes: Array, reference: Array
    ) -> Array:
        """Move (points, 3 or 1, n) to one reference. Both sides are rows of all the standardised features."""
        row, right = RATES.index(rate), self.basis.expand(reference[:, self.columns])[:, 0]
        covariance = np.einsum("aibj,i,j->ab", self.covariances[row], right, right)
        moved = []
        for logits, point in zip(safe_logit(rates), points, strict=True):
            left, weights = _probe_terms(logits[0], probes[:, self.columns]), self.weights[row, point] @ right
            # The probe's own interval stretches with its logit, but never closes.
            stretch = max(1 + weights[1] / _LOGIT_UNIT, 0.3)
            centre = logits[0] + weights @ left
            variance = np.maximum(np.einsum("an,ab,bn->n", left, covariance, left), 0)
            moved.append(shifted((centre + stretch * (logits - logits[0]))[None], variance[None])[0])
        return np.array(moved)
