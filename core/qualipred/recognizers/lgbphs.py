"""Local Gabor binary pattern histogram sequences (Zhang, Shan, Gao, Chen and Zhang, 2005)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.recognizers.gabor import DIRECTIONS, SCALES, gabor_transform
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
        height, width = crops.shape[1:]
        wavelet, row, column = np.ogrid[: SCALES * DIRECTIONS, :height, :width]
        block = (wavelet * (height // BLOCK_PX) + row // BLOCK_PX) * (width // BLOCK_PX) + column // BLOCK_PX
        first_bin = block * BINS
        templates = np.empty((len(crops), first_bin.max() + BINS), np.uint8)
        for template, image in zip(templates, tan_triggs(crops), strict=True):
            bins = first_bin + binary_patterns(abs(gabor_transform(image))) // (256 // BINS)
            template[:] = np.bincount(bins.ravel(), minlength=len(template))
        return templates

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        # Every template has the same total, so Σ min(a, b) = total − |a − b|₁ / 2.
        total = probes.shape[1] // BINS * BLOCK_PX**2
        distances = [
            [cv2.norm(probe, reference, cv2.NORM_L1) for reference in references] for probe in probes
        ]
        return 1 - np.array(distances, np.float32).reshape(len(probes), len(references)) / (2 * total)
