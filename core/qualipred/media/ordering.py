"""The order in which a stream's frames are shown: from their timestamps, or else from the decoder."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from qualipred.media.containers import (
    START_CODE,
    decoded,
    demux,
    has_start_codes,
    new_decoder,
    open_container,
    select_stream,
    shown_packet,
)
from qualipred.media.packets import MISSING, Flags, Integers, Packets

# These store a presentation time for every frame. In the others only the decoder knows the order.
_ORDERED_FORMATS = ("mov", "matroska", "mpegts", "flv", "nut")
_SLICE_HEADER_BYTES = 256
_PACKETS_TRIED = 250
_MOST_HELD_BACK = 16


def presentation_order(
    path: Path, stream: int, container: str, packets: Packets, reorders: bool, trusts_stamps: bool
) -> tuple[Integers, Flags, Flags]:
    """The packets in the order of their frames, which of them hold a frame, and which a key frame."""
    key, shown, order = packets.key, ~packets.hidden, np.arange(len(packets.size))
    stamped = container in _ORDERED_FORMATS and (packets.pts != MISSING).all()
    misstamped = reorders and stamped and not trusts_stamps and _is_misstamped(path, stream, packets)
    if misstamped:
        # The edit list was made from the same wrong timestamps.
        shown[:] = True
    if packets.may_hold_fields or misstamped or (reorders and not stamped):
        order, second_field = _order_by_decoding(path, stream, key, np.ones(len(key), bool))
        key, shown = key & ~second_field, shown & ~second_field
    elif reorders:
        order = _order_by_time(container, packets)
    # Frames that are stored or shown before the first key frame lean on footage that the file lacks.
    first_key = int(key.argmax())
    shown[:first_key] = False
    shown[order[: int(np.flatnonzero(order == first_key)[0])]] = False
    return order, shown, key


def stamps_in_order(container: str, packets: Packets, order: Integers) -> Integers:
    """The timestamps for the packets in ``order``. Those that were given in decoding order are sorted."""
    stamps = packets.pts[order]
    if (np.diff(order) < 0).any():
        by_time = packets.pts[_order_by_time(container, packets)]
        stamps[stamps != MISSING] = by_time[by_time != MISSING]
    return stamps


def _is_misstamped(path: Path, stream: int, packets: Packets) -> bool:
    """A stream that is wrapped again without re-encoding is often stamped as it is stored, not as shown."""
    group = np.cumsum(packets.key)
    steps_back = (np.diff(packets.pts) < 0) & (np.diff(group) == 0)
    doubted = ~np.isin(group, group[1:][steps_back])
    # A soundly stamped stream has a few groups that need no reordering.
    if doubted.mean() < 0.2:
        return False
    tried = doubted & (np.cumsum(doubted) <= _PACKETS_TRIED)
    return bool((np.diff(_order_by_decoding(path, stream, packets.key, tried)[0]) < 0).any())


def _order_by_time(container: str, packets: Packets) -> Integers:
    """Sort only between key frames and resets of the clock, so that a jump back reorders nothing."""
    dts = packets.dts
    # Matroska stores no decoding times, and FFmpeg's guesses at them go astray after a reset.
    reset = np.r_[False, (dts[1:] < dts[:-1]) & (dts[1:] != MISSING) & (container != "matroska")]
    return np.lexsort((packets.pts, np.cumsum(packets.key | reset)))


def _order_by_decoding(path: Path, stream_number: int, key: Flags, tried: Flags) -> tuple[Integers, Flags]:
    """The order, and which packets hold only the second field of an interlaced frame."""
    rank, interlaced, shown = np.full(len(key), -1), np.zeros(len(key), bool), 0
    size = 0, 0
    with open_container(path) as container:
        stream = select_stream(path, container, stream_number)
        decoder = new_decoder(stream)
        # The pixels are not used.
        decoder.options |= {"skip_loop_filter": "all", "skip_idct": "all", "ec": "0"}
        stored = islice(filter(None, demux(container, stream)), int(np.flatnonzero(tried)[-1]) + 1)
        headers = (shown_packet(_headers(each, decoder), at) for at, each in enumerate(stored) if tried[at])
        for packet in chain(headers, [None]):
            for frame in decoded(decoder, packet):
                if frame.pts is not None and frame.pts < len(key):
                    if decoder.name == "mpeg2video" and size != (size := (frame.width, frame.height)):
                        # At a change of size, MPEG-2's decoder drops the frame that it was to show last.
                        recent = rank[max(0, frame.pts - _MOST_HELD_BACK) : frame.pts]
                        recent[(recent < 0) & (shown > 0)] = shown
                    rank[frame.pts], interlaced[frame.pts] = shown, frame.interlaced_frame
                    shown += 1
    second_field = np.r_[False, interlaced[:-1]] & (rank < 0)
    # In a stream of whole frames, such a packet is a lost frame.
    second_field &= second_field.mean() > 0.05
    # A packet that gave no frame is taken to be shown after all those before it.
    rank = np.where(rank >= 0, rank, np.maximum.accumulate(rank))
    return np.lexsort((rank, np.cumsum(key & ~second_field))), second_field


def _headers(packet: av.Packet, decoder: av.VideoCodecContext) -> av.Packet:
    """The start of each slice says where its frame belongs, and decodes in a fraction of the time."""

    def shortened(unit: bytes) -> bytes:
        is_slice = unit and (unit[0] & 31 in (1, 5) if decoder.name == "h264" else unit[0] >> 1 < 32)
        return unit[:_SLICE_HEADER_BYTES] if is_slice else unit

    if has_start_codes(decoder):
        return av.Packet(START_CODE.join(map(shortened, bytes(packet).split(START_CODE))))
    # MP4 puts a length before each unit, and the header says in how many bytes: nearly always four.
    at = {"h264": 4, "hevc": 21}.get(decoder.name)
    if at is None or int.from_bytes((decoder.extradata or b"")[at : at + 1]) & 3 != 3:
        return packet
    units = map(shortened, _units_with_lengths(bytes(packet)))
    return av.Packet(b"".join(len(unit).to_bytes(4) + unit for unit in units))


def _units_with_lengths(data: bytes) -> Iterator[bytes]:
    at = 0
    while length := int.from_bytes(data[at : at + 4]):
        yield data[at + 4 : at + 4 + length]
        at += 4 + length
