"""One pass over a stream's packets, and the order in which their frames are shown."""

from array import array
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from qualipred.media.containers import (
    MAX_VIDEO_PIXELS,
    START_CODE,
    demux,
    has_start_codes,
    logged_errors,
    new_decoder,
)

MISSING = -(2**63)
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_MAX_PACKETS_TO_FIRST_FRAME = 500
_KEYS_TRIED = 3
_SLICE_HEADER_BYTES = 256


@dataclass(frozen=True)
class Packets:
    """Arrays in decoding order."""

    size: Integers
    position: Integers
    pts: Integers
    dts: Integers
    key: Flags
    corrupt: Flags
    hidden: Flags
    breaks: list[int]
    """The packets before which unreadable data was skipped."""
    first_frame: av.VideoFrame | None
    may_hold_fields: bool
    """Interlaced H.264 can have a packet for each half of a frame."""


def list_packets(container: InputContainer, stream: av.VideoStream) -> Packets:
    rows, count = array("q"), 0
    breaks: list[int] = []
    keys: list[av.Packet] = []
    frames: list[av.VideoFrame] = []
    stream.codec_context.thread_count = 1
    stream.codec_context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
    with logged_errors() as errors:

        def demuxer_complained() -> bool:
            """One that skips to the next readable place says so only in the log."""
            names = [name for _, name, _ in errors]
            errors.clear()
            return container.format.name in names

        for packet in demux(container, stream):
            if packet is None or (errors and demuxer_complained()):
                breaks.append(count)
            if packet is None:
                continue
            count += 1
            position, pts, dts, key = packet.pos, packet.pts, packet.dts, packet.is_keyframe
            rows.extend((packet.size, -1 if position is None else position))
            rows.extend((MISSING if pts is None else pts, MISSING if dts is None else dts))
            rows.extend((key, packet.is_corrupt, packet.is_discard))
            if key and len(keys) < _KEYS_TRIED and not packet.is_discard:
                keys.append(packet)
            if not frames and count < _MAX_PACKETS_TO_FIRST_FRAME:
                # PyAV shows the rotation flag only on frames from the stream's own decoder.
                frames = _decoded(stream.codec_context, packet)
        breaks += [count] if demuxer_complained() else []
    frames = frames or _decoded(stream.codec_context, None)
    size, position_of, pts_of, dts_of, *flags = np.array(rows, np.int64).reshape(-1, 7).T.copy()
    is_key, corrupt, hidden = (flag > 0 for flag in flags)
    if (
        stream.codec_context.name == "h264"
        and keys[1:]
        and not any(_stands_alone(stream, each) for each in keys[1:])
    ):
        # The picture is refreshed gradually, so decoding can start only at the beginning.
        is_key[is_key.argmax() + 1 :] = False
    is_key[:1] |= not is_key.any()
    if container.format.name == "avi":
        breaks += _restore_avi_times(stream, position_of, dts_of)
    if container.format.name == "mpjpeg":
        # Its reader takes the closing boundary for an error.
        breaks = [place for place in breaks if place < count]
    first = next(iter(frames), None)
    fields = stream.codec_context.name == "h264" and bool(first and first.interlaced_frame)
    return Packets(size, position_of, pts_of, dts_of, is_key, corrupt, hidden, breaks, first, fields)


def order_by_time(packets: Packets) -> Integers:
    """Sort only between key frames and resets of the clock, so that a jump back reorders nothing."""
    dts = packets.dts
    reset = np.r_[False, (dts[1:] < dts[:-1]) & (dts[1:] != MISSING)]
    return np.lexsort((packets.pts, np.cumsum(packets.key | reset)))


def order_by_decoding(
    container: InputContainer, stream: av.VideoStream, key: Flags
) -> tuple[Integers, Flags]:
    """The order, and which packets hold only the second field of an interlaced frame."""
    decoder = new_decoder(stream)
    # The pixels are not used.
    decoder.options |= {"skip_loop_filter": "all", "skip_idct": "all", "ec": "0"}
    shortens = has_start_codes(decoder)
    rank, interlaced, shown = np.full(len(key), -1), np.zeros(len(key), bool), 0
    for place, packet in enumerate(chain(filter(None, demux(container, stream)), [None])):
        if packet is not None:
            packet = _slice_headers(packet, decoder.name) if shortens else packet
            packet.pts = packet.dts = place
        for frame in _decoded(decoder, packet):
            if frame.pts is not None and frame.pts < len(key):
                rank[frame.pts], interlaced[frame.pts] = shown, frame.interlaced_frame
                shown += 1
    second_field = np.r_[False, interlaced[:-1]] & (rank < 0)
    # In a stream of whole frames, such a packet is a lost frame.
    second_field &= second_field.mean() > 0.05
    # A packet that gave no frame is taken to be shown after all those before it.
    rank = np.where(rank >= 0, rank, np.maximum.accumulate(rank))
    return np.lexsort((rank, np.cumsum(key & ~second_field))), second_field


def _slice_headers(packet: av.Packet, codec: str) -> av.Packet:
    """The start of each slice says where its frame belongs, and decodes in a fraction of the time."""

    def is_slice(header: int) -> bool:
        return header & 31 in (1, 5) if codec == "h264" else header >> 1 < 32

    units = bytes(packet).split(START_CODE)
    return av.Packet(
        START_CODE.join(unit[:_SLICE_HEADER_BYTES] if unit and is_slice(unit[0]) else unit for unit in units)
    )


def _decoded(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    with suppress(av.FFmpegError):
        return decoder.decode(packet)
    return []


def _stands_alone(stream: av.VideoStream, packet: av.Packet) -> bool:
    decoder = new_decoder(stream)
    decoder.options |= {"flags2": "showall"}
    frames = _decoded(decoder, packet) + _decoded(decoder, None)
    return not frames or frames[0].pict_type == av.video.frame.PictureType.I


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
