"""The heatmap's plot with faces on it: a point for each, the selected track's path, and a lasso."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPolygonF

from qualipred_gui.session import Session
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.plot import log_rate
from qualipred_gui.widgets.surface import SurfacePlot

_MOST_DOTS = 2000
"""Beyond this, faces that would hide each other are drawn as one dot, which is the best of them."""
_DOT_CELLS = 52
_SHADES = 24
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
        self._rates = np.empty(0)
        self._drawn = np.empty(0, np.intp)
        self._painted: tuple[float, float] | None = None
        self.dots = pg.ScatterPlotItem()
        self.dots.setCacheMode(self.dots.CacheMode.DeviceCoordinateCache)
        # Outlined against its own colour, a dot shows on any part of the map.
        shades = self.bar.colorMap().map(np.linspace(0, 1, _SHADES), mode="qcolor")
        light, dark = pg.mkPen(255, 255, 255, 150, width=0.6), pg.mkPen(0, 0, 0, 190, width=0.8)
        self._pens = np.array([dark] * (_SHADES // 2) + [light] * (_SHADES // 2) + [dark])
        self._brushes = np.array([pg.mkBrush(colour) for colour in (*shades, "#b8bec7")])
        self.path = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=1))
        rims = ("white", 5), (MARK, 3)
        self.ring = pg.ScatterPlotItem(
            pos=np.zeros((2, 2)),
            size=15,
            brush=None,
            pen=[pg.mkPen(colour, width=width) for colour, width in rims],
        )
        self.ring.hide()
        self.loop = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=2, style=Qt.PenStyle.DashLine))
        for item in (self.dots, self.path, self.ring, self.loop):
            self.view.addItem(item, ignoreBounds=True)

    def _cells(self, points: NDArray, count: int) -> NDArray[np.intp]:
        (left, right), (bottom, top) = self.view.viewRange()
        shares = (points - [[left], [bottom]]) / [[right - left], [top - bottom]]
        return (shares * count).astype(np.intp).clip(0, count - 1)

    def show_points(self, points: NDArray, rates: NDArray) -> None:
        """Best first. A face with no validated rate has NaN."""
        self.points, self._rates = points, rates
        self._drawn = np.arange(len(rates))
        if len(rates) > _MOST_DOTS:
            across, up = self._cells(points, _DOT_CELLS)
            best = np.full(_DOT_CELLS**2, len(rates))
            np.minimum.at(best, up * _DOT_CELLS + across, self._drawn)
            self._drawn = np.sort(best[best < len(rates)])
        self._painted = None
        self.colour_dots()

    def colour_dots(self) -> None:
        """Give each face its own rate's colour, on the map's present scale."""
        if (levels := self.bar.levels()) == self._painted:
            return
        self._painted, drawn = levels, self._drawn[::-1]
        places = np.interp(log_rate(self._rates[drawn]), levels, (0, _SHADES - 1))
        shades = np.nan_to_num(places.round(), nan=_SHADES).astype(int)
        self.dots.setData(
            *self.points[:, drawn],
            size=8 if len(drawn) < 100 else 6 if len(drawn) < 500 else 5,
            brush=self._brushes[shades],
            pen=self._pens[shades],
        )

    def show_selection(self, here: NDArray | None, path: NDArray) -> None:
        self._here = here
        self.ring.setVisible(here is not None)
        if here is not None:
            self.ring.setPos(*here)
        self.path.setData(*path[:, :: 1 + path.shape[1] // 300])

    def _offsets(self, origin: NDArray) -> NDArray:
        """Of each dot, in the screen's pixels."""
        return (self.points[:, self._drawn] - origin[:, None]) / np.array(self.view.viewPixelSize())[:, None]

    def nearest(self, place: QPointF, reach_px: float = _REACH_PX) -> int | None:
        distances = np.hypot(*self._offsets(np.array(place.toTuple())))
        return int(self._drawn[distances.argmin()]) if distances.min(initial=np.inf) <= reach_px else None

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
            self.picked.emit(int(self._drawn[distances.argmin()]))
