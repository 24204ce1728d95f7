"""One pass over a stream's packets."""

from array import array
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from qualipred.media.containers import (
    MAX_VIDEO_PIXELS,
    decoded,
    demux,
    logged_errors,
    new_decoder,
)

MISSING = -(2**63)
type Integers = NDArray[np.int64]
type Flags = NDArray[np.bool_]

_MAX_PACKETS_TO_FIRST_FRAME = 500
_KEYS_TRIED = 3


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
                frames = decoded(stream.codec_context, packet)
        breaks += [count] if demuxer_complained() else []
    frames = frames or decoded(stream.codec_context, None)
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
    if container.format.name == "mpeg":
        # A frame that starts just before a part of the file may be given the next frame's stamp as well.
        doubled = np.flatnonzero(
            (np.diff(position_of) == 0) & (position_of[1:] >= 0) & (np.diff(pts_of) == 0)
        )
        pts_of[doubled] = dts_of[doubled] = MISSING
    if container.format.name == "mpjpeg":
        # Its reader takes the closing boundary for an error.
        breaks = [place for place in breaks if place < count]
    first = next(iter(frames), None)
    fields = stream.codec_context.name == "h264" and bool(first and first.interlaced_frame)
    return Packets(size, position_of, pts_of, dts_of, is_key, corrupt, hidden, breaks, first, fields)


def _stands_alone(stream: av.VideoStream, packet: av.Packet) -> bool:
    decoder = new_decoder(stream)
    decoder.options |= {"flags2": "showall"}
    frames = decoded(decoder, packet) + decoded(decoder, None)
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
