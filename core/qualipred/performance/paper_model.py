"""Dutta et al. as published: sections 3.1, 3.2 and 4.3, with one mixture for each operating point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import Counts, Rate
from qualipred.performance.em import Points, select_mixture
from qualipred.performance.mixture import Conditional, Mixture
from qualipred.performance.regions import Members, draw_gaussian, draw_rates, totals

_ORDER: tuple[Rate, Rate] = ("fmr", "fnmr")


@dataclass(frozen=True)
class PaperModel:
    mixtures: tuple[Mixture, ...]
    """Over [q, FMR, FNMR], all on their own scales."""
    method: Literal["paper"] = "paper"

    def conditional(self, quality: Array, rate: Rate, point: int) -> Conditional:
        features = quality.shape[1]
        return self.mixtures[point].marginal([*range(features), features + _ORDER.index(rate)]).given(quality)

    def estimate(self, quality: Array, rate: Rate, points: Sequence[int], bounds: bool = True) -> Array:
        """(points, 3, n): equation 14 and the central 95% of equation 13, not yet clipped to [0, 1]."""
        levels = (0.025, 0.975) if bounds else ()
        conditionals = (self.conditional(quality, rate, point) for point in points)
        return np.array([[each.mean()[0], *map(each.quantile, levels)] for each in conditionals])


def usable_regions(regions: Sequence[Members], counts: Counts) -> list[Members]:
    """Regions that have comparisons of both kinds. Any other would contribute nothing but the prior."""
    usable = [
        members for members in regions if counts.mated[members].any() and counts.non_mated[members].any()
    ]
    if not usable:
        raise InputError("No region has both mated and non-mated pairs. Use fewer regions or more data.")
    return usable


def training_draws(
    regions: Sequence[Members], quality: Array, counts: Counts, draws: int, rng: np.random.Generator
) -> list[Array]:
    """The training set of section 3.1.1 at each operating point: (regions × draws, features + 2)."""
    drawn = draw_gaussian(regions, quality, draws, rng)
    summed = [[totals(regions, values) for values in counts.of(rate)] for rate in _ORDER]
    return [
        np.column_stack(
            [drawn, *(draw_rates(errors[:, point], trials, 1.0, draws, rng) for errors, trials in summed)]
        )
        for point in range(counts.false_matches.shape[1])
    ]


def fit_chosen(data: Array, form: str, components: int, seed: int) -> Mixture:
    """Fit a form and size that are already chosen, with fewer components only if it collapses."""
    points = Points(data)
    if fit := points.fit(form, points.ward_labels([components])[0], 5e-5):
        return fit.mixture
    return select_mixture(data, [form], range(1, components + 1), seed)[0].mixture
