"""dlib's ResNet, as the face_recognition package runs it: dlib's own five points and a 150 px chip."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from qualipred.errors import InputError
from qualipred.faces.alignment import ARCFACE_TEMPLATE, align
from qualipred.recognizers.dlib_network import CHIP_PX, MEAN_RGB, network_as_onnx
from qualipred.recognizers.parts import find_model_file, make_identity
from qualipred.runtime import open_session

NETWORK_FILE = "dlib_face_recognition_resnet_model_v1.dat"
POINTS_FILE = "shape_predictor_5_face_landmarks.dat"
_SOURCE = "github.com/davisking/dlib-models"

# The head is first set upright with room around it, so that the box given to dlib is always the same.
_HEAD_PX = 240
_HEAD_TEMPLATE = (ARCFACE_TEMPLATE - (56, 68)) * 1.4 + _HEAD_PX / 2
_FACE_BOX = (60, 62, 180, 182)


class DlibResnet:
    name = "dlib"

    def __init__(self, models_dir: Path | None = None) -> None:
        try:
            import dlib
        except ImportError:
            raise InputError("The dlib recognizer needs an extra: pip install 'qualipred[dlib]'.") from None
        network, points = (find_model_file(name, models_dir, _SOURCE) for name in (NETWORK_FILE, POINTS_FILE))
        try:
            self._points = dlib.shape_predictor(str(points))
        except RuntimeError as error:
            raise InputError(f"dlib cannot load {points}: {error}") from error
        self._network = open_session(network_as_onnx(network), all_cores=True)
        self._box, self._chip = dlib.rectangle(*_FACE_BOX), dlib.get_face_chip
        self.identity = make_identity(self.name, 1, network, points)

    def crop(self, image: NDArray[np.uint8], landmarks: NDArray) -> NDArray:
        head = cv2.cvtColor(align(image, landmarks, _HEAD_TEMPLATE, (_HEAD_PX, _HEAD_PX)), cv2.COLOR_BGR2RGB)
        return self._chip(head, self._points(head, self._box), CHIP_PX, 0.25)

    def embed(self, crops: NDArray) -> NDArray[np.float32]:
        chips = ((crops - MEAN_RGB) / 256).transpose(0, 3, 1, 2)
        return np.concatenate([self._network.run(None, {"chips": chip[None]})[0] for chip in chips])

    def compare(self, probes: NDArray, references: NDArray) -> NDArray[np.float32]:
        """The negated distance, so face_recognition's tolerance of 0.6 is a threshold of −0.6."""
        return -cdist(probes, references).astype(np.float32)
