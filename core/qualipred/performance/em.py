"""Fitting a Gaussian mixture by EM, and choosing its form and size by BIC (Dutta et al., section 3.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.covariance import FORMS, estimate_covariances, parameter_count
from qualipred.performance.mixture import Mixture
from qualipred.progress import Progress, silent

_WARD_POINTS = 2000
_EXPLORATIONS = 5


@dataclass(frozen=True)
class Fit:
    mixture: Mixture
    log_likelihood: float
    bic: float
    """Equation 15: larger is better."""


@dataclass(frozen=True)
class Selection:
    """How each form and number of components scored. Larger is better, and NaN could not be fitted."""

    criterion: str
    forms: tuple[str, ...]
    components: tuple[int, ...]
    scores: Array
    """(forms, components)."""

    @property
    def chosen(self) -> tuple[str, int]:
        row, column = np.unravel_index(np.nanargmax(self.scores), self.scores.shape)
        return self.forms[row], self.components[column]


class Points:
    """Data (N, D) with its monomials 1, x and xxᵀ, so that each half of an EM step is one matrix product."""

    def __init__(self, data: Array) -> None:
        self.count, self.dimensions = data.shape
        self.centre = data.mean(axis=0)
        self.centred = data - self.centre
        self.variance = self.centred.var(axis=0)
        self._rows, self._columns = np.triu_indices(self.dimensions)
        self._pair_weights = np.where(self._rows == self._columns, -0.5, -1.0)
        pairs = np.zeros((self.dimensions, self.dimensions), dtype=int)
        pairs[self._rows, self._columns] = pairs[self._columns, self._rows] = np.arange(len(self._rows))
        self._pair_index = pairs + 1 + self.dimensions
        products = self.centred.T[self._rows] * self.centred.T[self._columns]
        self._monomials = np.vstack([np.ones(self.count), self.centred.T, products])

    def fit(
        self, form: str, start: NDArray[np.integer] | Mixture, tolerance: float = 1e-5, ridge: float = 0.0
    ) -> Fit | None:
        """Run EM from labels (N,) or from a mixture. None if a component collapses.

        It stops when a step gains less than ``tolerance`` a point. ``ridge`` is added to every variance.
        """
        previous = -np.inf
        try:
            if isinstance(start, Mixture):
                shares = self._expect(start.weights, start.means - self.centre, start.covariances)[0]
            else:
                shares = (start == np.unique(start)[:, None]).astype(np.float64)
            for _ in range(5000):
                weights, means, covariances = self._maximise(form, shares, ridge)
                shares, likelihood = self._expect(weights, means, covariances)
                if abs(likelihood - previous) < tolerance * self.count:
                    break
                previous = likelihood
        except np.linalg.LinAlgError:
            return None
        penalty = parameter_count(form, len(weights), self.dimensions) * np.log(self.count)
        mixture = Mixture(weights, means + self.centre, covariances, form)
        return Fit(mixture, likelihood, float(2 * likelihood - penalty))

    def ward_labels(self, components: Sequence[int]) -> list[NDArray[np.intp]]:
        """Starts for EM: Ward's clusters of the standardised data, cut at each number of components."""
        from scipy.cluster.hierarchy import fcluster, ward

        standard = self.centred / np.sqrt(np.where(self.variance > 0, self.variance, 1))
        sample = standard[np.linspace(0, self.count - 1, min(self.count, _WARD_POINTS)).astype(int)]
        tree = ward(sample)
        starts = []
        for count in components:
            labels = fcluster(tree, count, "maxclust")
            if len(sample) < self.count:
                labels = _nearest(standard, np.array([sample[labels == k].mean(axis=0) for k in set(labels)]))
            starts.append(labels)
        return starts

    def seeded_labels(self, components: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """A random start for EM: the cells round k-means++ seeds of the standardised data."""
        standard = self.centred / np.sqrt(np.where(self.variance > 0, self.variance, 1))
        seeds = [standard[rng.integers(self.count)]]
        distance = np.full(self.count, np.inf)
        for _ in range(components - 1):
            distance = np.minimum(distance, ((standard - seeds[-1]) ** 2).sum(axis=1) + 1e-12)
            seeds.append(standard[rng.choice(self.count, p=distance / distance.sum())])
        return _nearest(standard, np.array(seeds))

    def _maximise(self, form: str, shares: Array, ridge: float) -> tuple[Array, Array, Array]:
        moments = shares @ self._monomials.T
        sizes = moments[:, 0]
        if sizes.min() < 1e-8:
            raise np.linalg.LinAlgError("empty component")
        sums = moments[:, 1 : 1 + self.dimensions]
        means = sums / sizes[:, None]
        scatter = moments[:, self._pair_index] - sums[:, :, None] * means[:, None, :]
        if ridge:
            scatter += ridge * sizes[:, None, None] * np.eye(self.dimensions)
        return sizes / self.count, means, estimate_covariances(form, scatter, sizes)

    def _expect(self, weights: Array, means: Array, covariances: Array) -> tuple[Array, float]:
        """Each component's share of each point (K, N), and the log-likelihood."""
        pivots = np.diagonal(np.linalg.cholesky(covariances), axis1=1, axis2=2)
        if not (pivots**2 > 1e-10 * self.variance).all():
            raise np.linalg.LinAlgError("collapsed component")
        precisions = np.linalg.inv(covariances)
        linear = (precisions @ means[:, :, None])[:, :, 0]
        constant = np.log(weights) - np.log(pivots).sum(axis=1) - 0.5 * (linear * means).sum(axis=1)
        quadratic = precisions[:, self._rows, self._columns] * self._pair_weights
        shares = np.concatenate([constant[:, None], linear, quadratic], axis=1) @ self._monomials
        peak = shares.max(axis=0)
        shares -= peak
        # The floor keeps exp away from subnormal numbers, which are a hundred times slower.
        np.exp(np.maximum(shares, -200, out=shares), out=shares)
        total = shares.sum(axis=0)
        shares *= 1 / total
        normaliser = 0.5 * self.count * self.dimensions * np.log(2 * np.pi)
        return shares, float(peak.sum() + np.log(total).sum() - normaliser)


def _nearest(data: Array, centres: Array) -> NDArray[np.intp]:
    return (data @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)


def smooth_mixture(data: Array, components: int, ridge: float, rng: np.random.Generator) -> Mixture:
    """A quick fit with full covariances, which ``ridge`` keeps from collapsing."""
    points = Points(data)
    while True:
        if fit := points.fit("VVV", points.seeded_labels(components, rng), tolerance=1e-3, ridge=ridge):
            return fit.mixture
        if (components := components // 2) == 0:
            raise InputError(
                "No mixture can be fitted to these quality values. Check them for extreme numbers."
            )


def _one_more_or_fewer(mixture: Mixture) -> Iterator[Mixture]:
    """Starts for EM: each component in turn split along its longest axis, and left out."""
    every = np.arange(len(mixture.weights))
    scale = np.sqrt(np.diagonal(mixture.covariances, axis1=1, axis2=2).mean(axis=0))
    variances, axes = np.linalg.eigh(mixture.covariances / np.outer(scale, scale))
    for index, offset in enumerate(0.7 * np.sqrt(variances[:, -1:]) * axes[:, :, -1] * scale):
        for kept in (np.r_[every, index], every[every != index]):
            means = mixture.means[kept]
            if len(kept) > len(every):
                means[[index, -1]] += offset, -offset
            yield Mixture(mixture.weights[kept], means, mixture.covariances[kept])


def select_mixture(
    data: Array,
    forms: Sequence[str] = FORMS,
    components: Sequence[int] = range(1, 16),
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[Fit, Selection]:
    """Fit every form with every number of components, and return the best by BIC with the whole table."""
    points = Points(data)
    fits: dict[tuple[str, int], Fit] = {}

    def attempt(form: str, count: int, start: NDArray[np.intp] | Mixture, tolerance: float) -> None:
        fit = points.fit(form, start, tolerance)
        if (
            fit
            and len(fit.mixture.weights) == count
            and fit.bic > getattr(fits.get((form, count)), "bic", -np.inf)
        ):
            fits[form, count] = fit

    for done, (count, labels) in enumerate(zip(components, points.ward_labels(components), strict=True)):
        progress("Choosing the mixture", done, len(components))
        for form in forms:
            attempt(form, count, labels, 5e-5)
    # EM finds a local maximum. Further starts are spent only on the cells that could win.
    rng = np.random.default_rng(seed)
    leaders = sorted(fits, key=lambda cell: -fits[cell].bic)[:6] or [
        (f, k) for f in forms for k in components
    ]
    for form, count in leaders:
        for _ in range(6):
            attempt(form, count, points.seeded_labels(count, rng), 5e-5)
        if (form, count) in fits:
            attempt(form, count, fits[form, count].mixture, 1e-6)
    # Two components often share one cluster while another covers two. Moving between sizes frees them.
    explored: list[Fit] = []
    for _ in range(_EXPLORATIONS if fits else 0):
        form, size = max(fits, key=lambda cell: fits[cell].bic)
        nearby = (fits.get((form, count)) for count in (size, size - 1, size + 1))
        fresh = [fit for fit in nearby if fit and not any(fit is known for known in explored)]
        explored += fresh[:1]
        for start in _one_more_or_fewer(fresh[0].mixture) if fresh else ():
            if len(start.weights) in components:
                attempt(form, len(start.weights), start, 2e-5)
    if not fits:
        raise InputError("No mixture of that form and size fits these data. Ask for fewer components.")
    scores = np.array([[getattr(fits.get((form, k)), "bic", np.nan) for k in components] for form in forms])
    selection = Selection("BIC", tuple(forms), tuple(components), scores)
    return fits[selection.chosen], selection
