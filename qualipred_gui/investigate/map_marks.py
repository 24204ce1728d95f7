"""What is drawn over the heatmap, and finding room for it. Points are (2, n) in the screen's pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from qualipred.people.best_frames import UNSUITABLE
from qualipred.screening.grades import GRADES
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.grades import grade_shape

_INK, _PAPER = QColor(16, 18, 22), QColor("white")
_STEP_PX = 4
_CLEAR_PX = 9
_MINOR = 0.02


class Room:
    """Hands out places in an area that cover as few as can be of the given points, and not each other."""

    def __init__(self, area: QRectF, points: NDArray, weights: NDArray) -> None:
        self._area = area
        self._cost = np.zeros((max(int(area.height()) // _STEP_PX, 1), max(int(area.width()) // _STEP_PX, 1)))
        for (x, y), weight in zip(points.T.tolist(), weights, strict=True):
            near = self._cost[self._cells(QRectF(x - _CLEAR_PX, y - _CLEAR_PX, 2 * _CLEAR_PX, 2 * _CLEAR_PX))]
            np.maximum(near, weight, out=near)

    def _cells(self, box: QRectF) -> tuple[slice, slice]:
        corners = np.array(box.translated(-self._area.topLeft()).getCoords()) / _STEP_PX
        left, top, right, bottom = corners.clip(0).astype(int)
        return slice(top, bottom + 1), slice(left, right + 1)

    def _take(self, width: float, height: float, cost: NDArray, of_centre: NDArray) -> tuple[QRectF, float]:
        """The box with the least sum of its mean ``cost`` and the cost of its centre."""
        size = int(width // _STEP_PX) + 2, int(height // _STEP_PX) + 2
        padded = np.pad(cost, max(size), constant_values=1e3)
        total = cv2.blur(padded, size)[max(size) : -max(size), max(size) : -max(size)] + of_centre
        down, across = np.unravel_index(total.argmin(), total.shape)
        box = QRectF(0, 0, width, height)
        box.moveCenter(self._area.topLeft() + QPointF(across + 0.5, down + 0.5) * _STEP_PX)
        return box, float(total.min())

    def beside(self, point: NDArray, side: float) -> QRectF:
        down, across = _STEP_PX * np.indices(self._cost.shape)
        away = np.hypot(across + self._area.left() - point[0], down + self._area.top() - point[1])
        box, _ = self._take(side, side, 20 * self._cost, away / self._area.height())
        self._cost[self._cells(box)] = 10
        return box

    def within(self, region: NDArray[np.bool_], width: float, height: float) -> QRectF | None:
        """A place in a region of the area, given as a picture, unless the region has too little room."""
        inside = cv2.resize(region.astype(np.uint8), self._cost.shape[::-1], interpolation=cv2.INTER_NEAREST)
        depth = cv2.distanceTransform(np.pad(inside, 1), cv2.DIST_L1, 3)[1:-1, 1:-1].clip(0, 6)
        box, cost = self._take(
            width, height, 2 * self._cost + 0.6 * (1 - inside), (inside == 0) - 0.002 * depth
        )
        if cost > 0.6:
            return None
        self._cost[self._cells(box)] = 10
        return box


def weights(grades: NDArray) -> NDArray:
    """How much each frame matters. Beside better ones, the unsuitable are faint and may be covered."""
    return np.where((grades == UNSUITABLE) & (grades < UNSUITABLE).any(), _MINOR, 1)


def popup_place(area: QRectF, point: NDArray, side: float) -> QRectF:
    """Diagonally beside a point, towards the middle of the area."""
    x, y = point
    return QRectF(
        x + 14 if x < area.center().x() else x - 14 - side,
        y + 14 if y < area.center().y() else y - 14 - side,
        side,
        side,
    )


def _polygon(points: NDArray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.T.tolist()])


def _pen(colour: QColor | str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def paint_faint(painter: QPainter, points: NDArray) -> None:
    painter.setPen(_pen(QColor(150, 155, 165, 110), 2.5))
    painter.drawPointsNp(*np.ascontiguousarray(points, float))


def paint_limit(painter: QPainter, lines: list[NDArray], dashed: bool) -> None:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    for pen in (_pen(QColor(0, 0, 0, 110), 3.5), _pen(_PAPER, 1.8, style)):
        painter.setPen(pen)
        for line in lines:
            painter.drawPolyline(_polygon(line))


def paint_frames(painter: QPainter, points: NDArray, grades: NDArray) -> None:
    """Each in the shape of its grade. The best, which come first, are drawn last."""
    minor = weights(grades) < 1
    usual = 9 if (count := (~minor).sum()) < 40 else 8 if count < 150 else 6.5
    painter.setPen(QPen(_INK, 0.9))
    painter.setBrush(_PAPER)
    for number in np.argsort(grades, kind="stable")[::-1]:
        size = 6 if minor[number] else usual
        painter.setOpacity(0.55 if minor[number] else 1)
        place = QTransform(size, 0, 0, size, *points[:, number])
        painter.drawPath(place.map(grade_shape(GRADES[grades[number]])))
    painter.setOpacity(1)


def paint_leader(painter: QPainter, box: QRectF, point: NDArray) -> None:
    for pen in (_pen(QColor(0, 0, 0, 110), 2.5), _pen(_PAPER, 1)):
        painter.setPen(pen)
        painter.drawLine(box.center(), QPointF(*point))


def paint_thumbnail(painter: QPainter, picture: QImage | None, box: QRectF, number: str = "") -> None:
    painter.fillRect(box, _INK)
    if picture:
        painter.drawImage(box, picture)
    painter.setPen(QPen(_PAPER, 1.5))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
    if number:
        corner = QRectF(box.left(), box.top(), 12, 14)
        painter.fillRect(corner, _PAPER)
        painter.setPen(_INK)
        painter.drawText(corner, Qt.AlignmentFlag.AlignCenter, number)


def paint_selection(painter: QPainter, here: NDArray, better: NDArray | None) -> None:
    """A ring round the selected frame, and an arrow from it to a better one."""
    centre, strokes = QPointF(*here), []
    if better is not None:
        # Between close neighbours the arrow starts behind the ring, so that its direction still shows.
        shaft = QLineF(
            QPointF(*better), centre if np.hypot(*(better - here)) > 0.5 else centre + QPointF(0, 1)
        )
        length = shaft.length()
        tip, tail = shaft.pointAt(4 / length), shaft.pointAt(max(length - 8, 24) / length)
        barbs = (QLineF.fromPolar(9, shaft.angle() + turn).translated(tip) for turn in (-28, 28))
        strokes = [QLineF(tip, tail), *barbs]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (_pen(_PAPER, 4.6), _pen(MARK, 2.6)):
        painter.setPen(pen)
        painter.drawEllipse(centre, 8, 8)
        painter.drawLines(strokes)


def paint_loop(painter: QPainter, loop: list[QPointF]) -> None:
    painter.setPen(_pen(MARK, 2, Qt.PenStyle.DashLine))
    painter.drawPolyline(QPolygonF(loop))
