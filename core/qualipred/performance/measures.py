"""EER, AUC and Cllr as other choices of r (Dutta et al., section 3).

They are computed from histograms of scores, so a bootstrap of a region is one matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, expit, logit
from qualipred.performance.mixture import Mixture
from qualipred.performance.regions import Members
from qualipred.performance.splines import fit_logistic

MEASURES = ("eer", "auc", "cllr")
_BINS = 64


def equal_error_rate(mated: Array, non_mated: Array) -> Array:
    """Where FNMR meets FMR, interpolated. Both are counts (..., bins) in order of rising similarity."""
    fnmr, fmr = _cumulative(mated), 1 - _cumulative(non_mated)
    after = (fnmr >= fmr).argmax(axis=-1)[..., None]
    (miss_0, miss_1), (false_0, false_1) = (
        [np.take_along_axis(rates, after + step, axis=-1)[..., 0] for step in (-1, 0)]
        for rates in (fnmr, fmr)
    )
    return miss_0 + (miss_1 - miss_0) * (false_0 - miss_0) / (miss_1 - miss_0 + false_0 - false_1)


def area_under_roc(mated: Array, non_mated: Array) -> Array:
    """The chance that a mated score beats a non-mated one, with a tie counting half."""
    below = _cumulative(non_mated)
    return (np.diff(_cumulative(mated)) * (below[..., 1:] + below[..., :-1]) / 2).sum(axis=-1)


def likelihood_ratio_cost(mated: Array, non_mated: Array, log_ratios: Array) -> Array:
    """Cllr in bits, where ``log_ratios`` (bins,) are each bin's natural log-likelihood-ratio."""
    missed = np.diff(_cumulative(mated)) @ np.logaddexp(0, -log_ratios)
    return (missed + np.diff(_cumulative(non_mated)) @ np.logaddexp(0, log_ratios)) / (2 * np.log(2))


def _cumulative(counts: Array) -> Array:
    summed = counts.cumsum(axis=-1)
    return np.concatenate([np.zeros_like(summed[..., :1]), summed], axis=-1) / summed[..., -1:]


@dataclass(frozen=True)
class Histograms:
    """Each probe's scores in bins of rising similarity."""

    counts: NDArray[np.int64]
    """(probes, non-mated or mated, bins)."""
    edges: Array

    @staticmethod
    def edges_for(mated: Array, non_mated: Array) -> Array:
        """Edges that resolve both distributions, and most finely the tails where they meet."""
        levels = np.linspace(0, 1, _BINS // 2 + 1)[1:-1] ** 2
        sample = non_mated[:: max(len(non_mated) // 500_000, 1)]
        return np.unique(np.concatenate([np.nanquantile(mated, levels), np.nanquantile(sample, 1 - levels)]))

    def log_ratios(self) -> Array:
        """One logistic calibration of all the scores, blind to quality: what a lab would report."""
        non_mated, mated = self.counts.sum(axis=0) / self.counts.sum(axis=(0, 2))[:, None] * 1000
        middles = np.concatenate([self.edges[:1], (self.edges[1:] + self.edges[:-1]) / 2, self.edges[-1:]])
        terms = np.stack([np.ones(len(middles)), (middles - middles.mean()) / (middles.std() or 1)])
        bins = np.arange(len(middles))
        fit = fit_logistic(terms, mated, mated + non_mated, bins, np.arange(2), np.array([1e-3, 1e-3]))
        return fit.coefficients @ terms

    def bootstrap(
        self,
        name: str,
        regions: Sequence[Members],
        subjects: NDArray[np.intp],
        draws: int,
        rng: np.random.Generator,
    ) -> Array:
        """A Bayesian bootstrap by subject of the measure in each region: (regions × draws,)."""
        log_ratios = self.log_ratios()
        functions: dict[str, Callable[[Array, Array], Array]] = {
            "eer": equal_error_rate,
            "auc": area_under_roc,
            "cllr": lambda mated, non_mated: likelihood_ratio_cost(mated, non_mated, log_ratios),
        }
        values = []
        for members in regions:
            people, codes = np.unique(subjects[members], return_inverse=True)
            weights = rng.exponential(size=(draws, len(people)))[:, codes]
            non_mated, mated = (weights @ self.counts[members, kind] for kind in (0, 1))
            values.append(functions[name](mated, non_mated))
        return np.concatenate(values)


@dataclass(frozen=True)
class MeasureModel:
    """f(q, r) for one measure: on its own scale by the paper's method, and on a logit scale by default."""

    name: str
    features: tuple[int, ...]
    mixture: Mixture
    logits: bool

    @property
    def ceiling(self) -> float:
        return _ceiling(self.name)

    @staticmethod
    def to_logits(name: str, values: Array) -> Array:
        return logit((values / _ceiling(name)).clip(1e-4, 1 - 1e-4))

    def from_scale(self, values: Array) -> Array:
        return self.ceiling * expit(values) if self.logits else values.clip(0, self.ceiling)


def _ceiling(name: str) -> float:
    """Cllr has no upper limit, but at 20 bits the scores are of no use whatever."""
    return 20.0 if name == "cllr" else 1.0
