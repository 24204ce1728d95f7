"""Whether tracks hold one person, and how many a person has: python -m benchmarks.tracks [doorway] [staged]

The linking's constants were chosen on the doorway clip as it is. The staged scenes have unseen people.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.inputs import DOORWAY, doorway_frames, hall, heads
from benchmarks.scenes import Picture, Visit, filmed, paste, write_video
from qualipred.faces.boxes import overlaps, pair_up
from qualipred.faces.table import BOX_COLUMNS, face_table
from qualipred.faces.units import ScanSettings
from qualipred.media.images import read_image
from qualipred.workflows.scan import scan
from training.data import images

_STARTS = {1: (100, 207), 5: (101, 103, 104), 15: (100, 103, 106, 109, 112)}
"""For each step between the frames that are kept, the frames to start from."""
_SHIRTS = ((40, 40, 40), (210, 210, 210), (120, 60, 40), (90, 90, 100), (50, 50, 150))


def outcome(pictures: Iterable[Picture], rate: float, truth: pd.DataFrame) -> np.ndarray:
    """How many people, people found, tracks and mixed tracks there are. ``truth`` is like doorway.csv."""
    with tempfile.TemporaryDirectory() as folder:
        clip = write_video(Path(folder, "clip.mp4"), pictures, rate, crf="21")
        faces = face_table(scan([clip], ScanSettings(workers=0))).rows.dropna(subset="x")
    pairs = set()
    for frame, found in faces.groupby("frame"):
        known = truth[truth["frame"] == frame]
        shared = overlaps(found[list(BOX_COLUMNS)].to_numpy(float), known[list(BOX_COLUMNS)].to_numpy(float))
        pairs |= {(found["track"].iloc[i], known["subject"].iloc[j]) for i, j in pair_up(shared, 0.3)}
    people = pd.DataFrame(list(pairs), columns=["track", "subject"])
    mixed = (people.groupby("track").size() > 1).sum()
    return np.array([truth["subject"].nunique(), *people[["subject", "track"]].nunique(), mixed])


def _line(name: str, outcomes: list[np.ndarray]) -> str:
    people, found, tracks, mixed = np.sum(outcomes, axis=0)
    worst = max(each[2] / each[1] for each in outcomes)
    return f"| {name} | {found} of {people} | {mixed} of {tracks} | {tracks / found:.2f} | {worst:.2f} |"


def _dark(pictures: Iterable[Picture]) -> Iterator[Picture]:
    return filmed(
        np.asarray(cv2.cvtColor(each[..., 1] // 2, cv2.COLOR_GRAY2BGR), np.uint8) for each in pictures
    )


def doorway() -> Iterator[str]:
    labels, frames = pd.read_csv(DOORWAY.with_suffix(".csv")), list(doorway_frames())
    copies: dict[str, tuple[Callable[[Iterable[Picture]], Iterable[Picture]], int]] = {
        "Doorway": (iter, 1),
        "Doorway backwards, grey and dark": (_dark, -1),
    }
    for name, (alter, direction) in copies.items():
        for step, starts in _STARTS.items():
            outcomes = []
            for start in starts[::direction][: None if direction > 0 else 1 + step // 7]:
                kept = list(range(start, len(frames), step))[::direction]
                truth = labels[labels["frame"].isin(kept)]
                truth = truth.assign(frame=truth["frame"].map(kept.index))
                outcomes.append(outcome(alter(frames[number] for number in kept), 30 / step, truth))
            yield _line(f"{name}, {30 // step} frames/s", outcomes)


def _crossing(rate: int, seed: int, people: int = 16) -> tuple[list[Picture], pd.DataFrame]:
    """People in one of five shirts, who come nearer on curved paths and pass in front of each other."""
    rng, background = np.random.default_rng(seed), hall(800, 600)
    enters = np.cumsum(rng.uniform(0.3, 1.2, people))
    paths = rng.uniform((30, 30, 30, 3), (770, 770, 770, 5), (people, 4))
    shirts = rng.choice(_SHIRTS, people) + rng.integers(-15, 15, (people, 3))
    pictures = []
    rows: list[tuple] = []
    for frame in range(int((enters[-1] + 5) * rate)):
        picture, along = background.copy(), (frame / rate - enters) / paths[:, 3]
        for who in (each for each in np.argsort(along) if 0 <= along[each] < 1):
            t, width = along[who], 26 / (1 - 0.65 * along[who])
            x = paths[who, :3] @ ((1 - t) ** 2, 2 * t * (1 - t), t**2)
            y = 60 + width * (2.5 + who % 3 / 2 + 0.06 * np.sin(12 * frame / rate + who))
            body = np.array([[x - 1.3 * width, y + width], [x + 1.3 * width, y + 6 * width]], int).tolist()
            cv2.rectangle(picture, *body, (shirts[who] * (1 - t / 3)).tolist(), -1)
            paste(picture, Visit(0, 1, x, y, width, 0, 1 - t / 3, heads()[seed * people + who]))
            # Whoever is covered by this head or body is not there to be found.
            rows = [
                row
                for row in rows
                if row[0] != frame or abs(row[2] + row[4] / 2 - x) > width or row[3] + row[5] / 2 < y - width
            ]
            rows.append((frame, who, x - width / 2, y - 0.6 * width, width, 1.3 * width))
        pictures.append(picture)
    return pictures, pd.DataFrame(rows, columns=["frame", "subject", *BOX_COLUMNS])


def staged() -> Iterator[str]:
    for rate, seeds in ((25, 1), (6, 2), (2, 5)):
        scenes = (_crossing(rate, seed) for seed in range(seeds))
        yield _line(
            f"Staged crowd, {rate} frames/s", [outcome(filmed(each), rate, truth) for each, truth in scenes]
        )
    paths = images("test").query("set == 'london' and yaw == 0").drop_duplicates("subject")["path"]
    portraits = [np.asarray(cv2.resize(read_image(path), (240, 240)), np.uint8) for path in islice(paths, 20)]
    for rate in (10, 2):
        frames = np.arange(rate * len(portraits))
        truth = pd.DataFrame(
            {"frame": frames, "subject": frames // rate, "x": 70, "y": 60, "w": 100, "h": 130}
        )
        shown = filmed(portraits[frame // rate] for frame in frames)
        yield _line(f"Portraits in turn, a second each, {rate} frames/s", [outcome(shown, rate, truth)])


def main() -> None:
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (doorway, staged)}
    print("| Footage | People found | Mixed tracks | Tracks a person | Worst run |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or parts:
        for line in parts[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()
