"""Penalised logistic regression on piecewise-linear splines, with its uncertainty taken by subject."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, expit, logit, rounded

_PENALTY_RELIEF = 3
"""The interval takes each prior variance as this many times the fitted one, which few groups fix poorly."""
_FIRMEST_PRIOR = 1 / 0.02**2
"""In the interval, no coefficient is known beforehand to better than 0.02 on the logit scale."""
_STALE = 0.1
"""H takes most of the time, so it is computed again only once the weights have moved by this share."""
_BLOCK = 2048
_pairs = cache(np.triu_indices)


@dataclass(frozen=True)
class Basis:
    """A constant, each input, and a hinge max(x − knot, 0) at each of its knots."""

    knots: Array
    """(inputs, knots)."""

    @staticmethod
    def at_quantiles(inputs: Array, count: int) -> Basis:
        return Basis(rounded(np.quantile(inputs, (np.arange(count) + 0.5) / count * 0.96 + 0.02, axis=0).T))

    def expand(self, inputs: Array) -> Array:
        """The terms (terms, n) of the inputs (n, inputs)."""
        return np.concatenate([np.ones((1, len(inputs))), inputs.T, self._hinges(inputs, slice(None))])

    def weighted(self, weights: Array, inputs: Array) -> Array:
        """``weights @ expand(inputs)``, without making the hinges that have no weight."""
        slopes, bends = weights[:, 1 : 1 + len(self.knots)], weights[:, 1 + len(self.knots) :]
        used = bends.any(axis=0)
        return weights[:, :1] + slopes @ inputs.T + bends[:, used] @ self._hinges(inputs, used)

    def _hinges(self, inputs: Array, which: NDArray[np.bool_] | slice) -> Array:
        width, count = self.knots.shape
        hinges = inputs.T.take(np.arange(width).repeat(count)[which], axis=0)
        hinges -= self.knots.reshape(-1, 1)[which]
        return np.maximum(hinges, 0, out=hinges)

    def groups(self) -> NDArray[np.intp]:
        """Terms that share a penalty: each input's slope has its own, and so have its bends."""
        width, count = self.knots.shape
        return np.concatenate([np.arange(1 + width), np.repeat(np.arange(width), count) + 1 + width])


@dataclass(frozen=True)
class Interactions:
    """Products of the inputs that matter, and a grid of Gaussian bumps over the two that matter most."""

    inputs: tuple[int, ...]
    """Most important first."""
    centres: Array
    """(2, bumps along each), evenly spaced. Empty with fewer than two inputs."""

    @staticmethod
    def among(values: Array, inputs: tuple[int, ...], bumps: int) -> Interactions:
        ends = np.quantile(values[:, list(inputs[:2])], [0.02, 0.98], axis=0)
        usable = len(inputs) > 1 and (ends[1] > ends[0]).all()
        return Interactions(
            inputs, rounded(np.linspace(ends[0], ends[1], bumps).T) if usable else np.zeros((2, 0))
        )

    def expand(self, values: Array) -> Array:
        """This group's terms (terms, n), from all of the inputs (n, inputs)."""
        chosen = values.T[list(self.inputs)]
        first, second = _pairs(len(chosen))
        if not self.centres.size:
            return chosen[first] * chosen[second]
        across, up = self._bells(chosen)
        bumps = (across[:, None] * up).reshape(len(across) ** 2, len(values))
        return np.concatenate([chosen[first] * chosen[second], bumps])

    def weighted(self, weights: Array, values: Array) -> Array:
        """``weights @ expand(values)``. Both kinds of term are bilinear forms, so none need be made."""
        chosen, side = values.T[list(self.inputs)], self.centres.shape[1]
        first, second = _pairs(len(chosen))
        of_products = np.zeros((len(weights), len(chosen), len(chosen)))
        of_products[:, first, second], of_bumps = weights[:, : len(first)], weights[:, len(first) :]
        total = _bilinear(of_products, chosen, chosen)
        if of_bumps.any():
            total += _bilinear(of_bumps.reshape(-1, side, side), *self._bells(chosen))
        return total

    def _bells(self, chosen: Array) -> Array:
        """(2, bumps along each, n). A bump is the product of one along each of the two inputs."""
        import cv2

        bells = chosen[:2, None] - self.centres[:, :, None]
        bells *= bells
        bells *= -0.5 / np.diff(self.centres[:, :2])[:, :, None] ** 2
        np.maximum(bells, -15, out=bells)
        # OpenCV's is as exact as NumPy's, and ten times as fast on a processor without AVX-512.
        return cv2.exp(bells.reshape(1, -1)).reshape(bells.shape) if bells.size else bells

    def groups(self) -> NDArray[np.intp]:
        """Each product has a penalty of its own, and the bumps share one."""
        products = len(self.inputs) * (len(self.inputs) + 1) // 2
        return np.minimum(np.arange(products + self.centres.shape[1] ** 2), products)


def _bilinear(forms: Array, left: Array, right: Array) -> Array:
    """lᵀ F r for each of ``forms`` (m, a, b) and each column of ``left`` (a, n) and ``right`` (b, n)."""
    return np.array([np.einsum("an,an->n", left, form @ right) for form in forms])


@dataclass(frozen=True)
class LogisticFit:
    coefficients: Array
    covariance: Array
    penalties: Array
    """For each group: the precision of a normal prior on its coefficients."""
    freedom: Array
    """For each group: its effective number of parameters."""
    held_out: Array
    """(n,): each row's logit as it would be without its subject, to first order."""
    dispersion: float
    """φ: how many trials count as one, since those of a subject are alike."""


