"""Two pictures side by side, for a person to judge what a recognizer suggests."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from qualipred_gui.footage import Box, Decoder, Place, Shot
from qualipred_gui.session import Session
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.controls import row
from qualipred_gui.widgets.picture import Outline, PictureView


@dataclass(frozen=True)
class Side:
    place: Place | QImage
    caption: str
    face: Box | None = None


class PicturePair(QWidget):
    def __init__(self, session: Session, *names: str) -> None:
        super().__init__()
        self._lane = session.jobs.lane(self)
        self.views = [PictureView(name) for name in names]
        self.setLayout(row(*self.views))

    def show_sides(self, sides: list[Side]) -> None:
        def read() -> list[Shot | QImage]:
            with Decoder() as decoder:
                return [
                    decoder.shot(each.place) if isinstance(each.place, Place) else each.place
                    for each in sides
                ]

        def show(shots: list[Shot | QImage]) -> None:
            for view, side, shot in zip(self.views, sides, shots, strict=True):
                image, problem = (shot.image, shot.problem) if isinstance(shot, Shot) else (shot, "")
                view.caption = side.caption
                marks = [Outline(QRectF(*side.face), colour=MARK)] if side.face and not problem else []
                view.show_picture(image, marks, problem)
                if marks:
                    view.zoom_to(marks[0].box)

        self._lane.request(read, show)
