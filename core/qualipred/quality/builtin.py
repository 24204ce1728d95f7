"""The built-in assessor: the analyser's outputs, the landmarks' geometry and the face's own pixels."""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import CROP_RESOLUTION_PX, OUTPUTS, Analysis
from qualipred.faces.releases import RELEASES, Release
from qualipred.quality.assessor import Picture
from qualipred.quality.features import BUILTIN_FEATURES
from qualipred.quality.pixel_measures import fine_resolution_px, interlacing, middle_of_face

_DEFINITIONS = 1
"""Part of every identity. A change to how a feature is computed needs a new release instead."""
_COMB_READS_AS = 0.2
"""In its small crop the analyser takes a plain comb for this much of other faults."""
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
        self._names = [feature.name for feature in self.features]

    def assess(self, picture: Picture, faces: Analysis) -> NDArray[np.float32]:
        values: dict[str, NDArray] = dict(zip(OUTPUTS, faces.outputs.T, strict=True))
        size = face_size(faces.landmarks)
        possible = np.minimum(size, CROP_RESOLUTION_PX)
        values["face_size_px"] = size
        values["resolution_px"] = np.minimum(values["resolution_px"], possible)
        values["sharpness"] = values["resolution_px"] / possible
        values["eye_distance_px"] = np.hypot(*(faces.landmarks[:, 0] - faces.landmarks[:, 1]).T)
        if "interlacing" in self._names:
            values |= self._from_pixels(picture.grey(), faces.landmarks, size, values["resolution_px"])
            for name in ("artefacts", "compression"):
                values[name] = np.maximum(values[name] - _COMB_READS_AS * values["interlacing"], 0)
        return np.array([values[name] for name in self._names], np.float32).T

    @staticmethod
    def _from_pixels(grey: NDArray, landmarks: NDArray, size: NDArray, coarse: NDArray) -> dict[str, NDArray]:
        combs, resolution = np.zeros(len(size)), coarse.copy()
        trust = np.interp(coarse, _SATURATING_PX, (0, 1)) * (size > CROP_RESOLUTION_PX)
        for row, width in enumerate(size.tolist()):
            pixels = middle_of_face(grey, landmarks[row], width)
            combs[row] = interlacing(pixels)
            if trust[row]:
                fine = fine_resolution_px(pixels, width, CROP_RESOLUTION_PX)
                resolution[row] *= max(fine / CROP_RESOLUTION_PX, 1) ** trust[row]
        return {"interlacing": combs, "resolution_px": resolution}
