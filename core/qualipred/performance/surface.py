"""The quality-performance surface over two features (Dutta et al., figure 10)."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES
from qualipred.performance.limits import with_summaries_following
from qualipred.performance.mixture import Mixture
from qualipred.performance.paper_model import PaperModel
from qualipred.performance.profile import Prediction, Profile

_DRAWS = 24
"""Faces over which the other features are averaged."""
_SOFTENING = 0.2
"""The share of an axis within which faces count as being in one place."""


@dataclass(frozen=True)
class Surface:
    x: Array
    y: Array
    prediction: Prediction
    """Arrays of (len(y), len(x))."""


def calibrated_range(profile: Profile, name: str) -> tuple[float, float]:
    """The values that a feature took in the calibration data."""
    (axis,) = _axes(profile, name)
    low, high = float(profile.support.low[axis]), float(profile.support.high[axis])
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def mapped_range(profile: Profile, name: str) -> tuple[float, float]:
    """Where a map may give a rate: the calibrated range, left open at an end where more is simply enough.

    A face of 200 px is as good as one of 80. A head turned by 130° is not like one turned by 80°.
    """
    feature, (low, high) = profile.features[_axes(profile, name)[0]], calibrated_range(profile, name)
    return (
        -np.inf if low == feature.low == feature.ideal else low,
        np.inf if high == feature.high == feature.ideal else high,
    )


def surface(
    profile: Profile,
    x: str,
    y: str,
    fmr: float | None = None,
    through: ArrayLike | None = None,
    size: int = 48,
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
) -> Surface:
    """Predict on a grid of two features.

    By default each cell averages over the other features as they occur in the calibration data. A slice
    ``through`` one face keeps that face's other features, and passes exactly through its own prediction.
    ``through`` may also give a face for each cell, row by row, as ``nearness`` blends them.
    Cells beyond a feature's ``mapped_range`` are outside the range.
    """
    axes = _axes(profile, x, y)
    xs = np.linspace(*(x_range or calibrated_range(profile, x)), size)
    ys = np.linspace(*(y_range or calibrated_range(profile, y)), size)
    start = profile.support.typical if through is None else np.asarray(through, dtype=np.float64)
    start = np.atleast_2d(start)
    cells = np.broadcast_to(start, (size * size, start.shape[1])).copy()
    cells[:, axes[0]], cells[:, axes[1]] = np.tile(xs, size), np.repeat(ys, size)
    if through is not None:
        flat = profile.predict(with_summaries_following(profile, start, cells, held=axes), fmr)
    elif len(profile.features) == len(set(axes)):
        flat = profile.predict(cells, fmr)
    else:
        flat = _averaged(profile, profile.prepare(cells)[0], list(dict.fromkeys(axes)), fmr)
    beyond = _beyond(profile, x, cells[:, axes[0]]) | _beyond(profile, y, cells[:, axes[1]])
    flat = replace(flat, outside_range=flat.outside_range | beyond)
    return Surface(xs, ys, Prediction(*(getattr(flat, f.name).reshape(size, size) for f in fields(flat))))


def nearness(
    points: Array, fnmr: Array, size: int, x_range: tuple[float, float], y_range: tuple[float, float]
) -> Array:
    """Weights (cells, n) that blend for each cell the faces at ``points`` (2, n) that lie near it.

    A surface through such blends shows what one person's better frames achieve in each part of the map,
    which no one slice does. The weights fall steeply with distance, and in inverse proportion to the FNMR.
    """
    steps = np.linspace(0, 1, size)
    across, up = (
        (steps[:, None] - (values - low) / (high - low)) ** 2
        for values, (low, high) in zip(points, (x_range, y_range), strict=True)
    )
    weights = (up[:, None] + across[None] + _SOFTENING**2).reshape(size * size, -1) ** -3.0 / (fnmr + 0.01)
    return weights / weights.sum(axis=1, keepdims=True)


def _beyond(profile: Profile, name: str, values: Array) -> NDArray[np.bool_]:
    low, high = mapped_range(profile, name)
    return (values < low) | (values > high)


def components(profile: Profile, x: str, y: str, fmr: float | None = None) -> Mixture:
    """The mixture's components in the plane of two features, in their own units."""
    axes = _axes(profile, x, y)
    if isinstance(profile.model, PaperModel):
        return profile.model.mixtures[profile.point(fmr)].marginal(axes)
    fitted = profile.model.mixture or profile.model.fnmr.expectation
    assert fitted
    count, width, kept = len(fitted.mixture.weights), len(profile.features), len(fitted.features)
    # Along a feature that the mixture left out, every component is as wide as the data.
    means, covariances = np.zeros((count, width)), np.tile(np.eye(width), (count, 1, 1))
    means[:, fitted.features] = fitted.mixture.means[:, :kept]
    cells = np.ix_(range(count), fitted.features, fitted.features)
    covariances[cells] = fitted.mixture.covariances[:, :kept, :kept]
    scale = profile.support.scale
    whole = Mixture(
        fitted.mixture.weights, means * scale + profile.support.typical, covariances * np.outer(scale, scale)
    )
    return whole.marginal(axes)


def _axes(profile: Profile, *names: str) -> list[int]:
    for name in names:
        if name not in profile.feature_names:
            raise InputError(
                f"The profile has no feature '{name}'. It has {', '.join(profile.feature_names)}."
            )
    return [profile.feature_names.index(name) for name in names]


def _averaged(profile: Profile, cells: Array, axes: list[int], fmr: float | None) -> Prediction:
    """The mean of the slices through one sample of faces.

    Averaging over the faces that happen to have each cell's values would confound the map: where the dark
    photos are all frontal, a frontal pose would look worse than a turned one.
    """
    rates = np.zeros((len(RATES), 1, 3, len(cells)))
    for face in profile.support.sample(_DRAWS):
        moved = np.tile(face, (len(cells), 1))
        moved[:, axes] = cells[:, axes]
        values = profile.prepare(with_summaries_following(profile, face[None], moved, held=axes))[0]
        rates += np.clip([profile.estimate(values, rate, [profile.point(fmr)]) for rate in RATES], 0, 1)
    return Prediction.from_rates(rates / _DRAWS, profile.support.outside(cells, axes))[:, 0]
