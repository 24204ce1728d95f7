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
        ("landmarks", np.complex64, 5),
        ("confidence", np.float32),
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
        self._features: list[NDArray] = []
        self._latest: dict[int, NDArray] = {}
        """The latest features of each track."""

    def add(self, seen: SeenFrame) -> None:
        """A repeated face takes the features of the one that it repeats."""
        frame, sightings = seen.frame, seen.sightings
        if not sightings:
            return
        if fresh := [sighting for sighting in sightings if not sighting.repeated]:
            values = self._assessor.assess(frame, Analysis(sighting.face for sighting in fresh))
            self._latest.update(zip((sighting.track for sighting in fresh), values, strict=True))
        self._features += [self._latest[sighting.track] for sighting in sightings]
        if self._is_footage:
            self._samples.append(sample_people(frame, np.array(seen.boxes)))
            self._scenes += [sample_scene(frame)] * len(sightings)
        when = (
            frame.index,
            np.nan if frame.time_s is None else frame.time_s,
            frame.picture_type,
            frame.damaged,
        )
        for each in sightings:
            place = each.face.box, each.face.points, each.face.confidence
            self._scalars.append((*when, each.repeated, each.track, *place, each.detector_score))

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
        scalars = np.array(self._scalars, _SCALARS)
        columns = {name: scalars[name].copy() for name in _SCALARS.names or ()}
        columns["landmarks"] = columns["landmarks"].view(np.float32).reshape(-1, 5, 2)
        features = np.array(self._features, np.float32).reshape(len(scalars), len(self._assessor.features))
        return FaceRows(**columns, features=features)
