"""The unbiased assessor of Dutta et al., section 3.4, which tells left from right by true angles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.quality.features import Feature

ANGLE_SCALES = (1 / 10, 1 / 18)
"""The paper's a and b, for the camera's angle and the flash's."""
_WIDEST_CLUSTER = 0.5
"""Cameras 15° apart lie 1.5 apart. A feature in larger units, such as degrees, is shrunk to keep them so."""


@dataclass(frozen=True)
class UnbiasedAssessor:
    measured: tuple[str, ...]
    angles: tuple[str, ...]
    """The columns of true angles in degrees, one for each measured column."""
    transform: tuple[tuple[float, ...], ...]
    """The paper's x."""

    @staticmethod
    def fit(measured: Sequence[str], angles: Sequence[str], values: NDArray[np.float64]) -> UnbiasedAssessor:
        """Solve min ‖Ax − B‖, where ``values`` is A: rows of [q₁, q₂, γ₁, γ₂], or of [q₁, γ₁]."""
        count = len(measured)
        if len(angles) != count or count > len(ANGLE_SCALES):
            raise InputError(
                "The unbiased assessor takes a pose feature and a light feature, with a column of true "
                f"angles for each. It was given {count} features and {len(angles)} angles."
            )
        whole = values[np.isfinite(values).all(axis=1)]
        if not len(whole):
            raise InputError(f"The unbiased assessor needs true angles, and no row has {', '.join(angles)}.")
        quality, truth = whole[:, :count], whole[:, count:]
        cluster = np.unique(truth, axis=0, return_inverse=True)[1].ravel()
        means = np.column_stack([np.bincount(cluster, column) / np.bincount(cluster) for column in quality.T])
        deviation = quality - means[cluster]
        shrink = _WIDEST_CLUSTER / np.maximum(deviation.std(axis=0), _WIDEST_CLUSTER)
        target = truth * ANGLE_SCALES[:count] + shrink * deviation
        solution = np.linalg.lstsq(whole, target)[0]
        return UnbiasedAssessor(tuple(measured), tuple(angles), tuple(map(tuple, solution.tolist())))

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(Feature(f"unbiased_{name}") for name in self.measured)

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From rows of the measured features and then the true angles, to the unbiased features."""
        return values @ np.array(self.transform)
