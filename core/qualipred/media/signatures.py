"""What a file is, from its content. Recorders' extensions say little."""

import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from qualipred.errors import InputError

EXPORT_ADVICE = (
    "If it comes from a recorder, open it in the maker's player and export it as MP4 or AVI without "
    "re-encoding, or as PNG frames, and keep the original."
)

_IMAGE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\x00|MM\x00[*+]|GIF8[79]a|BM.{4}\x00{4}|RIFF....WEBP|P[1-6]\s+[\d#]"
    rb"|\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51|....ftyp(heic|heix|heim|heis|mif1|avif)",
    re.DOTALL,
)
_DOCUMENT_ADVICE = (
    "Any pictures in it were not examined. Ask for the originals, since a document often holds reduced "
    "copies; failing that, save each picture as a file and add those"
)
_OFFICE_SUFFIX = re.compile(r"\.(doc[xm]?|ppt[xm]?|pps[xm]?|xls[xm]?|od[tpgs]|pages|msg)", re.IGNORECASE)
_NOT_FOOTAGE = {
    b"MZ": "it is a Windows program, perhaps a recorder's self-playing export. Run it on an isolated "
    "computer and export the footage as MP4 or AVI without re-encoding",
    b"PK\x03\x04": "it is a ZIP archive. Unpack it first",
    b"Rar!": "it is a RAR archive. Unpack it first",
    b"7z\xbc\xaf": "it is a 7-Zip archive. Unpack it first",
    b"%PDF": f"it is a PDF document. {_DOCUMENT_ADVICE}",
    b"{\\rtf": f"it is a word processor's document. {_DOCUMENT_ADVICE}",
    b"SQLite format 3": "it is a database or a case, not footage",
    b"#EXTM3U": "it is a playlist, and playlists are never followed. Give the video files themselves",
    b"ffconcat": "it is a playlist, and playlists are never followed. Give the video files themselves",
}
_LARGEST_MJPEG_PIXELS = 13_000_000
_LARGEST_MJPEG_BYTES = 8 << 20


@dataclass(frozen=True)
class Signature:
    is_image: bool = False
    demuxer: str | None = None
    """FFmpeg's name for a format that it would not tell reliably by itself."""


def open_evidence(path: Path) -> BinaryIO:
    """Open for reading only, and refuse pipes and devices, which could block for ever."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"Cannot read {path}: it is not an ordinary file.")
        return path.open("rb")
    except FileNotFoundError as error:
        raise InputError(f"Cannot read {path}: there is no such file.") from error
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: you have no access, or another program holds it.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def identify(path: Path) -> Signature:
    """Raise InputError for what is plainly neither a picture nor footage."""
    with open_evidence(path) as file:
        head = file.read(64)
        if not head:
            raise InputError(f"Cannot read {path}: the file is empty. Copy or export it again.")
        if head.startswith(b"\xff\xd8\xff") and _is_jpeg_stream(file):
            return Signature(demuxer="mjpeg")
    if _IMAGE.match(head):
        return Signature(is_image=True)
    if head.startswith(b"IMKH"):
        return Signature(demuxer="mpeg")
    if head.startswith((b"DHAV", b"DAHUA")):
        return Signature(demuxer="dhav")
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and _OFFICE_SUFFIX.fullmatch(path.suffix):
        raise InputError(f"Cannot read {path}: it is an office document. {_DOCUMENT_ADVICE}.")
    for magic, cause in _NOT_FOOTAGE.items():
        if head.startswith(magic):
            raise InputError(f"Cannot read {path}: {cause}.")
    return Signature()


def is_database(path: Path) -> bool:
    with suppress(InputError), open_evidence(path) as file:
        return file.read(15) == b"SQLite format 3"
    return False


def _jpeg_size(file: BinaryIO) -> tuple[int, int] | None:
    """Walk the segments after a start marker, up to the scan. A photo with attached pictures has no size."""
    size = None
    while len(segment := file.read(4)) == 4 and segment[0] == 0xFF:
        body = file.read(max(0, int.from_bytes(segment[2:]) - 2))
        if segment[1] == 0xE2 and body.startswith(b"MPF"):
            return None
        if segment[1] in (0xC0, 0xC1, 0xC2):
            size = int.from_bytes(body[3:5]), int.from_bytes(body[1:3])
        if segment[1] == 0xDA:
            return size
    return None


def _is_jpeg_stream(file: BinaryIO) -> bool:
    """Whether another JPEG of the same size follows the first. Previews and depth maps have other sizes."""
    file.seek(2)
    size = _jpeg_size(file)
    if size is None or size[0] * size[1] > _LARGEST_MJPEG_PIXELS:
        return False
    scan = file.tell()
    following = file.read(min(_LARGEST_MJPEG_BYTES, 3 * size[0] * size[1] + 4096)).find(b"\xff\xd8\xff")
    if following < 0:
        return False
    file.seek(scan + following + 2)
    return _jpeg_size(file) == size
