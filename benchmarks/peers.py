"""What the built-in assessor is measured against: LightQNet's score, and YuNet's own landmarks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import align, face_size, invert, transform, warp
from training.data import SHARED
from training.teachers import compile_network


class LightQNet:
    _TEMPLATE = 0.96 * np.array([[34.19, 46.16], [65.65, 45.98], [50.12, 82.40]])

    def __init__(self) -> None:
        self._network = compile_network(SHARED / "models" / "lightqnet-dm100.pb")

    def scores(self, bgr: NDArray, landmarks: NDArray) -> NDArray:
        """One for each face (n, 5, 2); higher is better."""
        crops = [
            align(bgr, np.array([*face[:2], face[3:].mean(0)]), self._TEMPLATE, (96, 96))
            for face in landmarks
        ]
        return self._network((np.stack(crops) - np.float32(128)) / 128)[0].ravel()


class YuNetLandmarks:
    """YuNet at its best: on the one face, at a size that suits it and with room around it."""

    _SIDE, _FACE_PX = 224, 90

    def __init__(self) -> None:
        model = SHARED / "models" / "face_detection_yunet_2023mar.onnx"
        self._network = cv2.FaceDetectorYN.create(str(model), "", (self._SIDE, self._SIDE), 0.5)

    def near(self, bgr: NDArray, landmarks: NDArray) -> NDArray | None:
        scale = self._FACE_PX / face_size(landmarks)
        matrix = np.column_stack([np.eye(2) * scale, self._SIDE / 2 - scale * landmarks.mean(0)])
        faces = self._network.detect(warp(bgr, matrix, (self._SIDE, self._SIDE)))[1]
        if faces is None:
            return None
        points = faces[:, 4:14].reshape(-1, 5, 2)
        away = np.linalg.norm(points.mean(1) - self._SIDE / 2, axis=1)
        return transform(points[away.argmin()], invert(matrix)) if away.min() < self._FACE_PX / 2 else None
