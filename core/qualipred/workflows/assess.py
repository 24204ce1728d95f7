"""Quality without a profile: the table that ``train`` and ``predict`` read, and faces placed by hand."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from qualipred.errors import InputError
from qualipred.faces.table import BOX_COLUMNS
from qualipred.faces.units import FaceRows, ScanSettings
from qualipred.media.frame import Frame

if TYPE_CHECKING:
    import pandas as pd


def quality_table(faces: "pd.DataFrame") -> "pd.DataFrame":
    """From a face table. Its only numeric columns are the keys and the features."""
    table = faces.rename(columns={"source": "image"}).assign(assessor=faces.attrs["assessor"])
    table = table.sort_values("image", key=lambda names: names.factorize()[0], kind="stable")
    return table[["image", "frame", *BOX_COLUMNS, *faces.attrs["features"], "status", "assessor", "message"]]


def measure_face(
    frame: Frame,
    box: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    settings: ScanSettings | None = None,
) -> FaceRows:
    """The row of one face at the landmarks (5, 2) that a person placed, or else in a box that they drew."""
    from qualipred.scanning.worker import face_rows, load_networks

    networks = load_networks(settings or ScanSettings())
    if landmarks is not None:
        points = np.asarray(landmarks, float).reshape(1, 5, 2)
        if not np.ptp(points, axis=1).max() >= 2:
            raise InputError(
                "The landmarks lie on top of each other. Place them on the eyes, nose and mouth."
            )
        face = networks.analyser.at_landmarks(frame.grey(), points)
    else:
        boxes = np.asarray(box, float).reshape(1, 4)
        if not boxes[0, 2:].min() >= 4:
            raise InputError("The box is too small to hold a face. Draw it from brow to chin.")
        face = networks.analyser.from_boxes(frame.grey(), boxes)
    return face_rows(frame, face, networks.assessor.assess(frame, face))
