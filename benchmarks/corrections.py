"""Turned and squeezed sources, and one key frame.

python -m benchmarks.corrections [videos] [photos] [cost]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks import inputs
from benchmarks.scenes import Picture, Visit, filmed, staged, write_video
from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings
from qualipred.faces.way_up import upright_photo
from qualipred.media.correction import CORRECTION_COLUMNS, Correction
from qualipred.media.frame import Frame, resized, turned
from qualipred.media.images import read_image
from qualipred.media.sources import Source
from qualipred.scanning.networks import load_networks
from qualipred.scanning.runs import runs_of
from qualipred.scanning.worker import plan_units, scan_units
from qualipred.workflows.scan import scan
from training.data import SHARED, images

_NEEDED = (Correction(90), Correction(180), Correction(0, 2), Correction(0, 0.5), Correction(270, 2))
_PHOTOS_A_SET = 300


def spoilt(picture: Picture, needed: Correction) -> Picture:
    """The picture as a camera would give it that needs this correction."""
    picture, aspect = turned(picture, -needed.rotation % 360), needed.pixel_aspect or 1
    height, width = picture.shape[:2]
    return resized(picture, (2 * round(width / max(aspect, 1) / 2), 2 * round(height * min(aspect, 1) / 2)))


def videos(folder: Path) -> Iterator[str]:
    doorway = list(islice(inputs.doorway_frames(), 130, None))
    visit = Visit(130, 160, 100, 200, 40, 8, head=inputs.heads()[3])
    scenes: dict[str, tuple[list[Picture], float]] = {
        "Doorway, its first second with people": (doorway[20:50], 30),
        "Doorway at 2 frames/s": (doorway[::15], 2),
        "Doorway, dark and noisy, 6 frames/s": (list(filmed(each // 3 for each in doorway[100::5])), 6),
        "One unseen person for a second in eight": (
            list(filmed(staged(doorway[0][:360, :480], [visit], 200))),
            25,
        ),
    }
    yield "| Footage | Upright left alone | Corrected rightly | Fewest faces kept |\n|---|---|---|---|"
    for name, (pictures, rate) in scenes.items():
        counts, right = [], []
        for needed in (Correction(), *_NEEDED):
            clip = write_video(folder / "clip.mp4", (spoilt(each, needed) for each in pictures), rate)
            faces = face_table(scan([clip], ScanSettings(workers=0)))
            counts.append(faces.is_face.sum())
            right.append(Correction.of_columns(*faces.rows[CORRECTION_COLUMNS].iloc[0]) == needed)
        kept = min(counts[1:]) / counts[0]
        yield f"| {name} | {'yes' if right[0] else 'NO'} | {sum(right[1:])} of {len(_NEEDED)} | {kept:.0%} |"


def photos(folder: Path) -> Iterator[str]:
    networks, unseen = load_networks(ScanSettings()), images("test")
    sets = {name: list(rows["path"]) for name, rows in unseen.groupby("set")}
    sets |= {name: sorted((SHARED / "data" / name).glob("*/*")) for name in ("cmu", "cew")}
    yield "| Photos | Upright ones turned | Sideways, righted | Inverted, righted |\n|---|---|---|---|"
    for name, paths in sets.items():
        paths, right = paths[:: -(-len(paths) // _PHOTOS_A_SET)], Counter[int]()
        for number, picture in enumerate(map(read_image, paths)):
            for needed in (0, (90, 180, 270, 180)[number % 4]):
                frame = Frame.from_array(spoilt(picture, Correction(needed)))
                right[needed] += upright_photo(frame, networks.detector, networks.analyser)[0] == needed
        sideways, inverted = (right[90] + right[270]) / len(paths[::2]), right[180] / len(paths[1::2])
        yield f"| {name} | {len(paths) - right[0]} of {len(paths)} | {sideways:.0%} | {inverted:.0%} |"


def _seconds(*jobs: Callable[[], object], rounds: int = 3) -> np.ndarray:
    """The least processor time that each job takes, when they run in turn."""
    times = []
    for job in jobs * rounds:
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return np.reshape(times, (rounds, -1)).min(0)


def cost(folder: Path) -> Iterator[str]:
    def scanning(path: Path, **settings: object) -> Callable[[], object]:
        return lambda: list(scan([path], ScanSettings(workers=0, **settings)))  # type: ignore[arg-type]

    yield "| Work | Processor time, as a ratio |\n|---|---|"
    for number, path in enumerate(images("test").query("set == 'lfw'")["path"][:300]):
        (folder / f"{number}.jpg").write_bytes(Path(path).read_bytes())
    for name, path in {"the doorway clip": inputs.DOORWAY, "300 LFW photos": folder}.items():
        looking, told = _seconds(scanning(path), scanning(path, rotate=0, pixel_aspect=1, woven=True))
        yield f"| Looking for the way up of {name}, over being told | {looking / told:.2f} |"

    crowd = list(islice(inputs.doorway_frames(), 130, None))
    many, one = (write_video(folder / f"{g}.mp4", crowd + crowd[::-1], 30, g=g) for g in ("30", "9999"))
    sideways = write_video(
        folder / "sideways.mp4", (turned(each, 90) for each in crowd + crowd[::-1]), 30, g="30"
    )
    runs = runs_of(plan_units(Source(one, "video"), ScanSettings()), 2)  # type: ignore[arg-type]
    jobs = [scanning(many), scanning(sideways), *(lambda run=run: scan_units(run) for run in runs)]
    upright_s, sideways_s, *runs_s = _seconds(*jobs, rounds=2)
    yield f"| A crowd on its side, over upright | {sideways_s / upright_s:.2f} |"
    yield f"| A crowd with one key frame on two workers, over many | {sum(runs_s) / upright_s:.2f} |"
    yield f"| The busier of the two, over half of the work on many | {2 * max(runs_s) / upright_s:.2f} |"


def main() -> None:
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (videos, photos, cost)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            for line in parts[name](Path(folder)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
