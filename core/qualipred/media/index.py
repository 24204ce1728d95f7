"""Number a video's frames from its packets, so that any frame can be found again exactly.

A frame's number is its place in presentation order among the frames that the file holds. One that fails to
decode keeps its number, so damage never shifts the frames after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.media.containers import UNTIMED_FORMATS, open_container, select_stream
from qualipred.media.dahua import counted_stamps
from qualipred.media.ordering import presentation_order, stamps_in_order
from qualipred.media.packets import MISSING, Flags, Integers, Packets, list_packets
from qualipred.media.signatures import open_evidence
from qualipred.media.spans import Loss, Span
from qualipred.media.truncation import holes, missing_end, true_breaks, truly_corrupt
from qualipred.media.video_frame import Geometry

UNREADABLE = "part of the file is unreadable"
_LEAP_S = 1.0


@dataclass(frozen=True)
class VideoIndex:
    """Arrays are by packet in decoding order, except where they say otherwise."""

    container: str
    codec: str
    width: int
    height: int
    geometry: Geometry
    """The flags for turning and mirroring. The pixel aspect may change from group to group."""
    interlaced: bool
    size: Integers
    position: Integers
    seek_time: Integers
    corrupt: NDArray[np.bool_]
    number: Integers
    """The frame that the packet holds, or -1."""
    entries: Integers
    """The packets at which decoding can start."""
    entry_frames: Integers
    """The first frame that each entry gives, and at the end the number of frames."""
    times: NDArray[np.float64] | None
    """Each frame's seconds since the first."""
    losses: tuple[Loss, ...]
    first_stamp_s: float | None
    metadata: dict[str, str]

    def __len__(self) -> int:
        return int(self.entry_frames[-1])

    @cached_property
    def jumps(self) -> frozenset[int]:
        """The frames before which time leaps or runs backwards. At a steady rate, one missing frame shows."""
        if self.times is None or len(self.times) < 3:
            return frozenset()
        steps = np.diff(self.times)
        usual = float(np.median(steps))
        steady = np.mean(np.abs(steps - usual) < usual / 4) > 0.9
        limit = 1.75 * usual if steady else max(1.0, 5 * usual)
        return frozenset((np.flatnonzero((steps > limit) | (steps < -limit)) + 1).tolist())

    @property
    def duration_s(self) -> float | None:
        """How long it plays: where the clock restarts, the recordings are added up."""
        if self.times is None:
            return None
        steps = np.diff(self.times)
        usual = float(np.median(steps)) if len(steps) else 0
        restarts = [frame - 1 for frame in self.jumps if steps[frame - 1] < 0]
        steps[restarts] = usual
        return round(float(steps.sum() + usual), 6)

    def span(self, start: int, stop: int) -> Span:
        if self.times is None or stop <= start:
            return Span(start, stop)
        return Span(start, stop, float(self.times[start]), float(self.times[stop - 1]))


def index_video(path: Path, stream: int, trusts_stamps: bool = False) -> VideoIndex:
    open_evidence(path).close()
    status = path.stat()
    return _cached_index(
        path, stream, trusts_stamps, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    )


