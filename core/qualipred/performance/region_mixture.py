"""The paper's mixture f(q, logit r), fitted to regions that trees have grown on the errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, logit
from qualipred.performance.em import Selection, smooth_mixture
from qualipred.performance.mixture import Mixture
from qualipred.performance.regions import Members, draw_members, draw_rates, totals, tree_regions

_TREES = 12
_DRAWS = 4000
_RIDGE = 0.01
_COMPONENTS = (2, 4, 8, 14)
_MOST_FEATURES = 5
_LEAST_IMPORTANCE = 0.03
"""As a share of the most important feature's."""


@dataclass(frozen=True)
class Forest:
    features: tuple[int, ...]
    """Those that the errors depend on, most important first."""
    trees: list[list[Members]]

    @staticmethod
    def grow(quality: Array, errors: Array, trials: Array, rng: np.random.Generator) -> Forest:
        trees, importance = tree_regions(quality, errors / trials, _TREES, int(rng.integers(2**31)))
        ranked = np.argsort(-importance, kind="stable")[:_MOST_FEATURES]
        least = _LEAST_IMPORTANCE * importance.max()
        return Forest(tuple(int(index) for index in ranked if importance[index] >= least), trees)

    @property
    def regions(self) -> list[Members]:
        return [members for tree in self.trees for members in tree]

    def draw(self, quality: Array, errors: Array, trials: Array, rng: np.random.Generator) -> Array:
        """(draws, features + 1): a member's q, and the logit of a rate from its region's posterior."""
        regions = self.regions
        each = draws_from_each(regions)
        rates = draw_rates(totals(regions, errors), totals(regions, trials), 0.5, each, rng)
        return np.column_stack([draw_members(regions, quality[:, self.features], each, rng), logit(rates)])


def draws_from_each(regions: list[Members]) -> int:
    return -(-_DRAWS // len(regions))


@dataclass(frozen=True)
class RegionMixture:
    """The mixture over the features that the trees found to matter."""

    features: tuple[int, ...]
    mixture: Mixture

    def logits(self, quality: Array) -> Array:
        return logit(self.mixture.given(quality[:, self.features]).mean_rate())


def fit_region_mixture(
    quality: Array, errors: Array, trials: Array, held: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[RegionMixture, Selection, list[Members]]:
    """The mixture, how each size scored, and one tree's regions.

    BIC would count draws, whose number is arbitrary, so the size is chosen on the probes ``held`` out.
    """

    def fitted(rows: NDArray[np.bool_], sizes: tuple[int, ...]) -> tuple[list[RegionMixture], list[Members]]:
        sample = quality[rows], errors[rows], trials[rows]
        forest = Forest.grow(*sample, rng)
        points = forest.draw(*sample, rng)
        mixtures = [
            RegionMixture(forest.features, smooth_mixture(points, size, _RIDGE, rng)) for size in sizes
        ]
        return mixtures, [np.flatnonzero(rows)[members] for members in forest.trees[0]]

    tried = trials > 0
    logits = np.array([each.logits(quality[held]) for each in fitted(tried & ~held, _COMPONENTS)[0]])
    scores = logits @ errors[held] - np.logaddexp(0, logits) @ trials[held]
    selection = Selection("Held-out log-likelihood", ("VVV",), _COMPONENTS, scores[None])
    (mixture,), regions = fitted(tried, (selection.chosen[1],))
    return mixture, selection, regions
