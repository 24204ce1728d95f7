"""Made-up people, each in light of one tint, who walk past two cameras, and a recognizer of that tint."""

import cv2
import numpy as np
from onnx import helper

from benchmarks.recorders import X264, write_video
from qualipred.faces.alignment import align
from tests.recognizers.people import LANDMARKS, picture, portrait, write_model

FRAMES_EACH, PAUSE = 16, 34
CAMERAS = {"Gate.mp4": [(0,), (1,)], "Hall.mp4": [(2, 0), (None, 1)]}
"""For each file, who is in view in turn, from the left. One place in both files would be one picture."""


def _head(subject, index):
    tinted = np.clip(picture(subject, index) + 9 * (3 * np.eye(3)[subject] - 1), 0, 255).astype(np.uint8)
    return cv2.resize(tinted, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


def write_cameras(folder):
    """Ten frames a second. Returns the two files."""
    folder.mkdir(exist_ok=True)
    for name, turns in CAMERAS.items():
        frames = []
        for subjects in turns:
            frames += [np.full((208, 448, 3), 110, np.uint8) for _ in range(FRAMES_EACH + PAUSE)]
            for step, frame in enumerate(frames[-FRAMES_EACH - PAUSE : -PAUSE]):
                for place, subject in enumerate(subjects):
                    if subject is not None:
                        frame[8:200, 200 * place + 3 * step :][:, :192] = _head(subject, step)
        frames = frames[:-PAUSE]
        stamps_ms = list(range(0, 100 * len(frames), 100))
        write_video(folder / name, "mp4", options=X264 | {"crf": "14"}, pictures=frames, stamps_ms=stamps_ms)
    return [folder / name for name in CAMERAS]


def write_photo(path, *subjects, blur=0):
    photo = np.hstack([_head(subject, 99) for subject in subjects])
    cv2.imencode(path.suffix, cv2.GaussianBlur(photo, (0, 0), blur) if blur else photo)[1].tofile(path)
    return path


def write_tint_model(path):
    """It embeds the mean colour's difference from the plain portrait's, whatever the brightness."""
    nodes = [
        helper.make_node("Sub", ["pixels", "usual"], ["own"]),
        helper.make_node("GlobalAveragePool", ["own"], ["pooled"]),
        helper.make_node("Flatten", ["pooled"], ["colour"]),
        helper.make_node("MatMul", ["colour", "tint"], ["embedding"]),
    ]
    usual = align(portrait(), LANDMARKS).mean(axis=(0, 1))[::-1, None, None]
    return write_model(path, nodes, {"usual": usual, "tint": np.eye(3) - 1 / 3}, ["n", 3, 112, 112], ["n", 3])
