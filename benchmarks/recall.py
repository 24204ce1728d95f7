"""What the default scan loses, against ``--exhaustive`` and against OpenCV's YuNet on every frame.

python -m benchmarks.recall
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks import inputs
from benchmarks.baseline import pictures
from qualipred.faces.boxes import overlaps
from qualipred.faces.models import YUNET
from qualipred.faces.table import BOX_COLUMNS, face_table
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import load_profile
from qualipred.workflows.rank import rank_faces
from qualipred.workflows.scan import scan

LEAST_SCORE = 0.8
LEAST_WIDTH_PX = 24
LEAST_OVERLAP = 0.4
LEAST_TRACK_S = 0.25


@dataclass(frozen=True)
class Recall:
    faces: int
    faces_kept: int
    tracks: int
    tracks_kept: int
    worst_fnmr_loss: float
    """Over the tracks: the best FNMR among the faces kept, less the yardstick's best."""


def matching_rows(wanted: pd.DataFrame, found: pd.DataFrame) -> NDArray[np.intp]:
    """For each wanted face, the place in ``found`` of the same face, or -1."""
    rows = np.full(len(wanted), -1)
    ours, theirs = (table[list(BOX_COLUMNS)].to_numpy(float) for table in (wanted, found))
    offered = found.groupby(["source", "frame"]).indices
    for key, places in wanted.groupby(["source", "frame"]).indices.items():
        if key in offered:
            shared = overlaps(ours[places], theirs[offered[key]])
            rows[places] = np.where(shared.max(1) >= LEAST_OVERLAP, offered[key][shared.argmax(1)], -1)
    return rows


def compare(yardstick: pd.DataFrame, ranking: pd.DataFrame) -> Recall:
    """A track of the yardstick's counts if its sure faces cover a quarter of a second."""
    rows = matching_rows(yardstick, ranking)
    faces = yardstick.assign(
        sure=(yardstick["detector_score"] >= LEAST_SCORE) & (yardstick["w"] >= LEAST_WIDTH_PX),
        kept=rows >= 0,
        kept_fnmr=np.append(ranking["fnmr"], np.nan)[rows],
    )
    sure = faces[faces["sure"]]
    frame_s = (sure["time_s"] / sure["frame"].astype(float)).median()
    lengths = sure.groupby("track").size() * frame_s
    long_enough = lengths.index[~(lengths < LEAST_TRACK_S)]
    tracks = faces[faces["track"].isin(long_enough)].groupby("track")
    loss = tracks["kept_fnmr"].min() - tracks["fnmr"].min()
    return Recall(len(sure), sure["kept"].sum(), len(long_enough), tracks["kept"].any().sum(), loss.max())


def ranked(path: Path, exhaustive: bool = False) -> pd.DataFrame:
    return rank_faces(face_table(scan([path], ScanSettings(exhaustive=exhaustive))), load_profile())


def opencv_faces(path: Path) -> pd.DataFrame:
    """Shares no code with the scan."""
    detector = cv2.FaceDetectorYN.create(str(inputs.MODELS / YUNET.file), "", (320, 320), LEAST_SCORE)
    rows = []
    files = sorted(path.iterdir()) if path.is_dir() else []
    for number, picture in enumerate(pictures(path)):
        place = (str(files[number]), 0) if files else (str(path), number)
        detector.setInputSize(picture.shape[1::-1])
        faces = detector.detect(picture)[1]
        rows += [] if faces is None else [(*place, *face[:4]) for face in faces]
    return pd.DataFrame(rows, columns=["source", "frame", *BOX_COLUMNS]).query(f"w >= {LEAST_WIDTH_PX}")


def report() -> Iterator[str]:
    yield "| Input | Faces of `--exhaustive` | Tracks | Worst loss of FNMR | Faces of OpenCV's YuNet |"
    yield "|---|---|---|---|---|"
    paths = {
        "Doorway": inputs.DOORWAY,
        "Crowd, 20 s": inputs.short_crowd(),
        "Staged crowd": inputs.staged_crowd(),
        "Doorway at 2 frames/s": inputs.slow_recorder(),
        "Doorway, dark and noisy": inputs.night(),
        "Still, brief and dark faces, 1080p": inputs.hard_cases(),
        "40 photos of 12 megapixels": inputs.photos(),
    }
    for name, path in paths.items():
        ranking = ranked(path)
        recall = compare(ranked(path, exhaustive=True), ranking)
        kept = matching_rows(opencv_faces(path), ranking) >= 0
        cells = (
            name,
            f"{recall.faces_kept / recall.faces:.1%} of {recall.faces:,}",
            f"{recall.tracks_kept} of {recall.tracks}",
            f"{100 * recall.worst_fnmr_loss:.1f} points",
            f"{kept.mean():.1%} of {len(kept):,}",
        )
        yield f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for line in report():
        print(line, flush=True)
