"""The heatmap's plot with faces on it: a point for each, the selected track's path, and a lasso."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF

from qualipred_gui.session import Session
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.surface import SurfacePlot

_MOST_DOTS = 1500
"""Beyond this the faces are drawn as one picture of specks, which costs the same however many there are."""
_SPECKS = 150
_LASSO_CELLS = 600
_REACH_PX = 12
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class FaceMap(SurfacePlot):
    """Points are (2, n) in feature units, within the axes. Signals give their numbers."""

    picked = Signal(int)
    lassoed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Heatmap of predicted error, with a point for each face")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.points = np.empty((2, 0), np.float32)
        self._here: NDArray | None = None
        self._outline: list[QPointF] = []
        self.dots = pg.ScatterPlotItem(brush=pg.mkBrush(255, 255, 255, 215), pen=pg.mkPen(0, 0, 0, 150))
        self.dots.setCacheMode(self.dots.CacheMode.DeviceCoordinateCache)
        self.specks = pg.ImageItem()
        self.path = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=1.2))
        self.ring = pg.ScatterPlotItem(
            pos=np.zeros((3, 2)), size=[17, 14, 9], brush=["black", "white", MARK], pen=None
        )
        self.ring.hide()
        self.loop = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=2, style=Qt.PenStyle.DashLine))
        for item in (self.specks, self.dots, self.path, self.ring, self.loop):
            self.view.addItem(item, ignoreBounds=True)

    def _cells(self, points: NDArray, count: int) -> NDArray[np.intp]:
        (left, right), (bottom, top) = self.view.viewRange()
        shares = (points - [[left], [bottom]]) / [[right - left], [top - bottom]]
        return (shares * count).astype(np.intp).clip(0, count - 1)

    def show_points(self, points: NDArray) -> None:
        self.points = points
        few = points.shape[1] <= _MOST_DOTS
        self.dots.setData(*(points if few else points[:, :0]), size=6 if points.shape[1] < 200 else 4)
        self.specks.setVisible(not few)
        if not few:
            across, up = self._cells(points, _SPECKS)
            counts = np.bincount(up * _SPECKS + across, minlength=_SPECKS**2).reshape(_SPECKS, _SPECKS)
            # The more ground they cover, the fainter they are, so that the map's colours show through.
            faintest = np.interp((counts > 0).mean(), (0.05, 0.5), (190, 45))
            image = np.full((_SPECKS, _SPECKS, 4), 255, np.uint8)
            image[..., 3] = (counts > 0) * (faintest + 60 * np.log1p(counts) / np.log1p(counts.max()))
            self.specks.setImage(image, levels=(0, 255))
            self.specks.setRect(self.view.viewRect())

    def show_selection(self, here: NDArray | None, path: NDArray) -> None:
        self._here = here
        self.ring.setVisible(here is not None)
        if here is not None:
            self.ring.setPos(*here)
        self.path.setData(*path[:, :: 1 + path.shape[1] // 300])

    def _offsets(self, origin: NDArray) -> NDArray:
        return (self.points - origin[:, None].astype(np.float32)) / np.float32(self.view.viewPixelSize())[
            :, None
        ]  # type: ignore[arg-type,index]

    def nearest(self, place: QPointF, reach_px: float = _REACH_PX) -> int | None:
        across, up = self._offsets(np.array(place.toTuple()))
        squares = across * across + up * up
        return int(squares.argmin()) if squares.min(initial=np.inf) <= reach_px**2 else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.place_of(event.position())
        if event.button() != Qt.MouseButton.LeftButton or place is None:
            super().mousePressEvent(event)
        else:
            self._outline = [place]
            self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._outline:
            super().mouseMoveEvent(event)
            return
        self._dragged |= (event.position() - self._pressed).manhattanLength() > 12
        self._outline.append(self.view.mapSceneToView(self.mapToScene(event.position().toPoint())))
        self.loop.setData(*np.array([point.toTuple() for point in self._outline]).T)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._outline = self._outline, []
        self.loop.setData([], [])
        if not outline:
            super().mouseReleaseEvent(event)
        elif self._dragged:
            self.lassoed.emit(np.flatnonzero(self._inside(outline)))
        elif (number := self.nearest(outline[0])) is not None:
            self.picked.emit(number)

    def _inside(self, outline: list[QPointF]) -> NDArray[np.bool_]:
        mask = QImage(_LASSO_CELLS, _LASSO_CELLS, QImage.Format.Format_Grayscale8)
        mask.fill(0)
        corners = self._cells(np.array([point.toTuple() for point in outline]).T, _LASSO_CELLS)
        with QPainter(mask) as painter:
            painter.setPen(Qt.GlobalColor.white)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(
                QPolygonF([QPointF(*corner) for corner in corners.T.tolist()]), Qt.FillRule.WindingFill
            )
        across, up = self._cells(self.points, _LASSO_CELLS)
        return np.frombuffer(mask.constBits(), np.uint8).reshape(_LASSO_CELLS, -1)[up, across] > 0

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = _ARROWS.get(Qt.Key(event.key()))
        if direction is None or self._here is None:
            event.ignore()
            return
        offsets = self._offsets(self._here)
        ahead, distances = np.array(direction) @ offsets, np.hypot(*offsets)
        distances[(ahead < 0.7 * distances) | (ahead < 1)] = np.inf
        if np.isfinite(distances).any():
            self.picked.emit(int(distances.argmin()))
