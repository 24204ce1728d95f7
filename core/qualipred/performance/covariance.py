"""The ten covariance forms of Dutta et al., section 3.3, and their maximum-likelihood estimates.

A form's letters say whether volume, shape and orientation are equal, varying or the identity. Once the axes
are chosen, every form is a rule on the scatter along them, so six rules and three kinds of axes give all ten.
"""

from collections.abc import Callable

import numpy as np

from qualipred.performance.arrays import Array

FORMS = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "EEV", "VEV", "VVV")


def _geometric_mean(values: Array) -> Array:
    return np.exp(np.log(values).mean(axis=-1, keepdims=True))


def _varying_volume_equal_shape(scatter: Array, sizes: Array) -> Array:
    """The one rule with no closed form: alternate between the shape and the volumes."""
    volumes = scatter.mean(axis=1, keepdims=True) / sizes
    for _ in range(200):
        shape = (scatter / volumes).sum(axis=0)
        shape /= _geometric_mean(shape)
        previous, volumes = volumes, (scatter / shape).mean(axis=1, keepdims=True) / sizes
        if np.abs(volumes / previous - 1).max() < 1e-5:
            break
    return volumes * shape


def _equal_volume_varying_shape(scatter: Array, sizes: Array) -> Array:
    volumes = _geometric_mean(scatter)
    return scatter / volumes * volumes.sum() / sizes.sum()


# From the scatter along each axis (K, D) and the sizes (K, 1) to variances that broadcast to (K, D).
_VARIANCES: dict[str, Callable[[Array, Array], Array]] = {
    "EI": lambda scatter, sizes: scatter.mean(axis=1).sum() / sizes.sum(),
    "VI": lambda scatter, sizes: scatter.mean(axis=1, keepdims=True) / sizes,
    "EE": lambda scatter, sizes: scatter.sum(axis=0) / sizes.sum(),
    "VE": _varying_volume_equal_shape,
    "EV": _equal_volume_varying_shape,
    "VV": lambda scatter, sizes: scatter / sizes,
}


def estimate_covariances(form: str, scatter: Array, sizes: Array) -> Array:
    """The M step: covariances (K, D, D) from weighted scatter matrices (K, D, D) and sizes (K,)."""
    if form == "VVV":
        return scatter / sizes[:, None, None]
    if form == "EEE":
        return np.broadcast_to(scatter.sum(axis=0) / sizes.sum(), scatter.shape).copy()
    if form[2] == "V":
        along, axes = np.linalg.eigh(scatter)
    else:
        along, axes = np.diagonal(scatter, axis1=1, axis2=2), np.eye(scatter.shape[1])[None]
    variances = np.broadcast_to(_VARIANCES[form[:2]](np.maximum(along, 1e-150), sizes[:, None]), along.shape)
    return (axes * variances[:, None, :]) @ axes.transpose(0, 2, 1)


def parameter_count(form: str, components: int, dimensions: int) -> int:
    """The n of equation 15: weights, means, volumes, shapes and orientations."""
    copies = {"I": 0, "E": 1, "V": components}
    sizes = (1, dimensions - 1, dimensions * (dimensions - 1) // 2)
    return (
        components * (dimensions + 1) - 1 + sum(copies[c] * size for c, size in zip(form, sizes, strict=True))
    )
