"""Small regions of the quality space, and random draws of [q, r] from them (Dutta et al., section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array, rounded

type Members = NDArray[np.intp]
"""The probes in one region."""

MAX_GRID_REGIONS = 10_000
REGION_PROBES = 175
"""About how many a leaf holds."""
_TREE_PROBES = 10_000


@dataclass(frozen=True)
class Regions:
    """The training regions as a profile keeps them, for drawing."""

    centres: Array
    """(regions, features)."""
    spreads: Array
    """(regions, features): standard deviations."""
    probes: Array
    fnmr: Array
    """Observed at the profile's own operating point."""

    @staticmethod
    def summarise(
        regions: Sequence[Members], quality: Array, errors: NDArray[np.int64], trials: NDArray[np.int64]
    ) -> Regions:
        return Regions(
            rounded([quality[members].mean(axis=0) for members in regions], 5),
            rounded([quality[members].std(axis=0) for members in regions], 4),
            np.array([len(members) for members in regions], dtype=np.float64),
            rounded(totals(regions, errors) / np.maximum(totals(regions, trials), 1), 4),
        )


def totals(regions: Sequence[Members], values: NDArray[Any]) -> Array:
    return np.array([values[members].sum(axis=0) for members in regions], dtype=np.float64)


def quantile_regions(quality: Array, quantiles: int = 12) -> list[Members]:
    """Overlapping boxes round the inner points of a grid of quantiles, each bounded by the adjacent ones."""
    dimensions = quality.shape[1]
    if (quantiles - 2) ** dimensions > MAX_GRID_REGIONS:
        raise InputError(
            f"The paper's grid needs {quantiles - 2}^{dimensions} regions for {dimensions} features, and "
            f"the limit is {MAX_GRID_REGIONS:,}. Choose two or three features, fewer quantiles, or the "
            "default method."
        )
    regions = [np.arange(len(quality))]
    for values in quality.T:
        edges = np.quantile(values, np.linspace(0, 1, quantiles))
        regions = [
            inside
            for members in regions
            for low, high in zip(edges[:-2], edges[2:], strict=True)
            if len(inside := members[(values[members] >= low) & (values[members] <= high)]) > 1
        ]
    return regions


def label_regions(labels: NDArray[Any]) -> list[Members]:
    """A region for each distinct label, such as a camera and a flash (section 4.3)."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(labels[order[1:]] != labels[order[:-1]]) + 1)


def tree_regions(quality: Array, rates: Array, trees: int, seed: int) -> tuple[list[list[Members]], Array]:
    """The leaves of each of several randomised trees grown on the errors, and each feature's importance.

    Unlike a grid, the leaves are narrow only along the features that matter.
    """
    from sklearn.ensemble import ExtraTreesRegressor

    count = len(quality)
    size = max(min(REGION_PROBES, count // 15), count // 200, 6)
    # A sample places the borders as well. The regions' rates still come from every probe.
    sample = np.random.default_rng(seed).permutation(count)[:_TREE_PROBES]
    size = size * len(sample) // count
    forest = ExtraTreesRegressor(
        trees, min_samples_split=3 * size // 2, min_samples_leaf=size // 2, random_state=seed
    )
    forest.fit(quality[sample], rates[sample])
    return [
        label_regions(leaves) for leaves in forest.apply(quality).T.astype(np.int16)
    ], forest.feature_importances_


def draw_gaussian(regions: Sequence[Members], quality: Array, draws: int, rng: np.random.Generator) -> Array:
    """From each region's Gaussian with diagonal covariance (section 3.1.1): (regions × draws, features)."""
    return np.concatenate(
        [
            rng.normal(quality[members].mean(axis=0), quality[members].std(axis=0), (draws, quality.shape[1]))
            for members in regions
        ]
    )


def draw_members(regions: Sequence[Members], quality: Array, draws: int, rng: np.random.Generator) -> Array:
    """From each region's own probes, which keeps the correlations between features."""
    return quality[np.concatenate([members[rng.integers(len(members), size=draws)] for members in regions])]


def draw_rates(errors: Array, trials: Array, prior: float, draws: int, rng: np.random.Generator) -> Array:
    """From each region's posterior Beta(m + a, l + b), equation 7, with a = b = ``prior``."""
    return rng.beta(np.repeat(errors + prior, draws), np.repeat(trials - errors + prior, draws))


def credible_interval(errors: Array, trials: Array) -> tuple[Array, Array]:
    """The central 95% of that posterior (equation 8), reaching 0 or 1 when all trials went one way."""
    from scipy.special import betaincinv

    low, high = (betaincinv(errors + 1, trials - errors + 1, level) for level in (0.025, 0.975))
    return np.where(errors <= 0, 0.0, low), np.where(errors >= trials, 1.0, high)
