"""Number a video's frames from its packets, so that any frame can be found again exactly.

A frame's number is its place in presentation order among the frames that the file holds. One that fails to
decode keeps its number, so damage never shifts the frames after it.
"""

from array import array
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.media.containers import (
    MAX_VIDEO_PIXELS,
    UNTIMED_FORMATS,
    demux,
    logged_errors,
    new_decoder,
    open_container,
    video_streams,
)
from qualipred.media.signatures import EXPORT_ADVICE, open_evidence
from qualipred.media.spans import Loss, Span
from qualipred.media.truncation import missing_end

MISSING = -(2**63)
UNREADABLE = "part of the file is unreadable"
Integers = NDArray[np.int64]

# These store a presentation time for every frame. In the others only the decoder knows the order.
_ORDERED_FORMATS = ("mov", "matroska", "mpegts", "flv", "nut")
_MAX_PACKETS_TO_FIRST_FRAME = 500


@dataclass(frozen=True)
class VideoIndex:
    """Arrays are by packet in decoding order, except where they say otherwise."""

    container: str
    codec: str
    width: int
    height: int
    turns: int
    """Quarter turns anticlockwise that make the picture upright."""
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
    """By frame: seconds since the first."""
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

    def span(self, start: int, stop: int) -> Span:
        if self.times is None or stop <= start:
            return Span(start, stop)
        return Span(start, stop, float(self.times[start]), float(self.times[stop - 1]))


def index_video(path: Path, stream: int) -> VideoIndex:
    open_evidence(path).close()
    status = path.stat()
    return _cached_index(
        path, stream, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    )


def select_stream(path: Path, container: InputContainer, number: int) -> av.VideoStream:
    streams = video_streams(container)
    if number >= len(streams):
        raise InputError(f"Cannot read {path}: no video was found in it. {EXPORT_ADVICE}")
    codec = streams[number].codec_context
    if codec is None:
        raise InputError(f"Cannot read {path}: its video is encrypted or in a maker's codec. {EXPORT_ADVICE}")
    if codec.width * codec.height > MAX_VIDEO_PIXELS:
        raise InputError(f"Cannot read {path}: its frames exceed {MAX_VIDEO_PIXELS // 10**6} megapixels.")
    return streams[number]


@lru_cache(maxsize=16)
def _cached_index(path: Path, stream_number: int, version: tuple[int, ...]) -> VideoIndex:
    with open_container(path) as container:
        stream = select_stream(path, container, stream_number)
        name = container.format.name.split(",")[0]
        codec = stream.codec_context
        width, height, reorders = codec.width, codec.height, codec.has_b_frames
        (size, position, pts, dts, key, corrupt, hidden), breaks, turns = _list_packets(container, stream)
        if not len(size):
            raise InputError(f"Cannot read {path}: it holds no frames. Copy or export it again.")
        if name == "avi":
            breaks += _restore_avi_times(stream, position, dts)
        losses = []
        shown = hidden == 0
        if not key.any():
            key[0] = 1
        if first_key := int(key.argmax()):
            shown[:first_key] = False
            cause = f"the file starts between key frames, so its first {first_key} frames cannot be decoded"
            losses.append(Loss(Span(0, 0), cause))
        if not (reorders or codec.has_b_frames):
            order = np.arange(len(size))
        elif name in _ORDERED_FORMATS and (pts != MISSING).all():
            order = _order_by_time(pts, dts, key)
        else:
            order = _order_by_decoding(path, stream_number, key)
        # Frames that are shown before the first key frame lean on footage that the file lacks.
        shown[order[: int(np.flatnonzero(order == first_key)[0])]] = False
        number, entries, entry_frames = _number_frames(order, shown, key)
        if not entry_frames[-1]:
            raise InputError(f"Cannot read {path}: it holds no frames. Copy or export it again.")
        times = first_stamp_s = None
        if name not in UNTIMED_FORMATS and stream.time_base:
            # AVI and ASF store one time for each place in the stream, whichever frame is shown there.
            stamps = dts[shown] if name in ("avi", "asf") else pts[order[shown[order]]]
            times = _seconds(stamps, float(stream.time_base), float(stream.guessed_rate or 25))
            first_stamp_s = None if stamps[0] == MISSING else float(int(stamps[0]) * stream.time_base)
        for packet in sorted(set(breaks) - {len(size)}):
            frame = int(shown[:packet].sum())
            between = [None] if times is None else times[max(0, frame - 1) : frame + 1].tolist() or [None]
            losses.append(Loss(Span(frame, frame, between[0], between[-1]), UNREADABLE))
        cut = missing_end(path, name, stream, len(size))
        if cut is not None or len(size) in breaks:
            end, end_s = int(entry_frames[-1]), None if times is None else float(times[-1])
            losses.append(
                Loss(Span(end, end + (cut or 0), end_s), "the file is cut short or unreadable from there")
            )
        seek_time = np.where(dts == MISSING, pts, dts) if name == "avi" else pts
        return VideoIndex(
            *(name, codec.name, width, height),
            *(turns, size, position, seek_time, corrupt > 0),
            *(number, entries, entry_frames, times, tuple(losses), first_stamp_s),
            {key.lower(): text for key, text in (container.metadata | stream.metadata).items()},
        )


