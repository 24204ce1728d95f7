"""Measures that need a face's own pixels, which the analyser's small crop no longer has."""

import math
from itertools import accumulate, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.media.frame import halved

FINEST_PX = 256.0
"""No recognizer needs more than a face this wide holds."""
_ZIGZAG = np.array([[1], [-4], [6], [-4], [1]], np.float32)
_LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32)
# A whole frame's zigzag over one field's: under 1 without interlacing, where 1 is pure noise.
_PLAIN_ROWS, _COMBED_ROWS = 1.0, 2.0
# An octave's detail over the next coarser one's: in a sharp photo, and in one enlarged to twice its size.
_SHARP_OCTAVE, _EMPTY_OCTAVE = 0.58, 0.39


def ramp(value: float, start: float, end: float) -> float:
    """0 up to ``start``, 1 from ``end``, and a straight line between."""
    return min(max((value - start) / (end - start), 0), 1)


def interlacing(pixels: NDArray[np.uint8]) -> float:
    """From 0 for none to 1 for a plain comb: the rows zigzag more together than within one field."""
    if min(pixels.shape) < 8:
        return 0.0
    frame, field = (_mean_response(rows, _ZIGZAG) for rows in (pixels, pixels[::2]))
    return ramp(frame / (field + 2), _PLAIN_ROWS, _COMBED_ROWS)


def _mean_response(pixels: NDArray[np.uint8], kernel: NDArray) -> float:
    return cv2.norm(cv2.filter2D(pixels, cv2.CV_16S, kernel), cv2.NORM_L1) / pixels.size


def fine_resolution_px(pixels: NDArray[np.uint8], size_px: float, coarsest_px: float) -> float:
    """The face's width, halved for each octave above ``coarsest_px`` that holds no detail of its own."""
    if min(pixels.shape) < 16:
        return coarsest_px
    while size_px > 2 * FINEST_PX:
        pixels, size_px = halved(pixels), size_px / 2
    details = []
    for _ in range(max(1, math.ceil(math.log2(size_px / coarsest_px))) + 1):
        details.append(_mean_response(pixels, _LAPLACIAN) + 1e-3)
        pixels = halved(pixels)
    octaves = (math.log(finer / coarser) for finer, coarser in pairwise(details))
    missing = [ramp(ratio, math.log(_SHARP_OCTAVE), math.log(_EMPTY_OCTAVE)) for ratio in octaves]
    # What lies above an empty octave is noise or blocks.
    return min(size_px / 2 ** sum(accumulate(reversed(missing), max)), FINEST_PX)
