"""The built-in assessor: the analyser's outputs, the landmarks' geometry and the face's own pixels."""

import hashlib
from functools import cache
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import CROP_RESOLUTION_PX, OUTPUTS, Analysis, Face
from qualipred.faces.releases import RELEASES, Release
from qualipred.media.frame import Brightness
from qualipred.quality.assessor import Picture
from qualipred.quality.features import BUILTIN_FEATURES
from qualipred.quality.pixel_measures import fine_resolution_px, interlacing, ramp

_DEFINITIONS = 1
"""Part of every identity. A change to how a feature is computed needs a new release instead."""
_COMB_READS_AS = 0.2
"""In its small crop the analyser takes a plain comb for this much of other faults."""
_MIDDLE_OF_FACE = 0.36
"""In widths of the face, how far from their centre the eyes, nose and mouth reach."""
_SATURATING_PX = (46, 58)
"""As the analyser's reading nears the most that its crop can show, the face's own pixels take over."""


@cache
def identity_of(release: Release) -> str:
    digest = hashlib.sha256(release.weights.read_bytes())
    names = [feature.name for feature in BUILTIN_FEATURES[: release.features]]
    digest.update(f"{_DEFINITIONS} {names}".encode())
    return f"builtin-{digest.hexdigest()[:16]}"


class BuiltinAssessor:
    name = "builtin"

    def __init__(self, analyser: Release = RELEASES[-1]) -> None:
        self.analyser = analyser
        self.features = BUILTIN_FEATURES[: analyser.features]
        self.identity = identity_of(analyser)
        names = [feature.name for feature in self.features]
        self._in_order, self._reads_pixels = itemgetter(*names), "interlacing" in names

    def assess(self, picture: Picture, faces: Analysis) -> NDArray[np.float32]:
        grey = picture.brightness()
        rows = [self._in_order(self._values(grey, face)) for face in faces]
        return np.array(rows, np.float32).reshape(len(faces), len(self.features))

    def _values(self, grey: Brightness, face: Face) -> dict[str, float]:
        values, size = dict(zip(OUTPUTS, face.outputs, strict=True)), face.size_px
        possible = min(size, CROP_RESOLUTION_PX)
        coarse = values["resolution_px"] = min(values["resolution_px"], possible)
        values["face_size_px"] = size
        values["sharpness"] = coarse / possible
        values["eye_distance_px"] = abs(face.points[0] - face.points[1])
        if self._reads_pixels:
            reach = _MIDDLE_OF_FACE * size
            pixels, _ = grey.around(face.centre, reach, reach)
            comb = values["interlacing"] = interlacing(pixels)
            for name in ("artefacts", "compression"):
                values[name] = max(values[name] - _COMB_READS_AS * comb, 0)
            if size > CROP_RESOLUTION_PX and (trust := ramp(coarse, *_SATURATING_PX)):
                fine = fine_resolution_px(pixels, size, CROP_RESOLUTION_PX)
                values["resolution_px"] *= max(fine / CROP_RESOLUTION_PX, 1) ** trust
        return values