@lru_cache(maxsize=16)
def _cached_index(
    path: Path, stream_number: int, trusts_stamps: bool, version: tuple[int, ...]
) -> VideoIndex:
    no_frames = InputError(f"Cannot read {path}: it holds no frames. Copy or export it again.")
    with open_container(path) as container:
        stream = select_stream(path, container, stream_number)
        name, codec = container.format.name.split(",")[0], stream.codec_context
        width, height, reorders = codec.width, codec.height, codec.has_b_frames
        packets = list_packets(container, stream)
        if not len(packets.size):
            raise no_frames
        if name == "dhav" and (packets.pts != MISSING).all():
            counted = counted_stamps(path, packets.position, packets.pts)
            packets = replace(packets, pts=counted, dts=counted)
        packets = replace(packets, breaks=true_breaks(path, name, packets) + holes(path, name, packets))
        reorders = reorders or codec.has_b_frames
        order, shown, key = presentation_order(path, stream_number, name, packets, reorders, trusts_stamps)
        number, entries, entry_frames = _number_frames(order, shown, key)
        if not entry_frames[-1]:
            raise no_frames
        times = first_stamp_s = None
        if name not in UNTIMED_FORMATS and stream.time_base:
            stamps = _stamps(name, packets, order, shown, codec.reorder_depth)
            times = _seconds(stamps, float(stream.time_base), float(stream.guessed_rate or 25))
            first_stamp_s = None if stamps[0] == MISSING else float(int(stamps[0]) * stream.time_base)
        after_break = np.isin(np.arange(len(key)), packets.breaks)
        cut = missing_end(path, name, stream, packets)
        first, metadata = packets.first_frame, container.metadata | stream.metadata
        return VideoIndex(
            container=name,
            codec=codec.name,
            width=width,
            height=height,
            geometry=Geometry.flagged_in(first) if first else Geometry(),
            interlaced=bool(first and first.interlaced_frame),
            size=packets.size,
            position=packets.position,
            seek_time=np.where((name == "avi") & (packets.dts != MISSING), packets.dts, packets.pts),
            corrupt=truly_corrupt(path, name, packets) | (after_break & ~key),
            number=number,
            entries=entries,
            entry_frames=entry_frames,
            times=times,
            losses=tuple(_losses(packets, int(key.argmax()), shown, times, cut)),
            first_stamp_s=first_stamp_s,
            metadata={tag.lower(): _printable(text) for tag, text in metadata.items()},
        )


def _stamps(container: str, packets: Packets, order: Integers, shown: Flags, delay: int) -> Integers:
    """Each frame's timestamp, in the stream's time base."""
    if container not in ("avi", "asf"):
        return stamps_in_order(container, packets, order)[shown[order]]
    # These store only decoding times. A frame is shown when the decoder gives it out, a few packets later.
    stamps = packets.dts[shown]
    if packets.breaks or not shown.all() or (np.diff(order) > 0).all():
        return stamps
    return np.r_[stamps, np.full(delay, MISSING)][delay:]


def _losses(
    packets: Packets, first_key: int, shown: Flags, times: NDArray[np.float64] | None, cut: int | None
) -> Iterator[Loss]:
    if first_key:
        cause = f"the file starts between key frames, so its first {first_key} frames cannot be decoded"
        yield Loss(Span(0, 0), cause)
    for packet in sorted(set(packets.breaks) - {len(shown)}):
        frame = int(shown[:packet].sum())
        between = [None] if times is None else times[max(0, frame - 1) : frame + 1].tolist() or [None]
        yield Loss(Span(frame, frame, between[0], between[-1]), UNREADABLE)
    if cut is not None:
        end, end_s = int(shown.sum()), None if times is None else float(times[-1])
        yield Loss(Span(end, end + cut, end_s), "the file is cut short or unreadable from there")


def _printable(text: str) -> str:
    """Bytes that are not UTF-8 are spelled out, so that two cameras' names stay different."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _number_frames(order: Integers, shown: NDArray[np.bool_], key: Flags) -> tuple[Integers, ...]:
    before = np.empty(len(order), np.int64)
    before[order] = np.cumsum(shown[order]) - shown[order]
    entries = np.flatnonzero(key)
    # Of several key frames with nothing shown between them, the last is the one to start from.
    useful = np.diff(before[entries], append=shown.sum()) > 0
    return np.where(shown, before, -1), entries[useful], np.r_[before[entries[useful]], shown.sum()]


def _seconds(stamps: Integers, time_base: float, rate: float) -> NDArray[np.float64] | None:
    """MPEG streams need not stamp every frame: the others lie evenly between those that are stamped."""
    known = np.flatnonzero(stamps != MISSING)
    if not len(known):
        return None
    known_s = (stamps[known].astype(float) - stamps[known[0]]) * time_base
    apart, apart_s = np.diff(known), np.diff(known_s)
    steps_s = apart_s / apart
    usual_s = np.median(steps_s[steps_s > 0]) if (steps_s > 0).any() else 1 / rate
    # Time goes on as usual up to a restart or a leap, and beyond the stamps.
    steps_s[(apart_s <= 0) | (apart_s > apart * usual_s + _LEAP_S)] = usual_s
    frames = np.arange(len(stamps))
    before = (np.searchsorted(known, frames, "right") - 1).clip(0)
    step_s = np.where(frames < known[0], usual_s, np.r_[steps_s, usual_s][before])
    times = known_s[before] + (frames - known[before]) * step_s
    return np.round(times - times[0], 6)
