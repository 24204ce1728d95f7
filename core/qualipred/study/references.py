"""Which of each subject's images serves as the reference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, LANDMARK_COLUMNS, similarity, transform
from qualipred.faces.status import Status
from qualipred.quality.features import Feature

# How far from its ideal each feature of an ordinary enrolment photo strays.
_TOLERANCES = {
    "yaw": 12,
    "pitch": 12,
    "light_azimuth": 25,
    "light_elevation": 35,
    "resolution_px": 15,
    "exposure": 0.4,
    "occlusion": 0.15,
    "eyes_open": 0.6,
    "mouth_open": 0.8,
}
_SHAPE_TOLERANCE_PX = 4


def landmarks_of(samples: pd.DataFrame) -> NDArray[np.float64]:
    return samples[list(LANDMARK_COLUMNS)].to_numpy(float).reshape(-1, 5, 2)


def unlike_a_portrait(faces: pd.DataFrame, features: Sequence[Feature]) -> pd.Series:
    """Squared distance from a frontal, evenly lit and detailed photo. Scores play no part in it."""
    landmarks = landmarks_of(faces)
    misfit = transform(landmarks, similarity(landmarks, ARCFACE_TEMPLATE)) - ARCFACE_TEMPLATE
    distance = pd.Series((misfit**2).sum(2).mean(1) / _SHAPE_TOLERANCE_PX**2, faces.index)
    for feature in features:
        if feature.name in _TOLERANCES and feature.ideal is not None:
            value = faces[feature.name].clip(feature.low, feature.high)
            distance += ((value - feature.ideal) / _TOLERANCES[feature.name]) ** 2
    return distance - 4 * np.log(faces["confidence"].clip(1e-3))


def choose_references(samples: pd.DataFrame, features: Sequence[Feature]) -> pd.DataFrame:
    """Mark one image of each subject: the most portrait-like of those that the user marked, or of all."""
    faces = samples[samples["status"] == Status.OK]
    order = faces.assign(distance=unlike_a_portrait(faces, features), chosen=faces.get("reference", False))
    best = order.sort_values(["chosen", "distance"], ascending=[False, True]).drop_duplicates("subject")
    return samples.assign(reference=samples.index.isin(best.index))
