"""Decode any run of a video's frames, with the same pixels wherever the run starts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from qualipred.errors import InputError
from qualipred.media.concealment import GroupDecoder
from qualipred.media.containers import demux, open_container, select_stream
from qualipred.media.index import VideoIndex
from qualipred.media.packets import MISSING
from qualipred.media.video_frame import Geometry, VideoFrame

_SEEK_BEYOND_PACKETS = 50
_MOST_DECODED_THRICE = 300


class VideoDecoder:
    """Each group of pictures gets a fresh decoder, so that no state, and no concealed error, outlives it."""

    def __init__(self, path: Path, stream: int, index: VideoIndex) -> None:
        self._path, self._stream_number, self._index = path, stream, index
        self._resources = ExitStack()
        self._group, self._reached = -1, 0
        self._decoding: Iterator[VideoFrame] = iter(())
        self._ahead: VideoFrame | None = None
        self._rewind()

    def close(self) -> None:
        # A suspended decoding refers back to this object, and would hold its pictures until a collection.
        self._decoding, self._ahead = iter(()), None
        self._resources.close()

    def frames(self, start: int, stop: int, passing: Callable[[], None]) -> Iterator[VideoFrame]:
        """Those of the frames that decode, in order. A later run in the same group goes on from the last.

        ``passing`` is called for each frame that has to be decoded on the way to the first.
        """
        starts = self._index.entry_frames
        group = int(np.searchsorted(starts, start, "right")) - 1
        while starts[group] < min(stop, len(self._index)):
            if group != self._group or start < self._reached:
                self._group, self._decoding, self._ahead = group, self._decode_group(group), None
                self._reached = 0
            while frame := self._ahead or next(self._decoding, None):
                self._ahead = frame if frame.index >= stop else None
                if self._ahead:
                    return
                self._reached = frame.index + 1
                if frame.index < start:
                    passing()
                    continue
                yield frame
                if self._reached == stop:
                    return
            group += 1

    def _decode_group(self, group: int) -> Iterator[VideoFrame]:
        index = self._index
        first, (low, high) = int(index.entries[group]), index.entry_frames[group : group + 2].tolist()
        # In an open group, the last frames to be shown are stored after the next key frame.
        bound = int(index.entries[group + 2]) if group + 2 < len(index.entries) else len(index.number)
        numbers = index.number[first:bound]
        last = first + int(np.flatnonzero((numbers >= low) & (numbers < high))[-1])
        # The packet after it may be its second field.
        last += int(last + 1 < bound and index.number[last + 1] < 0)
        # Frames are predicted from those decoded before them and inherit their errors, so a frame waits
        # until all of those have been seen.
        awaited = np.maximum.accumulate(numbers[: last + 1 - first]).tolist()
        decoder = GroupDecoder(self._stream)
        packets: Iterable[tuple[int, av.Packet]] = self._packets(first, last + 1)
        if (
            index.container == "hevc"
            and last + 1 == len(index.number)
            and last - first < _MOST_DECODED_THRICE
        ):
            packets = list(packets)
            decoder.check_last(packets)
        geometry = None
        waiting: deque[tuple[int, VideoFrame]] = deque()
        for origin, picture in decoder.decode(packets, index.corrupt):
            if not first <= origin <= last:
                continue
            number = int(index.number[origin])
            if low <= number < high:
                low = number + 1
                geometry = geometry or self._geometry(decoder.context, picture)
                time_s = None if index.times is None else float(index.times[number])
                waiting.append((origin, VideoFrame(picture, geometry, number, time_s)))
            while waiting and awaited[waiting[0][0] - first] <= number:
                yield decoder.judged(*waiting.popleft())
        yield from (decoder.judged(*entry) for entry in waiting)

    def _geometry(self, decoder: av.VideoCodecContext, picture: av.VideoFrame) -> Geometry:
        header = self._stream.codec_context
        resized_midway = (picture.width, picture.height) != (header.width, header.height)
        declared = decoder.sample_aspect_ratio if resized_midway else self._stream.sample_aspect_ratio
        aspect = float(declared) if declared and 0.25 <= declared <= 4 else 1.0
        return replace(self._index.geometry, pixel_aspect=aspect)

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
            container, stream = self._container, self._stream
            try:
                if index.container == "dhav":
                    # FFmpeg cannot seek in Dahua's format, but can open it at any key frame.
                    skipped = open_container(self._path, skip_bytes=int(index.position[entry]))
                    container = self._resources.enter_context(skipped)
                    stream = select_stream(self._path, container, 0)
                elif by_time:
                    self._container.seek(int(index.seek_time[entry]), stream=self._stream)
                else:
                    self._container.seek(int(index.position[entry]), unsupported_byte_offset=True)
            except av.FFmpegError, InputError:
                break
            self._demuxed = filter(None, demux(container, stream))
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
