"""Recorders' files in miniature, with each frame's number drawn in it."""

import re
import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

FRAMES = 60
RATE = 25
RECORDED = datetime(2024, 3, 9, 23, 59, 59)
X264 = {"g": "12", "bf": "2", "sc_threshold": "0", "preset": "veryfast", "x264-params": "b-adapt=0"}
LOW_DELAY = X264 | {"bf": "0"}
OPEN_GOP = X264 | {"x264-params": "b-adapt=0:open-gop=1"}
X265 = {"preset": "ultrafast", "x265-params": "keyint=12:bframes=2:scenecut=0:log-level=none:pools=none"}


def marked(number: int, width: int = 160, height: int = 96) -> NDArray:
    """Eight bars spell the number, over a moving texture, with a red corner at the top left."""
    texture = np.random.default_rng(0).integers(60, 200, (height // 4, width // 4, 1), np.uint8)
    picture = np.roll(texture.repeat(4, 0).repeat(4, 1).repeat(3, 2), number, 1)
    for bit in range(8):
        picture[height // 2 :, bit * width // 8 : (bit + 1) * width // 8] = 255 * (number >> bit & 1)
    picture[: height // 6, : width // 6] = 0, 0, 255
    return picture


def mark(picture: NDArray) -> int:
    height, width = picture.shape[:2]
    return sum(
        int(picture[height * 3 // 4, (2 * bit + 1) * width // 16].mean() > 128) << bit for bit in range(8)
    )


def write_video(
    path: Path,
    container: str,
    codec: str = "libx264",
    options: dict[str, str] = X264,
    pictures: list[NDArray] | None = None,
    stamps_ms: list[int] | None = None,
    prepare: Callable | None = None,
    mux: dict[str, str] | None = None,
) -> Path:
    pictures = [marked(number) for number in range(FRAMES)] if pictures is None else pictures
    with av.open(str(path), "w", format=container, options=mux) as output:
        stream: Any = output.add_stream(codec, RATE, options=dict(options))
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        encoder.thread_count = 1
        if stamps_ms:
            encoder.time_base = Fraction(1, 1000)
        if prepare:
            prepare(output, stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            frame.pts = stamps_ms[number] if stamps_ms else number
            frame.time_base = Fraction(1, 1000 if stamps_ms else RATE)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def wrap_again(clip: Path, path: Path, container: str = "mp4", first: int = 0) -> Path:
    """The same stream, stamped from ``first`` in the order in which it is stored."""
    with clip.open("rb") as file, av.open(file, "r") as old, av.open(path, "w", container) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(packet for packet in old.demux() if packet.size):
            packet.pts = packet.dts = first + number
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, RATE), 1
            new.mux(packet)
    return path


def _access_units(
    path: Path, codec: str = "libx264", options: dict[str, str] = LOW_DELAY
) -> list[tuple[bytes, bool]]:
    write_video(path, "h264" if codec == "libx264" else "hevc", codec, options)
    with av.open(str(path), format="h264" if codec == "libx264" else "hevc") as raw:
        return [(bytes(packet), packet.is_keyframe) for packet in raw.demux() if packet.size]


def write_dahua(path: Path, start: datetime = RECORDED, counter_ms: int = 0, pause_s: int = 0) -> Path:
    chunks = []
    for number, (data, key) in enumerate(_access_units(path)):
        elapsed_ms = 40 * number + 1000 * pause_s * (number >= 24)
        at, counter = start + timedelta(milliseconds=elapsed_ms), (counter_ms + elapsed_ms) % 65536
        date = (
            (at.year - 2000) << 26
            | at.month << 22
            | at.day << 17
            | at.hour << 12
            | at.minute << 6
            | at.second
        )
        extension = bytes([0x80, 0, 160 // 8, 96 // 8, 0x81, 0, 8, RATE]) if key else b""
        length = 24 + len(extension) + len(data) + 8
        fields = 0xFD if key else 0xFC, 0, 2, 0, number, length, date, counter, len(extension), 0
        chunks += [
            b"DHAV",
            struct.pack("<4B3IH2B", *fields),
            extension,
            data,
            b"dhav",
            struct.pack("<I", length),
        ]
    path.write_bytes(b"".join(chunks))
    return path


def write_hikvision(path: Path, start: datetime = RECORDED, pause_s: int = 0) -> Path:
    """One pack a frame, with the date before each key frame. The clock alone shows a pause at frame 24."""
    chunks = [b"IMKH\x01\x01\x00\x00\x02\x00\x00\x01".ljust(40, b"\0")]
    for number, (data, key) in enumerate(_access_units(path)):
        chunks.append(bytes.fromhex("000001ba 440004000401 04d237 fe ffff 00000000"))
        if key:
            at = start + timedelta(seconds=number / RATE + pause_s * (number >= 24))
            bits = (
                f"{at.year - 2000:08b}{at.month:04b}{at.day:05b}{at.hour:05b}{at.minute:06b}{at.second:06b}"
            )
            date = int(f"{bits}{at.microsecond // 1000:010b}0111", 2).to_bytes(6)
            body = (
                b"\xe0\xff\x00\x10\x40\x0eHK\x01\x00"
                + date
                + bytes.fromhex("00ffffff 0004 1be00000 00000000")
            )
            chunks.append(b"\x00\x00\x01\xbc" + len(body).to_bytes(2) + body)
        pts = 900_000 + 3600 * number
        stamp = struct.pack(">BHH", 0x21 | pts >> 29 & 14, pts >> 14 & 0xFFFE | 1, pts << 1 & 0xFFFE | 1)
        chunks.append(b"\x00\x00\x01\xe0" + (len(data) + 8).to_bytes(2) + b"\x8c\x80\x05" + stamp + data)
    path.write_bytes(b"".join(chunks))
    return path


def write_hxvs(path: Path) -> Path:
    """An IP camera's own file: a chunk for each unit of H.264, and then an index of the key frames."""
    data, index = b"HXVS" + struct.pack("<3I", 160, 96, 0), b""
    for number, (units, key) in enumerate(_access_units(path)):
        index += struct.pack("<2I", len(data), 40 * number) if key else b""
        for unit in re.split(b"\0?\0\0\1", units)[1:]:
            data += (
                b"HXVF" + struct.pack("<3I", 4 + len(unit), 7000 + 40 * number, 2 - key) + b"\0\0\0\1" + unit
            )
    trailer = b"HXFI" + struct.pack("<3I", 200_000, 40 * (FRAMES - 1), 0) + index.ljust(200_000, b"\0")
    path.write_bytes(data + trailer)
    return path


def write_heic(path: Path, picture: NDArray, turns: int = 0) -> Path:
    """One H.265 frame as the only item of a HEIF file, to be turned anticlockwise."""

    def box(name: bytes, *parts: bytes) -> bytes:
        return struct.pack(">I", 8 + sum(map(len, parts))) + name + b"".join(parts)

    with av.open(str(write_video(path, "mp4", "libx265", X265, [picture])), format="mp4") as video:
        configuration, data = (
            video.streams.video[0].codec_context.extradata or b"",
            bytes(next(video.demux())),
        )
    size, full = struct.pack(">2I", *picture.shape[1::-1]), bytes(4)
    properties = box(
        b"ipco", box(b"hvcC", configuration), box(b"ispe", full, size), box(b"irot", bytes([turns]))
    )
    start = box(b"ftyp", b"heic", full, b"mif1heic")

    def meta(offset: int) -> bytes:
        return box(
            b"meta",
            full,
            box(b"hdlr", full, full, b"pict", bytes(13)),
            box(b"pitm", full, b"\0\1"),
            box(b"iloc", full, b"\x44\0", struct.pack(">4H2I", 1, 1, 0, 1, offset, len(data))),
            box(b"iinf", full, b"\0\1", box(b"infe", b"\2\0\0\0\0\1\0\0hvc1\0")),
            box(b"iprp", properties, box(b"ipma", full, bytes.fromhex("00000001 0001 03 81 02 83"))),
        )

    path.write_bytes(start + meta(len(start) + len(meta(0)) + 8) + box(b"mdat", data))
    return path


def write_fields(path: Path) -> Path:
    """Uncompressed H.264 with each field in a packet of its own, which x264 cannot make."""

    def ue(*values: int) -> str:
        return "".join(f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1) for value in values)

    def packed(bits: str) -> bytes:
        return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))

    def unit(header: int, body: bytes) -> bytes:
        return b"\0\0\0\1" + bytes([header]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", body)

    raw_block = ue(25)
    chunks = []
    for number in range(FRAMES):
        key = number % 12 == 0
        if key:
            chunks.append(unit(0x67, b"\x4d\0\x1e" + packed(ue(0, 0, 2, 1) + "0" + ue(9, 2) + "001001")))
            chunks.append(unit(0x68, packed(ue(0, 0) + "00" + ue(0, 0, 0) + "000" + ue(0, 0, 0) + "0001")))
        for bottom in (0, 1):
            idr = key and not bottom
            header = ue(0, 7, 0) + f"{number % 12:04b}1{bottom}" + (ue(number) + "00" if idr else "0") + ue(0)
            field = marked(number)[bottom::2, :, 1].clip(16, 235)
            blocks = field.reshape(3, 16, 10, 16).swapaxes(1, 2).reshape(30, 256)
            coded = packed(raw_block).join(block.tobytes() + b"\x80" * 128 for block in blocks)
            chunks.append(unit(0x65 if idr else 0x61, packed(header + raw_block) + coded + b"\x80"))
    path.write_bytes(b"".join(chunks))
    return path


def _kind(
    container: str, codec: str = "libx264", options: dict[str, str] = X264, **others: Any
) -> Callable[[Path], Path]:
    return lambda path: write_video(path, container, codec, options, **others)


MPEG = {"g": "12", "bf": "2", "b": "600k"}
TIMED = {
    "mp4": _kind("mp4"),
    "mp4-faststart": _kind("mp4", mux={"movflags": "faststart"}),
    "mp4-fragmented": _kind("mp4", mux={"movflags": "frag_keyframe+empty_moov"}),
    "mp4-open-gop": _kind("mp4", options=OPEN_GOP),
    "mp4-h265": _kind("mp4", "libx265", X265),
    "mov": _kind("mov"),
    "avi-h264": _kind("avi"),
    "avi-mpeg4": _kind("avi", "mpeg4", MPEG),
    "avi-mjpeg": _kind("avi", "mjpeg", {}),
    "flv": _kind("flv"),
    "mxf": _kind("mxf", "mpeg2video", MPEG),
    "mkv": _kind("matroska"),
    "asf": _kind("asf", "wmv2", {"g": "12", "b": "600k"}),
    "asf-h264": _kind("asf"),
    "ts": _kind("mpegts"),
    "ts-h265": _kind("mpegts", "libx265", X265),
    "ts-mpeg2": _kind("mpegts", "mpeg2video", MPEG),
    "ps-mpeg2": _kind("vob", "mpeg2video", MPEG),
    "ps-h264": _kind("mpeg", options=LOW_DELAY),
    "ps-h264-b": _kind("mpeg"),
    "dahua": write_dahua,
    "hikvision": write_hikvision,
    "hxvs": write_hxvs,
}
UNTIMED = {
    "mjpeg": _kind("mjpeg", "mjpeg", {}),
    "mjpeg-multipart": _kind("mpjpeg", "mjpeg", {}),
    "h264": _kind("h264", options=LOW_DELAY),
    "h264-b": _kind("h264"),
    "h264-open-gop": _kind("h264", options=OPEN_GOP),
    "h265": _kind("hevc", "libx265", X265),
}
KINDS = TIMED | UNTIMED
