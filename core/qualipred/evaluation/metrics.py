"""Error rates of similarity scores, and the calibration of predictions. NaN is a failed comparison."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import thresholds_at
from qualipred.performance.measures import area_under_roc, equal_error_rate, likelihood_ratio_cost


def _tallies(mated: ArrayLike, non_mated: ArrayLike) -> tuple[Array, Array, Array]:
    """The distinct scores, rising, and how many mated and non-mated comparisons gave each."""
    first, second = np.ravel(mated), np.ravel(non_mated)
    if not first.size or not second.size:
        raise InputError("An error rate needs both mated and non-mated scores.")
    scores = np.concatenate([first, second]).astype(np.float64)
    values, codes = np.unique(np.where(np.isnan(scores), -np.inf, scores), return_inverse=True)
    tallies = [
        np.bincount(part, minlength=len(values)).astype(np.float64) for part in np.split(codes, [first.size])
    ]
    return values, tallies[0], tallies[1]


def roc(mated: ArrayLike, non_mated: ArrayLike) -> tuple[Array, Array, Array]:
    """FMR, FNMR and the threshold at every distinct score, strictest first."""
    values, genuine, impostor = _tallies(mated, non_mated)
    matched = np.isfinite(values[::-1])
    fmr = np.r_[0, impostor[::-1].cumsum()[matched] / impostor.sum()]
    fnmr = 1 - np.r_[0, genuine[::-1].cumsum()[matched] / genuine.sum()]
    return fmr, fnmr, np.r_[np.inf, values[::-1][matched]]


def fnmr_at(mated: ArrayLike, non_mated: ArrayLike, fmr: float) -> float:
    return float(1 - np.mean(np.asarray(mated) >= thresholds_at(non_mated, [fmr])[0]))


def eer(mated: ArrayLike, non_mated: ArrayLike) -> float:
    return float(equal_error_rate(*_tallies(mated, non_mated)[1:]))


def auc(mated: ArrayLike, non_mated: ArrayLike) -> float:
    return float(area_under_roc(*_tallies(mated, non_mated)[1:]))


def cllr(mated: ArrayLike, non_mated: ArrayLike) -> float:
    """The cost in bits of scores that are natural log-likelihood-ratios."""
    values, genuine, impostor = _tallies(mated, non_mated)
    return float(likelihood_ratio_cost(genuine, impostor, values.clip(-700, 700)))


def tenths(predicted: Array) -> NDArray[np.intp]:
    """The tenth of the probes, sorted by prediction, that each is in. Equal predictions stay together."""
    edges = np.quantile(predicted, np.arange(1, 10) / 10)
    return np.unique(np.searchsorted(edges, predicted, side="right"), return_inverse=True)[1]


def calibration_error(predicted: ArrayLike, errors: ArrayLike, trials: ArrayLike | None = None) -> float:
    """The mean of |predicted − observed| rate over tenths of the probes, sorted by prediction."""
    rates, errors = np.asarray(predicted, dtype=np.float64), np.asarray(errors, dtype=np.float64)
    weights = np.ones(len(rates)) if trials is None else np.asarray(trials, dtype=np.float64)
    rates, errors, weights = (values[weights > 0] for values in (rates, errors, weights))
    bins = tenths(rates)
    gaps = np.abs(np.bincount(bins, rates * weights - errors)) / np.bincount(bins, weights)
    return float(np.average(gaps, weights=np.bincount(bins)))
