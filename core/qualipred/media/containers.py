"""FFmpeg, confined to the one file that it is given."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import av.logging
from av.container import InputContainer
from av.stream import Disposition

from qualipred.errors import InputError
from qualipred.media.signatures import EXPORT_ADVICE, identify, open_evidence

MAX_VIDEO_PIXELS = 40_000_000
START_CODE = b"\0\0\1"

UNTIMED_FORMATS = ("h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe", "m4v", "mpegvideo", "h263", "obu")
# No playlist, script or device is among these, so a file cannot name other files or addresses to read.
_FORMATS = (
    *UNTIMED_FORMATS,
    *("mov", "avi", "matroska", "asf", "mpegts", "mpeg", "dhav", "flv", "mxf", "nut", "ogg", "ivf", "dv"),
    *("yuv4mpegpipe", "rm", "wtv", "mxg", "ifv", "hxvs", "nc", "sdr2", "lvf", "iv8"),
)
_MAX_DEMUX_ERRORS = 100
_LOG_LEVEL_LOCK = threading.Lock()


class _Nameless:
    """A file without its name, so that FFmpeg judges by content and takes no name for an address."""

    def __init__(self, path: Path) -> None:
        self._file = open_evidence(path)
        self.read, self.tell, self.close = self._file.read, self._file.tell, self._file.close

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError, ValueError:
            # A damaged index can point anywhere. FFmpeg expects a negative number, not an exception.
            return -1


@contextmanager
def open_container(path: Path, decode: bool = True, skip_bytes: int = 0) -> Iterator[InputContainer]:
    """With ``decode`` off no decoder runs, which makes it safe outside a worker process."""
    demuxer = identify(path).demuxer
    options = {
        "format_whitelist": ",".join(_FORMATS),
        "protocol_whitelist": "none",
        "max_pixels": str(MAX_VIDEO_PIXELS),
        "fflags": "-genpts",
        "skip_initial_bytes": str(skip_bytes),
    }
    if not decode:
        options |= {"codec_whitelist": "none", "probesize": str(1 << 20)}
    file = _Nameless(path)
    try:
        try:
            container = av.open(file, "r", format=demuxer, options=options)
        except (av.FFmpegError, OSError) as error:
            file.seek(4)
            if file.read(4) == b"ftyp":
                cause = (
                    "the index of this MP4 or MOV file is missing or damaged, as happens when a recording or "
                    "a copy is cut short, and no frame can be decoded without it. Copy or export it again."
                )
            else:
                cause = f"it is not a known picture or video format, or its start is damaged. {EXPORT_ADVICE}"
            raise InputError(f"Cannot read {path}: {cause}") from error
        with container:
            yield container
    finally:
        file.close()


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    """Every moving picture, without cover art."""
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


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


def demux(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | None]:
    """The stream's packets from the present position, with None wherever the container is unreadable."""
    for _ in range(_MAX_DEMUX_ERRORS):
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
            return
        except IndexError:
            # PyAV's way of ending when damage has made FFmpeg see a stream that the header lacked.
            return
        except av.FFmpegError, OSError:
            yield None


@contextmanager
def logged_errors() -> Iterator[list[tuple[int, str, str]]]:
    """Collect this thread's FFmpeg errors as (level, component, message)."""
    with _LOG_LEVEL_LOCK, av.logging.Capture() as errors:
        level = av.logging.get_level()
        av.logging.set_skip_repeated(False)
        av.logging.set_level(av.logging.ERROR)
        try:
            yield errors
        finally:
            av.logging.set_level(level)


def has_start_codes(decoder: av.VideoCodecContext) -> bool:
    """Whether this is H.264 or H.265 as recorders write it, and not with lengths, as MP4 holds it."""
    return decoder.name in ("h264", "hevc") and not (decoder.extradata or b"").startswith(b"\1")


def new_decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    template = stream.codec_context
    decoder = av.CodecContext.create(template.codec.name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata = template.extradata
    decoder.width, decoder.height = template.width, template.height
    decoder.bits_per_coded_sample = template.bits_per_coded_sample
    if template.codec_tag.isascii() and len(template.codec_tag) == 4:
        decoder.codec_tag = template.codec_tag
    if template.pix_fmt:
        decoder.pix_fmt = template.pix_fmt
    decoder.thread_count = 1
    decoder.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
    return decoder


def decoded(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    with suppress(av.FFmpegError):
        return decoder.decode(packet)
    return []


def shown_packet(packet: av.Packet, place: int) -> av.Packet:
    """The packet, such that its frame comes out stamped with ``place``, even if an edit list hides it."""
    packet = av.Packet(bytes(packet)) if packet.is_discard else packet
    packet.pts = packet.dts = place
    return packet
