"""Decode any run of a video's frames, with the same pixels wherever the run starts."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from qualipred.media.containers import demux, new_decoder, open_container
from qualipred.media.frame import Frame, Pixels, displayed_size, resized
from qualipred.media.index import MISSING, VideoIndex, select_stream

_PLANAR_FORMATS = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444, 440, 411)} | {"gray"}
# FFmpeg's AVPictureType: switching pictures and sprites are named for how they are predicted.
_PICTURE_TYPES = ("", "I", "P", "B", "P", "I", "P", "B")
_FULL_RANGE = np.clip(np.round((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)
_SEEK_BEYOND_PACKETS = 50


class _Converters(threading.local):
    """Setting up a converter costs more than using it, so each thread keeps one for each size."""

    def __init__(self) -> None:
        self.by_size: dict[tuple[int, int], VideoReformatter] = {}

    def to_bgr(self, picture: av.VideoFrame, size: tuple[int, int]) -> Pixels:
        if size not in self.by_size:
            if len(self.by_size) > 8:
                self.by_size.clear()
            self.by_size[size] = VideoReformatter()
        converted = self.by_size[size].reformat(picture, *size, "bgr24", threads=1)
        return np.asarray(converted.to_ndarray(), np.uint8)


_converters = _Converters()


def _plane(picture: av.VideoFrame, number: int) -> Pixels:
    plane = picture.planes[number]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]


@dataclass(frozen=True)
class Geometry:
    pixel_aspect: float
    turns: int
    """Quarter turns anticlockwise that make the picture upright."""


class VideoFrame(Frame):
    def __init__(
        self, picture: av.VideoFrame, geometry: Geometry, index: int, time_s: float | None, damaged: bool
    ) -> None:
        self._picture = picture
        self.geometry = geometry
        size = displayed_size(picture.width, picture.height, geometry.pixel_aspect)
        kind = _PICTURE_TYPES[picture.pict_type]
        super().__init__(*self._turned(size), index, time_s, kind, damaged, bool(picture.interlaced_frame))

    def luma(self) -> Pixels:
        picture = self._picture
        if picture.format.name not in _PLANAR_FORMATS:
            return self.grey()
        rows = _plane(picture, 0)
        return np.rot90(rows, self.geometry.turns) if self.geometry.turns else rows

    def crop(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        picture = self._picture
        right, bottom = min(right, self.width), min(bottom, self.height)
        plain = picture.format.name in ("yuv420p", "yuvj420p") and self.geometry == Geometry(1, 0)
        if not plain or (left | top | right | bottom) & 1 or not (0 <= left < right and 0 <= top < bottom):
            return super().crop(left, top, right, bottom)
        # Padded to whole blocks, which the converter's vector code needs to write every column.
        part = av.VideoFrame(-((left - right) // 16) * 16, bottom - top, picture.format.name)
        part.colorspace, part.color_range = picture.colorspace, picture.color_range
        for number, step in enumerate((1, 2, 2)):
            values = _plane(picture, number)[top // step : bottom // step, left // step : right // step]
            _plane(part, number)[:, : values.shape[1]] = values
        return np.ascontiguousarray(_converters.to_bgr(part, (part.width, part.height))[:, : right - left])

    def stored(self) -> Pixels:
        return self._upright_bgr((self._picture.width, self._picture.height))

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.geometry.turns % 2 else size

    def _upright_bgr(self, size: tuple[int, int]) -> Pixels:
        return np.ascontiguousarray(np.rot90(_converters.to_bgr(self._picture, size), self.geometry.turns))

    def _make_bgr(self, size: tuple[int, int]) -> Pixels:
        if size[0] >= self.width:
            return resized(self.stored(), size)
        return self._upright_bgr(self._turned(size))

    def _make_grey(self) -> Pixels:
        name = self._picture.format.name
        if name not in _PLANAR_FORMATS:
            return super()._make_grey()
        full = name.startswith(("yuvj", "gray")) or self._picture.color_range == ColorRange.JPEG
        grey = self.luma().copy() if full else np.asarray(cv2.LUT(self.luma(), _FULL_RANGE), np.uint8)
        return resized(grey, (self.width, self.height))


class VideoDecoder:
    """Each group of pictures gets a fresh decoder, so that no state, and no concealed error, outlives it."""

    def __init__(self, path: Path, stream: int, index: VideoIndex, pixel_aspect: float | None = None) -> None:
        self._path, self._stream_number, self._index = path, stream, index
        self._pixel_aspect = pixel_aspect
        self._resources = ExitStack()
        self._rewind()

    def close(self) -> None:
        self._resources.close()

    def frames(self, start: int, stop: int) -> Iterator[VideoFrame]:
        """Those of the frames that decode, in order."""
        starts = self._index.entry_frames
        group = int(np.searchsorted(starts, start, "right")) - 1
        while starts[group] < min(stop, len(self._index)):
            for frame in self._decode_group(group):
                if start <= frame.index < stop:
                    yield frame
                if frame.index >= stop - 1:
                    return
            group += 1

    def _decode_group(self, group: int) -> Iterator[VideoFrame]:
        index = self._index
        first, (low, high) = int(index.entries[group]), index.entry_frames[group : group + 2].tolist()
        # In an open group, the last frames to be shown are stored after the next key frame.
        bound = int(index.entries[group + 2]) if group + 2 < len(index.entries) else len(index.number)
        numbers = index.number[first:bound]
        last = first + int(np.flatnonzero((numbers >= low) & (numbers < high))[-1])
        decoder = new_decoder(self._stream)
        geometry = None
        # Frames are predicted from those decoded before them, and inherit their errors.
        damaged_from = last + 1
        for place, packet in chain(self._packets(first, last + 1), [(last + 1, None)]):
            if packet is not None:
                packet.pts = packet.dts = place
                if index.corrupt[place]:
                    damaged_from = min(damaged_from, place)
            try:
                pictures = decoder.decode(packet)
            except av.FFmpegError:
                damaged_from = min(damaged_from, place)
                continue
            for picture in pictures:
                origin = picture.pts
                if origin is None or not first <= origin <= last:
                    continue
                if picture.is_corrupt:
                    damaged_from = min(damaged_from, origin)
                number = int(index.number[origin])
                if low <= number < high:
                    low = number + 1
                    geometry = geometry or self._geometry(decoder, picture)
                    time_s = None if index.times is None else float(index.times[number])
                    yield VideoFrame(picture, geometry, number, time_s, origin >= damaged_from)

    def _geometry(self, decoder: av.VideoCodecContext, picture: av.VideoFrame) -> Geometry:
        header = self._stream.codec_context
        resized_midway = (picture.width, picture.height) != (header.width, header.height)
        declared = decoder.sample_aspect_ratio if resized_midway else self._stream.sample_aspect_ratio
        aspect = float(declared) if declared and 0.25 <= declared <= 4 else 1.0
        return Geometry(self._pixel_aspect or aspect, round(picture.rotation / 90) % 4)

    def _rewind(self) -> None:
        self._resources.close()
        self._container = self._resources.enter_context(open_container(self._path))
        self._stream = select_stream(self._path, self._container, self._stream_number)
        self._demuxed: Iterator[av.Packet] = filter(None, demux(self._container, self._stream))
        self._next = 0
        self._recent: dict[int, av.Packet] = {}

    def _packets(self, start: int, stop: int) -> Iterator[tuple[int, av.Packet]]:
        if start not in self._recent and not 0 <= start - self._next <= _SEEK_BEYOND_PACKETS:
            self._seek(start)
        for place in range(start, stop):
            packet = self._packet(place)
            if packet is None or packet.size != self._index.size[place]:
                # After a seek a demuxer may cut packets differently. From the start it never does.
                self._rewind()
                packet = self._packet(place)
            if packet is None:
                return
            yield place, packet

    def _packet(self, place: int) -> av.Packet | None:
        while self._next <= place and (packet := next(self._demuxed, None)) is not None:
            self._recent[self._next] = packet
            # Enough for the frames that two open groups share.
            self._recent.pop(self._next - 32, None)
            self._next += 1
        return self._recent.get(place)

    def _seek(self, target: int) -> None:
        """Land on a packet that is known by its position and size, at or before the target."""
        index = self._index
        by_time = index.container in ("mov", "matroska", "avi", "asf", "flv", "nut", "mxf")
        earlier = index.entries[: np.searchsorted(index.entries, target, "right")][::-1]
        for entry in earlier[:3].tolist():
            while entry and index.position[entry] < 0:
                entry -= 1
            if not entry or (by_time and index.seek_time[entry] == MISSING):
                break
            try:
                if by_time:
                    self._container.seek(int(index.seek_time[entry]), stream=self._stream)
                else:
                    self._container.seek(int(index.position[entry]), unsupported_byte_offset=True)
            except av.FFmpegError:
                break
            self._demuxed = filter(None, demux(self._container, self._stream))
            for packet in self._demuxed:
                if packet.pos is None:
                    continue
                if packet.pos > index.position[target] >= 0:
                    break
                known = np.flatnonzero(index.position[: target + 1] == packet.pos)
                known = known[index.size[known] == packet.size]
                if len(known) == 1:
                    self._next, self._recent = int(known[0]) + 1, {int(known[0]): packet}
                    return
        self._rewind()
