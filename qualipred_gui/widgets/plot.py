"""A plot in the window's colours, which can be saved as a picture or as data."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QToolButton

from qualipred.errors import InputError
from qualipred.output_kinds import FIGURE, FIGURE_MARK
from qualipred.tables.writing import write_table
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Action, menu_tool

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, exitCleanup=False)

FLOOR = 1e-7
_SAVED_SCALE = 3


def log_rate(rates: ArrayLike) -> NDArray[np.float64]:
    return np.log10(np.maximum(np.asarray(rates, float), FLOOR))


def tick_percent(rate: float) -> str:
    return np.format_float_positional(100 * rate, 3, fractional=False, trim="-") + "%"


def rate_ticks(low: float, high: float, most: int = 7) -> list[float]:
    """Round rates whose logarithms lie between ``low`` and ``high``."""
    ticks: list[float] = []
    for steps, stride in (((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2), ((1,), 4)):
        rates = (step * 10.0**power for power in range(0, -9, -stride) for step in steps)
        ticks = sorted(rate for rate in rates if low - 1e-9 <= math.log10(rate) <= min(high + 1e-9, 0))
        if len(ticks) <= most:
            break
    return ticks


class Axis(pg.AxisItem):
    """Numbers, or whatever ``words`` makes of them; with ``log_rates``, percentages at their logarithms."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=3)
        self.words: Callable[[float], str] | None = None
        self.log_rates = False
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, hideOverlappingLabels=False)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if not self.log_rates:
            return super().tickValues(low, high, size)
        room = size / (24 if self.orientation in ("left", "right") else 52)
        return [(1, [math.log10(rate) for rate in rate_ticks(low, high, max(int(room), 2))])]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.log_rates:
            return [tick_percent(10**value) for value in values]
        if self.words:
            return [self.words(value) for value in values]
        return super().tickStrings(values, scale, spacing)


class Plot(pg.GraphicsView):
    """Whoever fills it also sets ``table``, which gives the numbers behind it."""

    def __init__(self, session: Session, name: str, view: Any = None) -> None:
        super().__init__()
        self.session = session
        self.table: Callable[[], pd.DataFrame] = pd.DataFrame
        self.caption = name
        """Written under a saved picture, which would otherwise not say what it shows."""
        self.axes = {side: Axis(side) for side in ("left", "bottom")}
        self.view = view or pg.ViewBox(enableMenu=False, enableMouse=False)
        self.item = pg.PlotItem(viewBox=self.view, axisItems=self.axes, enableMenu=False)
        self.item.hideButtons()
        self.own_menu(self.item)
        self.item.layout.setContentsMargins(0, 8, 14, 3)
        self.setCentralItem(self.item)
        self.setAccessibleName(name)
        self.setMinimumSize(160, 80)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.save_picture = Action(self, "Save as &picture…", self._save_picture)
        self.save_data = Action(self, "Save as &data…", self._save_data)
        self.addActions([self.save_picture, self.save_data])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        theme.changed.connect(self.recolour)
        Plot.recolour(self)

    def own_menu(self, item: pg.PlotItem) -> None:
        """pyqtgraph builds a menu even when told not to, and leaves it without a parent to delete it."""
        self.destroyed.connect(item.ctrlMenu.deleteLater)

    def recolour(self) -> None:
        self.setBackground(theme.colours.panel)
        for axis in self.axes.values():
            axis.setPen(theme.colours.line)
            axis.setTextPen(theme.colours.muted)

    def name_axis(self, side: str, text: str) -> None:
        # The label is rich text, and feature names can come from a user's table.
        self.axes[side].setLabel(text.replace("&", "&amp;").replace("<", "&lt;"))
        self.axes[side].setTextPen(theme.colours.muted)

    def save_button(self) -> QToolButton:
        named = Action(self, f"Save plot: {self.accessibleName()}", None, glyph="save")
        return menu_tool(named, [self.save_picture, self.save_data])

    def _picture(self) -> QImage:
        wrap = Qt.TextFlag.TextWordWrap
        words = self.fontMetrics().boundingRect(
            8, self.height() + 4, self.width() - 16, 0, wrap, self.caption
        )
        image = QImage(QSize(self.width(), words.bottom() + 10) * _SAVED_SCALE, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.colours.panel))
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.render(painter, QRectF(QPointF(), self.size().toSizeF() * _SAVED_SCALE))
            painter.scale(_SAVED_SCALE, _SAVED_SCALE)
            painter.setFont(self.font())
            painter.setPen(QColor(theme.colours.text))
            painter.drawText(words.adjusted(0, 0, 8, 8), wrap, self.caption)
        return image

    def _save_picture(self) -> None:
        path = dialogs.ask_destination(self, "Save the plot", "plot.png", "PNG picture (*.png)")
        if not path:
            return
        image = self._picture()
        image.setText("Title", FIGURE_MARK)
        FIGURE.check(path)

        def write(temporary: Path) -> None:
            if not image.save(str(temporary)):
                raise InputError(f"Cannot write {path}. Choose a name ending in .png, in your own folder.")

        self.session.save(path, lambda job: FIGURE.write(path, write))

    def _save_data(self) -> None:
        if path := dialogs.ask_destination(self, "Save the plot's data", "plot.csv", dialogs.CSV):
            table, evidence = self.table(), self.session.evidence()
            self.session.save(path, lambda job: write_table(table, path, evidence))
