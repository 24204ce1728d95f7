"""One frame under its source, its number, its time and its picture type."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from qualipred.case.store import CaseSource
from qualipred.performance.wording import elapsed
from qualipred_gui.footage import Shot
from qualipred_gui.investigate.describing import day_and_time
from qualipred_gui.widgets.controls import Line, column, label, row
from qualipred_gui.widgets.picture import PictureView

_PICTURE_TYPES = {
    "I": "An I-frame is coded whole, and is often the sharpest.",
    "P": "A P-frame is predicted from earlier frames, so some of its detail is theirs.",
    "B": "A B-frame is predicted from earlier and later frames, so some of its detail is theirs.",
}


class FramePane(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.picture = PictureView(name)
        self.shot: Shot | None = None
        self.position, self.origin, self._zoom = Line("heading"), Line("small"), label(role="small")
        self.position.cut = Qt.TextElideMode.ElideRight
        head = column(row(self.position, self._zoom, grow=self.position), self.origin, spacing=0)
        head.setContentsMargins(3, 0, 3, 0)
        self.setLayout(column(head, self.picture, grow=self.picture, spacing=3))
        self.picture.zoomed.connect(self._zoomed)

    def show_shot(self, source: CaseSource, shot: Shot, message: str = "") -> None:
        self.shot, frame = shot, shot.place.frame
        still = not source.description or source.description.frames <= 1
        day, time = day_and_time(source, frame, shot.time_s, decimals=3)
        position = f"Frame {frame:,}" * (not still), time
        self.position.setText(" · ".join(filter(None, position)) or source.footage.name)
        origin = (
            source.footage.name,
            source.camera,
            day,
            shot.picture_type and f"{shot.picture_type}-frame",
            "interlaced" * source.interlaced,
            shot.place.correction.turn_text,
            shot.place.correction.stretch_text,
            "top field" * shot.place.correction.one_field,
            "damaged" * shot.damaged,
        )
        self.origin.setText(" · ".join(filter(None, origin)))
        self.position.explanation = self.origin.explanation = "\n".join(
            filter(
                None,
                (
                    source.footage.path,
                    source.correction_note if shot.place.correction == source.correction else "",
                    ""
                    if shot.time_s is None
                    else f"{elapsed(shot.time_s, 3)} into the file. Frames count from 0.",
                    source.clock.describe(),
                    _PICTURE_TYPES.get(shot.picture_type),
                ),
            )
        )
        self.picture.show_picture(shot.image, self.picture.marks, message)

    def show_nothing(self, message: str) -> None:
        self.shot = None
        self.position.clear()
        self.origin.clear()
        self.picture.show_picture(QImage(), message=message)

    def _zoomed(self) -> None:
        scale = self.picture.scale * self.devicePixelRatioF()
        self._zoom.setText("" if self.picture.image.isNull() else f"{scale:.0%}")
