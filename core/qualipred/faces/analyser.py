"""The project's own network: from a box to landmarks, pose, light and what degrades the face."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import (
    ARCFACE_TEMPLATE,
    as_complex,
    as_matrices,
    as_points,
    fit,
    similarity,
    warp,
)
from qualipred.faces.releases import RELEASES, Release
from qualipred.runtime import open_session

CROP_PX = 80
CROP_RESOLUTION_PX = 64.0
"""The crop shows no finer detail than a face this wide holds."""
CROP_TEMPLATE = (ARCFACE_TEMPLATE - (56, 62)) * (2 / 3) + (CROP_PX - 1) / 2
"""Where the landmarks lie in the network's grey crop once it has settled."""
OUTPUTS = (
    "utility",
    "yaw",
    "pitch",
    "roll",
    "light_azimuth",
    "light_elevation",
    "resolution_px",
    "noise",
    "compression",
    "motion_blur",
    "occlusion",
    "eyes_covered",
    "mouth_covered",
    "eyes_open",
    "mouth_open",
    "exposure",
    "lookalike",
    "blandness",
    "artefacts",
    "squeeze",
    "expression",
    "doubt",
)
"""Later analysers add to the end. What an earlier one does not give is NaN."""
MIRROR_SIGNS = np.where(np.isin(OUTPUTS, ("yaw", "roll", "light_azimuth")), -1, 1).astype(np.float32)
"""What a mirror does to each output."""
# A detector's box round a frontal face, in the units of ARCFACE_TEMPLATE.
_BOX_CENTRE = np.array([56.0, 59.0])
_BOX_SIZE = np.array([77.0, 103.0])
_BOX_POINTS = as_complex((ARCFACE_TEMPLATE - _BOX_CENTRE) / np.sqrt(_BOX_SIZE.prod()))
_SETTLED_PX = 2.0
_BATCH = 32
_LANES = 4
"""onnxruntime rounds the last few numbers of an array otherwise than the rest, unless they fill a vector."""

type Greys = NDArray[np.uint8] | list[NDArray[np.uint8]]
"""The picture of all the faces, or one for each. Then no face's landmarks depend on the other faces."""


