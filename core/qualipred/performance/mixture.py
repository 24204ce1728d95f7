"""A Gaussian mixture (Dutta et al., equation 3) and its conditional distributions (equations 10 to 14)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, expit

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True)
class Conditional:
    """f(r|q) at n values of q (equation 13). The faces are on the last axis, where numpy is quickest."""

    weights: Array
    """(K, n): ψ."""
    means: Array
    """(K, R, n)."""
    covariances: Array
    """(K, R, R). For a single r it may be (K, 1, n), a variance for each face."""

    def mean(self) -> Array:
        """E(r|q), equation 14: (R, n)."""
        return np.einsum("kn,krn->rn", self.weights, self.means)

    def mean_rate(self) -> Array:
        """The expected rate (n,) where r is its logit, by Gauss-Hermite quadrature."""
        means, spread = self._along(0)
        rates = sum(w * expit(means + x * spread) for x, w in zip(_NODES, _NODE_WEIGHTS, strict=True))
        return (self.weights * rates).sum(axis=0) / _NODE_WEIGHTS.sum()

    def density(self, values: Array, axis: int = 0) -> Array:
        """The density of one element of r, at ``values`` (..., n)."""
        means, spread = self._along(axis)
        standard = (values[..., None, :] - means) / spread
        return (self.weights * np.exp(-0.5 * standard**2) / spread).sum(axis=-2) / np.sqrt(2 * np.pi)

    def quantile(self, probability: float, axis: int = 0) -> Array:
        """Newton's method, kept inside a bracket that starts at the components' own quantiles."""
        from scipy.special import ndtr, ndtri

        means, spread = self._along(axis)
        spread = np.broadcast_to(spread, means.shape)
        own = means + spread * ndtri(probability)
        low, high = own.min(axis=0), own.max(axis=0)
        value = (self.weights * own).sum(axis=0)
        active = np.arange(len(value))
        for _ in range(60):
            at, weights, widths = value[active], self.weights[:, active], spread[:, active]
            standard = (at - means[:, active]) / widths
            excess = (weights * ndtr(standard)).sum(axis=0) - probability
            slope = (weights * np.exp(-0.5 * standard**2) / widths).sum(axis=0) / np.sqrt(2 * np.pi)
            low[active] = np.where(excess < 0, at, low[active])
            high[active] = np.where(excess < 0, high[active], at)
            step = at - excess / np.maximum(slope, 1e-100)
            inside = (step > low[active]) & (step < high[active])
            moving = np.abs(excess) > 1e-6
            value[active[moving]] = np.where(inside, step, (low[active] + high[active]) / 2)[moving]
            active = active[moving]
            if not len(active):
                break
        return value

    def mode(self, axis: int = 0) -> Array:
        """The highest peak, by fixed-point ascent from the component mean where the density is greatest."""
        means, spread = self._along(axis)
        value = np.take_along_axis(means, self.density(means, axis).argmax(axis=0)[None], axis=0)[0]
        for _ in range(50):
            pull = self.weights * np.exp(-0.5 * ((value - means) / spread) ** 2) / spread**3
            value = (pull * means).sum(axis=0) / pull.sum(axis=0)
        return value

    def _along(self, axis: int) -> tuple[Array, Array]:
        means, variances = self.means[:, axis], self.covariances[:, axis]
        return means, np.sqrt(variances if self.means.shape[1] == 1 else variances[:, axis, None])


@dataclass(frozen=True)
class Mixture:
    weights: Array
    """(K,)."""
    means: Array
    """(K, D)."""
    covariances: Array
    """(K, D, D)."""
    form: str = "VVV"

    def marginal(self, axes: Sequence[int]) -> Mixture:
        """Equation 10, keeping ``axes`` in the order given."""
        kept = list(axes)
        return Mixture(self.weights, self.means[:, kept], self.covariances[:, kept][:, :, kept], self.form)

    def distances(self, values: Array) -> Array:
        """Squared Mahalanobis distances (K, n) of ``values`` (n, G) on the first G axes."""
        whitened = self._whiten(values)[0]
        return np.einsum("kgn,kgn->kn", whitened, whitened)

    def beyond(self, values: Array, radius: float) -> NDArray[np.bool_]:
        """Which ``values`` (n, D) have a squared distance above ``radius`` from every component."""
        far = self._nearest.distances(values)[0] > radius
        far[far] = self.distances(values[far]).min(axis=0) > radius
        return far

    @cached_property
    def _nearest(self) -> Mixture:
        """The component from which the mean distance is least. It alone settles most values."""
        inverse, spread = self._inverse_factors, np.tensordot(self.weights, self.covariances, 1)
        scatter = np.einsum("kab,bc,kac->k", inverse, spread, inverse)
        kept = [np.argmin(scatter + self.distances(self.means) @ self.weights)]
        return Mixture(self.weights[kept], self.means[kept], self.covariances[kept])

    def given(self, values: Array) -> Conditional:
        """Condition on the first G axes taking ``values`` (n, G)."""
        known = values.shape[1]
        whitened, inverse = self._whiten(values)
        log_scale = np.log(self.weights) + np.log(np.diagonal(inverse, axis1=1, axis2=2)).sum(axis=1)
        log_weights = log_scale[:, None] - 0.5 * np.einsum("kgn,kgn->kn", whitened, whitened)
        weights = np.exp(np.maximum(log_weights - log_weights.max(axis=0), -200))
        gain = (inverse @ self.covariances[:, :known, known:]).transpose(0, 2, 1)
        return Conditional(
            weights / weights.sum(axis=0),
            self.means[:, known:, None] + gain @ whitened,
            self.covariances[:, known:, known:] - gain @ gain.transpose(0, 2, 1),
        )

    def _whiten(self, values: Array) -> tuple[Array, Array]:
        """L⁻¹(q − μ) as (K, G, n), and the inverse Cholesky factors L⁻¹ (K, G, G)."""
        count, known = values.shape
        inverse = (self if known == self.means.shape[1] else self.marginal(range(known)))._inverse_factors
        whitened = (inverse.reshape(-1, known) @ values.T).reshape(len(inverse), known, count)
        whitened -= inverse @ self.means[:, :known, None]
        return whitened, inverse

    @cached_property
    def _inverse_factors(self) -> Array:
        return np.linalg.inv(np.linalg.cholesky(self.covariances))
