"""The default method at one operating point: an index of difficulty, its curve to a rate, and an interval.

The symbols are those of docs/profiles.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, expit, rounded
from qualipred.performance.splines import Basis, LogisticFit, fit_logistic

_LEAST_SLOPE = 0.1
"""The curve never levels, so that the best faces stay in order where errors are too rare to count."""
_NEIGHBOUR_WEIGHT = 0.6
"""What the errors at the next operating point count for, beside those at this one."""
_CURVE_KNOTS = 6
_MOST_DIRECTIONS = 16
"""Of the coefficients' covariance, which would otherwise be most of a profile's size and time."""
_LEAST_FREEDOM = 0.15
"""A group of terms that the penalties have shrunk below this many parameters is dropped."""
_UNSEEN_TERMS = 4
"""Terms dropped for want of evidence are not known to be zero. The interval allows for this many."""
_ERRORS_TO_MEASURE = 30
"""Doddington's rule: it takes 30 errors to know a rate to within a third."""


@dataclass(frozen=True)
class PointFit:
    coefficients: Array
    """(terms,): β, from the terms to the index of difficulty η."""
    spread: Array
    """(directions, terms): the index's variance is the squared length of this times the terms."""
    curve: Array
    """(3, knots): the index, the logit of the rate there, and the variance that ``spread`` leaves out."""
    resolution: float
    """A rate below this cannot be told from zero with the trials that there were."""

    def rate(self, index: Array) -> Array:
        return expit(np.interp(index, self.curve[0], self.curve[1]))

    def interval(self, index: Array, projected: Array, reach: float) -> Array:
        """The rate and its bounds at ``reach`` standard errors, (3, n), given ``spread`` times the terms."""
        knots, logits, variances = self.curve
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
    weights = _NEIGHBOUR_WEIGHT ** np.abs(np.arange(len(totals)) - point) * np.minimum(
        1, totals[point] / totals
    )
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
    fit = fit_logistic(terms, smoothed, trials, subjects, groups, adapt=6)
    for _ in range(2):
        useful = (kept < always) | (fit.freedom[groups[kept]] > _LEAST_FREEDOM)
        kept, start = kept[useful], fit.coefficients[useful]
        fit = fit_logistic(
            terms[kept], smoothed, trials, subjects, groups[kept], fit.penalties, start, adapt=4
        )
    return kept, fit


def fit_points(
    terms: Array,
    groups: NDArray[np.intp],
    errors: NDArray[np.int64],
    trials: Array,
    subjects: NDArray[np.intp],
    main: int,
    main_fit: LogisticFit,
) -> tuple[PointFit, ...]:
    """A fit for each column of ``errors``, started from its neighbour's on the side of ``main``."""
    fits = {main: main_fit}
    for point in sorted(range(errors.shape[1]), key=lambda point: abs(point - main))[1:]:
        smoothed = _with_prior(pooled_errors(errors, point), trials, 0.5)
        near = fits[point - int(np.sign(point - main))]
        fits[point] = fit_logistic(
            terms, smoothed, trials, subjects, groups, near.penalties, near.coefficients, adapt=2
        )
    moments = (terms @ terms.T).astype(np.float64) / terms.shape[1]
    return tuple(
        _calibrated(fits[point], terms, moments, errors[:, point], trials, subjects)
        for point in range(errors.shape[1])
    )


def _with_prior(errors: NDArray[np.number], trials: Array, weight: float) -> Array:
    """Share ``weight`` errors and as many successes among all trials: Jeffreys' prior when it is a half."""
    total = trials.sum()
    return (errors + weight * trials / total) * total / (total + 2 * weight)


def _calibrated(
    fit: LogisticFit,
    terms: Array,
    moments: Array,
    errors: NDArray[np.int64],
    trials: Array,
    subjects: NDArray[np.intp],
) -> PointFit:
    coefficients = rounded(fit.coefficients)
    index = (coefficients.astype(terms.dtype) @ terms).astype(np.float64)
    basis = Basis.at_quantiles(index[:, None], _CURVE_KNOTS)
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
    left_out = max(effects[:-_MOST_DIRECTIONS].sum(), 0)
    rates = expit(np.interp(index, knots, rising))
    left_out += _UNSEEN_TERMS / (1 + trials @ (rates * (1 - rates)) / max(fit.dispersion, 1))
    curve = np.stack([knots, rising, variances + left_out])
    return PointFit(
        coefficients, spread.round(5), rounded(curve, 8), min(_ERRORS_TO_MEASURE / float(trials.sum()), 0.5)
    )
