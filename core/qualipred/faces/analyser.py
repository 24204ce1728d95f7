"""The project's own network: from a box to landmarks, pose, light and what degrades the face."""

import cmath
import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, FACE_WIDTH, Points, as_matrix, as_points, fit, warp
from qualipred.faces.boxes import Box, area, middle
from qualipred.faces.releases import RELEASES, Release
from qualipred.media.frame import Brightness, Pixels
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
(_CROP_POINTS,), (_ARCFACE_POINTS,) = as_points(CROP_TEMPLATE), as_points(ARCFACE_TEMPLATE)
_ARCFACE_IN_CROP = fit(_ARCFACE_POINTS, _CROP_POINTS)
# A detector's box round a frontal face, in the units of ARCFACE_TEMPLATE.
_BOX_CENTRE, _BOX_WIDTH, _BOX_HEIGHT = 56 + 59j, 77.0, 103.0
_BOX_POINTS = [(point - _BOX_CENTRE) / math.sqrt(_BOX_WIDTH * _BOX_HEIGHT) for point in _ARCFACE_POINTS]
_UTILITY, _YAW = OUTPUTS.index("utility"), OUTPUTS.index("yaw")
_SETTLED_PX, _STILL_SETTLED_PX = 2.0, 0.75
"""A face is looked at again if its landmarks lie further than this from where its crop expected them."""
_BATCH = 32
_LANES = 4
"""onnxruntime rounds the last few numbers of an array otherwise than the rest, unless they fill a vector."""

type Grey = Pixels | Brightness
type Greys = Grey | list[Grey]
"""The picture of all the faces, or one for each. Then no face's landmarks depend on the other faces."""
type Framing = tuple[complex, complex]
"""The factor and the shift that take a picture to a face's crop."""


class Face:
    """One analysed face."""

    __slots__ = ("box", "confidence", "framing", "outputs", "points", "seen_in", "size_px")

    def __init__(self, points: Points, confidence: float, outputs: list[float], seen_in: Framing) -> None:
        self.points, self.confidence, self.outputs, self.seen_in = points, confidence, outputs, seen_in
        factor, shift = self.framing = fit(points, _CROP_POINTS)
        unit = _ARCFACE_IN_CROP[0] / factor
        self.size_px = FACE_WIDTH * abs(unit)
        """The width that it would have from the front."""
        reach = 21 * math.sin(math.radians(outputs[_YAW]))
        centre = (_BOX_CENTRE - reach) * unit + (_ARCFACE_IN_CROP[1] - shift) / factor
        width, height = _BOX_WIDTH * abs(unit), _BOX_HEIGHT * abs(unit)
        self.box: Box = centre.real - width / 2, centre.imag - height / 2, width, height
        """Upright like a detector's, which reaches back towards the ear of a turned head."""

    @property
    def centre(self) -> complex:
        """Of its landmarks."""
        return sum(self.points) / len(self.points)

    @property
    def utility(self) -> float:
        return self.outputs[_UTILITY]

    def moved(self, step: complex) -> Framing:
        """Its framing after a step in the picture."""
        factor, shift = self.framing
        return factor, shift - factor * step

    def is_within(self, crop_px: float) -> bool:
        """Whether the crop that its landmarks call for lies so near the one that it was seen in."""
        factor, shift = self.framing[0] - self.seen_in[0], self.framing[1] - self.seen_in[1]
        moves = sum([abs(factor * point + shift) ** 2 for point in self.points])
        return moves <= len(self.points) * crop_px**2


class Analysis:
    """Analysed faces, one by one or as arrays with a row for each."""

    def __init__(self, faces: Iterable[Face] = ()) -> None:
        self._faces = list(faces)

    def __len__(self) -> int:
        return len(self._faces)

    def __iter__(self) -> Iterator[Face]:
        return iter(self._faces)

    def __getitem__(self, which: NDArray | slice | list[int] | int) -> Analysis:
        return Analysis(self._faces[row] for row in np.atleast_1d(np.arange(len(self))[which]))

    @cached_property
    def landmarks(self) -> NDArray[np.float64]:
        return np.array([face.points for face in self], complex).view(float).reshape(-1, 5, 2)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return np.array([face.confidence for face in self], np.float32)

    @cached_property
    def outputs(self) -> NDArray[np.float32]:
        return np.array([face.outputs for face in self], np.float32).reshape(-1, len(OUTPUTS))

    @cached_property
    def boxes(self) -> NDArray[np.float64]:
        return np.array([face.box for face in self], float).reshape(-1, 4)

    def output(self, name: str) -> NDArray[np.float32]:
        return self.outputs[:, OUTPUTS.index(name)]


def crop_tilt(factor: complex) -> float:
    """The clockwise angle, in radians, at which a crop lies in its picture."""
    return -cmath.phase(factor)


