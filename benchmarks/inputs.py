"""The benchmarks' inputs, each made once from the public data and kept in the work folder."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import cache, wraps
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.scenes import Picture, Visit, filmed, paste, staged, write_looped, write_video
from qualipred.media.images import read_image
from training.data import ROOT, SHARED, images

WORK = Path(os.environ.get("QUALIPRED_BENCHMARKS", ROOT / "build" / "benchmarks"))
MODELS = SHARED / "models"
DOORWAY = SHARED / "data" / "video" / "doorway.mp4"
_FIRST_FACE = 125
"""The doorway is empty before this frame."""


def kept_as(name: str) -> Callable[[Callable[[Path], object]], Callable[[], Path]]:
    def decorate(make: Callable[[Path], object]) -> Callable[[], Path]:
        @wraps(make)
        def get() -> Path:
            if not (WORK / name).exists():
                unfinished = WORK / f"unfinished-{name}"
                shutil.rmtree(unfinished, ignore_errors=True)
                (WORK if unfinished.suffix else unfinished).mkdir(parents=True, exist_ok=True)
                make(unfinished)
                unfinished.rename(WORK / name)
            return WORK / name

        return get

    return decorate


def doorway_frames() -> Iterator[Picture]:
    with av.open(DOORWAY) as container:
        for frame in container.decode(video=0):
            yield np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)


def hall(width: int = 1920, height: int = 1080) -> Picture:
    """The empty doorway, mirrored until it fills the picture."""
    empty = next(doorway_frames())
    return np.pad(empty, ((0, height - 600), (0, width - 800), (0, 0)), "symmetric")


@cache
def heads() -> list[Picture]:
    """One LFW photo for each of the subjects that no training saw."""
    table = images("test").query("set == 'lfw'").drop_duplicates("subject")
    return [read_image(path) for path in table["path"]]


def _crowd_frames() -> list[Picture]:
    frames = list(islice(doorway_frames(), _FIRST_FACE + 5, None))
    return frames + frames[::-1]


@kept_as("crowd-20s.mp4")
def short_crowd(path: Path) -> None:
    write_video(path, _crowd_frames(), 30, crf="21")


@kept_as("crowd-1min.mp4")
def crowd(path: Path) -> None:
    """The crowded part of the doorway, forwards and backwards: four faces in the average frame."""
    write_looped(path, short_crowd(), 3)


@kept_as("staged-crowd-1min.mp4")
def staged_crowd(path: Path) -> None:
    """Sixty test subjects cross a hall in three lanes, at 25 frames/s. Nothing was tuned on it."""
    rng, visits = np.random.default_rng(1), []
    for number, head in enumerate(heads()[100:160]):
        lane, start = number % 3, 25 * number - 100
        width, speed = (30, 48, 72)[lane] * rng.uniform(0.85, 1.15), (5, -6, 7)[lane]
        x, y = 480 - 440 * np.sign(speed), (90, 240, 430)[lane] + rng.uniform(-15, 15)
        visits.append(Visit(start, start + 880 // abs(speed), x, y, width, speed, rng.uniform(0.5, 1), head))
    write_video(path, filmed(staged(hall(960, 600)[:540], visits, 1500), noise=2), 25, b="2M")


@kept_as("one-key-frame-20s.mp4")
def short_one_key_frame(path: Path) -> None:
    write_video(path, _crowd_frames(), 30, crf="21", g="100000")


@kept_as("one-key-frame-1min.mp4")
def one_key_frame(path: Path) -> None:
    write_video(path, _crowd_frames() * 3, 30, crf="21", g="100000")


@kept_as("turned-1min.mp4")
def turned_crowd(path: Path) -> None:
    frames = (np.ascontiguousarray(np.rot90(frame)) for frame in _crowd_frames())
    write_looped(path, write_video(WORK / "turned-20s.mp4", frames, 30, crf="21"), 3)


@kept_as("frames")
def exported_frames(folder: Path) -> None:
    for number, frame in enumerate(_crowd_frames()):
        cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tofile(folder / f"{number:03}.jpg")


@kept_as("empty-1min.mp4")
def empty(path: Path) -> None:
    """1080p at 4 Mbit/s with noise, drifting light and a burnt-in clock. Two people cross in the minute."""
    visits = [
        Visit(400, 460, 300, 400, 60, 8, head=heads()[0]),
        Visit(1100, 1140, 1700, 250, 30, -4, head=heads()[1]),
    ]

    def with_clock() -> Iterator[Picture]:
        for frame, picture in enumerate(filmed(staged(hall(), visits, 1500), light_period=1500)):
            cv2.putText(picture, f"CAM 1  12:00:{frame // 25:02}", (40, 60), 0, 1.2, (255, 255, 255), 2)
            yield picture

    write_video(path, with_clock(), 25, b="4M")


@kept_as("empty-3min.mp4")
def long_empty(path: Path) -> None:
    write_looped(path, empty(), 3)


@kept_as("photos")
def photos(folder: Path) -> None:
    """Forty of 12 megapixels, each with one large face and five from 24 to 200 px wide."""
    rng = np.random.default_rng(0)
    backdrop = cv2.resize(hall(1600, 1200), (4000, 3000), interpolation=cv2.INTER_CUBIC).astype(np.uint8)
    people = cycle(heads())

    def pictures() -> Iterator[Picture]:
        for _ in range(40):
            picture = backdrop.copy()
            paste(
                picture, Visit(0, 1, rng.uniform(800, 3200), 2000, rng.uniform(250, 700), head=next(people))
            )
            for column in range(5):
                x, y = 800 * column + rng.uniform(260, 540), rng.uniform(260, 900)
                paste(picture, Visit(0, 1, x, y, 24 * (200 / 24) ** rng.random(), head=next(people)))
            yield picture

    for number, picture in enumerate(filmed(pictures())):
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tofile(folder / f"{number:02}.jpg")


@kept_as("small")
def small_images(folder: Path) -> None:
    """10,000 LFW photos of 250 × 250, repeated as needed."""
    for number, path in enumerate(islice(cycle(sorted((SHARED / "data" / "lfw").glob("*/*.jpg"))), 10_000)):
        shutil.copyfile(path, folder / f"{number:05}.jpg")


@kept_as("tight-crops")
def tight_crops(folder: Path) -> None:
    """2,000 photos each from CFP, half of them in profile, and from FairFace. The face fills the picture."""
    for name, suffix in (("cfp", ".jpg"), ("fairface", ".webp")):
        for number, path in enumerate(sorted((SHARED / "data" / name).glob(f"*/*{suffix}"))[:2000]):
            shutil.copyfile(path, folder / f"{name}{number:04}{suffix}")


@kept_as("hard-cases.mp4")
def hard_cases(path: Path) -> None:
    """1080p, ten seconds: people who stand still, pass for a quarter second, or are small and in the dark."""
    background = hall()
    background[700:, :700] //= 6
    people = cycle(heads()[2:])
    visits = [
        Visit(0, 250, 900, 150, 26, head=next(people)),
        Visit(33, 250, 1500, 150, 60, head=next(people)),
    ]
    for n in range(24):
        start, width = 3 + 10 * n + n % 4, (24, 30, 44, 80)[n % 4]
        visits.append(Visit(start, start + 7, 200 + 300 * (n % 6), 480, width, n % 5 * 3, head=next(people)))
        start += 2
        visits.append(
            Visit(start, start + 12, 80 + 130 * (n % 5), 900, 26 + n % 3 * 3, n % 2, 0.2, next(people))
        )
    write_video(path, filmed(staged(background, visits, 250), light_period=1500), 25, b="4M")


@kept_as("doorway-2fps.mp4")
def slow_recorder(path: Path) -> None:
    write_video(path, islice(doorway_frames(), 0, None, 15), 2)


@kept_as("doorway-night.mp4")
def night(path: Path) -> None:
    """The doorway backwards and mirrored, smaller, at a third of the light, with noise and 12.5 frames/s."""
    small = [
        cv2.resize(frame[:, ::-1] // 3, (704, 528)).astype(np.uint8)
        for frame in islice(doorway_frames(), 0, None, 2)
    ]
    write_video(path, filmed(small[::-1], noise=3), 12.5, crf="26")
