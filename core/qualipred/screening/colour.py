"""Whether a portrait has colour, and whether a cast has tinted it.

Colours are log ratios of the three channels, so brightness drops out and a cast is a shift. Skin of every
tone then lies along one line, and only the distance from that line counts.
"""

import numpy as np
from numpy.typing import NDArray

from qualipred.screening.photometry import FACE, zone

_EYES = zone((38.3, 51.7, 8, 3.2), (73.5, 51.5, 8, 3.2))
_SKIN = zone((36, 72, 9, 9), (76, 72, 9, 9), (56, 60, 4, 8))
_HUES = np.radians(np.arange(0, 29, 2))[:, None]
_SKIN_LINES = np.cos(_HUES) * (-1, 0, 1) / np.sqrt(2) + np.sin(_HUES) * (1, -2, 1) / np.sqrt(6)
"""The directions, in blue, green and red, in which skin lies from grey: from sallow to ruddy."""
_USUAL_LINE = _SKIN_LINES[5]
_PALEST, _DEEPEST = 0.15, 1.0
_WARMEST_EYES = 0.2
_CLEARLY_BETTER = 0.015


def colourfulness(crop: NDArray[np.uint8], overview: NDArray[np.uint8]) -> float:
    """The saturation that a tenth of the face, or of the photo, reaches. It is 0 for a grey photo."""
    parts = (crop[FACE].astype(float), overview.reshape(-1, 3).astype(float))
    return float(max(np.percentile(np.ptp(part, axis=1) / (part.max(1) + 10), 90) for part in parts))


def tint(crop: NDArray[np.uint8], wall: NDArray[np.uint8] | None) -> float:
    """By what share the cast's weakest channel falls short of its strongest. ``wall`` is pixels (n, 3).

    A wall may have any colour, so its colour is taken for the cast only if the face is better without it.
    """
    eyes = crop[_EYES]
    skin, whites = _colour(crop[_SKIN]), _colour(eyes[eyes.min(1) >= np.percentile(eyes.min(1), 88)])

    def unusual(cast: NDArray | float) -> float:
        return np.ptp(_off_line(skin - cast, whites - cast, _USUAL_LINE, _WARMEST_EYES))

    # On its own word a face may have any complexion, and narrow eyes may take all of the skin's colour.
    cast = min((_off_line(skin, whites, line, _DEEPEST) for line in _SKIN_LINES), key=np.ptp)
    if wall is not None and unusual(_colour(wall)) < unusual(0) - _CLEARLY_BETTER:
        cast = max(cast, _colour(wall), key=np.ptp)
    return float(1 - np.exp(-np.ptp(cast)))


def _colour(pixels: NDArray[np.uint8]) -> NDArray:
    logs = np.log(pixels + 4.0)
    return np.median(logs - logs.mean(1, keepdims=True), axis=0)


def _off_line(skin: NDArray, whites: NDArray, line: NDArray, warmest_eyes: float) -> NDArray:
    """The mean shift of the skin, and of the eyes' whites, from their stretches of the line."""
    along = np.clip(skin @ line, _PALEST, _DEEPEST) + np.clip(whites @ line, 0, warmest_eyes)
    return (skin + whites - along * line) / 2
