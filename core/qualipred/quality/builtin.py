"""The built-in assessor: the analyser's outputs and the landmarks' geometry, as quality features."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import OUTPUTS, Analysis
from qualipred.quality.assessor import Picture
from qualipred.quality.features import BUILTIN_FEATURES
from qualipred.shipped import resource

RESOLUTION_LIMIT_PX = 64.0
"""The analyser's crop shows no finer detail than a face this wide holds."""
_DEFINITIONS = 1
"""Raise this with any change to how a feature is computed, here or in the analyser's cropping."""


class BuiltinAssessor:
    name = "builtin"
    features = BUILTIN_FEATURES

    def __init__(self) -> None:
        digest = hashlib.sha256(resource("analyser.onnx").read_bytes())
        digest.update(f"{_DEFINITIONS} {[feature.name for feature in self.features]}".encode())
        self.identity = f"builtin-{digest.hexdigest()[:16]}"

    def assess(self, picture: Picture, faces: Analysis) -> NDArray[np.float32]:
        values: dict[str, NDArray] = dict(zip(OUTPUTS, faces.outputs.T, strict=True))
        size = face_size(faces.landmarks)
        possible = np.minimum(size, RESOLUTION_LIMIT_PX)
        values["face_size_px"] = size
        values["resolution_px"] = np.minimum(values["resolution_px"], possible)
        values["sharpness"] = values["resolution_px"] / possible
        values["eye_distance_px"] = np.hypot(*(faces.landmarks[:, 0] - faces.landmarks[:, 1]).T)
        return np.array([values[feature.name] for feature in self.features], np.float32).T
