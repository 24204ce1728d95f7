"""Measure a face that a person has placed by hand."""

import numpy as np
from numpy.typing import ArrayLike

from qualipred.errors import InputError
from qualipred.faces.tracking import SeenFrame, Sighting
from qualipred.faces.units import FaceRows, ScanSettings
from qualipred.media.frame import Frame
from qualipred.scanning.measured_faces import MeasuredFaces
from qualipred.scanning.networks import load_networks


def measure_face(
    frame: Frame,
    box: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    settings: ScanSettings | None = None,
) -> FaceRows:
    """The row of one face at the landmarks (5, 2) that a person placed, or else in a box that they drew."""
    networks = load_networks(settings)
    if landmarks is not None:
        points = np.asarray(landmarks, float).reshape(1, 5, 2)
        if not np.ptp(points, axis=1).max() >= 2:
            raise InputError(
                "The landmarks lie on top of each other. Place them on the eyes, nose and mouth."
            )
        (face,) = networks.analyser.at_landmarks(frame.grey(), points)
    else:
        boxes = np.asarray(box, float).reshape(1, 4)
        if not boxes[0, 2:].min() >= 4:
            raise InputError("The box is too small to hold a face. Draw it from brow to chin.")
        (face,) = networks.analyser.from_boxes(frame.grey(), boxes)
    measured = MeasuredFaces(networks.assessor)
    measured.add(SeenFrame(frame, [Sighting(0, face)]))
    return measured.rows()
