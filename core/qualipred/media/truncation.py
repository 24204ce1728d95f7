"""Where a video's own structure shows that something is missing, and FFmpeg says nothing."""

from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from qualipred.media.signatures import open_evidence

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MOST_BYTES_CHECKED = 16 << 20
_MATROSKA_SEGMENT = bytes.fromhex("18538067")


def missing_end(path: Path, container: str, stream: av.VideoStream, packets: int) -> int | None:
    """None if nothing shows a cut; otherwise the number of frames cut off, or 0 where that is unknown."""
    size = path.stat().st_size
    with open_evidence(path) as file:
        head = file.read(4096)
        if container == "mov":
            # The count includes frames that an edit list hides, so the boxes decide whether any are missing.
            end, fragmented = _last_box_end(file, size), stream.frames < packets
            return max(0, stream.frames - packets) if end > size or (fragmented and end < size) else None
        if container == "avi":
            return max(0, stream.frames - packets) if _last_riff_end(file, size) > size else None
        if container == "dhav":
            file.seek(max(0, size - 8))
            return None if file.read(4) == b"dhav" or file.read().strip(b"\0\xff") == b"" else 0
    if container == "mpegts":
        return None if any(size % length == 0 for length in (188, 192, 204)) or head[0] != 0x47 else 0
    if container == "asf" and (at := head.find(_ASF_FILE_PROPERTIES)) >= 0:
        return 0 if int.from_bytes(head[at + 40 : at + 48], "little") > size else None
    if (
        container == "matroska"
        and (at := head.find(_MATROSKA_SEGMENT) + 4) >= 4
        and head[at : at + 1] > b"\0"
    ):
        width = 9 - head[at].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at : at + width]) & unknown
        return 0 if length != unknown and at + width + length > size else None
    return None


def holes(path: Path, container: str, position: NDArray[np.int64], dts: NDArray[np.int64]) -> list[int]:
    """The packets before which time leaps because the file is broken, and not because recording paused."""
    if container not in ("mpegts", "dhav") or len(dts) < 3:
        return []
    steps, found = np.diff(dts.astype(float)), []
    with open_evidence(path) as file:
        for before in np.flatnonzero(steps > 1.5 * np.median(steps)).tolist():
            start, stop = position[before : before + 2].tolist()
            if 0 <= start < stop and not _is_unbroken(file, container, start, stop):
                found.append(before + 1)
    return found


def _is_unbroken(file: BinaryIO, container: str, start: int, stop: int) -> bool:
    if container == "mpegts":
        file.seek(start)
        data = file.read(min(stop - start, _MOST_BYTES_CHECKED))
        # In packets of 192 bytes, a time code comes before the sync byte.
        return any(set(data[at::length]) == {0x47} for at, length in ((0, 188), (0, 192), (4, 192), (0, 204)))
    while start < stop:
        file.seek(start)
        header = file.read(16)
        if header[:4] != b"DHAV" or not (length := int.from_bytes(header[12:], "little")):
            return False
        start += length
    return start == stop


def _last_box_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end + 8 <= size:
        file.seek(end)
        header = file.read(16)
        length = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
        if length < 8 or not header[4:8].isalnum():
            break
        end += length
    return end


def _last_riff_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end + 8 <= size:
        file.seek(end)
        if file.read(4) != b"RIFF" or (length := int.from_bytes(file.read(4), "little")) == 0xFFFFFFFF:
            break
        end += 8 + length
    return end
