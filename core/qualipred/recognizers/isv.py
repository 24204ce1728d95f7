"""Inter-session variability modelling (Wallace, McLaren, McCool and Marcel, 2011).

A face is a bag of DCT blocks drawn from a mixture whose means are m + U x + D z: the background model,
a session offset (light, pose, expression) in a learned subspace, and the person's own offset. Offsets
here are in units of the background model's standard deviations.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qualipred.recognizers.parts import load_trained, make_identity, trained_file, unit_length
from qualipred.recognizers.preparation import grey_crop, standardise, tan_triggs

BLOCK_PX, STEP_PX, COEFFICIENTS = 12, 2, 44
RELEVANCE = 4.0


@cache
def _dct_basis() -> NDArray[np.float32]:
    """(pixels of a block, coefficients): the lowest frequencies of the 2-D DCT, without the constant."""
    index = np.arange(BLOCK_PX)
    cosines = unit_length(np.cos(np.pi * index[:, None] * (index + 0.5) / BLOCK_PX))
    lowest = np.argsort((index[:, None] + index).ravel(), kind="stable")[1 : COEFFICIENTS + 1]
    return np.kron(cosines, cosines)[lowest].T.astype(np.float32)


def dct_blocks(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """(blocks, coefficients) of one image, normalised within each block and then over the image."""
    blocks = sliding_window_view(image, (BLOCK_PX, BLOCK_PX))[::STEP_PX, ::STEP_PX].reshape(-1, BLOCK_PX**2)
    return standardise(standardise(blocks, 1) @ _dct_basis(), 0)


@dataclass(frozen=True)
class Background:
    """The universal background model: a mixture of Gaussians with diagonal covariances."""

    weights: NDArray  # (components,)
    means: NDArray  # (components, coefficients)
    variances: NDArray

    def statistics(self, crops: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each face's occupancies N (n, components) and centred sums F (n, components, coefficients)."""
        linear = np.concatenate([self.means / self.variances, -0.5 / self.variances], 1).T
        constant = np.log(self.weights) - 0.5 * (self.means**2 / self.variances + np.log(self.variances)).sum(
            1
        )
        counts, sums = [], []
        for image in tan_triggs(crops):
            blocks = dct_blocks(image)
            log_density = np.concatenate([blocks, blocks**2], 1) @ linear + constant
            # The floor keeps denormal numbers, which are slow, out of the products.
            shares = np.exp(np.maximum(log_density - log_density.max(1, keepdims=True), -30))
            shares /= shares.sum(1, keepdims=True)
            counts.append(shares.sum(0))
            sums.append((shares.T @ blocks - counts[-1][:, None] * self.means) / np.sqrt(self.variances))
        return np.stack(counts), np.stack(sums)


class SessionSubspace:
    """U, as (components, coefficients, rank)."""

    def __init__(self, basis: NDArray) -> None:
        self.basis = basis
        self._flat = basis.reshape(-1, basis.shape[2])
        self._gram = basis.swapaxes(1, 2) @ basis

    def precision(self, counts: NDArray) -> NDArray:
        """I + Uᵀ N U, for each face."""
        return np.eye(self.basis.shape[2], dtype=np.float32) + np.tensordot(counts, self._gram, 1)

    def factors(self, counts: NDArray, sums: NDArray) -> NDArray:
        """The most probable x of each face: (I + Uᵀ N U)⁻¹ Uᵀ F."""
        projected = sums.reshape(len(sums), -1) @ self._flat
        return np.linalg.solve(self.precision(counts), projected[..., None])[..., 0]

    def remove(self, counts: NDArray, sums: NDArray, factors: NDArray) -> NDArray:
        """F − N U x."""
        return sums - counts[..., None] * (factors @ self._flat.T).reshape(sums.shape)


class Isv:
    """Linear scoring: the reference's offset D z against the probe's session-compensated statistics."""

    name = "isv"
    crop = staticmethod(grey_crop)

    def __init__(self) -> None:
        trained = load_trained(self.name)
        self._background = Background(trained["weights"], trained["means"], trained["variances"])
        self._session = SessionSubspace(trained["session"])
        self.identity = make_identity(self.name, 1, trained_file(self.name))

    def embed(self, crops: NDArray) -> NDArray[np.float16]:
        """Return (faces, components, 1 + coefficients): N beside F − N U x."""
        counts, sums = self._background.statistics(crops)
        compensated = self._session.remove(counts, sums, self._session.factors(counts, sums))
        return np.concatenate([counts[..., None], compensated], 2).astype(np.float16)

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        probes, references = probes.astype(np.float32), references.astype(np.float32)
        offsets = references[..., 1:] / (RELEVANCE + references[..., :1])
        blocks = probes[..., 0].sum(1, keepdims=True)
        return np.tensordot(probes[..., 1:], offsets, ((1, 2), (1, 2))) / blocks
