"""Whether one field is scored only where that is better.

python -m benchmarks.fields [walkers] [progressive]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.doorway import zoomed
from benchmarks.scenes import Picture, Visit, filmed, paste, write_video
from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.faces.stills import find_faces
from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings
from qualipred.media.correction import Correction
from qualipred.media.frames import Frame, read_frames
from qualipred.media.images import read_image
from qualipred.media.sources import Source
from qualipred.performance.profile import load_profile
from qualipred.scanning.networks import load_networks
from qualipred.workflows.scan import scan
from training.data import images
from training.samples import open_recognizer

_PEOPLE, _SIDE_PX = 60, 320


def _faces(clip: Path, woven: bool = False) -> pd.DataFrame:
    return face_table(scan([clip], ScanSettings(workers=0, woven=woven))).rows.dropna(subset="x")


def _walking(head: Picture, width: int, shift: int, x: int) -> Picture:
    """One frame, between whose fields the head has moved by ``shift`` pixels."""
    top, bottom = np.full((2, _SIDE_PX, _SIDE_PX, 3), 110, np.uint8)
    for field, picture in enumerate((top, bottom)):
        paste(picture, Visit(0, 1, x, _SIDE_PX / 2, width, shift, head=head), field)
    top[1::2] = bottom[1::2]
    return top


def walkers(clip: Path) -> Iterator[str]:
    """Unseen LFW people, one a frame, each against another photo. A face that is not found is missed."""
    networks, recognizer = load_networks(ScanSettings()), open_recognizer("mobilefacenet")
    photos = images("test").query("set == 'lfw'").groupby("subject")["path"].apply(list)
    pairs = [[read_image(path) for path in paths[:2]] for paths in photos[photos.map(len) > 1][:_PEOPLE]]
    crops = []
    for photo, _ in pairs:
        faces = find_faces(Frame.from_array(photo), networks.detector, networks.analyser)
        crops.append(recognizer.crop(photo, faces.landmarks[0]))
    references, threshold = recognizer.embed(np.stack(crops)), load_profile().threshold()

    def missed(faces: pd.DataFrame) -> str:
        frames = list(
            read_frames(Source(clip, "video"), None, Correction(one_field=faces["one_field"].any()))
        )
        numbers, points = faces["frame"].to_numpy(int), faces[list(LANDMARK_COLUMNS)].to_numpy(float)
        crops = [
            recognizer.crop(frames[number].bgr(), its.reshape(5, 2))
            for number, its in zip(numbers, points, strict=True)
        ]
        matched = np.vecdot(recognizer.embed(np.stack(crops)), references[numbers]) >= threshold
        return f"{1 - len(set(numbers[matched])) / len(pairs):.0%}"

    yield "| Face | Shift between fields | Scored by | Missed | With `--woven` |\n|---|---|---|---|---|"
    for width, shift in ((48, 1), (48, 2), (48, 3), (48, 6), (96, 1), (96, 2), (96, 6)):
        pictures = (_walking(head, width, shift, 120 + 37 * n % 80) for n, (_, head) in enumerate(pairs))
        faces = _faces(write_video(clip, filmed(pictures), 2, crf="21", flags="+ildct"))
        ours, one_field = missed(faces), faces["one_field"].any()
        woven = missed(_faces(clip, woven=True)) if one_field else ours
        yield f"| {width} px | {shift} px | {'One field' if one_field else 'Both'} | {ours} | {woven} |"


def _sharpened(picture: Picture) -> Picture:
    return np.asarray(cv2.addWeighted(picture, 3, cv2.blur(picture, (3, 3)), -2, 0), np.uint8)


def _scaled(across: float, down: float) -> Callable[[Picture], Picture]:
    return lambda each: np.asarray(cv2.resize(each, None, None, across, down, cv2.INTER_NEAREST), np.uint8)


def progressive(clip: Path) -> Iterator[str]:
    """Copies of the doorway clip whose rows zigzag for other reasons."""
    frames = list(islice(inputs.doorway_frames(), 200, 400, 10))
    noisy = list(filmed((each // 2 for each in frames), noise=8))
    copies = {
        "As it is": frames,
        "Dark and noisy": noisy,
        "Dark, noisy and sharpened": map(_sharpened, noisy),
        "Sharpened": map(_sharpened, frames),
        "Zoomed and sharpened": map(zoomed, frames),
        "Halved without smoothing, and sharpened": map(_sharpened, map(_scaled(0.5, 0.5), frames)),
        "Half height": map(_scaled(1, 0.5), frames),
        "Enlarged by repeating lines": map(_scaled(1.5, 1.5), frames),
    }
    yield "| Progressive footage | Scored by | Highest fifth of `interlacing` |\n|---|---|---|"
    for name, pictures in copies.items():
        faces = _faces(write_video(clip, pictures, 3, crf="16"))
        by = "ONE FIELD" if faces["one_field"].any() else "Both"
        yield f"| {name} | {by} | {faces['interlacing'].quantile(0.8):.2f} |"


def main() -> None:
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (walkers, progressive)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            for line in parts[name](Path(folder, "clip.mp4")):
                print(line, flush=True)


if __name__ == "__main__":
    main()
