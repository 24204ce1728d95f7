"""Predicted error over time for each track of the source on show."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainterPath
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from qualipred.case.coverage import Coverage
from qualipred.faces.status import Status
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Positions, Ranking
from qualipred_gui.investigate.viewer import Viewer
from qualipred_gui.theme import MARK, theme
from qualipred_gui.widgets.controls import label
from qualipred_gui.widgets.plot import Plot, log_rate
from qualipred_gui.words import elapsed

_COLUMNS = 500
"""At most this many points of one track are drawn across the plot."""
_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)
_REACH_PX = 8


class Timeline(Plot):
    """The axis counts frames, which never jump or run backwards, and is labelled with times."""

    def __init__(self, investigation: Investigation, viewer: Viewer) -> None:
        super().__init__(investigation.session, "Miss rate over time")
        self._model, self._viewer = investigation, viewer
        self._lane = investigation.session.jobs.lane(self)
        self._shown: tuple[Ranking | None, int | None] = (None, None)
        self._faces: Positions = np.empty(0, np.intp)
        self._track = np.empty(0, np.int64)
        self._x = self._y = np.empty(0)
        self._clock = np.zeros((2, 0))
        self.axes["left"].log_rates = True
        self.axes["left"].setWidth(48)
        self.view.setMouseEnabled(x=True, y=False)
        self.others, self.own = (
            pg.PlotCurveItem(),
            pg.PlotCurveItem(pen=pg.mkPen(MARK, width=2)),
        )
        self.others.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.dot = pg.ScatterPlotItem(size=8, brush=MARK, pen=None)
        self.head = pg.InfiniteLine()
        self.unexamined, self.damaged = QGraphicsPathItem(), QGraphicsPathItem()
        for item in (self.unexamined, self.damaged, self.others, self.own, self.head, self.dot):
            self.view.addItem(item, ignoreBounds=True)
        self.setToolTip("Each line is a track. Click to go there; scroll to zoom in on a stretch of time.")
        self.legend = label(role="small")
        self.table = self._table
        self.view.sigXRangeChanged.connect(self._redraw)
        viewer.moved.connect(self._follow)
        # A moment after the other views, since together they would stall the window on a large case.
        investigation.listed.connect(lambda: QTimer.singleShot(20, self, self._follow))
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        self.others.setPen(QColor(f"#90{theme.colours.muted[1:]}"))
        self.head.setPen(theme.colours.text)
        for band, colour in ((self.unexamined, theme.colours.muted), (self.damaged, theme.colours.bad)):
            band.setPen(Qt.PenStyle.NoPen)
            band.setBrush(QColor(f"#50{colour[1:]}"))

    def _follow(self) -> None:
        ranking, source, face = self._model.ranking, self._viewer.source, self._model.selected
        self.item.setVisible(self._viewer.frames > 1)
        if (
            not (ranking and source and face and self._viewer.place and self._model.case)
            or source.id not in ranking.sources
        ):
            return
        if self._shown != (ranking, source.id):
            self._load(ranking, source.id)
        self.head.setValue(self._viewer.place.frame)
        here = face.is_face and face["source_id"] == source.id
        self.dot.setData(
            [face["frame"]] if here else [],
            [self._height(face["fnmr"], face["status"] == Status.OK)] if here else [],
        )
        self._draw(self.own, self._track == (face["track"] if here else -1))

    @staticmethod
    def _height(fnmr: np.ndarray, in_range: np.ndarray) -> np.ndarray:
        """Faces with no validated estimate run along the top."""
        return np.where(in_range, log_rate(np.nan_to_num(fnmr, nan=1)), 0)

    def _load(self, ranking: Ranking, source_id: int) -> None:
        assert self._model.case
        case, frames, description = (
            self._model.case,
            self._viewer.frames,
            ranking.sources[source_id].description,
        )
        other_source = self._shown[1] != source_id or self.view.state["limits"]["xLimits"][1] != frames
        self._shown = ranking, source_id
        faces = self._faces = ranking.by_track[ranking.source_id[ranking.by_track] == source_id]
        self._track, self._x = ranking.track[faces], ranking.frame[faces].astype(float)
        self._y = self._height(ranking.column("fnmr")[faces], ranking.in_range[faces])
        self._clock = np.zeros((2, 0))
        if description and description.duration_s:
            some = faces[:: 1 + len(faces) // 2000]
            known = {0: 0.0, frames: description.duration_s} | dict(
                zip(ranking.frame[some].tolist(), ranking.column("time_s")[some].tolist(), strict=True)
            )
            for jump in description.jumps:
                known |= {jump.start: jump.start_s or 0, jump.stop - 1: jump.end_s or 0}
            self._clock = np.array(sorted(known.items())).T
        self.view.setLimits(xMin=-1, xMax=frames, minXRange=min(10, frames))
        self.view.setYRange(min(self._y.min(initial=0), -1.5), 0, padding=0.1)
        if other_source:
            self.view.setXRange(-1, frames, padding=0)
        self._redraw()
        self._lane.request(lambda: case.coverage(source_id), self._shade)

    def _shade(self, coverage: Coverage) -> None:
        lost = [*coverage.damaged, *(loss.span for loss in coverage.losses)]
        notes = {"lower is better": True, "grey: not examined": coverage.skipped, "orange: damaged": lost}
        self.legend.setText(" · ".join(words for words, applies in notes.items() if applies))
        for band, spans in ((self.unexamined, coverage.skipped), (self.damaged, lost)):
            path = QPainterPath()
            for span in spans:
                path.addRect(span.start - 0.5, -9, len(span), 10)
            band.setPath(path)

    def _redraw(self) -> None:
        self._draw(self.others, np.ones(len(self._x), bool))
        low, high = self.view.viewRange()[0]
        frames, times = self._clock
        ticks = None
        if len(frames) and (np.diff(times) >= 0).all():
            first, last = np.interp((low, high), frames, times)
            step = next((step for step in _STEPS_S if (last - first) / step < 7), (last - first) / 6)
            marks = step * np.arange(np.ceil(first / step), last / step)
            ticks = [
                [(float(np.interp(mark, times, frames)), elapsed(mark, int(step < 1))) for mark in marks]
            ]
        self.axes["bottom"].words = lambda frame: f"#{frame:.0f}"
        self.axes["bottom"].setTicks(ticks)

    def _draw(self, curve: pg.PlotCurveItem, wanted: np.ndarray) -> None:
        low, high = self.view.viewRange()[0]
        step = max((high - low) / _COLUMNS, 1)
        wanted = wanted & (self._x >= low - 10 * step) & (self._x <= high + 10 * step)
        track, x, y = self._track[wanted], self._x[wanted], self._y[wanted]
        if not len(x):
            curve.setData([], [])
            return
        # Each track keeps its best value in every column, and is lengthened so that a brief one still shows.
        starts = np.flatnonzero((np.diff(track, prepend=-1) != 0) | (np.diff(x // step, prepend=-1) != 0))
        track, x, y = track[starts], x[starts], np.minimum.reduceat(y, starts)
        last = np.diff(track, append=-1) != 0
        copies = 1 + (last & (np.diff(track, prepend=-1) != 0))
        ends = copies.cumsum() - 1
        x, joined = x.repeat(copies), np.ones(copies.sum(), bool)
        x[ends[copies == 2]] += 2 * (high - low) / _COLUMNS
        joined[ends[last]] = False
        curve.setData(x, y.repeat(copies), connect=joined)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        clicked = (
            event.button() == Qt.MouseButton.LeftButton
            and (event.position() - self._pressed).manhattanLength() < 4
        )
        if clicked and self._viewer.place and self._viewer.frames > 1:
            self._follow()
            at = self.view.mapSceneToView(self.mapToScene(event.position().toPoint()))
            width, height = self.view.viewPixelSize()
            distances = np.hypot((self._x - at.x()) / width, (self._y - at.y()) / height)
            if distances.min(initial=np.inf) < _REACH_PX:
                self._model.select(self._faces[distances.argmin()])
            else:
                self._viewer.step(round(at.x()) - self._viewer.place.frame)

    def _table(self) -> pd.DataFrame:
        ranking = self._shown[0]
        columns = ["source", "track", "frame", "time_s", "fnmr", "fnmr_low", "fnmr_high", "status"]
        return ranking.faces.table(self._faces, columns) if ranking else pd.DataFrame()
