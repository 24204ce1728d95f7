"""What Qualipred is timed against, each on all cores: a user's own script, and decoding alone.

python -m benchmarks.baseline script INPUT MODELS
python -m benchmarks.baseline decode INPUT
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def pictures(path: Path) -> Iterator[Any]:
    import cv2

    if path.is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(path.iterdir()))
        return
    capture = cv2.VideoCapture(str(path))
    while (picture := capture.read()[1]) is not None:
        yield picture


def script(path: Path, models: Path) -> None:
    """OpenCV's YuNet on every picture, and LightQNet in OpenVINO on every face."""
    # Without its telemetry package, OpenVINO reports nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import cv2
    import numpy as np
    import openvino

    detector = cv2.FaceDetectorYN.create(
        str(models / "face_detection_yunet_2023mar.onnx"), "", (320, 320), 0.8
    )
    quality = openvino.Core().compile_model(models / "lightqnet-dm100.pb", "CPU")
    template = 0.96 * np.array([[34.19, 46.16], [65.65, 45.98], [50.12, 82.40]], np.float32)
    scores: list[float] = []
    for picture in pictures(path):
        detector.setInputSize(picture.shape[1::-1])
        faces = detector.detect(picture)[1]
        if faces is None:
            continue
        crops = []
        for points in faces[:, 4:14].reshape(-1, 5, 2):
            anchors = np.stack([points[0], points[1], points[3:].mean(0)])
            matrix = cv2.estimateAffinePartial2D(anchors, template, method=cv2.LMEDS)[0]
            crops.append(cv2.warpAffine(picture, matrix, (96, 96)))
        scores.extend(quality((np.stack(crops).astype(np.float32) - 128) / 128)[0].ravel())
    print(len(scores), "faces")


def decode(path: Path) -> None:
    """No conversion of a video's colour, and nothing done with the pictures."""
    if path.is_dir():
        from concurrent.futures import ThreadPoolExecutor

        import cv2

        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            print(sum(pool.map(lambda file: cv2.imread(str(file)) is not None, path.iterdir())), "pictures")
        return
    import av

    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        print(sum(1 for _ in container.decode(video=0)), "frames")


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    if sys.argv[1] == "script":
        script(*paths)
    else:
        decode(*paths)
