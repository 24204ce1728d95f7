"""What a video's own structure shows to be missing, and where it shows that FFmpeg's alarm is false."""

import zlib
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from qualipred.media.packets import MISSING, Flags, Packets
from qualipred.media.signatures import open_evidence

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MOST_BYTES_CHECKED = 16 << 20
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_LARGEST_TRAILER_BYTES = 32 << 10
"""Once compressed. An index, padding or a signature is smaller, and coded pictures do not compress."""
# Where the sync byte lies in a transport packet of each length. In one of 192 bytes, a time code comes first.
_TRANSPORT_LAYOUTS = ((0, 188), (0, 192), (4, 192), (0, 204))
_SYNC = 0x47


def missing_end(path: Path, container: str, stream: av.VideoStream, packets: Packets) -> int | None:
    """None if nothing shows a cut; otherwise the number of frames cut off, or 0 where that is unknown.

    Recorders put indexes, padding and signatures after the last frame, so unreadable bytes prove nothing.
    """
    size, absent = path.stat().st_size, max(0, stream.frames - len(packets.size))
    with open_evidence(path) as file:
        head, tail = _read(file, 0, 4096), _read(file, max(0, int(packets.position.max())))
        if container == "mov":
            # The count includes frames that an edit list hides, so the boxes decide whether any are missing.
            name, end = _last_box(file, size)
            cut = (end > size and name in (b"mdat", b"moof")) or b"moof" in _read(file, min(end, size))
        elif container == "avi":
            cut = _last_riff_end(file, size) > size
        else:
            cut, absent = _stops_short(container, head, tail, size), 0
    gave_up = len(packets.size) in packets.breaks
    if gave_up and not cut:
        unread = tail[packets.size[packets.position.argmax() :].sum() :]
        cut = _declares_more(stream, packets) or len(zlib.compress(unread, 1)) > _LARGEST_TRAILER_BYTES
    return absent if cut else None


def holes(path: Path, container: str, packets: Packets) -> list[int]:
    """The packets before which time leaps because the file is broken, and not because recording paused."""
    if container not in ("mpegts", "dhav") or len(packets.dts) < 3:
        return []
    steps, found = np.diff(packets.dts.astype(float)), []
    with open_evidence(path) as file:
        for before in np.flatnonzero(steps > 1.5 * np.median(steps)).tolist():
            start, stop = packets.position[before : before + 2].tolist()
            if 0 <= start < stop and not _is_unbroken(container, _read(file, start, stop - start)):
                found.append(before + 1)
    return found


def true_breaks(path: Path, container: str, packets: Packets) -> list[int]:
    """FFmpeg meets a transport stream's padding while it still holds the last two frames back."""
    count = len(packets.size)
    if container != "mpegts" or count < 3 or max(packets.breaks, default=0) < count - 2:
        return packets.breaks
    start, stop = packets.position[[-3, -1]].tolist()
    with open_evidence(path) as file:
        is_whole = 0 <= start < stop and _counts_on(_read(file, start, stop - start))
    return [count if is_whole and place >= count - 2 else place for place in packets.breaks]


def truly_corrupt(path: Path, container: str, packets: Packets) -> Flags:
    """FFmpeg blames the last frame of a transport stream when another recording follows it."""
    corrupt = packets.corrupt.copy()
    if container != "mpegts":
        return corrupt
    with open_evidence(path) as file:
        for place in np.flatnonzero(corrupt).tolist():
            # The parser holds a frame back, so the blame may fall on the last but one.
            for key in place + 1 + np.flatnonzero(packets.key[place + 1 : place + 3])[:1]:
                start, stop = packets.position[[place, key]].tolist()
                if 0 <= start < stop and _counts_on(_read(file, start, stop - start)):
                    corrupt[place] = False
    return corrupt


def _read(file: BinaryIO, start: int, length: int = _MOST_BYTES_CHECKED) -> bytes:
    file.seek(start)
    return file.read(min(length, _MOST_BYTES_CHECKED))


def _stops_short(container: str, head: bytes, tail: bytes, size: int) -> bool:
    """Whether the file ends inside one of its own parts. ``tail`` starts with its last frame."""
    if container in ("dhav", "hxvs"):
        return _chunks_end(container, tail) > len(tail)
    if container == "mpegts":
        # In step to the very end, yet not whole. A time code may lie before the frame's position.
        layout = _transport_layout(tail)
        return layout is not None and 0 not in (size % layout[1], len(tail) % layout[1])
    if container == "asf" and (at := head.find(_ASF_FILE_PROPERTIES)) >= 0:
        return int.from_bytes(head[at + 40 : at + 48], "little") > size
    if (
        container == "matroska"
        and (at := head.find(_MATROSKA_SEGMENT) + 4) >= 4
        and head[at : at + 1] > b"\0"
    ):
        width = 9 - head[at].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at : at + width]) & unknown
        return length != unknown and at + width + length > size
    return False


def _declares_more(stream: av.VideoStream, packets: Packets) -> bool:
    """Whether the file says that it lasts longer than the frames that were read."""
    stamps = np.sort(packets.pts[packets.pts != MISSING])
    if len(stamps) < 2 or not stream.time_base:
        return False
    assert isinstance(stream.container, av.container.InputContainer)
    declared = stream.duration or (stream.container.duration or 0) / av.time_base / stream.time_base
    return bool(declared > stamps[-1] - stamps[0] + 3.5 * np.median(np.diff(stamps)))


def _is_unbroken(container: str, data: bytes) -> bool:
    if container == "mpegts":
        return _transport_layout(data) is not None
    return _chunks_end(container, data) == len(data)


def _chunks_end(container: str, data: bytes) -> int:
    """Where the chunks of pictures and sound end that follow one another from the start of ``data``."""
    marks, length_at, uncounted = ((b"DHAV",), 12, 0) if container == "dhav" else ((b"HXVF", b"HXAF"), 4, 16)
    end = 0
    while end < len(data) and any(mark.startswith(data[end : end + 4]) for mark in marks):
        length = int.from_bytes(data[end + length_at : end + length_at + 4], "little")
        end += max(16, length + uncounted)
    return end


def _transport_layout(data: bytes) -> tuple[int, int] | None:
    """The place of the sync byte and the length of a packet, if ``data`` keeps to them throughout."""
    return next((each for each in _TRANSPORT_LAYOUTS if set(data[each[0] :: each[1]]) == {_SYNC}), None)


def _counts_on(data: bytes) -> bool:
    """Whether these transport packets are whole, and those of the first one's stream have no gap."""
    if not (layout := _transport_layout(data)) or len(data) % layout[1]:
        return False
    headers = np.frombuffer(data, np.uint8).reshape(-1, layout[1])[:, layout[0] :]
    identifier = (headers[:, 1].astype(int) & 31) << 8 | headers[:, 2]
    own = headers[(identifier == identifier[0]) & (headers[:, 3] & 16 > 0)]
    return bool((np.diff(own[:, 3]) & 15 == 1).all() and not (own[:, 1] & 128).any())


def _last_box(file: BinaryIO, size: int) -> tuple[bytes, int]:
    """The name and the end of the last box that a walk from the start reaches."""
    name, end = b"", 0
    while end + 8 <= size:
        header = _read(file, end, 16)
        length = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
        if length < 8 or not header[4:8].isalnum():
            break
        name, end = header[4:8], end + length
    return name, end


def _last_riff_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end + 8 <= size:
        file.seek(end)
        if file.read(4) != b"RIFF" or (length := int.from_bytes(file.read(4), "little")) == 0xFFFFFFFF:
            break
        end += 8 + length
    return end