def _list_packets(container: InputContainer, stream: av.VideoStream) -> tuple[Integers, list[int], int]:
    """Return the packets' fields, the places before which data was skipped, and the picture's turns."""
    rows = array("q")
    breaks = []
    turns = None
    stream.codec_context.thread_count = 1
    stream.codec_context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
    with logged_errors() as errors:
        for packet in demux(container, stream):
            if packet is None or errors:
                # A demuxer that skips to the next readable place says so only in the log.
                if packet is None or any(name == container.format.name for _, name, _ in errors):
                    breaks.append(len(rows) // 7)
                errors.clear()
            if packet is None:
                continue
            position, pts, dts = packet.pos, packet.pts, packet.dts
            rows.extend((packet.size, -1 if position is None else position))
            rows.extend((MISSING if pts is None else pts, MISSING if dts is None else dts))
            rows.extend((packet.is_keyframe, packet.is_corrupt, packet.is_discard))
            if turns is None and len(rows) < 7 * _MAX_PACKETS_TO_FIRST_FRAME:
                # PyAV shows the rotation flag only on frames from the stream's own decoder.
                with suppress(av.FFmpegError):
                    turns = next((round(frame.rotation / 90) % 4 for frame in stream.decode(packet)), None)
        if any(name == container.format.name for _, name, _ in errors):
            breaks.append(len(rows) // 7)
        if turns is None:
            with suppress(av.FFmpegError):
                turns = next((round(frame.rotation / 90) % 4 for frame in stream.decode(None)), None)
    return np.array(rows, np.int64).reshape(-1, 7).T.copy(), breaks, turns or 0


def _restore_avi_times(stream: av.VideoStream, position: Integers, dts: Integers) -> list[int]:
    """FFmpeg counts AVI's frames as it finds them. The file's own index shows those that it passed over."""
    chunk_header = 8
    listed = np.array(
        [(entry.pos + chunk_header, entry.timestamp) for entry in stream.index_entries if entry.size]
    )
    if len(listed) <= len(position) or not np.isin(position, listed[:, 0]).all():
        return []
    listed = listed[np.argsort(listed[:, 0])]
    places = np.searchsorted(listed[:, 0], position)
    dts[:] = listed[places, 1]
    return (np.flatnonzero(np.diff(places) > 1) + 1).tolist()


def _order_by_time(pts: Integers, dts: Integers, key: Integers) -> Integers:
    """Sort only between key frames and resets of the clock, so that a jump back reorders nothing."""
    reset = np.r_[False, (dts[1:] < dts[:-1]) & (dts[1:] != MISSING)]
    return np.lexsort((pts, np.cumsum((key > 0) | reset)))


def _order_by_decoding(path: Path, stream_number: int, key: Integers) -> Integers:
    output: list[int] = []
    with open_container(path) as container:
        stream = select_stream(path, container, stream_number)
        decoder = new_decoder(stream)
        # The pixels are not used.
        decoder.options |= {"skip_loop_filter": "all", "skip_idct": "all"}
        for place, packet in enumerate(filter(None, demux(container, stream))):
            packet.pts = packet.dts = place
            with suppress(av.FFmpegError):
                output += [frame.pts for frame in decoder.decode(packet) if frame.pts is not None]
        with suppress(av.FFmpegError):
            output += [frame.pts for frame in decoder.decode(None) if frame.pts is not None]
    rank = np.full(len(key), -1)
    rank[[place for place in output if place < len(key)]] = np.arange(sum(p < len(key) for p in output))
    # A packet that gave no frame is taken to be shown after all those before it.
    rank = np.where(rank >= 0, rank, np.maximum.accumulate(rank))
    return np.lexsort((rank, np.cumsum(key)))


def _number_frames(order: Integers, shown: NDArray[np.bool_], key: Integers) -> tuple[Integers, ...]:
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
    frames = np.arange(len(stamps))
    times = np.interp(frames, known, (stamps[known].astype(float) - stamps[known[0]]) * time_base)
    times += (frames - frames.clip(known[0], known[-1])) / rate
    return np.round(times - times[0], 6)
