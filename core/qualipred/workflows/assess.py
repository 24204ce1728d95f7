"""Quality without a profile: the table that ``train`` and ``predict`` read, and faces placed by hand."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from qualipred.errors import InputError
from qualipred.faces.table import FaceTable
from qualipred.faces.tracking import SeenFrame, Sighting
from qualipred.faces.units import FaceRows, ScanSettings
from qualipred.media.frame import Frame
from qualipred.output_kinds import QUALITY
from qualipred.progress import Progress, silent
from qualipred.scanning.measured_faces import MeasuredFaces
from qualipred.scanning.networks import load_networks
from qualipred.scanning.tasks import Executor
from qualipred.tables.writing import quality_table, write_table
from qualipred.workflows.scan import list_sources, scan_faces


def assess(
    inputs: Sequence[Path],
    settings: ScanSettings,
    out: Path | None = None,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> tuple[FaceTable, list[str]]:
    """Measure every face, and write the quality table if asked. Also returns what could not be read."""
    QUALITY.check(out, inputs)
    faces, problems = scan_faces(list_sources(inputs, settings), settings, progress, executor)
    if out:
        table = quality_table(faces.rows.rename(columns={"source": "image"}), faces.features, faces.assessor)
        write_table(table.sort_values("image", key=lambda names: names.factorize()[0], kind="stable"), out)
    return faces, problems


def measure_face(
    frame: Frame,
    box: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    settings: ScanSettings | None = None,
) -> FaceRows:
    """The row of one face at the landmarks (5, 2) that a person placed, or else in a box that they drew."""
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
    measured = MeasuredFaces(networks.assessor)
    measured.add(SeenFrame(frame, [Sighting(0, face, 0, face.boxes[0].tolist())]))
    return measured.rows()
