"""From the faces seen in a run of frames to their rows, with the assessor's features."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.analyser import Analysis
from qualipred.faces.appearance import sample_people, sample_scene
from qualipred.faces.linking import Followed, LooseEnd, link_faces
from qualipred.faces.tracking import SeenFrame
from qualipred.faces.units import FaceRows
from qualipred.quality.assessor import Assessor

_SCALARS = np.dtype(
    [
        ("frame", np.int64),
        ("time_s", np.float64),
        ("picture_type", "U1"),
        ("damaged", bool),
        ("repeated", bool),
        ("track", np.int64),
        ("boxes", np.float32, 4),
        ("detector_score", np.float32),
    ]
)


class MeasuredFaces:
    """Only the assessor runs frame by frame. The arrays are made once, for all frames."""

    def __init__(self, assessor: Assessor, is_footage: bool = False) -> None:
        self._is_footage = is_footage
        self._samples: list[NDArray[np.uint8]] = []
        self._scenes: list[NDArray[np.uint8]] = []
        self._assessor = assessor
        self._scalars: list[tuple] = []
        self._faces: list[Analysis] = []
        self._features: list[NDArray] = []
        self._latest: dict[int, NDArray] = {}
        """The latest features of each track."""

    def add(self, seen: SeenFrame) -> None:
        """A repeated face takes the features of the one that it repeats."""
        frame, sightings = seen.frame, seen.sightings
        if not sightings:
            return
        self._faces.append(faces := seen.faces)
        if fresh := [row for row, sighting in enumerate(sightings) if not sighting.repeated]:
            values = self._assessor.assess(frame, faces if len(fresh) == len(faces) else faces[fresh])
            self._latest.update(zip((sightings[row].track for row in fresh), values, strict=True))
        self._features += [self._latest[sighting.track] for sighting in sightings]
        if self._is_footage:
            self._samples.append(sample_people(frame, seen.boxes))
            self._scenes += [sample_scene(frame)] * len(sightings)
        when = (
            frame.index,
            np.nan if frame.time_s is None else frame.time_s,
            frame.picture_type,
            frame.damaged,
        )
        self._scalars += [
            (*when, each.repeated, each.track, each.box, each.detector_score) for each in sightings
        ]

    def linked(self) -> tuple[FaceRows, tuple[LooseEnd, ...]]:
        """The rows with their tracks, and the ends by which those may go on in the neighbouring units."""
        rows = self.rows()
        if not self._samples:
            return rows, ()
        looks = np.concatenate(self._samples), np.array(self._scenes)
        track, ends = link_faces(
            Followed(rows.frame, rows.time_s, rows.boxes, rows.track, rows.repeated, *looks)
        )
        return replace(rows, track=track), ends

    def rows(self) -> FaceRows:
        scalars, faces = np.array(self._scalars, _SCALARS), Analysis.concatenate(self._faces)
        return FaceRows(
            **{name: scalars[name].copy() for name in _SCALARS.names or ()},
            landmarks=faces.landmarks.astype(np.float32),
            confidence=faces.confidence,
            features=np.array(self._features, np.float32).reshape(len(faces), len(self._assessor.features)),
        )
