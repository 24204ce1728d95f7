"""Frames and thumbnails, decoded off the GUI thread."""

import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage

from qualipred.errors import QualipredError
from qualipred.faces.boxes import Box
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.frames import FrameReader
from qualipred.media.sources import Source
from qualipred_gui.jobs import Jobs
from qualipred_gui.widgets.picture import thumbnail, to_image
from qualipred_gui.widgets.tone import Tone


@dataclass(frozen=True, order=True)
class Place:
    """One frame, as it was scored."""

    content: str
    """Differs between sources, and whenever a source's pixels would."""
    frame: int
    locate: Callable[[], Source] = field(compare=False)
    """Called off the GUI thread, since finding evidence can mean hashing it."""
    correction: Correction = field(default=AS_DECLARED, compare=False)

    @staticmethod
    def of_photo(path: str, version: str = "") -> Place:
        return Place(path + version, 0, lambda: Source(Path(path), "image"))


@dataclass(frozen=True)
class Shot:
    place: Place
    image: QImage
    time_s: float | None = None
    picture_type: str = ""
    damaged: bool = False
    problem: str = ""


class Decoder:
    """Keeps its last source open, so that neighbouring frames are cheap. For one thread."""

    def __init__(self, forwards: bool = True) -> None:
        """Unless it only goes ``forwards``, it keeps recent frames for stepping back."""
        self._forwards = forwards
        self._reader: FrameReader | None = None
        self._content = ""

    def __enter__(self) -> Decoder:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def shot(self, place: Place, field: int | None = None) -> Shot:
        """Decode a picture. With a ``field``, take only its even or its odd lines."""
        try:
            if self._reader is None or self._content != place.content:
                self.close()
                self._reader, self._content = (
                    FrameReader(place.locate(), place.correction, self._forwards),
                    place.content,
                )
            frame = self._reader.frame(place.frame)
            image = to_image(frame.bgr() if field is None else frame.field(bottom=bool(field)))
            return Shot(place, image, frame.time_s, frame.picture_type, frame.damaged)
        except QualipredError as error:
            return Shot(place, QImage(), problem=str(error))

    def close(self) -> None:
        if self._reader is not None:
            self._reader.close()
        self._reader = None


Wish = tuple[Place, Box | None]
Stored = Callable[[], bytes | None] | None


class Thumbnails(QObject):
    """Small pictures for whatever is on screen. ``get`` answers at once, with ``None`` until ``arrived``."""

    arrived = Signal()
    _KEPT = 600
    _WISH_S = 0.3

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._lane = jobs.lane(self)
        self._decoder = Decoder()
        self._ready: OrderedDict[Wish, QImage] = OrderedDict()
        self._wanted: dict[Wish, tuple[Stored, float]] = {}
        """Each wish, with the time at which it was last asked for."""
        self._last: Place | None = None
        self.tone = Tone()

    def get(self, place: Place, box: Box | None = None, stored: Stored = None) -> QImage | None:
        """``stored`` gives a picture to fall back on when the footage is away."""
        wish = place, box
        if wish in self._ready:
            self._ready.move_to_end(wish)
            return None if self._ready[wish].isNull() else self.tone.applied(self._ready[wish])
        self._wanted[wish] = stored, time.monotonic()
        if not self._lane.busy:
            self._request()
        return None

    def _request(self) -> None:
        # One sweep forwards through each file decodes every group of pictures once.
        last = self._last
        place = self._last = min(
            (place for place, _ in self._wanted), key=lambda p: (bool(last and p < last), p)
        )
        wishes = {wish: stored for wish, (stored, _) in self._wanted.items() if wish[0] == place}

        def cut() -> dict[Wish, QImage]:
            image = self._decoder.shot(place).image
            if image.isNull():
                return {
                    wish: QImage.fromData((stored and stored()) or b"") for wish, stored in wishes.items()
                }
            return {wish: thumbnail(image, wish[1] and QRectF(*wish[1])) for wish in wishes}

        self._lane.request(cut, self._store)

    def _store(self, pictures: dict[Wish, QImage]) -> None:
        for wish, picture in pictures.items():
            self._wanted.pop(wish, None)
            self._ready[wish] = picture
        while len(self._ready) > self._KEPT:
            self._ready.popitem(last=False)
        # Rows that were only scrolled past are not worth decoding. Those on show are asked for again.
        latest = max((asked for _, asked in self._wanted.values()), default=0)
        self._wanted = {wish: how for wish, how in self._wanted.items() if how[1] > latest - self._WISH_S}
        if self._wanted:
            self._request()
        self.arrived.emit()

    def set_tone(self, tone: Tone) -> None:
        self.tone = tone
        self.arrived.emit()

    def forget(self) -> None:
        self._ready.clear()
        self._wanted.clear()
        self._lane.commit(self._decoder.close, lambda _: self._store({}))

    def release(self) -> None:
        self._decoder.close()
