"""Which qualities the calibration data covered. Elsewhere a mixture is confident and wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, rounded
from qualipred.performance.em import smooth_mixture
from qualipred.performance.mixture import Mixture
from qualipred.quality.features import Feature

_MARGIN = 0.07
"""How far beyond the values seen, as a share of their span, a feature still counts as covered."""
_SAMPLE = 8000


def saturate(quality: Array, features: Sequence[Feature]) -> Array:
    """Hold each feature at the value beyond which it stops mattering."""
    low = [-np.inf if feature.low is None else feature.low for feature in features]
    high = [np.inf if feature.high is None else feature.high for feature in features]
    return np.clip(quality, low, high)


@dataclass(frozen=True)
class Support:
    low: Array
    high: Array
    """The range of each feature, less the rarest one in two thousand at each end."""
    typical: Array
    """Medians."""
    scale: Array
    density: Mixture
    """f(q), standardised."""
    radius: float
    """The squared distance from the nearest component beyond which a combination of values is unknown."""

    @staticmethod
    def fit(quality: Array, rng: np.random.Generator) -> Support:
        low, typical, high = np.quantile(quality, [0.0005, 0.5, 0.9995], axis=0, method="nearest")
        inner = np.clip(quality, low, high)
        scale = np.where(high > low, inner.std(axis=0), 1.0)
        standard = ((inner - typical) / scale)[rng.permutation(len(quality))[:_SAMPLE]]
        count, features = standard.shape
        density = smooth_mixture(standard, int(np.clip(count // (40 * features), 1, 12)), 0.03, rng)
        density = Mixture(rounded(density.weights), density.means.round(6), density.covariances.round(6))
        # New faces lie further out than those that were fitted, the more so when these are few, and
        # each further feature has its own heavy tail.
        allowance = 1.2 + min(0.05 * features, 0.5) + 5 * features * len(density.weights) / count
        radius = allowance * max(np.quantile(density.distances(standard).min(axis=0), 0.998), features + 6)
        return Support(low, high, typical, scale, density, float(radius))

    def standardise(self, quality: Array) -> Array:
        """Centre and scale, holding each feature at the edge of what is covered."""
        standard = np.clip(quality, *self.limits())
        standard -= self.typical
        standard /= self.scale
        return standard

    def sample(self, count: int) -> Array:
        """The same even ``count`` of draws from f(q) each time, in opposite pairs about each component."""
        density, half = self.density, count // 2
        component = np.searchsorted(density.weights.cumsum(), (np.arange(half) + 0.5) / half)
        noise = np.random.default_rng(0).normal(size=(half, len(self.scale), 1))
        offsets = (np.linalg.cholesky(density.covariances)[component] @ noise)[:, :, 0]
        standard = np.concatenate([density.means[component] + side * offsets for side in (-1, 1)])
        return (standard * self.scale + self.typical).clip(self.low, self.high)

    def limits(self) -> tuple[Array, Array]:
        margin = _MARGIN * (self.high - self.low)
        return self.low - margin, self.high + margin

    def outside(self, quality: Array, axes: Sequence[int] | None = None) -> NDArray[np.bool_]:
        """Whether each row of saturated ``quality`` is beyond the data, judged on ``axes`` or on all."""
        kept = slice(None) if axes is None else list(axes)
        density, (low, high) = self.density if axes is None else self.density.marginal(axes), self.limits()
        radius = self.radius * np.sqrt(len(low[kept]) / len(low))
        beyond = ((quality < low) | (quality > high))[:, kept].any(axis=1)
        return beyond | density.beyond(self.standardise(quality)[:, kept], radius)
