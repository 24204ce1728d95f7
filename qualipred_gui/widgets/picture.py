"""A picture on true pixels, with zoom, pan and marks drawn over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from qualipred_gui.theme import MARK, theme
from qualipred_gui.widgets.tone import Tone

_ALTERED = "#f2b01e"
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def to_image(bgr: NDArray[np.uint8]) -> QImage:
    """A copy in the format that Qt paints fastest. Safe on any thread."""
    bgr = np.ascontiguousarray(bgr)
    view = QImage(bgr.data, bgr.shape[1], bgr.shape[0], bgr.strides[0], QImage.Format.Format_BGR888)
    return view.convertToFormat(QImage.Format.Format_RGB32)


def face_square(box: QRectF, margin: float = 1.35) -> QRectF:
    square = QRectF(0, 0, *(2 * [margin * max(box.width(), box.height())]))
    square.moveCenter(box.center())
    return square


def thumbnail(image: QImage, box: QRectF | None, size: int = 144) -> QImage:
    part = image if box is None else image.copy(face_square(box).toRect())
    return part.scaled(
        size, size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )


@dataclass(frozen=True)
class Outline:
    box: QRectF
    text: str = ""
    colour: str = "#ffffff"
    strong: bool = False


class PictureView(QWidget):
    """Drag to pan and scroll to zoom. With ``drawing`` a drag makes a box; ``handles`` can be dragged."""

    clicked = Signal(QPointF)
    drawn = Signal(QRectF)
    zoomed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(160, 120)
        self.image = self._toned = QImage()
        self._tone = Tone()
        self.altered = False
        """Whether what is shown differs from the recorded picture, which a coloured rim then says."""
        self.marks_shown = True
        self.marks: Sequence[Outline] = ()
        self.handles: list[QPointF] = []
        self.message = ""
        self.caption = ""
        self.drawing = False
        self._scale: float | None = None
        self._centre = QPointF()
        self._pressed = self._last = QPointF()
        self._dragging = False
        self._handle = 0
        self._holding = False

    def show_picture(self, image: QImage, marks: Sequence[Outline] = (), message: str = "") -> None:
        if image.size() != self.image.size():
            self._scale = None
        self.image, self.marks, self.message = image, marks, message
        self._toned = self._tone.applied(image)
        self._moved()

    def set_tone(self, tone: Tone) -> None:
        self._tone, self._toned = tone, tone.applied(self.image)
        self.update()

    @property
    def fitted(self) -> bool:
        return self._scale is None

    @property
    def scale(self) -> float:
        if self._scale is not None or self.image.isNull():
            return self._scale or 1
        return min(self.width() / self.image.width(), self.height() / self.image.height())

    def to_screen(self) -> QTransform:
        centre = QRectF(self.image.rect()).center() if self.fitted else self._centre
        shift = QRectF(self.rect()).center() - centre * self.scale
        return QTransform(self.scale, 0, 0, self.scale, shift.x(), shift.y())

    def _to_picture(self, point: QPointF) -> QPointF:
        return self.to_screen().inverted()[0].map(point)

    def fit(self) -> None:
        self._scale = None
        self._moved()

    def look_at(self, centre: QPointF, scale: float) -> None:
        self._scale = float(np.clip(scale, 0.02, 64))
        self._centre = QPointF(
            np.clip(centre.x(), 0, self.image.width()), np.clip(centre.y(), 0, self.image.height())
        )
        self._moved()

    def zoom_to(self, box: QRectF) -> None:
        self.look_at(box.center(), min(self.width(), self.height()) / face_square(box, 1.7).width())

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        middle = QRectF(self.rect()).center()
        about = middle if about is None else about
        self.look_at(self._to_picture(about) - (about - middle) / (self.scale * factor), self.scale * factor)

    def _pan(self, pixels: QPointF) -> None:
        self.look_at(self._to_picture(QRectF(self.rect()).center() + pixels), self.scale)

    def _moved(self) -> None:
        self.update()
        self.zoomed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#101216"))
            screen = self.to_screen()
            painter.setTransform(screen)
            # Enlarging never interpolates: what the examiner sees are the recorded pixels.
            shrunk = self.scale * self.devicePixelRatioF() < 1
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrunk)
            painter.drawImage(0, 0, self._toned)
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            taken: list[QRectF] = []
            marks = self.marks if self.marks_shown else ()
            for mark in marks:
                _outline(painter, screen.mapRect(mark.box), mark.colour, 2 if mark.strong else 1)
            for mark in marks:
                box = screen.mapRect(mark.box)
                if mark.text and box.intersects(QRectF(self.rect())):
                    self._tag(painter, mark.text, box.bottomLeft() + QPointF(-1, 3), mark.colour, taken)
            if self.drawing and self._dragging:
                _outline(painter, QRectF(self._pressed, self._last).normalized(), MARK, 2)
            for number, handle in enumerate(self.handles):
                painter.setPen(QPen(QColor("white" if number == self._handle else "black"), 2))
                painter.setBrush(QColor(MARK))
                painter.drawEllipse(screen.map(handle), 5, 5)
            if self.caption:
                self._tag(painter, self.caption, QPointF(6, 6), "#ffffff", [])
            painter.setPen(QColor("#c5ccd6"))
            words = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(24, 0, -24, 0), words, self.message)
            if self.hasFocus() or self.altered:
                painter.setPen(
                    QPen(QColor(_ALTERED), 6) if self.altered else QPen(QColor(theme.colours.accent), 2)
                )
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect())

    def _tag(self, painter: QPainter, text: str, corner: QPointF, colour: str, taken: list[QRectF]) -> None:
        metrics = self.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 24)
        tag = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 12, metrics.height() + 4)
        tag.moveLeft(max(min(tag.left(), self.width() - tag.width() - 2), 2))
        tag.moveTop(max(min(tag.top(), self.height() - tag.height() - 2), 2))
        step = (tag.height() + 2) * (1 if tag.top() < self.height() * 0.75 else -1)
        while any(tag.intersects(other) for other in taken):
            tag.translate(0, step)
        taken.append(tag)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(tag, 3, 3)
        painter.setPen(QColor("black"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        screen = self.to_screen()
        distances = [(screen.map(handle) - self._pressed).manhattanLength() for handle in self.handles]
        self._holding = min(distances, default=99) < 18
        if self._holding:
            self._handle = int(np.argmin(distances))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._dragging |= (event.position() - self._pressed).manhattanLength() > 4
        if self._holding:
            self.handles[self._handle] = self._to_picture(event.position())
        elif self._dragging and not self.drawing:
            self._pan(self._last - event.position())
        self._last = event.position()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragging = self._dragging, False
        here = self._to_picture(event.position())
        if dragged and self.drawing:
            box = QRectF(self._to_picture(self._pressed), here).normalized()
            self.drawn.emit(box.intersected(QRectF(self.image.rect())))
        elif not dragged and not self.handles and not self.drawing:
            self.clicked.emit(here)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS and self.handles:
            self.handles[self._handle] += QPointF(*_ARROWS[key]) * 2 / self.scale
        elif key in _ARROWS:
            self._pan(QPointF(*_ARROWS[key]) * 40)
        elif self.handles and 0 <= key - Qt.Key.Key_1 < len(self.handles):
            self._handle = key - Qt.Key.Key_1
        elif self.drawing and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # Without a mouse, the box is what the view is zoomed to.
            side = min(self.width(), self.height()) / self.scale / 1.7
            box = QRectF(0, 0, side, side)
            box.moveCenter(self._to_picture(QRectF(self.rect()).center()))
            self.drawn.emit(box.intersected(QRectF(self.image.rect())))
        else:
            super().keyPressEvent(event)
        self.update()


def _outline(painter: QPainter, box: QRectF, colour: str, width: int) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 130), width + 2), QPen(QColor(colour), width)):
        painter.setPen(pen)
        painter.drawRect(box)