class Analyser:
    """Runs on one thread. Each pass crops by the landmarks of the last, so the box hardly matters."""

    def __init__(self, release: Release = RELEASES[-1]) -> None:
        self.release, model = release, release.weights.read_bytes()
        self.digest = hashlib.sha256(model).hexdigest()
        self._session = open_session(model)

    def from_boxes(self, grey: Greys, boxes: Sequence[Box] | NDArray) -> Analysis:
        """Analyse the face in each box (n, 4). A tight crop's box is the whole picture."""
        guesses = [
            fit([point * math.sqrt(area(box)) + middle(box) for point in _BOX_POINTS], _CROP_POINTS)
            for box in np.reshape(boxes, (-1, 4)).tolist()
        ]
        return Analysis(self.settle(grey, [face.framing for face in self._look(grey, guesses)]))

    def from_landmarks(self, grey: Greys, landmarks: NDArray) -> Analysis:
        """Analyse faces from landmarks (n, 5, 2) close to theirs."""
        return Analysis(self.settle(grey, [fit(points, _CROP_POINTS) for points in as_points(landmarks)]))

    def settle(self, grey: Greys, framings: list[Framing], least_utility: float = -math.inf) -> list[Face]:
        """Analyse the face in each crop, and look again at those that have moved.

        One below ``least_utility`` is not worth the second look, unless the first left it in doubt.
        """
        faces = self._look(grey, framings)
        moved = [
            row
            for row, face in enumerate(faces)
            if (face.utility >= least_utility or face.confidence < 0.9) and not face.is_within(_SETTLED_PX)
        ]
        return self._look_again(grey, faces, moved)

    def at_landmarks(self, grey: Greys, landmarks: NDArray) -> Analysis:
        """Analyse faces at landmarks that a person placed, and keep those."""
        placed = as_points(landmarks)
        faces = self._look(grey, [fit(points, _CROP_POINTS) for points in placed])
        return Analysis(
            Face(points, face.confidence, face.outputs, face.seen_in)
            for points, face in zip(placed, faces, strict=True)
        )

    def reread(self, grey: Greys, faces: list[Face]) -> list[Face]:
        """Steadier outputs for a still: the mean of those at the final landmarks and in the mirror."""
        if not self.release.rereads_stills or not faces:
            return faces
        loose = [row for row, face in enumerate(faces) if not face.is_within(_STILL_SETTLED_PX)]
        plain = self._look_again(grey, faces, loose)
        crops, tilt = _crops(grey, [face.seen_in for face in plain])
        mirrored = self._run(np.ascontiguousarray(crops[:, :, ::-1]), -tilt, padded=True)[2]
        means = (Analysis(plain).outputs + mirrored * MIRROR_SIGNS) / 2
        return [
            Face(face.points, face.confidence, mean, face.framing)
            for face, mean in zip(faces, means.tolist(), strict=True)
        ]

    def _look_again(self, grey: Greys, faces: list[Face], rows: list[int]) -> list[Face]:
        """The faces, with those in ``rows`` seen afresh at their own landmarks."""
        again = self._look(pictures_of(grey, rows), [faces[row].framing for row in rows])
        faces = faces.copy()
        for row, face in zip(rows, again, strict=True):
            faces[row] = face
        return faces

    def _look(self, grey: Greys, framings: list[Framing]) -> list[Face]:
        if not framings:
            return []
        points, confidence, outputs = self._run(*_crops(grey, framings), isinstance(grey, list))
        rows = zip(
            framings, points.view(np.complex64).tolist(), confidence.tolist(), outputs.tolist(), strict=True
        )
        return [
            Face(
                [(point - shift) / factor for (point,) in in_crop],
                its_confidence,
                its_outputs,
                (factor, shift),
            )
            for (factor, shift), in_crop, its_confidence, its_outputs in rows
        ]

    def _run(self, crops: Pixels, tilt: NDArray[np.float32], padded: bool) -> Sequence[NDArray[np.float32]]:
        """The landmarks in the crops, the confidence and the outputs."""
        count = len(crops)
        if count > _BATCH:
            parts = (
                self._run(crops[at : at + _BATCH], tilt[at : at + _BATCH], padded)
                for at in range(0, count, _BATCH)
            )
            return [*map(np.concatenate, zip(*parts, strict=True))]
        if padded and count % _LANES:
            rows = np.arange(count + -count % _LANES) % count
            return [each[:count] for each in self._run(crops[rows], tilt[rows], padded)]
        points, confidence, outputs = self._session.run(None, {"crops": crops, "tilt": tilt})
        if missing := len(OUTPUTS) - outputs.shape[1]:
            outputs = np.hstack([outputs, np.full((count, missing), np.nan, np.float32)])
        return points, confidence, outputs


def pictures_of(grey: Greys, rows: list[int]) -> Greys:
    return [grey[row] for row in rows] if isinstance(grey, list) else grey


def _crops(grey: Greys, framings: list[Framing]) -> tuple[Pixels, NDArray[np.float32]]:
    pictures = grey if isinstance(grey, list) else [grey] * len(framings)
    crops = [_crop(picture, *framing) for picture, framing in zip(pictures, framings, strict=True)]
    return np.array(crops), np.array([crop_tilt(factor) for factor, _ in framings], np.float32)


def _crop(grey: Grey, factor: complex, shift: complex) -> Pixels:
    if isinstance(grey, Brightness):
        centre = (CROP_PX / 2 * (1 + 1j) - shift) / factor
        reach = (CROP_PX / 2 + 2) * (abs(factor.real) + abs(factor.imag)) / abs(factor) ** 2 + 2
        grey, corner = grey.around(centre, reach, reach)
        shift += factor * corner
    return warp(grey, as_matrix(factor, shift), (CROP_PX, CROP_PX))
