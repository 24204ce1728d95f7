"""Eigenfaces (Turk and Pentland, 1991), with the three parameters that Wang and Ji tune."""

from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from qualipred.errors import InputError
from qualipred.recognizers.parts import load_trained, make_identity, one_of, trained_file, unit_length
from qualipred.recognizers.preparation import grey_crop, standardise

METRICS = ("l1", "l2", "cosine")
SPACES = ("euclidean", "mahalanobis")


def pixel_vectors(crops: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(faces, pixels) at half size, histogram-equalised and standardised."""
    halved = [
        cv2.resize(cv2.equalizeHist(crop), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for crop in crops
    ]
    return standardise(np.reshape(halved, (len(crops), -1)), 1)


class Pca:
    name = "pca"
    crop = staticmethod(grey_crop)
    tunable: ClassVar = {
        "components": ("20", "40", "80", "120", "200", "300"),
        "metric": METRICS,
        "space": SPACES,
    }
    """What ``gallery tune`` tries unless told otherwise."""

    def __init__(self, components: int = 200, metric: str = "cosine", space: str = "mahalanobis") -> None:
        trained = load_trained(self.name)
        available = len(trained["deviation"])
        if not 1 <= components <= available:
            raise InputError(f"The option components must be from 1 to {available}, not {components}.")
        self._metric = one_of("metric", metric, METRICS)
        space = one_of("space", space, SPACES)
        self._mean = trained["mean"]
        self._basis = trained["basis"][:, :components]
        if space == "mahalanobis":
            self._basis = self._basis / trained["deviation"][:components]
        self.identity = make_identity(self.name, 1, trained_file(self.name), components, self._metric, space)

    def embed(self, crops: NDArray) -> NDArray[np.float32]:
        return (pixel_vectors(crops) - self._mean) @ self._basis

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        if self._metric == "cosine":
            return unit_length(probes) @ unit_length(references).T
        distances = cdist(probes, references, "cityblock" if self._metric == "l1" else "euclidean")
        return -distances.astype(np.float32)
