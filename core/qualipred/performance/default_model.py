"""The default method: regions from trees, Jeffreys posteriors, a mixture on [q, logit r], a correction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, logit
from qualipred.performance.correction import Correction, fit_corrections, pooled_errors, useful_terms
from qualipred.performance.counts import Counts, Rate
from qualipred.performance.em import Selection, smooth_mixture
from qualipred.performance.mixture import Mixture
from qualipred.performance.regions import Members, draw_members, draw_rates, totals, tree_regions
from qualipred.performance.splines import Basis, Interactions, fit_logistic
from qualipred.progress import Progress

_TREES = 12
_DRAWS = 4000
_RIDGE = 0.01
_COMPONENTS = (2, 4, 8, 14)
_MOST_MIXTURE_FEATURES = 5


@dataclass(frozen=True)
class RegionMixture:
    """f(q, logit r) over the features that the trees found to matter."""

    features: tuple[int, ...]
    mixture: Mixture

    def logits(self, quality: Array) -> Array:
        return logit(self.mixture.given(quality[:, self.features]).mean_rate())


@dataclass(frozen=True)
class Terms:
    """What a correction is linear in: a constant, the mixture's logit, splines, then interactions."""

    basis: Basis
    interactions: Interactions

    def expand(self, quality: Array, logits: Array) -> Array:
        splines = self.basis.expand(quality)
        return np.concatenate([splines[:1], logits[None], splines[1:], self.interactions.expand(quality)])

    def groups(self) -> NDArray[np.intp]:
        splines = self.basis.groups()[1:] + 1
        return np.r_[0, 1, splines, self.interactions.groups() + splines.max() + 1]


@dataclass(frozen=True)
class RateModel:
    """FNMR or FMR at every operating point, from standardised quality."""

    expectation: RegionMixture
    terms: Terms
    kept: tuple[int, ...]
    corrections: tuple[Correction, ...]
    reach: float
    """Standard errors to each end of the 95% interval: Student's t for the number of subjects."""

    def estimate(self, quality: Array, points: Sequence[int], bounds: bool) -> Array:
        terms = self.terms.expand(quality, self.expectation.logits(quality))[list(self.kept)]
        if bounds:
            return np.stack([self.corrections[point].interval(terms, self.reach) for point in points])
        return np.stack([self.corrections[point].rate(terms)[None] for point in points])


@dataclass(frozen=True)
class DefaultModel:
    fnmr: RateModel
    fmr: RateModel
    method: Literal["default"] = "default"

    def estimate(self, quality: Array, rate: Rate, points: Sequence[int], bounds: bool = True) -> Array:
        """(points, 3, n): the rate, its lower and its upper bound. Without ``bounds``, (points, 1, n)."""
        return (self.fnmr if rate == "fnmr" else self.fmr).estimate(quality, points, bounds)


@dataclass(frozen=True)
class RateFit:
    model: RateModel
    selection: Selection
    regions: list[Members]
    fold_models: list[RateModel]
    """Each fitted without the subjects of one fold."""


@dataclass(frozen=True)
class RegionDraws:
    features: tuple[int, ...]
    points: Array
    """(draws, features + 1): q and the logit of the rate."""
    trees: list[list[Members]]


