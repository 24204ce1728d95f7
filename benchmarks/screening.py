"""The default policy on London's portraits, as taken and with one fault drawn into each.

python -m benchmarks.screening [PART]
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import load_detector
from qualipred.faces.stills import find_faces
from qualipred.media.frame import Frame
from qualipred.media.images import read_image
from qualipred.performance.profile import load_profile
from qualipred.screening.policy import load_policy
from qualipred.screening.verdict import Verdict
from qualipred.workflows.screen import screen
from training.data import images

Fault = Callable[[NDArray, NDArray], NDArray]


def _blot(image: NDArray, centre: NDArray, radii: NDArray, colour: NDArray | tuple[int, ...]) -> NDArray:
    return cv2.ellipse(
        image.copy(),
        centre.round().astype(int).tolist(),
        radii.round().astype(int).tolist(),
        0,
        0,
        360,
        np.asarray(colour, float).tolist(),
        -1,
        cv2.LINE_AA,
    )


def _over_eyes(
    image: NDArray, points: NDArray, *layers: tuple[float, float, NDArray | tuple[int, ...]]
) -> NDArray:
    for eye in points[:2]:
        for wide, high, colour in layers:
            image = _blot(image, eye, face_size(points) * np.array([wide, high]), colour)
    return image


def _closed_eyes(image: NDArray, points: NDArray) -> NDArray:
    """Painted lids, by other means than the training examples."""
    x, y = (points[0] + (0, 0.16 * face_size(points))).astype(int)
    skin = image[y - 1 : y + 2, x - 1 : x + 2].mean((0, 1))
    return _over_eyes(image, points, (0.11, 0.05, 0.85 * skin), (0.1, 0.006, 0.3 * skin))


def _busy(image: NDArray, points: NDArray) -> NDArray:
    tiles = np.random.default_rng(0).integers(40, 220, (12, 12, 3), np.uint8)
    head = _blot(np.zeros_like(image), points.mean(0), face_size(points) * np.array([0.75, 1.15]), (1, 1, 1))
    return np.where(head, image, cv2.resize(tiles, image.shape[1::-1], interpolation=cv2.INTER_NEAREST))


def _side_light(image: NDArray, points: NDArray) -> NDArray:
    across = (np.arange(image.shape[1]) - points[2, 0]) / face_size(points)
    return image * np.clip(0.7 + 1.2 * across, 0.35, 1)[:, None]


FAULTS: dict[str, tuple[str, Fault]] = {
    "two faces": ("faces", lambda image, points: np.hstack([image, image[:, ::-1]])),
    "no one": ("faces", lambda image, points: cv2.resize(image[int(0.85 * len(image)) :], (448, 448))),
    "upside down": ("rotation", lambda image, points: image[::-1, ::-1]),
    "on its side": ("rotation", lambda image, points: np.rot90(image)),
    "closed eyes": ("eyes_open", _closed_eyes),
    "covered mouth": (
        "mouth_covered",
        lambda image, points: _blot(
            image, points[3:].mean(0), face_size(points) * np.array([0.4, 0.22]), (200, 160, 90)
        ),
    ),
    "dark glasses": (
        "eyes_covered",
        lambda image, points: _over_eyes(image, points, (0.2, 0.14, (20, 20, 20))),
    ),
    "glare": ("glare", lambda image, points: _over_eyes(image, points, (0.08, 0.06, (255, 255, 255)))),
    "blurred": ("sharpness", lambda image, points: cv2.GaussianBlur(image, (0, 0), face_size(points) / 50)),
    "dark": ("underexposure", lambda image, points: image * 0.3),
    "bright": (
        "overexposure",
        lambda image, points: (
            image
            * 250.0
            / np.percentile(
                image[int(points[0, 1]) : int(points[3, 1]), int(points[0, 0]) : int(points[1, 0])].max(2), 20
            )
        ),
    ),
    "side light": ("light_balance", _side_light),
    "small": (
        "eye_distance_px",
        lambda image, points: cv2.resize(image, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA),
    ),
    "cut off": ("margin", lambda image, points: image[int(points[0, 1] - 0.5 * face_size(points)) :]),
    "busy background": ("background", _busy),
}
"""Each fault with the check that should catch it."""


def verdicts(paths: list[Path]) -> list[Verdict]:
    return list(screen(paths, load_policy(), load_profile()))


def failed(found: list[Verdict]) -> Counter[str]:
    return Counter(outcome.check.name for verdict in found for outcome in verdict.failures)


def with_faults(paths: list[Path]) -> pd.DataFrame:
    detector, analyser, rows = load_detector(), Analyser(), {}
    photos = [read_image(path) for path in paths]
    points = [find_faces(Frame.from_array(photo), detector, analyser).landmarks[0] for photo in photos]
    with tempfile.TemporaryDirectory() as folder:
        for name, (check, fault) in FAULTS.items():
            for at, face in enumerate(zip(photos, points, strict=True)):
                cv2.imwrite(f"{folder}/{at}.bmp", np.clip(fault(*face), 0, 255).astype(np.uint8))
            counts = failed(verdicts([Path(folder)]))
            rows[name] = {"photos": len(paths), "right reason": counts.pop(check, 0), "others": dict(counts)}
    return pd.DataFrame(rows).T


def main(part: str = "test") -> None:
    london = images(part).query("set == 'london'")
    found = verdicts([Path(path) for path in london["path"]])
    london = london.assign(verdict=found, accepted=[verdict.accepted for verdict in found])
    print(london.groupby(["expression", "yaw"])["accepted"].agg(["sum", "size"]).to_string())
    frontal = london.query("yaw == 0 and expression == 'neutral'")
    print("Neutral frontal portraits failed:", dict(failed(list(frontal["verdict"]))))
    for group in ("ethnicity", "gender"):
        print(frontal.groupby(group)["accepted"].agg(["sum", "size"]).to_string())
    print(with_faults([Path(path) for path in frontal["path"]]).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
