"""The analyser on the test subjects: pose, light, mirror images, upscaled faces and its cost.

python -m benchmarks.analyser
"""

import time
from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd

from benchmarks.peers import LightQNet
from qualipred.faces.alignment import face_size
from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import load_detector
from qualipred.faces.stills import find_faces
from qualipred.media.frame import Frame
from qualipred.media.frames import read_frames
from qualipred.media.images import read_image
from qualipred.media.sources import find_sources
from qualipred.quality.builtin import BuiltinAssessor
from training.data import SHARED, images

DETECTOR, ANALYSER, ASSESSOR = load_detector(), Analyser(), BuiltinAssessor()


def measure(table: pd.DataFrame, alter: Callable[[np.ndarray], np.ndarray] = np.asarray) -> pd.DataFrame:
    """The features of each image's largest face, NaN where there is none."""
    rows = np.full((len(table), len(ASSESSOR.features)), np.nan)
    for at, path in enumerate(table["path"]):
        frame = Frame.from_array(alter(read_image(path)))
        if len(faces := find_faces(frame, DETECTOR, ANALYSER)):
            rows[at] = ASSESSOR.assess(frame, faces[:1])[0]
    return pd.DataFrame(rows, table.index, [feature.name for feature in ASSESSOR.features])


def report_errors(title: str, table: pd.DataFrame, names: list[str]) -> None:
    errors = measure(table)[names] - table[names]
    offsets = errors.groupby(table["subject"]).transform("mean")
    print(f"{title}: {table['subject'].nunique()} subjects, {len(errors.dropna())} of {len(table)} found")
    print("  mean error", errors.abs().mean().round(1).to_dict())
    print("  without each subject's offset", (errors - offsets).abs().mean().round(1).to_dict())


def report_cost() -> None:
    """Follow the doorway's faces from each frame into the next, as a scan does."""
    (source,) = find_sources([SHARED / "data" / "video" / "doorway.mp4"])
    frames = [Frame.from_array(frame.bgr()) for frame in read_frames(source) if frame.index >= 250]
    jobs = [(find_faces(before, DETECTOR, ANALYSER).landmarks, after) for before, after in pairwise(frames)]
    jobs = [(landmarks, frame) for landmarks, frame in jobs if len(landmarks) and frame.grey().size]
    peer, ours_s, peer_s = LightQNet(), [], []
    for _ in range(5):
        started = time.process_time()
        for landmarks, frame in jobs:
            ASSESSOR.assess(frame, ANALYSER.from_landmarks(frame.grey(), landmarks))
        between = time.process_time()
        for landmarks, frame in jobs:
            peer.scores(frame.bgr(), landmarks)
        ours_s.append(between - started)
        peer_s.append(time.process_time() - between)
    ours, theirs = (
        1000 * np.median(times) / sum(len(landmarks) for landmarks, _ in jobs) for times in (ours_s, peer_s)
    )
    print(f"A face on one core: ours {ours:.2f} ms, LightQNet {theirs:.2f} ms, ratio {ours / theirs:.2f}")


def upscaled(image: np.ndarray) -> np.ndarray:
    faces = find_faces(Frame.from_array(image), DETECTOR, ANALYSER)
    factor = 24 / face_size(faces.landmarks[0])
    small = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def main() -> None:
    cv2.setNumThreads(1)
    test = images("test")
    posed = test[(test["set"] == "pointing04") & (test["yaw"].abs() <= 60) & (test["pitch"].abs() <= 30)]
    report_errors("Pointing'04", posed, ["yaw", "pitch"])
    for name in ("yaleb", "yaleb-full"):
        lit = test[(test["set"] == name) & (test["light_azimuth"].abs() <= 70)]
        report_errors(name, lit, ["light_azimuth", "light_elevation"])

    web = test[test["set"] == "cfp"].iloc[::3]
    plain, mirrored = measure(web), measure(web, lambda image: cv2.flip(image, 1))
    mirrored[["yaw", "roll", "light_azimuth"]] *= -1
    names = ["utility", "yaw", "pitch", "roll", "light_azimuth"]
    print("Mirror image: mean difference", (plain - mirrored)[names].abs().mean().round(3).to_dict())
    print(f"  where utility has a standard deviation of {plain['utility'].std():.3f}")

    portraits = test[(test["set"] == "london") & (test["yaw"] == 0)]
    for title, table in (
        ("as taken", measure(portraits)),
        ("from 24 px, upscaled", measure(portraits, upscaled)),
    ):
        print(f"London {title}: median", table[["face_size_px", "resolution_px"]].median().round().to_dict())
    report_cost()


if __name__ == "__main__":
    main()
