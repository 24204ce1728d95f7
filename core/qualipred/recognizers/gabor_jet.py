"""Grid graphs of Gabor jets with disparity-corrected phase (Günther, Haufe and Würtz, 2012)."""

import numpy as np
from numpy.typing import NDArray

from qualipred.recognizers.gabor import DIRECTIONS, SCALES, WAVE_VECTORS, gabor_transform
from qualipred.recognizers.parts import make_identity, unit_length
from qualipred.recognizers.preparation import grey_crop, tan_triggs

NODE_STEP_PX = 8
_TURN = np.float32(2 * np.pi)
_PAIRS_AT_ONCE = 64  # Keeps the work arrays in the processor's cache.


def disparity(confidence: NDArray, difference: NDArray) -> NDArray[np.float32]:
    """The shift d (2, n) that best explains phase differences (scales, directions, n) as k·d.

    It is the weighted least-squares solution Γ⁻¹Φ, refined from the coarsest scale to the finest. The
    estimate so far says how many whole turns each finer wavelet's phase has lost.
    """
    shift = np.zeros((2, confidence.shape[-1]), np.float32)
    gamma = np.zeros((3, confidence.shape[-1]), np.float32)
    phi = np.zeros_like(shift)
    for scale in reversed(range(SCALES)):
        vectors = WAVE_VECTORS[scale]
        turns = np.rint((difference[scale] - vectors @ shift) / _TURN)
        gamma += (vectors[:, [0, 0, 1]] * vectors[:, [0, 1, 1]]).T @ confidence[scale]
        phi += vectors.T @ (confidence[scale] * (difference[scale] - turns * _TURN))
        xx, xy, yy = gamma
        determinant = np.maximum(xx * yy - xy**2, 1e-20)
        shift = np.stack([yy * phi[0] - xy * phi[1], xx * phi[1] - xy * phi[0]]) / determinant
    return shift


class GaborJet:
    """The mean, over nodes and wavelets, of the corrected phases' cosine and the Canberra similarity."""

    name = "gabor-jet"
    identity = make_identity(name, 1, NODE_STEP_PX)
    crop = staticmethod(grey_crop)

    def embed(self, crops: NDArray) -> NDArray[np.float16]:
        """Return (faces, magnitude and phase, wavelets, nodes)."""
        jets = np.stack([gabor_transform(image, NODE_STEP_PX) for image in tan_triggs(crops)])
        jets = jets.reshape(len(crops), SCALES * DIRECTIONS, -1)
        magnitude = unit_length(abs(jets).swapaxes(1, 2)).swapaxes(1, 2)
        return np.stack([np.maximum(magnitude, 1e-4), np.angle(jets)], 1).astype(np.float16)

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        scores = np.empty((len(probes), len(references)), np.float32)
        probes = probes.astype(np.float32)[:, :, :, None]
        for start in range(0, len(references), _PAIRS_AT_ONCE):
            block = references[start : start + _PAIRS_AT_ONCE]
            magnitudes, phases = np.ascontiguousarray(np.moveaxis(block, 0, 2), np.float32)
            for row, (magnitude, phase) in enumerate(probes):
                difference = phases - phase
                shift = disparity(
                    (magnitudes * magnitude).reshape(SCALES, DIRECTIONS, -1),
                    difference.reshape(SCALES, DIRECTIONS, -1),
                )
                difference -= (WAVE_VECTORS.reshape(-1, 2) @ shift).reshape(difference.shape)
                # 1 − |a − b| / (a + b) = 2 min(a, b) / (a + b)
                canberra = np.minimum(magnitudes, magnitude)
                canberra /= magnitudes + magnitude
                both = np.cos(difference, out=difference).mean(0) / 2 + canberra.mean(0)
                scores[row, start : start + len(block)] = both.mean(1)
        return scores
