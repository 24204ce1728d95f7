"""The default method: a penalised logistic spline in the features, and a rising curve that calibrates it.

docs/profiles.md gives its equations, and docs/results.md what each part adds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array
from qualipred.performance.counts import Counts, Rate
from qualipred.performance.point_fit import PointFit, fit_points, pooled_errors, useful_terms
from qualipred.performance.region_mixture import Forest, RegionMixture
from qualipred.performance.splines import Basis, Interactions, compact

_MOST_HINGES = 90
_PROBES_A_KNOT = 50
_ERRORS_AN_INTERACTION = 12
"""With fewer, some product would explain a handful of errors by chance, and then extrapolate wildly."""


@dataclass(frozen=True)
class Terms:
    """The terms of the index of difficulty: a constant, the features, their hinges, then interactions."""

    basis: Basis
    interactions: Interactions

    def expand(self, quality: Array) -> Array:
        return np.concatenate([self.basis.expand(quality), self.interactions.expand(quality)])

    def weighted(self, weights: Array, quality: Array) -> Array:
        """``weights @ expand(quality)``, in a fraction of the time."""
        splines, interactions = weights[:, : self.counts[0]], weights[:, self.counts[0] :]
        return self.basis.weighted(splines, quality) + self.interactions.weighted(interactions, quality)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Of the splines' terms, and of the interactions'."""
        return len(self.basis.groups()), len(self.interactions.groups())

    def groups(self) -> NDArray[np.intp]:
        splines = self.basis.groups()
        return np.r_[splines, self.interactions.groups() + splines.max() + 1]


@dataclass(frozen=True)
class RateModel:
    """FNMR or FMR at every operating point, from standardised quality."""

    terms: Terms
    kept: tuple[int, ...]
    corrections: tuple[PointFit, ...]
    """One for each operating point."""
    reach: float
    """Standard errors to each end of the 95% interval: Student's t for the number of subjects."""
    expectation: RegionMixture | None = None
    """In a profile of release 0.1.0, this mixture's logit is a further term, after the constant."""

    def estimate(self, quality: Array, points: Sequence[int], bounds: bool) -> Array:
        fits = [self.corrections[point] for point in points]
        if not bounds:
            indices = self._weighted(np.array([fit.coefficients for fit in fits]), quality)
            return np.array([[fit.rate(index)] for fit, index in zip(fits, indices, strict=True)])
        sums = (self._weighted(np.vstack([fit.coefficients, fit.spread]), quality) for fit in fits)
        return np.array(
            [fit.interval(each[0], each[1:], self.reach) for fit, each in zip(fits, sums, strict=True)]
        )

    def _weighted(self, of_kept: Array, quality: Array) -> Array:
        """Sums (m, n) of the kept terms, by weights (m, kept)."""
        weights = np.zeros((len(of_kept), sum(self.terms.counts) + bool(self.expectation)))
        weights[:, list(self.kept)] = of_kept
        if not self.expectation:
            return self.terms.weighted(weights, quality)
        others = self.terms.weighted(np.delete(weights, 1, axis=1), quality)
        return others + weights[:, 1:2] * self.expectation.logits(quality)


@dataclass(frozen=True)
class DefaultModel:
    fnmr: RateModel
    fmr: RateModel
    method: Literal["default"] = "default"
    mixture: RegionMixture | None = None
    """It describes the regions' FNMR in the paper's terms, for an analyst. No prediction uses it."""

    def estimate(self, quality: Array, rate: Rate, points: Sequence[int], bounds: bool = True) -> Array:
        """(points, 3, n): the rate, its lower and its upper bound. Without ``bounds``, (points, 1, n)."""
        return (self.fnmr if rate == "fnmr" else self.fmr).estimate(quality, points, bounds)


def fit_rate(quality: Array, counts: Counts, rate: Rate, main: int, rng: np.random.Generator) -> RateModel:
    """Fit one rate on standardised ``quality``. Its terms are chosen at the operating point ``main``."""
    from scipy.special import stdtrit

    used = np.flatnonzero(counts.of(rate)[1])
    quality, counts = quality[used], counts[used]
    errors, trials = counts.of(rate)[0], counts.of(rate)[1].astype(np.float64)
    subjects, pooled = counts.subject_codes(), pooled_errors(errors, main)
    probes, width = quality.shape

    knots = int(np.clip(min(_MOST_HINGES // width, probes // _PROBES_A_KNOT), 3, 10))
    bumps = 4 if probes <= 2000 else 7 if probes <= 10_000 else 10
    affordable = int(min(pooled.sum(), (trials - pooled).sum()) // _ERRORS_AN_INTERACTION)
    interacting = Forest.grow(quality, pooled, trials, rng).features[:affordable]
    design = Terms(Basis.at_quantiles(quality, knots), Interactions.among(quality, interacting, bumps))
    terms, groups = compact(design.expand(quality)), design.groups()
    kept, fit = useful_terms(terms, groups, pooled, trials, subjects, always=1 + width)
    fits = fit_points(compact(terms[kept]), groups[kept], errors, trials, subjects, main, fit)
    reach = float(stdtrit(max(len(np.unique(subjects)) - 1, 1), 0.975))
    return RateModel(design, tuple(kept.tolist()), fits, reach)
