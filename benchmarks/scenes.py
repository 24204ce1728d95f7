"""Footage with known faces in it. The tests use it too, so it needs no data set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from qualipred.workflows.demo import sample_portrait

type Picture = NDArray[np.uint8]


@dataclass(frozen=True)
class Visit:
    """Someone in view from frame ``start`` to ``stop - 1``. Positions are those of the face's middle."""

    start: int
    stop: int
    x: float
    y: float
    width: float = 40
    speed: float = 0
    """Pixels a frame, to the right."""
    brightness: float = 1
    head: Picture | None = None
    """A square picture with the face in its middle, two fifths as wide. By default the sample's."""

    def centre(self, frame: int) -> tuple[float, float]:
        return self.x + self.speed * (frame - self.start), self.y


@cache
def sample_head() -> Picture:
    return cv2.getRectSubPix(sample_portrait(), (450, 450), (264, 212)).astype(np.uint8)


def textured_wall(width: int, height: int, seed: int = 0) -> Picture:
    """Panels of random size and colour, so that there are edges for light and compression to disturb."""
    rng = np.random.default_rng(seed)
    wall = np.full((height, width, 3), 120, np.uint8)
    for _ in range(width * height // 6000):
        x, y, across, down = rng.integers((-40, -40, 10, 10), (width, height, 160, 160)).tolist()
        cv2.rectangle(
            wall,
            (x, y),
            (x + across, y + down),
            (rng.integers(60, 190) + rng.integers(-15, 15, 3)).tolist(),
            -1,
        )
    return cv2.GaussianBlur(wall, (0, 0), 1).astype(np.uint8)


def paste(picture: Picture, visit: Visit, frame: int = 0) -> None:
    side = round(visit.width * 2.5)
    head = cv2.resize(
        sample_head() if visit.head is None else visit.head, (side, side), interpolation=cv2.INTER_AREA
    )
    radius = np.hypot(*np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j])
    left, top = (round(middle - side / 2) for middle in visit.centre(frame))
    target = picture[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    shown = np.s_[max(-top, 0) :, max(-left, 0) :]
    alpha = ((1 - radius) * 5).clip(0, 1)[shown][: target.shape[0], : target.shape[1], None]
    head = head[shown][: target.shape[0], : target.shape[1]]
    target[:] = target * (1 - alpha) + head * (visit.brightness * alpha)


def staged(background: Picture, visits: Iterable[Visit], frames: int) -> Iterator[Picture]:
    for frame in range(frames):
        picture = background.copy()
        for visit in visits:
            if visit.start <= frame < visit.stop:
                paste(picture, visit, frame)
        yield picture


def filmed(pictures: Iterable[Picture], noise: float = 3, light_period: int = 0) -> Iterator[Picture]:
    """As through a sensor, in light that swings by a fifth over ``light_period`` frames."""
    rng = np.random.default_rng(0)
    grain = None
    for frame, picture in enumerate(pictures):
        height, width = picture.shape[:2]
        if grain is None:
            grain = rng.normal(0, noise, (height + 64, width + 64, 1)).round().astype(np.int8).repeat(3, 2)
        gain = 1 + 0.2 * np.sin(2 * np.pi * frame / light_period) if light_period else 1
        top, left = rng.integers(64, size=2)
        part = grain[top : top + height, left : left + width]
        yield np.asarray(cv2.addWeighted(picture, gain, part, 1, 0, dtype=cv2.CV_8U), np.uint8)


def write_video(path: Path, pictures: Iterable[Picture], rate: float = 25, **x264: str) -> Path:
    """H.264 as a recorder writes it: no B-frames, and a key frame every two seconds."""
    options = {"preset": "veryfast", "bf": "0", "g": str(max(10, round(2 * rate))), "sc_threshold": "0"}
    pictures = iter(pictures)
    first = next(pictures)
    height, width = first.shape[:2]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", Fraction(rate), options | x264, width=width, height=height)
        for picture in chain([first], pictures):
            planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).astype(np.uint8, copy=False)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode(None))
    return path


def write_looped(path: Path, clip: Path, times: int) -> Path:
    """The clip over and over, without encoding it again."""
    with av.open(clip) as source, av.open(path, "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        length = source.streams.video[0].duration or 0
        for offset in range(0, times * length, length):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = (packet.pts or 0) + offset, (packet.dts or 0) + offset
                copy.time_base, copy.duration = packet.time_base, packet.duration
                copy.is_keyframe, copy.stream = packet.is_keyframe, stream
                container.mux(copy)
    return path
