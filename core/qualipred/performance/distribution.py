"""The whole conditional distribution f(r|q) of one performance measure (Dutta et al., equation 13)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qualipred.errors import InputError
from qualipred.performance.arrays import Z_95, Array, expit, logit
from qualipred.performance.counts import RATES, Rate
from qualipred.performance.measures import MeasureModel
from qualipred.performance.mixture import Conditional
from qualipred.performance.paper_model import PaperModel
from qualipred.performance.profile import Profile

_MODE_GRID = np.linspace(-1, 0, 33)[:, None]


@dataclass(frozen=True)
class Distribution:
    """One measure for n faces. The interval is the central 95%, or all values outside the range."""

    mean: Array
    mode: Array
    low: Array
    high: Array
    conditional: Conditional
    logits: bool
    """Whether ``conditional`` describes logit(r / ceiling) and not r."""
    ceiling: float = 1.0

    def density(self, values: ArrayLike) -> Array:
        """f(r|q) at each of ``values`` (m,), as (m, n)."""
        at = np.asarray(values, dtype=np.float64)[:, None]
        if not self.logits:
            return self.conditional.density(at)
        share = (at / self.ceiling).clip(1e-9, 1 - 1e-9)
        return self.conditional.density(logit(share)) / (share * (1 - share) * self.ceiling)


def distribution(
    profile: Profile, quality: ArrayLike, measure: str = "fnmr", fmr: float | None = None
) -> Distribution:
    """``measure`` is fnmr or fmr at an operating point, or eer, auc or cllr if the profile models it."""
    for rate in RATES:
        if measure == rate:
            return _of_rate(profile, quality, rate, fmr)
    for model in profile.measures:
        if measure == model.name:
            return _of_measure(profile, quality, model)
    raise InputError(
        f"The profile '{profile.name}' does not model {measure}. Train it with --measure {measure}."
    )


def _of_rate(profile: Profile, quality: ArrayLike, rate: Rate, fmr: float | None) -> Distribution:
    values, known = profile.prepare(quality)
    mean, low, high = profile.predict(quality, fmr).of(rate)
    if isinstance(profile.model, PaperModel) and not profile.adjustment:
        conditional = profile.model.conditional(profile.model_inputs(values), rate, profile.point(fmr))
        mode = np.where(known, conditional.mode().clip(0, 1), np.nan)
        return Distribution(mean, mode, low, high, conditional, logits=False)
    # The corrected rate is logit-normal, with the spread of its interval, and placed so as to keep its mean.
    centre, below, above = logit(profile.estimate(values, rate, [profile.point(fmr)])[0])
    spread = np.maximum((above - below) / (2 * Z_95), 1e-3)
    conditional = Conditional(np.ones((1, len(mean))), centre[None, None].copy(), spread[None, None] ** 2)
    for _ in range(8):
        conditional.means[0, 0] += centre - logit(conditional.mean_rate())
    return Distribution(
        mean, np.where(known, _logit_mode(conditional), np.nan), low, high, conditional, logits=True
    )


def _of_measure(profile: Profile, quality: ArrayLike, model: MeasureModel) -> Distribution:
    values, known = profile.prepare(quality)
    conditional = model.mixture.given(profile.model_inputs(values)[:, model.features])
    if model.logits:
        mean, mode = model.ceiling * conditional.mean_rate(), model.ceiling * _logit_mode(conditional)
    else:
        mean, mode = model.from_scale(conditional.mean()[0]), model.from_scale(conditional.mode())
    outside = profile.outside(values)
    low = np.where(outside, 0, model.from_scale(conditional.quantile(0.025)))
    high = np.where(outside, model.ceiling, model.from_scale(conditional.quantile(0.975)))
    mean, mode, low, high = np.where(
        known, [mean, mode, np.minimum(low, mean), np.maximum(high, mean)], np.nan
    )
    return Distribution(mean, mode, low, high, conditional, model.logits, model.ceiling)


def _logit_mode(conditional: Conditional) -> Array:
    """The peak on the rate's own scale, which is not that of its logit: a grid search, twice refined."""
    low, high = conditional.quantile(0.001), conditional.quantile(0.999)
    for _ in range(3):
        grid = high + _MODE_GRID * (high - low)
        rates = expit(grid)
        best = np.take_along_axis(
            grid, (conditional.density(grid) / (rates * (1 - rates))).argmax(axis=0)[None], 0
        )[0]
        low, high = best - (high - low) / 32, best + (high - low) / 32
    return expit(best)
