"""The frames of any source, by their true numbers."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from qualipred.errors import InputError
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.frame import Frame
from qualipred.media.images import MAX_PAGES, StillFrame, count_pages, opened_image
from qualipred.media.signatures import EXPORT_ADVICE
from qualipred.media.sources import Source
from qualipred.media.spans import Loss, Span

if TYPE_CHECKING:
    from qualipred.media.index import VideoIndex
    from qualipred.media.video import VideoDecoder

__all__ = [
    "Frame",
    "FrameReader",
    "Loss",
    "Span",
    "SpanReader",
    "count_frames",
    "plan_spans",
    "read_frame",
    "read_frames",
]

_LONG_GROUP_FRAMES = 260


def video_index(source: Source) -> VideoIndex:
    # Imported here so that work on photos does not load FFmpeg.
    from qualipred.media.index import index_video

    return index_video(source.path, source.stream, source.trusts_stamps)


def count_frames(source: Source) -> int:
    if source.kind == "video":
        return len(video_index(source))
    if source.kind == "sequence":
        return len(source.members)
    with opened_image(source.path) as image:
        return count_pages(image, source.path)


def key_frame_before(source: Source, frame: int) -> int:
    """Where decoding must start to reach a frame."""
    if source.kind != "video":
        return frame
    keys = video_index(source).entry_frames
    return int(keys[np.searchsorted(keys, frame, "right") - 1])


def plan_spans(
    source: Source, frames: int = 250, start_s: float | None = None, end_s: float | None = None
) -> list[Span]:
    """Cut a source at key frames into pieces of at least ``frames``, and trim them to a range of time.

    A long group of pictures is cut within too. Pictures have no time, so the range does not limit them.
    """
    if source.kind != "video":
        count = count_frames(source)
        return [Span(start, min(start + frames, count)) for start in range(0, count, frames)]
    index = video_index(source)
    cuts = [0]
    for before, key_frame in pairwise(index.entry_frames.tolist()):
        if key_frame - before > max(_LONG_GROUP_FRAMES, 2 * frames):
            cuts += range(cuts[-1] + frames, key_frame - frames // 2, frames)
            cuts.append(key_frame)
        elif key_frame - cuts[-1] >= frames or key_frame == len(index):
            cuts.append(key_frame)
    if start_s is None and end_s is None:
        return [index.span(start, stop) for start, stop in pairwise(cuts)]
    if index.times is None:
        raise InputError(f"{source.path} has no timestamps, so it cannot be limited to a range of time.")
    wanted = (index.times >= (-np.inf if start_s is None else start_s)) & (
        index.times <= (np.inf if end_s is None else end_s)
    )
    edges = np.union1d(cuts, np.flatnonzero(wanted[1:] != wanted[:-1]) + 1).tolist()
    return [index.span(start, stop) for start, stop in pairwise(edges) if wanted[start]]


def read_frames(
    source: Source,
    span: Span | None = None,
    correction: Correction = AS_DECLARED,
    lost: list[Loss] | None = None,
) -> Generator[Frame]:
    """Yield every frame of the span that decodes, and add the others to ``lost``.

    The span may run past the end.
    """
    with closing(SpanReader()) as reader:
        yield from reader.frames(source, span, correction, [] if lost is None else lost)


class SpanReader:
    """Reads one span after another, and goes on decoding where the next lies in the same group."""

    def __init__(self, passing: Callable[[], None] = lambda: None) -> None:
        """``passing`` is called for each frame that is decoded only to reach a span."""
        self._passing = passing
        self._open: tuple[Source, VideoDecoder] | None = None

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None

    def frames(
        self, source: Source, span: Span | None, correction: Correction, lost: list[Loss]
    ) -> Iterator[Frame]:
        """The frames of a source, as ``read_frames`` gives them."""
        # A picture's pages are counted when it is opened, which is much of the work on a small one.
        count = MAX_PAGES if source.kind == "image" else count_frames(source)
        start, stop = (0, count) if span is None else (max(span.start, 0), min(span.stop, count))
        if start >= stop:
            return
        if source.kind == "video":
            decoded = self._decoder(source).frames(start, stop, self._passing)
            frames = _with_losses(source, decoded, start, stop, lost)
        else:
            frames = _read_stills(source, start, stop, lost)
        with closing(frames):
            yield from (frame.corrected(correction) for frame in frames)

    def _decoder(self, source: Source) -> VideoDecoder:
        from qualipred.media.video import VideoDecoder

        if not self._open or self._open[0] != source:
            self.close()
            self._open = source, VideoDecoder(source.path, source.stream, video_index(source))
        return self._open[1]


def read_frame(source: Source, index: int, correction: Correction = AS_DECLARED) -> Frame:
    with FrameReader(source, correction) as reader:
        return reader.frame(index)


def frames_in_turn(source: Source, numbers: Sequence[int], correction: Correction) -> Iterator[Frame | None]:
    """The frames with these rising numbers, in one pass, and None for each that cannot be read."""
    with ExitStack() as stack:
        reader = None
        for number in numbers:
            try:
                reader = reader or stack.enter_context(FrameReader(source, correction, forwards=True))
                frame = reader.frame(number)
            except InputError:
                frame = None
            yield frame


def _read_stills(source: Source, start: int, stop: int, lost: list[Loss]) -> Generator[Frame]:
    with ExitStack() as stack:
        # One opening serves all pages, since a page of a GIF is drawn over those before it.
        pages = stack.enter_context(opened_image(source.path)) if source.kind == "image" else None
        for number in range(start, stop if pages is None else min(stop, count_pages(pages, source.path))):
            try:
                if pages is None:
                    frame = StillFrame(source.path / source.members[number], number)
                    # A large picture is decoded on demand, and its damage must show here to spare the rest.
                    frame.grey()
                else:
                    frame = StillFrame(source.path, number, pages)
            except InputError as error:
                if source.kind == "image" and number == 0:
                    raise
                lost.append(Loss(Span(number, number + 1), str(error).rstrip(".")))
            else:
                yield frame


def _with_losses(
    source: Source, decoded: Iterator[Frame], start: int, stop: int, lost: list[Loss]
) -> Generator[Frame]:
    from qualipred.media.index import UNREADABLE

    index = video_index(source)
    lost += [loss for loss in index.losses if start <= min(loss.span.start, len(index) - 1) < stop]
    cause = "the data is damaged and does not decode"
    known = {loss.span.start for loss in index.losses}
    expected, damaged = start, False
    for frame in decoded:
        if frame.index > expected:
            lost.append(Loss(index.span(expected, frame.index), cause))
        elif damaged and frame.index in index.jumps and frame.index not in known:
            gap = index.span(frame.index - 1, frame.index + 1)
            if not gap.runs_backwards:
                lost.append(Loss(Span(frame.index, frame.index, gap.start_s, gap.end_s), UNREADABLE))
        expected, damaged = frame.index + 1, frame.damaged
        yield frame
    if expected == 0 and stop == len(index):
        raise InputError(
            f"Cannot read {source.path}: no frame decodes. It is damaged, encrypted or too large. "
            + EXPORT_ADVICE
        )
    if expected < stop:
        lost.append(Loss(index.span(expected, stop), cause))


class FrameReader:
    """Random access for a viewer: stepping forwards goes on decoding, and stepping back uses a cache."""

    _CACHE_PIXELS, _CACHE_FRAMES = 100_000_000, 64

    def __init__(self, source: Source, correction: Correction = AS_DECLARED, forwards: bool = False) -> None:
        """A reader that only goes ``forwards`` keeps no cache."""
        self.source = source
        self._correction = correction
        self._cache_pixels = 0 if forwards else self._CACHE_PIXELS
        self._count = count_frames(source)
        self._run: Generator[Frame] | None = None
        self._next = 0
        self._cache: dict[int, Frame] = {}

    def __len__(self) -> int:
        return self._count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._run is not None:
            self._run.close()
        self._run = None

    def frame(self, index: int) -> Frame:
        if not 0 <= index < self._count:
            raise InputError(f"{self.source.path} has no frame {index}: it has {self._count} frames.")
        if index not in self._cache:
            self._decode_to(index)
        if index not in self._cache:
            raise InputError(f"Frame {index} of {self.source.path} is damaged and does not decode.")
        # A copy, so that the converted pixels are freed with it and the cache holds only the decoder's.
        return self._cache[index].fresh()

    def _decode_to(self, index: int) -> None:
        start = key_frame_before(self.source, index)
        stop = self._count if self.source.kind == "video" else index + 1
        if self._run is None or not start <= self._next <= index or self.source.kind != "video":
            self.close()
            self._run = read_frames(self.source, Span(start, stop), self._correction)
        for frame in self._run:
            self._cache.pop(frame.index, None)
            self._cache[frame.index] = frame
            fitting = self._cache_pixels // (frame.width * frame.height)
            while len(self._cache) > max(2, min(fitting, self._CACHE_FRAMES)):
                del self._cache[next(iter(self._cache))]
            self._next = frame.index + 1
            if frame.index >= index:
                return
        self.close()
