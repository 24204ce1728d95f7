"""Cohort LDA, Colorado State University's baseline (Lui, Bolme, Phillips, Beveridge and Draper, 2012)."""

import numpy as np
from numpy.typing import NDArray

from qualipred.recognizers.parts import load_trained, make_identity, trained_file, unit_length
from qualipred.recognizers.preparation import colour_crop, standardise

_YIQ_I_FROM_BGR = np.array([-0.322, -0.274, 0.596], np.float32)
NEAREST_COHORT = 100


def channels(crops: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(2, faces, pixels): the logarithm of red, and the I of YIQ, each standardised, at half size."""
    count, height, width, _ = crops.shape
    pixels = crops.reshape(count, height // 2, 2, width // 2, 2, 3).sum(2, np.float32).sum(3) / 4
    pixels = pixels.reshape(count, -1, 3)
    # Rounding leaves a grey image's chrominance at exactly zero, so that it is not scaled up from nothing.
    return standardise(np.stack([np.log1p(pixels[..., 2]), np.round(pixels @ _YIQ_I_FROM_BGR, 2)]), 2)


class CohortLda:
    """Distances in two Fisher spaces, each normalised by both faces' distances to their nearest cohort."""

    name = "clda"
    crop = staticmethod(colour_crop)

    def __init__(self) -> None:
        trained = load_trained(self.name)
        self._mean, self._basis, self._cohort = trained["mean"], trained["basis"], trained["cohort"]
        self.identity = make_identity(self.name, 1, trained_file(self.name))

    def embed(self, crops: NDArray) -> NDArray[np.float32]:
        """Return (faces, channels, 3 + dimensions): channel present, cohort mean and spread, projection."""
        values = channels(crops)
        projected = unit_length((values - self._mean[:, None]) @ self._basis)
        nearest = np.sort(_distances(projected, self._cohort), -1)[..., :NEAREST_COHORT]
        summary = np.stack([values.any(-1), nearest.mean(-1), nearest.std(-1)], -1)
        return np.concatenate([summary, projected], -1).swapaxes(0, 1)

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        probes, references = probes.swapaxes(0, 1), references.swapaxes(0, 1)
        present, mean, spread = np.moveaxis((probes[:, :, None, :3] + references[:, None, :, :3]) / 2, -1, 0)
        normalised = (mean - _distances(probes[..., 3:], references[..., 3:])) / spread
        # A grey image has no chrominance, so a pair that holds one is scored on red alone.
        usable = present == 1
        usable[0] = True
        return (normalised * usable).sum(0) / usable.sum(0, np.float32)


def _distances(first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """Euclidean distances between unit vectors, channel by channel."""
    return np.sqrt(np.maximum(2 - 2 * first @ second.swapaxes(1, 2), 0))
