"""Measure one enrolment photo for every check."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Box
from qualipred.faces.detection import Detector
from qualipred.faces.way_up import upright_photo
from qualipred.media.frame import Frame
from qualipred.performance.profile import Profile
from qualipred.quality.assessor import Assessor
from qualipred.quality.builtin import BuiltinAssessor
from qualipred.screening.checks import RATE_CHECKS, Region
from qualipred.screening.colour import colourfulness, tint
from qualipred.screening.photometry import (
    background,
    behind_the_head,
    blockiness,
    face_crop,
    face_photometry,
    framing,
)

_LYING_AT = {0: 0, 90: -90, 180: 180, 270: 90}
"""The clockwise angle of a photo that needs each turn."""
_OVERVIEW_PX = 160
_FRONTAL_ONLY = (
    "eye_distance_px",
    "light_balance",
    "glare",
    "eyes_open",
    "eyes_covered",
    "mouth_open",
    "mouth_covered",
    "occlusion",
    "background",
    "tint",
    "squeeze",
    "expression",
)
_FRONTAL_DEGREES = 35
_HIDES = (
    ("eyes_covered", 0.5, "eyes_open"),
    ("glare", 0.1, "eyes_open"),
    ("mouth_covered", 0.5, "mouth_open"),
    ("mouth_covered", 0.5, "expression"),
    ("faces", 1, "background"),
)
"""Above its limit, each fault leaves another check with nothing to measure."""
_FEATURE_CHECKS = (
    *("yaw", "pitch", "roll", "eye_distance_px", "eyes_open", "mouth_open", "occlusion"),
    *("compression", "squeeze", "expression"),
)
"""Checks that are features of the built-in assessor. The first analyser lacks the last two."""
_COLOURLESS = 0.03


def _regions(faces: Analysis, frame: Frame) -> dict[Region, list[Box]]:
    points, size = faces.landmarks[0], float(face_size(faces.landmarks[0]))

    def around(group: NDArray) -> list[Box]:
        start, stop = group.min(0) - 0.14 * size, group.max(0) + 0.14 * size
        return [(*start.tolist(), *(stop - start).tolist())]

    boxes = [tuple(box) for box in faces.boxes.tolist()]
    return {
        "picture": boxes if len(boxes) > 1 else [(0, 0, frame.width, frame.height)],
        "face": boxes[:1],
        "eyes": around(points[:2]),
        "mouth": around(points[3:]),
    }


@dataclass
class PortraitMeter:
    detector: Detector
    analyser: Analyser
    assessor: Assessor
    """The one that the profile was calibrated with."""
    profile: Profile

    def __post_init__(self) -> None:
        self._builtin = BuiltinAssessor(self.analyser.release)

    def measure(self, frame: Frame) -> tuple[dict[str, float], dict[Region, list[Box]]]:
        """Each check's value for the largest face, and where to mark failures."""
        rotation, upright, faces = upright_photo(frame, self.detector, self.analyser)
        whole: dict[Region, list[Box]] = {"picture": [(0, 0, frame.width, frame.height)]}
        if not len(faces):
            return {"faces": 0}, whole
        values = {
            "faces": float(len(faces)),
            "rotation": float(_LYING_AT[rotation]),
            **self._values(upright, faces[:1]),
        }
        if abs(values["yaw"]) > _FRONTAL_DEGREES:
            values = {name: value for name, value in values.items() if name not in _FRONTAL_ONLY}
        for fault, limit, hidden in _HIDES:
            if values.get(fault, 0) > limit:
                values.pop(hidden, None)
        return values, whole if rotation else _regions(faces, frame)

    def _values(self, frame: Frame, face: Analysis) -> dict[str, float]:
        landmarks = face.landmarks[0]
        # The checks look no closer than a face of 230 px, so a large JPEG need not be decoded in full.
        scale = 2.0 ** np.clip(np.ceil(np.log2(230 / face_size(landmarks))), -3, 0)
        bgr = frame.bgr(scale)
        shrink = _OVERVIEW_PX / max(frame.width, frame.height)
        overview = Frame.from_array(bgr).bgr(shrink / scale)
        crop, wall = (
            face_crop(bgr, (landmarks + 0.5) * scale - 0.5),
            behind_the_head(overview, landmarks * shrink),
        )
        values = face_photometry(crop, overview) | framing(landmarks, frame.width, frame.height)
        values["colour"] = colourfulness(crop, overview)
        if values["colour"] > _COLOURLESS:
            values["tint"] = tint(crop, None if wall is None else overview[wall])
        if wall is not None:
            values["background"] = background(overview, wall)
        names = [feature.name for feature in self._builtin.features]
        features = dict(zip(names, self._builtin.assess(frame, face)[0].tolist(), strict=True))
        values |= {name: features[name] for name in _FEATURE_CHECKS if name in features}
        for name in ("eyes_covered", "mouth_covered"):
            values[name] = float(face.output(name)[0])
        values["sharpness"] = min(values["sharpness"], features["sharpness"])
        if scale == 1:
            values["compression"] = max(values["compression"], blockiness(bgr, face.boxes[0]))
        return values | self._rates(frame, face)

    def _rates(self, frame: Frame, face: Analysis) -> dict[str, float]:
        """The predictions, or their upper bound of 1 where the profile has no validated estimate."""
        names = [feature.name for feature in self.assessor.features]
        columns = [names.index(feature.name) for feature in self.profile.features]
        prediction = self.profile.predict(self.assessor.assess(frame, face)[:, columns])
        outside = prediction.outside_range[0]
        return {name: 1.0 if outside else float(getattr(prediction, name)[0]) for name in RATE_CHECKS}
