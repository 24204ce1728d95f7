"""The networks that label clean images for the analyser, and the recognizer whose scores it learns."""

import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.faces.alignment import ARCFACE_TEMPLATE, align, invert, similarity, transform, warp
from training.data import SHARED, WORK

MIRRORED = [1, 0, 2, 4, 3]
"""The order of the five landmarks in a mirror."""
# MediaPipe's mesh indices. Each eye runs outer corner, upper lid, inner corner, lower lid.
EYES = (
    [33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7],
    [263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249],
)
NOSE_TIP, MOUTH_CORNERS, INNER_LIPS = 4, [61, 291], [13, 14]


def compile_network(path: Path, precision: str = "f32") -> Any:
    # Importing the package's converter would send usage statistics; the runtime alone sends none.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": precision,
        "ENABLE_CPU_PINNING": False,
    }
    return openvino.Core().compile_model(str(path), "CPU", settings)


class YuNet:
    def __init__(self) -> None:
        model = SHARED / "models" / "face_detection_yunet_2023mar.onnx"
        self._network = cv2.FaceDetectorYN.create(str(model), "", (192, 192), 0.5)

    def central_face(self, image: NDArray, fill: float) -> NDArray | None:
        """The most central face's landmarks, averaged with its mirror image's. The picture spans ``fill``."""
        scale = 192 * fill / max(image.shape[:2])
        matrix = np.column_stack([np.eye(2) * scale, 96 - scale * np.array(image.shape[1::-1]) / 2])
        canvas, found = warp(image, matrix, (192, 192)), []
        for mirror in (False, True):
            faces = self._network.detect(cv2.flip(canvas, 1) if mirror else canvas)[1]
            if faces is not None:
                points = faces[:, 4:14].reshape(-1, 5, 2)
                best = points[np.linalg.norm(points.mean(1) - 96, axis=1).argmin()]
                found.append(best[MIRRORED] * (-1, 1) + (191, 0) if mirror else best)
        return transform(np.mean(found, 0), invert(matrix)) if found else None


class FaceMesh:
    def __init__(self) -> None:
        model = WORK / "face_landmark.tflite"
        if not model.exists():
            download = ["pip", "download", "--no-deps", "mediapipe==0.10.21", "-d", str(WORK)]
            download += ["--python-version", "3.12", "--only-binary", ":all:"]
            subprocess.run([sys.executable, "-m", *download], check=True)
            with zipfile.ZipFile(next(WORK.glob("mediapipe-*.whl"))) as wheel:
                model.write_bytes(wheel.read("mediapipe/modules/face_landmark/face_landmark.tflite"))
        self._network = compile_network(model)

    def fit(self, image: NDArray, landmarks: NDArray) -> NDArray:
        """The (468, 3) mesh in picture pixels, refined once from its own landmarks."""
        for _ in range(2):
            matrix = similarity(landmarks, (ARCFACE_TEMPLATE - (56, 66)) * 1.35 + 96)
            crop = warp(image, matrix, (192, 192))[None, ..., ::-1] / np.float32(255)
            outputs = self._network(crop).to_tuple()
            points = max(outputs, key=np.size).reshape(-1, 3)
            depth = points[:, 2] / np.hypot(*matrix[0, :2])
            mesh = np.column_stack([transform(points[:, :2], invert(matrix)), depth])
            landmarks = five_points(mesh)
        return mesh


def five_points(mesh: NDArray) -> NDArray:
    return np.array([*(mesh[eye].mean(0) for eye in EYES), mesh[NOSE_TIP], *mesh[MOUTH_CORNERS]])[:, :2]


class MobileFaceNet:
    def __init__(self) -> None:
        self._network = compile_network(SHARED / "models" / "mobilefacenet.onnx", "bf16")

    def embed(self, image: NDArray, landmarks: NDArray, mirror: bool = False) -> NDArray[np.float32]:
        """The embedding, at its own length."""
        crop = align(image, landmarks)[None, :, :: -1 if mirror else 1, ::-1].transpose(0, 3, 1, 2)
        return self._network(np.ascontiguousarray(crop, np.float32))[0].ravel().copy()