def draw_from_trees(quality: Array, errors: Array, trials: Array, rng: np.random.Generator) -> RegionDraws:
    trees, importance = tree_regions(quality, errors / trials, _TREES, int(rng.integers(2**31)))
    ranked = np.argsort(-importance, kind="stable")[:_MOST_MIXTURE_FEATURES]
    features = [int(index) for index in ranked if importance[index] >= 0.03 * importance.max()]
    regions = [members for tree in trees for members in tree]
    draws = -(-_DRAWS // len(regions))
    rates = draw_rates(totals(regions, errors), totals(regions, trials), 0.5, draws, rng)
    points = np.column_stack([draw_members(regions, quality[:, features], draws, rng), logit(rates)])
    return RegionDraws(tuple(features), points, trees)


def fit_rate(
    quality: Array,
    counts: Counts,
    rate: Rate,
    main: int,
    folds: NDArray[np.intp],
    rng: np.random.Generator,
    validated: int,
    progress: Progress,
) -> RateFit:
    """Fit one rate on standardised ``quality``, and again without each of the first ``validated`` folds.

    The mixture describes the operating point ``main``.
    """
    from scipy.special import stdtrit

    used = np.flatnonzero(counts.of(rate)[1])
    quality, counts, every_fold, folds = quality[used], counts[used], np.unique(folds), folds[used]
    errors, trials = counts.of(rate)[0], counts.of(rate)[1].astype(np.float64)
    subjects = counts.subject_codes()
    pooled = pooled_errors(errors, main)

    def expectation(draws: RegionDraws, components: int) -> RegionMixture:
        return RegionMixture(draws.features, smooth_mixture(draws.points, components, _RIDGE, rng))

    def corrected(
        mixture: RegionMixture, logits: Array, rows: NDArray[np.bool_], instability: float
    ) -> RateModel:
        knots = int(np.clip(min(90 // quality.shape[1], rows.sum() // 50), 3, 10))
        bumps = 4 if rows.sum() <= 2000 else 7 if rows.sum() <= 10_000 else 10
        # Some product would explain a handful of errors by chance, and then extrapolate wildly.
        rarer = min(pooled[rows].sum(), (trials - pooled)[rows].sum())
        interactions = Interactions.among(quality[rows], mixture.features[: int(rarer // 12)], bumps)
        design = Terms(Basis.at_quantiles(quality[rows], knots), interactions)
        terms, groups = design.expand(quality[rows], logits[rows]), design.groups()
        sample = trials[rows], subjects[rows]
        kept, fit = useful_terms(terms, groups, pooled[rows], *sample, always=2 + quality.shape[1])
        corrections = fit_corrections(
            terms[kept], groups[kept], errors[rows], *sample, main, fit, instability
        )
        reach = float(stdtrit(max(len(np.unique(subjects[rows])) - 1, 1), 0.975))
        return RateModel(mixture, design, tuple(kept.tolist()), corrections, reach)

    stage, steps = f"Fitting {rate.upper()}", len(every_fold) + 1 + validated
    mixtures: list[RegionMixture] = []
    for fold in every_fold:
        progress(stage, len(mixtures), steps)
        rest = folds != fold
        draws = draw_from_trees(quality[rest], pooled[rest], trials[rest], rng)
        if not mixtures:
            # BIC would count draws, whose number is arbitrary, so K is chosen on subjects held out.
            held = ~rest if (~rest).any() else rest
            candidates = [expectation(draws, components).logits(quality[held]) for components in _COMPONENTS]
            scores = [
                _likelihood(logits, pooled[held], trials[held], subjects[held]) for logits in candidates
            ]
            selection = Selection("Held-out log-likelihood", ("VVV",), _COMPONENTS, np.array([scores]))
        mixtures.append(expectation(draws, selection.chosen[1]))
    by_fold = np.array([mixture.logits(quality) for mixture in mixtures])
    instability = float(by_fold.var(axis=0, ddof=1).mean())
    out_of_fold = by_fold[np.searchsorted(every_fold, folds), np.arange(len(folds))]

    draws = draw_from_trees(quality, pooled, trials, rng)
    model = corrected(
        expectation(draws, selection.chosen[1]), out_of_fold, np.ones(len(folds), bool), instability
    )
    fold_models = []
    for index, fold in enumerate(every_fold[:validated]):
        progress(stage, len(every_fold) + 1 + index, steps)
        fold_models.append(corrected(mixtures[index], by_fold[index], folds != fold, instability))
    return RateFit(model, selection, [used[members] for members in draws.trees[0]], fold_models)


def _likelihood(logits: Array, errors: Array, trials: Array, subjects: NDArray[np.intp]) -> float:
    """Binomial log-likelihood after a shift and a stretch, since the correction will make those anyway."""
    terms = np.stack([np.ones(len(logits)), logits - logits.mean()])
    fit = fit_logistic(terms, errors, trials, subjects, np.arange(2), np.array([1e-2, 1e-2]))
    index = fit.coefficients @ terms
    return float(errors @ index - trials @ np.logaddexp(0, index))
