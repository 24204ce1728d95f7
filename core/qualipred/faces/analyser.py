"""The project's own network: from a box to landmarks, pose, light and what degrades the face."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, invert, similarity, transform, warp
from qualipred.faces.releases import RELEASES, Release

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
_SETTLED_PX = 2.0
_BATCH = 64


@dataclass(frozen=True)
class Analysis:
    """The faces of one picture: landmarks (n, 5, 2), confidence (n,) and outputs (n, len(OUTPUTS))."""

    landmarks: NDArray[np.float64]
    confidence: NDArray[np.float32]
    outputs: NDArray[np.float32]

    @classmethod
    def empty(cls) -> "Analysis":
        return cls(np.empty((0, 5, 2)), np.empty(0, np.float32), np.empty((0, len(OUTPUTS)), np.float32))

    @classmethod
    def concatenate(cls, parts: "list[Analysis]") -> "Analysis":
        parts = parts or [cls.empty()]
        return cls(
            np.concatenate([part.landmarks for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.outputs for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.landmarks)

    def __getitem__(self, which: NDArray | slice | list[int] | int) -> "Analysis":
        which = [int(which)] if isinstance(which, int | np.integer) else which
        return Analysis(self.landmarks[which], self.confidence[which], self.outputs[which])

    def output(self, name: str) -> NDArray[np.float32]:
        return self.outputs[:, OUTPUTS.index(name)]

    @cached_property
    def boxes(self) -> NDArray[np.float64]:
        """Upright x, y, w, h like a detector's, which reach back towards the ear of a turned head."""
        to_picture = invert(similarity(self.landmarks, ARCFACE_TEMPLATE))
        centre = _BOX_CENTRE - np.sin(np.radians(self.output("yaw")))[:, None] * (21, 0)
        size = _BOX_SIZE * np.hypot(to_picture[:, 0, :1], to_picture[:, 1, :1])
        return np.hstack([transform(centre[:, None], to_picture)[:, 0] - size / 2, size])


def crop_tilt(matrices: NDArray) -> NDArray[np.float32]:
    """The clockwise angle, in radians, at which each crop (n, 2, 3) lies in its picture."""
    return np.arctan2(matrices[:, 0, 1], matrices[:, 0, 0]).astype(np.float32)


class Analyser:
    """Runs on one thread. Each pass crops by the landmarks of the last, so the box hardly matters."""

    def __init__(self, release: Release = RELEASES[-1]) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self.release, model = release, release.weights.read_bytes()
        self.digest = hashlib.sha256(model).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def from_boxes(self, grey: NDArray[np.uint8], boxes: NDArray) -> Analysis:
        """Analyse the face in each box (n, 4). A tight crop's box is the whole picture."""
        boxes = np.asarray(boxes, float).reshape(-1, 4)
        scale = np.sqrt(boxes[:, 2:].prod(1) / _BOX_SIZE.prod())[:, None, None]
        guess = (ARCFACE_TEMPLATE - _BOX_CENTRE) * scale + (boxes[:, :2] + boxes[:, 2:] / 2)[:, None]
        return self.from_landmarks(grey, self._look(grey, guess).landmarks)

    def from_landmarks(self, grey: NDArray[np.uint8], landmarks: NDArray) -> Analysis:
        """Follow faces from landmarks (n, 5, 2) close to theirs, looking again at those that moved."""
        faces = self._look(grey, landmarks)
        if len(faces):
            shift = similarity(landmarks, CROP_TEMPLATE) - similarity(faces.landmarks, CROP_TEMPLATE)
            moved = (transform(faces.landmarks, shift) ** 2).sum(2).mean(1) > _SETTLED_PX**2
            if moved.any():
                again = self._look(grey, faces.landmarks[moved])
                faces.landmarks[moved] = again.landmarks
                faces.confidence[moved] = again.confidence
                faces.outputs[moved] = again.outputs
        return faces

    def at_landmarks(self, grey: NDArray[np.uint8], landmarks: NDArray) -> Analysis:
        """Analyse faces at landmarks that a person placed, and keep those."""
        faces = self._look(grey, landmarks)
        return Analysis(np.array(landmarks, float).reshape(-1, 5, 2), faces.confidence, faces.outputs)

    def reread(self, grey: NDArray[np.uint8], faces: Analysis) -> Analysis:
        """Steadier outputs for a still: the mean of those at the final landmarks and in the mirror."""
        if not self.release.rereads_stills or not len(faces):
            return faces
        matrices = similarity(faces.landmarks, CROP_TEMPLATE)
        crops, tilt = (
            np.array([warp(grey, matrix, (CROP_PX, CROP_PX)) for matrix in matrices]),
            crop_tilt(matrices),
        )
        both = {"crops": np.concatenate([crops, crops[:, :, ::-1]]), "tilt": np.concatenate([tilt, -tilt])}
        plain, mirrored = np.split(self._session.run(None, both)[2], 2)
        return Analysis(faces.landmarks, faces.confidence, (plain + mirrored * MIRROR_SIGNS) / 2)

    def _look(self, grey: NDArray[np.uint8], landmarks: NDArray) -> Analysis:
        if not 0 < len(landmarks) <= _BATCH:
            starts = range(0, len(landmarks), _BATCH)
            return Analysis.concatenate([self._look(grey, landmarks[at : at + _BATCH]) for at in starts])
        matrices = similarity(landmarks, CROP_TEMPLATE)
        crops = np.array([warp(grey, matrix, (CROP_PX, CROP_PX)) for matrix in matrices])
        points, confidence, outputs = self._session.run(None, {"crops": crops, "tilt": crop_tilt(matrices)})
        outputs = np.pad(outputs, ((0, 0), (0, len(OUTPUTS) - outputs.shape[1])), constant_values=np.nan)
        return Analysis(transform(points, invert(matrices)), confidence, outputs)
