"""What a source says about itself: its format, its length, its camera and its clock."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD, Base
from PIL.Image import Image

from qualipred.media.frames import video_index
from qualipred.media.images import count_pages, opened_image
from qualipred.media.signatures import open_evidence
from qualipred.media.sources import Source
from qualipred.media.spans import Span

# Hikvision's descriptor in the stream map before each key frame: tag, length, "HK", a version, the date.
_HIKVISION_DATE = re.compile(rb"\x00\x00\x01\xbc.{6}\x40\x0eHK..(.{6})", re.DOTALL)
_CLOCK_TOLERANCE_S = 1.0
_NAMES = {
    "mov": "MP4 or MOV",
    "matroska": "MKV",
    "mpeg": "MPEG-PS",
    "mpegts": "MPEG-TS",
    "dhav": "Dahua",
    "h264": "H.264",
    "hevc": "H.265",
}


@dataclass(frozen=True)
class ClockReading:
    """The clock at one frame. ``at`` is ISO 8601, with an offset only where the zone is known."""

    frame: int
    time_s: float | None
    at: str


@dataclass(frozen=True)
class Description:
    format: str
    width: int
    height: int
    """The size is the first frame's, as stored."""
    frames: int
    duration_s: float | None = None
    """How long it plays. Where the clock restarts, that is more than the last frame's time."""
    jumps: tuple[Span, ...] = ()
    """Pairs of neighbouring frames between which the timestamps leap or run backwards."""
    camera: str = ""
    clock: tuple[ClockReading, ...] = ()
    """One reading, and another wherever the clock and the timestamps part."""
    clock_origin: str = ""
    interlaced: bool = False

    @property
    def end_s(self) -> float | None:
        """The time at which the last frame ends."""
        restarts = [jump for jump in self.jumps if jump.runs_backwards]
        if self.duration_s is None or not restarts:
            return self.duration_s
        rewound = sum(
            (jump.start_s or 0) - (jump.end_s or 0) + self.duration_s / self.frames for jump in restarts
        )
        return max(self.duration_s - rewound, self.jumps[-1].end_s or 0)


def describe(source: Source) -> Description:
    if source.kind == "sequence":
        return Description("numbered pictures", 0, 0, len(source.members))
    if source.kind == "video":
        return _describe_video(source)
    with opened_image(source.path) as image:
        return describe_image(image, source.path)


def describe_image(image: Image, path: Path) -> Description:
    """Of what ``opened_image`` gave."""
    camera, clock = "", []
    name, (width, height) = image.format or "", image.size
    # For PNG, asking for absent EXIF would decode the picture.
    if name != "PNG" or "exif" in image.info:
        with suppress(Exception):
            exif = image.getexif()
            camera = str(exif.get(Base.Model, "")).strip("\0 ")
            tags = exif.get_ifd(IFD.Exif)
            zone = tags.get(Base.OffsetTimeOriginal, "").strip("\0 :")
            at = datetime.fromisoformat(tags[Base.DateTimeOriginal][:19].replace(":", "-", 2) + zone)
            clock.append(ClockReading(0, None, at.isoformat()))
    pages = count_pages(image, path)
    origin = "the photo's EXIF data" if clock else ""
    return Description(name, width, height, pages, None, (), camera, tuple(clock), origin)


def _describe_video(source: Source) -> Description:
    index = video_index(source)
    jumps = [index.span(frame - 1, frame + 1) for frame in sorted(index.jumps)]
    camera, origin = index.metadata.get("title", ""), "the recorder's clock"
    readings: list[tuple[int, datetime]] = []
    with suppress(ValueError, OverflowError):
        if index.container == "dhav" and index.first_stamp_s:
            # Dahua stamps frames with its wall clock, which FFmpeg counts as if it were UTC.
            readings = [(0, datetime(1970, 1, 1) + timedelta(seconds=index.first_stamp_s))]
            with open_evidence(source.path) as file:
                file.seek(int(index.position[0]) + 6)
                camera = f"Channel {int.from_bytes(file.read(1)) + 1}"
        elif index.container == "mpeg":
            positions = index.position[index.entries].tolist()
            readings = _hikvision_clock(source.path, index.number[index.entries].tolist(), positions)
        elif created := index.metadata.get("creation_time"):
            at = datetime.fromisoformat(created)
            # A clock that was never set reads 1904 or 1970.
            readings = [(0, at.replace(tzinfo=at.tzinfo or UTC))] if at.year > 1980 else []
            origin = "the file's creation time, which may be the time of export"
    clock = _where_the_clock_parts(readings, index.times)
    names = (_NAMES.get(name, name.upper()) for name in (index.container, index.codec))
    return Description(
        format=", ".join(dict.fromkeys(names)),
        width=index.width,
        height=index.height,
        frames=len(index),
        duration_s=index.duration_s,
        jumps=tuple(jumps),
        camera=camera,
        clock=clock,
        clock_origin=origin if clock else "",
        interlaced=index.interlaced,
    )


def _hikvision_clock(path: Path, frames: list[int], positions: list[int]) -> list[tuple[int, datetime]]:
    readings = []
    with open_evidence(path) as file:
        for frame, position in zip(frames, positions, strict=True):
            start = file.seek(max(0, position - 256))
            for packed in _HIKVISION_DATE.findall(file.read(max(0, position - start)))[-1:]:
                bits = int.from_bytes(packed)
                layout = ((40, 8), (36, 4), (31, 5), (26, 5), (20, 6), (14, 6), (4, 10))
                year, month, day, hour, minute, second, ms = (bits >> at & (1 << n) - 1 for at, n in layout)
                with suppress(ValueError):
                    readings.append(
                        (frame, datetime(2000 + year, month, day, hour, minute, second, 1000 * ms))
                    )
    return readings


def _where_the_clock_parts(
    readings: list[tuple[int, datetime]], times: np.ndarray | None
) -> tuple[ClockReading, ...]:
    kept: list[ClockReading] = []
    for frame, at in readings:
        time_s = None if times is None else float(times[frame])
        if kept and time_s is not None:
            elapsed_s = (at - datetime.fromisoformat(kept[-1].at)).total_seconds()
            if abs(elapsed_s - (time_s - (kept[-1].time_s or 0))) < _CLOCK_TOLERANCE_S:
                continue
        kept.append(ClockReading(frame, time_s, at.isoformat()))
    return tuple(kept)
