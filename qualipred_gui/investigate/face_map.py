"""The heatmap's plot with one person's frames on it, the policy's limits, and a lasso."""

from collections.abc import Callable
from functools import partial

import contourpy
import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF

from qualipred.screening.grades import GRADES
from qualipred_gui.investigate import map_marks
from qualipred_gui.investigate.person_map import PersonMap
from qualipred_gui.session import Session
from qualipred_gui.widgets.grades import badge_width, paint_badge
from qualipred_gui.widgets.surface import SurfacePlot

_REACH_PX = 14
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class FaceMap(SurfacePlot):
    """Points are (2, n) in feature units. Faces are named by their positions in the ranking."""

    picked = Signal(int)
    lassoed = Signal(object)
    """A function that says which of any points lie in the loop."""

    def __init__(self, session: Session, picture: Callable[[int], QImage | None]) -> None:
        super().__init__(session, "Heatmap of predicted error, with a mark for each face")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._picture_of = picture
        self.faces: PersonMap | None = None
        self.grades: NDArray[np.int8] | None = None
        """Of each cell of the surface, or -1 where it gives no rate."""
        self.limits: list[list[NDArray]] = []
        """The lines (points, 2) round what is fit to submit, then round what is at least marginal."""
        self.here: NDArray | None = None
        self.better: NDArray | None = None
        self.thumbnails: dict[int, QRectF] = {}
        self.hovered: int | None = None
        self._badges: dict[str, QRectF] = {}
        self._laid_out: object = ()
        self._loop: list[QPointF] = []
        self._small_font = QFont(self.font())
        self._small_font.setPointSizeF(0.85 * self.font().pointSizeF())
        self.contours.hide()

    def show_faces(self, faces: PersonMap, grades: NDArray[np.int8]) -> None:
        """Call this after ``show_surface``, whose cells the ``grades`` are of."""
        assert self.surface
        self.faces, self.grades, self.hovered, self._laid_out = faces, grades, None, ()
        self.limits = []
        for worst in (0, 1):
            # Blurred, so that the line does not follow the cells' corners.
            within = cv2.GaussianBlur(((grades <= worst) & (grades >= 0)).astype(float), (0, 0), 1)
            lines = contourpy.contour_generator(
                self.surface.x, self.surface.y, np.ma.array(within, mask=grades < 0)
            )
            self.limits.append(list(lines.lines(0.5)))
        self.viewport().update()

    def show_selection(self, here: NDArray | None, better: NDArray | None) -> None:
        self.here, self.better = here, better
        self.viewport().update()

    def pixels(self, points: NDArray) -> NDArray:
        area, ((left, right), (bottom, top)) = self.view.sceneBoundingRect(), self.view.viewRange()
        across, up = (points[0] - left) / (right - left), (points[1] - bottom) / (top - bottom)
        return np.array([area.left() + across * area.width(), area.bottom() - up * area.height()])

    def _lay_out(self, faces: PersonMap, area: QRectF) -> None:
        """Thumbnails and the regions' names go where they hide the fewest of the person's frames."""
        assert self.grades is not None
        self._laid_out = area.getRect()
        room = map_marks.Room(area, self.pixels(faces.own.points), map_marks.weights(faces.own.grades))
        height, self._badges = QFontMetrics(self._small_font).height() + 1, {}
        for code, grade in enumerate(GRADES):
            if spot := room.within(self.grades[::-1] == code, badge_width(self._small_font, grade), height):
                self._badges[grade] = spot
        side = min(max(area.height() / 5.5, 38), 96)
        self.thumbnails = {
            int(position): room.beside(point, side)
            for position, point in zip(faces.best.positions, self.pixels(faces.best.points).T, strict=True)
        }

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if (faces := self.faces) is None or not self.item.isVisible():
            return
        if (area := self.view.sceneBoundingRect()).getRect() != self._laid_out:
            self._lay_out(faces, area)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setFont(self._small_font)
        map_marks.paint_faint(painter, self.pixels(faces.others.points))
        for dashed, lines in enumerate(self.limits):
            map_marks.paint_limit(painter, [self.pixels(line.T) for line in lines], bool(dashed))
        for spot, point in zip(self.thumbnails.values(), self.pixels(faces.best.points).T, strict=True):
            map_marks.paint_leader(painter, spot, point)
        map_marks.paint_frames(painter, self.pixels(faces.own.points), faces.own.grades)
        for grade, spot in self._badges.items():
            paint_badge(painter, self._small_font, grade, spot.toRect())
        for number, (position, spot) in enumerate(self.thumbnails.items(), 1):
            map_marks.paint_thumbnail(painter, self._picture_of(position), spot, str(number))
        if self.here is not None:
            better = None if self.better is None else self.pixels(self.better)
            map_marks.paint_selection(painter, self.pixels(self.here), better)
        if self.hovered is not None:
            point = self.pixels(faces.point_of(self.hovered))
            spot = map_marks.popup_place(QRectF(self.viewport().rect()), point, 96)
            map_marks.paint_leader(painter, spot, point)
            map_marks.paint_thumbnail(painter, self._picture_of(self.hovered), spot)
        map_marks.paint_loop(painter, self._loop)
        painter.restore()

    def face_at(self, place: QPointF) -> int | None:
        """The face of a thumbnail or a mark at a place in feature units. The person's own come first."""
        pixel = self.pixels(np.array(place.toTuple()))
        for position, spot in self.thumbnails.items():
            if spot.contains(*pixel):
                return position
        for dots in (self.faces.own, self.faces.others) if self.faces else ():
            distances = np.hypot(*(self.pixels(dots.points) - pixel[:, None]))
            if distances.min(initial=np.inf) <= _REACH_PX:
                return int(dots.positions[distances.argmin()])
        return None

    def hover(self, position: int | None) -> None:
        if position != self.hovered:
            self.hovered = position
            self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._loop = [event.position()]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._loop:
            self._loop.append(event.position())
            self.hovered = None
            self.viewport().update()
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        loop, self._loop = self._loop, []
        self.viewport().update()
        if not loop:
            super().mouseReleaseEvent(event)
        elif max((point - loop[0]).manhattanLength() for point in loop) > 12:
            self.lassoed.emit(partial(self._inside, loop))
        elif (place := self.place_of(loop[0])) is not None and (position := self.face_at(place)) is not None:
            self.picked.emit(position)

    def _inside(self, loop: list[QPointF], points: NDArray) -> NDArray[np.bool_]:
        mask = QImage(self.viewport().size(), QImage.Format.Format_Grayscale8)
        mask.fill(0)
        with QPainter(mask) as painter:
            painter.setPen(Qt.GlobalColor.white)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(QPolygonF(loop), Qt.FillRule.WindingFill)
        across, down = self.pixels(points).astype(np.intp)
        return np.frombuffer(mask.constBits(), np.uint8).reshape(mask.height(), -1)[down, across] > 0

    def place_of(self, position: QPointF) -> QPointF | None:
        """A little beyond the axes too, since a mark on the edge reaches over it."""
        point = self.mapToScene(position.toPoint())
        near = self.view.sceneBoundingRect().adjusted(-7, -7, 7, 7).contains(point)
        return self.view.mapSceneToView(point) if near else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = _ARROWS.get(Qt.Key(event.key()))
        if direction is None or self.here is None or self.faces is None:
            event.ignore()
            return
        offsets = self.pixels(self.faces.own.points) - self.pixels(self.here)[:, None]
        ahead, distances = np.array(direction) @ offsets, np.hypot(*offsets)
        distances[(ahead < 0.7 * distances) | (ahead < 1)] = np.inf
        if np.isfinite(distances).any():
            self.picked.emit(int(self.faces.own.positions[distances.argmin()]))
