"""The quality-performance heatmap, with contours and with hatching where nothing was calibrated."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import contourpy
import numpy as np
import pandas as pd
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPainterPath

from qualipred.performance.counts import Rate, percent
from qualipred.performance.profile import RATE_COLUMNS, Prediction, Profile
from qualipred.performance.surface import Surface
from qualipred.performance.wording import missed
from qualipred.quality.features import Feature
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets.controls import Choice
from qualipred_gui.widgets.plot import Plot, log_rate, rate_ticks, tick_percent
from qualipred_gui.words import feature_axis, feature_name, feature_value, one_in

Levels = tuple[float, float]

_BRIGHT_IS_GOOD = pg.ColorMap(None, pg.colormap.get("viridis").getLookupTable(nPts=64)[::-1])
_DIVERGING = pg.ColorMap(None, ["#2166ac", "#92c5de", "#f7f7f7", "#fdb863", "#b35806"])


def log_levels(surfaces: Iterable[Surface], rate: Rate, besides: Sequence[float] = ()) -> Levels:
    """One scale for all of them, from the lowest rate to the highest in half decades."""
    mapped = (each.prediction.of(rate)[0][~each.prediction.outside_range] for each in surfaces)
    logs = log_rate(np.concatenate([besides, *mapped]))
    if not len(logs):
        return -2, 0
    high = math.ceil(2 * logs.max()) / 2
    return min(math.floor(2 * logs.min()) / 2, high - 1), high


def rate_words(cell: Prediction, rate: Rate) -> str:
    value, low, high = map(float, cell.of(rate))
    if rate == "fnmr" or cell.outside_range:
        return missed(value, low, high, bool(cell.outside_range))
    return (
        f"False match {one_in(value)} ({tick_percent(float(f'{low:.1g}'))}–{percent(float(f'{high:.1g}'))})"
    )


def rate_choice() -> Choice:
    return Choice(
        "What the colours show", [("Missed match (FNMR)", "fnmr"), ("False match (FMR)", "fmr")], 13
    )


def offer_axes(x: Choice, y: Choice, features: Iterable[Feature]) -> None:
    entries = [(feature_name(feature), feature.name) for feature in features]
    names = [name for _, name in entries]
    x.offer(entries, "yaw")
    others = [
        name for name in ("resolution_px", "light_azimuth", *names) if name in names and name != x.value
    ]
    y.offer(entries, others[0] if others else None)
    if x.value == y.value and others:
        y.show_value(others[0])


def feature_of(profile: Profile, name: str) -> Feature:
    return profile.features[profile.feature_names.index(name)]


class _SmoothImage(pg.ImageItem):
    def paint(self, painter: QPainter, *rest: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *rest)


class _Hatching(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.path = QPainterPath()

    def cover(self, rings: list[NDArray]) -> None:
        self.prepareGeometryChange()
        self.path = QPainterPath()
        for ring in rings:
            self.path.addPath(pg.arrayToQPath(*ring.T))
        self.update()

    def boundingRect(self) -> QRectF:
        return self.path.boundingRect()

    def paint(self, painter: QPainter, *rest: Any) -> None:
        # A pattern would be stretched with the axes, so it is drawn in the screen's own pixels.
        path = painter.transform().map(self.path)
        painter.resetTransform()
        veil = QColor(theme.colours.window)
        veil.setAlpha(205)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(path, veil)
        painter.fillPath(path, QBrush(QColor(theme.colours.muted), Qt.BrushStyle.BDiagPattern))


class SurfacePlot(Plot):
    pointed = Signal(object)
    """The mouse's place in feature units, or None. At most 30 times a second."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.surface: Surface | None = None
        self.features = (Feature("x"), Feature("y"))
        self.rate: Rate = "fnmr"
        self.image = _SmoothImage()
        self.contours = pg.PlotCurveItem(pen=pg.mkPen(255, 255, 255, 110), connect="finite")
        self.hatching = _Hatching()
        for item in (self.image, self.contours, self.hatching):
            self.view.addItem(item, ignoreBounds=True)
        self.bar = pg.ColorBarItem(width=10, interactive=False, colorMap=_BRIGHT_IS_GOOD, colorMapMenu=False)
        self.own_menu(self.bar)
        self.bar.setImageItem(self.image, insert_in=self.item)
        self.bar.axis.setWidth(44)
        self.bar.axis.setStyle(hideOverlappingLabels=False)
        self.item.layout.setContentsMargins(0, 8, 0, 3)
        self.table = self._table
        self._proxy = pg.SignalProxy(self.scene().sigMouseMoved, rateLimit=30, slot=self._mouse_moved)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        self.bar.axis.setTextPen(theme.colours.muted)
        for side in ("left", "top", "bottom", "right"):
            self.bar.getAxis(side).setPen(theme.colours.line)

    def show_surface(
        self, surface: Surface, features: tuple[Feature, Feature], rate: Rate, levels: Levels
    ) -> None:
        self.surface, self.features, self.rate = surface, features, rate
        ticks = {math.log10(tick): tick_percent(tick) for tick in rate_ticks(*levels)}
        self.bar.setColorMap(_BRIGHT_IS_GOOD)
        self._draw(
            surface, log_rate(surface.prediction.of(rate)[0]), surface.prediction.outside_range, levels, ticks
        )

    def show_difference(
        self, first: Surface, second: Surface, features: tuple[Feature, Feature], rate: Rate
    ) -> None:
        """``second`` less ``first``, in percentage points."""
        self.surface, self.features = None, features
        points = 100 * (second.prediction.of(rate)[0] - first.prediction.of(rate)[0])
        outside = first.prediction.outside_range | second.prediction.outside_range
        reach = float(f"{1.05 * np.abs(points[~outside]).max(initial=1e-4):.2g}")
        ticks = {tick: f"{tick:+.2g}" if tick else "0" for tick in np.linspace(-reach, reach, 5)}
        self.bar.setColorMap(_DIVERGING)
        self._draw(first, points, outside, (-reach, reach), ticks)
        self.table = lambda: self._grid(first).assign(
            difference=points.ravel() / 100, outside_range=outside.ravel()
        )

    def _draw(
        self, grid: Surface, values: NDArray, outside: NDArray, levels: Levels, ticks: dict[float, str]
    ) -> None:
        xs, ys = grid.x, grid.y
        step_x, step_y = xs[1] - xs[0], ys[1] - ys[0]
        self.image.setImage(values, levels=levels)
        # Each value belongs at the centre of its pixel.
        self.image.setRect(xs[0] - step_x / 2, ys[0] - step_y / 2, step_x * len(xs), step_y * len(ys))
        self.view.setRange(xRange=(xs[0], xs[-1]), yRange=(ys[0], ys[-1]), padding=0)
        self.bar.setLevels(levels)
        self.bar.axis.setTicks([list(ticks.items())])
        lines = contourpy.contour_generator(
            xs, ys, np.ma.array(values, mask=outside), line_type="ChunkCombinedNan"
        )
        parts = [part for tick in ticks for part in lines.lines(tick)[0] if part is not None]
        joined = np.vstack([np.vstack([part, [np.nan, np.nan]]) for part in parts] or [np.empty((0, 2))])
        self.contours.setData(*joined.T, connect="finite")
        areas = contourpy.contour_generator(xs, ys, outside.astype(float), fill_type="OuterOffset").filled(
            0.5, 2
        )
        self.hatching.cover(
            [ring for points, ends in zip(*areas, strict=True) for ring in np.split(points, ends[1:-1])]
        )
        for side, feature in zip(("bottom", "left"), self.features, strict=True):
            self.name_axis(side, feature_axis(feature))

    def place_of(self, position: QPointF) -> QPointF | None:
        """The place in feature units of a point in the widget's pixels."""
        point = self.mapToScene(position.toPoint())
        return self.view.mapSceneToView(point) if self.view.sceneBoundingRect().contains(point) else None

    def _mouse_moved(self, arguments: tuple[QPointF]) -> None:
        self.pointed.emit(self.place_of(QPointF(self.mapFromScene(arguments[0]))))

    def leaveEvent(self, event: QMouseEvent) -> None:
        super().leaveEvent(event)
        self._proxy.flush()
        self.pointed.emit(None)

    def read_out(self, place: QPointF) -> tuple[str, str]:
        """The rate with its interval in the nearest cell, and where that is."""
        if self.surface is None:
            return "", ""
        across, up = (
            int(np.abs(axis - at).argmin())
            for axis, at in zip((self.surface.x, self.surface.y), (place.x(), place.y()), strict=True)
        )
        where = ", ".join(
            f"{feature_name(feature)} {feature_value(feature, value)}"
            for feature, value in zip(
                self.features, (self.surface.x[across], self.surface.y[up]), strict=True
            )
        )
        return rate_words(self.surface.prediction[up, across], self.rate), where

    def _grid(self, surface: Surface) -> pd.DataFrame:
        grids = np.meshgrid(surface.x, surface.y)
        return pd.DataFrame(
            {feature.name: grid.ravel() for feature, grid in zip(self.features, grids, strict=True)}
        )

    def _table(self) -> pd.DataFrame:
        if self.surface is None:
            return pd.DataFrame()
        columns = {
            name: getattr(self.surface.prediction, name).ravel() for name in (*RATE_COLUMNS, "outside_range")
        }
        return self._grid(self.surface).assign(**columns)