def compact(terms: Array) -> Array:
    """Terms (p, n) as ``fit_logistic`` works on them: in single precision, with each probe's together."""
    return np.asfortranarray(terms, dtype=np.float32)


def _information(terms: Array, weights: Array) -> Array:
    """H = Σ w x xᵀ over the rows of ``terms`` (n, p), in blocks that stay in the processor's cache."""
    roots, total = np.sqrt(weights).astype(np.float32)[:, None], np.zeros((terms.shape[1],) * 2)
    for start in range(0, len(terms), _BLOCK):
        weighted = terms[start : start + _BLOCK] * roots[start : start + _BLOCK]
        total += weighted.T @ weighted
    return total + np.diag(1e-6 * np.diagonal(total))


def fit_logistic(
    terms: Array,
    errors: Array,
    trials: Array,
    subjects: NDArray[np.intp],
    groups: NDArray[np.intp],
    penalties: Array | None = None,
    start: Array | None = None,
    adapt: int = 0,
    offset: Array | float = 0.0,
) -> LogisticFit:
    """Fit errors out of trials (n,) on ``terms`` (p, n), whose first row is the constant.

    For ``adapt`` steps the penalty of each group but the constant's moves towards the maximum of the
    marginal likelihood (MacKay's update), which removes an input that does not matter. The covariance is that
    of a bootstrap by subject in its linear limit, H⁻¹JH⁻¹ with J from each subject's gradient, plus the
    prior's share for the bias of smoothing.
    """
    from scipy.sparse import csr_array

    size, count = terms.shape
    penalties = np.r_[1e-4, np.full(groups.max(), 4.0)] if penalties is None else penalties.copy()
    coefficients = np.zeros(size) if start is None else start.copy()
    if start is None:
        coefficients[0] = logit(errors.sum() / trials.sum()) - np.mean(offset)
    subjects = np.unique(subjects, return_inverse=True)[1] if np.bincount(subjects).min() == 0 else subjects
    people = subjects.max() + 1
    light = compact(terms).T
    by_subject = csr_array((np.ones(count, np.float32), (subjects, np.arange(count))))
    order = by_subject.indices

    def loss(index: Array, values: Array, ridge: Array) -> float:
        softplus = np.maximum(index, 0) + np.log1p(np.exp(-np.abs(index)))
        return float(trials @ softplus - errors @ index + 0.5 * ridge @ values**2)

    # Trials of one subject are not independent. The dispersion says how many of them count as one.
    dispersion, index = 1.0, (light @ coefficients.astype(np.float32)).astype(np.float64) + offset
    weighed = np.zeros(count)
    for step in range(adapt + 25):
        rate = expit(index)
        residual = errors - trials * rate
        weights = trials * rate * (1 - rate)
        if not step or np.abs(weights - weighed).sum() > _STALE * weights.sum():
            information, weighed = _information(light, weights), weights
        by_subject.data = residual[order].astype(np.float32)
        gradients = (by_subject @ light).astype(np.float64)
        scatter = gradients.T @ gradients * people / max(people - 1, 1)
        inverse = np.linalg.inv(information + np.diag(dispersion * penalties[groups]))
        if step or start is not None:
            dispersion = max(float((inverse * scatter).sum() / (inverse * information).sum()), 0.5)
            if step <= adapt and step > 0:
                freedom = np.bincount(groups, (inverse * information).sum(axis=1), len(penalties))
                # The extra degree of freedom asks for more evidence than noise usually gives, as AIC does.
                wanted = (freedom + np.minimum(freedom, 1) + 1e-6) / (
                    np.bincount(groups, coefficients**2, len(penalties)) + 1e-12
                )
                penalties[1:] = np.clip(wanted, 0.05, 1e5)[1:]
        ridge = dispersion * penalties[groups]
        inverse = np.linalg.inv(information + np.diag(ridge))
        gradient = gradients.sum(axis=0) - ridge * coefficients
        move = inverse @ gradient
        shift, before = (light @ move.astype(np.float32)).astype(np.float64), loss(index, coefficients, ridge)
        length = 1.0
        while length > 1e-4 and loss(index + length * shift, coefficients + length * move, ridge) > before:
            length /= 2
        coefficients, index = coefficients + length * move, index + length * shift
        if step >= max(adapt, 1) and move @ gradient < 0.5 * dispersion:
            break
    held_out = index - np.einsum("np,np->n", light, (gradients @ inverse).astype(np.float32)[subjects])
    # Few subjects estimate J poorly, so it is drawn towards what independent trials would give.
    freedom = np.bincount(groups, (inverse * information).sum(axis=1), len(penalties))
    trust = people / (people + freedom.sum())
    if adapt:
        # Penalties chosen on these data understate what was left out, so the interval takes weaker ones.
        ridge = np.minimum(ridge / _PENALTY_RELIEF, dispersion * _FIRMEST_PRIOR)
        inverse = np.linalg.inv(information + np.diag(ridge))
    middle = trust * scatter + (1 - trust) * max(dispersion, 1) * information + dispersion * np.diag(ridge)
    return LogisticFit(
        coefficients, inverse @ middle @ inverse, penalties, freedom.astype(np.float64), held_out, dispersion
    )
