"""From the mixture's expectation to a calibrated rate with an interval, at one operating point.

Regions average over neighbours, so the mixture alone is flatter and coarser than the truth. An additive
spline in each feature gives back that detail, and a rising curve then makes the result a calibrated rate.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, expit, rounded
from qualipred.performance.splines import Basis, LogisticFit, fit_logistic

_LEAST_SLOPE = 0.1
"""The curve never levels, so that the best faces stay in order where errors are too rare to count."""
_MOST_DIRECTIONS = 16
_LEAST_FREEDOM = 0.15
_UNSEEN_TERMS = 4
"""Terms dropped for want of evidence are not known to be zero. The interval allows for this many."""


@dataclass(frozen=True)
class Correction:
    coefficients: Array
    """(terms,): from the basis to an index of difficulty."""
    spread: Array
    """(directions, terms): the index's variance is the squared length of this times the basis."""
    curve: Array
    """(3, knots): the index, the logit of the rate there, and the variance that ``spread`` leaves out."""
    resolution: float
    """A rate below this cannot be told from zero with the trials that there were."""

    def rate(self, terms: Array) -> Array:
        return expit(np.interp(self.coefficients @ terms, self.curve[0], self.curve[1]))

    def interval(self, terms: Array, reach: float) -> Array:
        """The rate and its bounds at ``reach`` standard errors: (3, n)."""
        knots, logits, variances = self.curve
        index = self.coefficients @ terms
        projected = self.spread @ terms
        margin = reach * np.sqrt(np.einsum("dn,dn->n", projected, projected))
        centre, below, above = (np.interp(index + side * margin, knots, logits) for side in (0, -1, 1))
        rest = reach**2 * np.interp(index, knots, variances)
        low = expit(centre - np.sqrt((centre - below) ** 2 + rest))
        high = expit(centre + np.sqrt((above - centre) ** 2 + rest))
        return np.stack(
            [expit(centre), np.minimum(low, 1 - self.resolution), np.maximum(high, self.resolution)]
        )


def pooled_errors(errors: NDArray[np.int64], point: int) -> Array:
    """Errors at ``point`` blended with those at its neighbours, which tell a near miss from an easy match."""
    totals = errors.sum(axis=0) + 0.5
    weights = 0.6 ** np.abs(np.arange(len(totals)) - point) * np.minimum(1, totals[point] / totals)
    return errors @ (weights / weights.sum())


def useful_terms(
    terms: Array,
    groups: NDArray[np.intp],
    errors: Array,
    trials: Array,
    subjects: NDArray[np.intp],
    always: int,
) -> tuple[NDArray[np.intp], LogisticFit]:
    """The first ``always`` terms and those that the errors give evidence for, with a fit on them alone."""
    smoothed, kept = _with_prior(errors, trials, 0.5), np.arange(len(terms))
    fit = fit_logistic(terms, smoothed, trials, subjects, groups, adapt=6, fixed=2)
    for _ in range(2):
        useful = (kept < always) | (fit.freedom[groups[kept]] > _LEAST_FREEDOM)
        kept, start = kept[useful], fit.coefficients[useful]
        fit = fit_logistic(
            terms[kept], smoothed, trials, subjects, groups[kept], fit.penalties, start, adapt=4, fixed=2
        )
    return kept, fit


def fit_corrections(
    terms: Array,
    groups: NDArray[np.intp],
    errors: NDArray[np.int64],
    trials: Array,
    subjects: NDArray[np.intp],
    main: int,
    main_fit: LogisticFit,
    instability: float,
) -> tuple[Correction, ...]:
    """A correction for each column of ``errors``, started from its neighbour's on the side of ``main``.

    ``terms[1]`` is the mixture's logit, and ``instability`` its variance from one fit to the next.
    """
    fits = {main: main_fit}
    for point in sorted(range(errors.shape[1]), key=lambda point: abs(point - main))[1:]:
        smoothed = _with_prior(pooled_errors(errors, point), trials, 0.5)
        near = fits[point - int(np.sign(point - main))]
        fits[point] = fit_logistic(
            terms, smoothed, trials, subjects, groups, near.penalties, near.coefficients, adapt=2, fixed=2
        )
    moments = terms @ terms.T / terms.shape[1]
    return tuple(
        _correction(fits[point], terms, moments, errors[:, point], trials, subjects, instability)
        for point in range(errors.shape[1])
    )


def _with_prior(errors: NDArray[np.number], trials: Array, weight: float) -> Array:
    """Share ``weight`` errors and as many successes among all trials: Jeffreys' prior when it is a half."""
    total = trials.sum()
    return (errors + weight * trials / total) * total / (total + 2 * weight)


def _correction(
    fit: LogisticFit,
    terms: Array,
    moments: Array,
    errors: NDArray[np.int64],
    trials: Array,
    subjects: NDArray[np.intp],
    instability: float,
) -> Correction:
    coefficients = rounded(fit.coefficients)
    index = coefficients @ terms
    basis = Basis.at_quantiles(index[:, None], 6)
    # The index is the offset, so that with little evidence the curve is only a shift.
    # It is fitted on held-out indices, or it would stretch the noise that the penalties have just shrunk.
    centred = basis.expand(fit.held_out[:, None])
    centred[1] -= index.mean()
    link = fit_logistic(
        centred,
        _with_prior(errors, trials, 1.0),
        trials,
        subjects,
        basis.groups(),
        adapt=4,
        offset=fit.held_out,
    )
    knots = np.unique(
        np.concatenate([[index.min() - 20, index.min(), index.max(), index.max() + 20], *basis.knots])
    )
    at_knots = basis.expand(knots[:, None])
    at_knots[1] -= index.mean()
    logits = knots + link.coefficients @ at_knots
    variances = np.einsum("pk,pq,qk->k", at_knots, link.covariance, at_knots)
    variances[0], variances[-1] = variances[1], variances[-2]
    rises = np.maximum(np.diff(logits), _LEAST_SLOPE * np.diff(knots))
    rises[[0, -1]] = np.minimum(rises, np.diff(knots))[[0, -1]]
    rising = np.concatenate([[0], rises.cumsum()])
    rising += np.average(logits - rising, weights=np.r_[0, 1 / (variances[1:-1] + 1e-9), 0])

    # Keep the directions of uncertainty that move the predictions most. The rest becomes a constant.
    values, vectors = np.linalg.eigh(fit.covariance)
    root = vectors * np.sqrt(np.maximum(values, 0))
    effects, directions = np.linalg.eigh(root.T @ moments @ root)
    spread = (root @ directions[:, -_MOST_DIRECTIONS:]).T
    left_out = max(effects[:-_MOST_DIRECTIONS].sum(), 0) + instability * coefficients[1] ** 2
    rates = expit(np.interp(index, knots, rising))
    left_out += _UNSEEN_TERMS / (1 + trials @ (rates * (1 - rates)))
    curve = np.stack([knots, rising, variances + left_out])
    return Correction(coefficients, spread.round(5), rounded(curve, 8), min(30 / float(trials.sum()), 0.5))
