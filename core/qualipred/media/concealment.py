"""Decode one group of pictures, and notice the errors that FFmpeg hides."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import av
import numpy as np
from numpy.typing import NDArray

from qualipred.media.colour import plane_pixels
from qualipred.media.containers import decoded, has_start_codes, new_decoder, shown_packet
from qualipred.media.video_frame import VideoFrame

# These decoders say nothing of an error unless they are told to stop at it.
_SILENT_CODECS = ("hevc", "mjpeg")
_HEVC_PICTURES_IN_USE = 8
_BLANK = bytes(256)


class GroupDecoder:
    def __init__(self, stream: av.VideoStream) -> None:
        self._stream = stream
        self.context = new_decoder(stream)
        if self.context.name in _SILENT_CODECS:
            self.context.options |= {"err_detect": "explode"}
        self._first_error = sys.maxsize
        self._originals: deque[av.VideoFrame] = deque()

    def decode(
        self, packets: Iterable[tuple[int, av.Packet]], corrupt: NDArray[np.bool_]
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield the pictures in presentation order, each with the place of its packet."""
        for place, packet in chain(packets, [(sys.maxsize, None)]):
            if packet is not None:
                packet = shown_packet(packet, place)
                if corrupt[place] or self._has_blank_sector(packet):
                    self._note_error(place)
            for picture in self._pictures(place, packet):
                if (origin := picture.pts) is None:
                    continue
                if picture.is_corrupt:
                    self._note_error(origin)
                yield origin, self._detached(origin, picture) if self.context.name == "hevc" else picture

    def check_last(self, packets: list[tuple[int, av.Packet]]) -> None:
        """Raw H.265 has no mark of its end, but a frame that was cut changes with the bytes after it."""
        last, final = packets[-1]
        versions = set()
        for tail in (b"", b"\xaa" * 64):
            padded = [*packets[:-1], (last, av.Packet(bytes(final) + tail))]
            again = GroupDecoder(self._stream).decode(padded, np.zeros(last + 1, bool))
            versions |= {plane_pixels(picture, 0).tobytes() for origin, picture in again if origin == last}
        if len(versions) > 1:
            self._note_error(last)

    def judged(self, origin: int, frame: VideoFrame) -> VideoFrame:
        frame.damaged = origin >= self._first_error
        return frame

    def _note_error(self, place: int) -> None:
        self._first_error = min(self._first_error, place)

    def _has_blank_sector(self, packet: av.Packet) -> bool:
        """A bad disk reads as zeros, which decode quietly. H.264 and H.265 never code such a run."""
        if self.context.name not in ("h264", "hevc") or packet.size < len(_BLANK):
            return False
        data = bytes(packet)
        if (at := data.find(_BLANK)) < 0:
            return False
        # Between start codes, though, zeros are lawful padding.
        return not has_start_codes(self.context) or data[at:].lstrip(b"\0")[:1] not in (b"", b"\1")

    def _pictures(self, place: int, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self.context.decode(packet)
        except av.FFmpegError:
            self._note_error(place)
        if self.context.name == "mjpeg" and packet is not None:
            return decoded(new_decoder(self._stream), packet)
        return []

    def _detached(self, origin: int, picture: av.VideoFrame) -> av.VideoFrame:
        """A copy, checked for blocks that were never decoded.

        When damage ends an H.265 slice early, FFmpeg reports nothing and leaves whatever its buffer held.
        Giving out copies makes that independent of which frames the caller keeps, and blanking the last
        pixels of each buffer before it is reused shows it: no camera gives zero in all three planes.
        """
        copy = av.VideoFrame(picture.width, picture.height, picture.format.name)
        copy.colorspace, copy.color_range = picture.colorspace, picture.color_range
        copy.pict_type = picture.pict_type
        planes = range(len(picture.planes))
        for number in planes:
            np.copyto(plane_pixels(copy, number), plane_pixels(picture, number))
        if len(planes) == 3 and not any(plane_pixels(copy, number)[-2:, -2:].any() for number in planes):
            self._note_error(origin)
        self._originals.append(picture)
        if len(self._originals) > _HEVC_PICTURES_IN_USE:
            spent = self._originals.popleft()
            # If the decoder still predicts from it, this makes a copy, and the blanking does no harm.
            spent.make_writable()
            for number in range(len(spent.planes)):
                plane_pixels(spent, number)[-2:, -2:] = 0
        return copy
