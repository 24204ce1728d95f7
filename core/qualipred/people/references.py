"""A reference photo of a person: not footage, but what faces in footage would be compared with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.status import Status
from qualipred.faces.table import BOX_COLUMNS
from qualipred.media.frame import Pixels, resized
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import RATE_COLUMNS, Profile
from qualipred.performance.wording import missed
from qualipred.screening.grades import GRADES, Grade, grade_codes, grade_reasons
from qualipred.screening.policy import Policy

_LARGER_BY = 1.4
"""So many times wider than any other face, the subject is told from people in the background."""
_MARGIN = 0.6
_LONGEST_SIDE_PX = 1024


@dataclass(frozen=True)
class Reference:
    """A case stores these fields, so none is ever renamed."""

    name: str
    """The examiner's name for the person."""
    path: str
    sha256: str
    assessor: str
    """The identity of the assessor that measured the features."""
    features: dict[str, float]
    landmarks: tuple[float, ...]
    """Five x, y pairs in the picture of the head."""
    id: int = 0
    """Counts a case's reference photos from 1."""

    @property
    def points(self) -> NDArray[np.float64]:
        return np.reshape(self.landmarks, (5, 2))


@dataclass(frozen=True)
class ReferenceQuality:
    grade: Grade
    verdict: str
    advice: list[str]


def subject_of(faces: pd.DataFrame, photo: object) -> pd.DataFrame:
    """The one row of a photo's faces that it is a photo of."""
    if faces.empty:
        raise InputError(f"No face was found in {photo}. Give a clear photo of the person, from the front.")
    largest = faces.nlargest(2, "w")
    if len(largest) > 1 and largest["w"].iloc[0] < _LARGER_BY * largest["w"].iloc[1]:
        raise InputError(
            f"{photo} shows {len(faces)} faces. Crop a copy of it to the one person, and give that."
        )
    return largest.head(1)


def head_picture(photo: Pixels, face: pd.DataFrame) -> tuple[bytes, tuple[float, ...]]:
    """The head as a PNG file, which is all that a case keeps of the photo, and the landmarks in it."""
    x, y, w, h = face[list(BOX_COLUMNS)].to_numpy(float)[0]
    margin = _MARGIN * max(w, h)
    left, top, right, bottom = np.maximum([x - margin, y - margin, x + w + margin, y + h + margin], 0).astype(
        int
    )
    head = photo[top:bottom, left:right]
    size = np.array(head.shape[1::-1])
    reduced = np.round(size * min(1, _LONGEST_SIDE_PX / size.max())).astype(int)
    points = (
        face[list(LANDMARK_COLUMNS)].to_numpy(float).reshape(5, 2) - (left, top) + 0.5
    ) * reduced / size - 0.5
    png = cv2.imencode(".png", resized(head, (int(reduced[0]), int(reduced[1]))))[1]
    return png.tobytes(), tuple(points.ravel().tolist())


def head_pixels(png: bytes) -> Pixels:
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


def reference_quality(
    features: Mapping[str, float], profile: Profile, fmr: float | None, policy: Policy
) -> ReferenceQuality:
    """Rate and grade a photo with these features as any face would be, and say what holds it back."""
    profile = replace(profile, reference=None)
    quality = [features.get(name, np.nan) for name in profile.feature_names]
    prediction = profile.predict(quality, fmr)
    in_range = ~prediction.outside_range
    columns = {name: np.array([value]) for name, value in features.items()}
    columns |= {name: getattr(prediction, name) for name in RATE_COLUMNS}
    grade = GRADES[grade_codes(columns, in_range, policy)[0]]
    face = {name: values[0] for name, values in columns.items()}
    advice = grade_reasons(
        face | {"grade": grade, "status": Status.OK if in_range[0] else Status.OUTSIDE_RANGE}, policy
    )
    if grade != Grade.SUBMIT:
        limits = limiting_factors(profile, quality, fmr)[:3] if in_range[0] else []
        if causes := "; ".join((each.feature.label or each.feature.name).lower() for each in limits):
            advice.append(f"What holds it back most: {causes}.")
        advice.append(
            "A poor reference weakens every comparison. Get a sharp, evenly lit photo from the front."
        )
    return ReferenceQuality(
        grade, missed(face["fnmr"], face["fnmr_low"], face["fnmr_high"], not in_range[0]), advice
    )
