"""Local Gabor binary pattern histogram sequences (Zhang, Shan, Gao, Chen and Zhang, 2005)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.recognizers.gabor import gabor_transform
from qualipred.recognizers.parts import make_identity
from qualipred.recognizers.preparation import grey_crop, tan_triggs

BLOCK_PX = 8
BINS = 16
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def binary_patterns(maps: NDArray) -> NDArray[np.uint8]:
    """One bit for each of a pixel's eight neighbours that is at least as large, on (n, h, w)."""
    height, width = maps.shape[1:]
    padded = np.pad(maps, ((0, 0), (1, 1), (1, 1)), mode="edge")
    codes = np.zeros(maps.shape, np.uint8)
    for row, column in _NEIGHBOURS:
        codes += codes
        codes += padded[:, row : row + height, column : column + width] >= maps
    return codes


class Lgbphs:
    """Histograms of the patterns in each block of each Gabor magnitude map, compared by intersection."""

    name = "lgbphs"
    identity = make_identity(name, 1, BLOCK_PX, BINS)
    crop = staticmethod(grey_crop)

    def embed(self, crops: NDArray) -> NDArray[np.uint8]:
        templates = []
        first_bin = None
        for image in tan_triggs(crops):
            codes = binary_patterns(abs(gabor_transform(image)))
            if first_bin is None:
                wavelet, row, column = np.indices(codes.shape, sparse=True)
                rows, columns = np.array(image.shape) // BLOCK_PX
                first_bin = ((wavelet * rows + row // BLOCK_PX) * columns + column // BLOCK_PX) * BINS
            bins = first_bin + codes // (256 // BINS)
            templates.append(
                np.bincount(bins.ravel(), minlength=first_bin[-1, -1, -1] + BINS).astype(np.uint8)
            )
        return np.stack(templates)

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        # Every template has the same total, so Σ min(a, b) = total − |a − b|₁ / 2.
        total = probes.shape[1] // BINS * BLOCK_PX**2
        distances = [
            [cv2.norm(probe, reference, cv2.NORM_L1) for reference in references] for probe in probes
        ]
        return 1 - np.array(distances, np.float32).reshape(len(probes), len(references)) / (2 * total)