@dataclass(frozen=True)
class Analysis:
    """Analysed faces: landmarks (n, 5, 2), confidence (n,) and outputs (n, len(OUTPUTS))."""

    landmarks: NDArray[np.float64]
    confidence: NDArray[np.float32]
    outputs: NDArray[np.float32]

    @classmethod
    def empty(cls) -> Analysis:
        return cls(np.empty((0, 5, 2)), np.empty(0, np.float32), np.empty((0, len(OUTPUTS)), np.float32))

    @classmethod
    def concatenate(cls, parts: list[Analysis]) -> Analysis:
        if len(parts) < 2:
            return parts[0] if parts else cls.empty()
        return cls(
            np.concatenate([part.landmarks for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.outputs for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.landmarks)

    def __getitem__(self, which: NDArray | slice | list[int] | int) -> Analysis:
        which = [int(which)] if isinstance(which, int | np.integer) else which
        some = Analysis(self.landmarks[which], self.confidence[which], self.outputs[which])
        if "boxes" in vars(self):
            vars(some)["boxes"] = self.boxes[which]
        return some

    def output(self, name: str) -> NDArray[np.float32]:
        return self.outputs[:, OUTPUTS.index(name)]

    @cached_property
    def boxes(self) -> NDArray[np.float64]:
        """Upright x, y, w, h like a detector's, which reach back towards the ear of a turned head."""
        factor, shift = fit(self.landmarks, ARCFACE_TEMPLATE)
        centre = complex(*_BOX_CENTRE) - 21 * np.sin(np.radians(self.output("yaw"))).astype(float)
        boxes = np.empty((len(self), 2), complex)
        boxes[:, 1] = complex(*_BOX_SIZE) / np.abs(factor)
        boxes[:, 0] = (centre - shift) / factor - boxes[:, 1] / 2
        return boxes.view(float)


def crop_tilt(matrices: NDArray) -> NDArray[np.float32]:
    """The clockwise angle, in radians, at which each crop (n, 2, 3) lies in its picture."""
    return np.arctan2(matrices[:, 0, 1], matrices[:, 0, 0]).astype(np.float32)


class Analyser:
    """Runs on one thread. Each pass crops by the landmarks of the last, so the box hardly matters."""

    def __init__(self, release: Release = RELEASES[-1]) -> None:
        self.release, model = release, release.weights.read_bytes()
        self.digest = hashlib.sha256(model).hexdigest()
        self._session = open_session(model)

    def from_boxes(self, grey: Greys, boxes: NDArray) -> Analysis:
        """Analyse the face in each box (n, 4). A tight crop's box is the whole picture."""
        corner, size = np.array(boxes, float, order="C").reshape(-1, 4).view(complex).T[..., None]
        guess = _BOX_POINTS * np.sqrt(size.real * size.imag) + (corner + size / 2)
        return self.from_landmarks(grey, self._look(grey, as_points(guess))[0].landmarks)

    def from_landmarks(self, grey: Greys, landmarks: NDArray, least_utility: float = -np.inf) -> Analysis:
        """Follow faces from landmarks (n, 5, 2) close to theirs, looking again at those that moved.

        One below ``least_utility`` is not worth the second look, unless the first left it in doubt.
        """
        faces, in_crop = self._look(grey, landmarks)
        factor, shift = fit(in_crop, CROP_TEMPLATE)
        move = (factor[:, None] - 1) * as_complex(in_crop) + shift[:, None]
        (moved,) = (np.vecdot(move, move).real > len(CROP_TEMPLATE) * _SETTLED_PX**2).nonzero()
        if len(moved):
            moved = moved[(faces.output("utility")[moved] >= least_utility) | (faces.confidence[moved] < 0.9)]
        if len(moved):
            again = self._look(pictures_of(grey, moved), faces.landmarks[moved])[0]
            faces.landmarks[moved] = again.landmarks
            faces.confidence[moved] = again.confidence
            faces.outputs[moved] = again.outputs
        return faces

    def at_landmarks(self, grey: Greys, landmarks: NDArray) -> Analysis:
        """Analyse faces at landmarks that a person placed, and keep those."""
        faces = self._look(grey, landmarks)[0]
        return Analysis(np.array(landmarks, float).reshape(-1, 5, 2), faces.confidence, faces.outputs)

    def reread(self, grey: Greys, faces: Analysis) -> Analysis:
        """Steadier outputs for a still: the mean of those at the final landmarks and in the mirror."""
        if not self.release.rereads_stills or not len(faces):
            return faces
        crops, tilt = _crops(grey, similarity(faces.landmarks, CROP_TEMPLATE))
        outputs = self._run(np.concatenate([crops, crops[:, :, ::-1]]), np.concatenate([tilt, -tilt]), True)[
            2
        ]
        plain, mirrored = outputs[: len(faces)], outputs[len(faces) :]
        return Analysis(faces.landmarks, faces.confidence, (plain + mirrored * MIRROR_SIGNS) / 2)

    def _look(self, grey: Greys, landmarks: NDArray) -> tuple[Analysis, NDArray]:
        """The faces, and their landmarks in the crops."""
        if not len(landmarks):
            return Analysis.empty(), np.empty((0, 5, 2))
        factor, shift = fit(landmarks, CROP_TEMPLATE)
        points, confidence, outputs = self._run(
            *_crops(grey, as_matrices(factor, shift)), isinstance(grey, list)
        )
        in_picture = (as_complex(points) - shift[:, None]) / factor[:, None]
        return Analysis(as_points(in_picture), confidence, outputs), points

    def _run(self, crops: NDArray[np.uint8], tilt: NDArray[np.float32], padded: bool) -> tuple[NDArray, ...]:
        if len(crops) > _BATCH:
            parts = (
                self._run(crops[at : at + _BATCH], tilt[at : at + _BATCH], padded)
                for at in range(0, len(crops), _BATCH)
            )
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        count = len(crops)
        if padded and count % _LANES:
            rows = np.arange(count + -count % _LANES) % count
            crops, tilt = crops[rows], tilt[rows]
        points, confidence, given = self._session.run(None, {"crops": crops, "tilt": tilt})
        outputs = given[:count]
        if missing := len(OUTPUTS) - given.shape[1]:
            outputs = np.hstack([outputs, np.full((count, missing), np.nan, np.float32)])
        return points[:count].astype(float), confidence[:count], outputs


def pictures_of(grey: Greys, rows: NDArray[np.intp]) -> Greys:
    return [grey[row] for row in rows.tolist()] if isinstance(grey, list) else grey


def _crops(grey: Greys, matrices: NDArray) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    pictures = grey if isinstance(grey, list) else [grey] * len(matrices)
    crops = [
        warp(picture, matrix, (CROP_PX, CROP_PX)) for picture, matrix in zip(pictures, matrices, strict=True)
    ]
    return np.array(crops), crop_tilt(matrices)
