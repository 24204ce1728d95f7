"""Lines with a legend, told apart by colour and by symbol or dash."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from qualipred_gui.session import Session
from qualipred_gui.theme import SERIES, theme
from qualipred_gui.widgets.plot import Plot, log_rate, tick_percent

Scale = Literal["number", "rate", "log rate"]
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_SYMBOLS = ("o", "s", "t1", "d", "t", "+", "x", "star", "p", "h")


@dataclass(frozen=True)
class Series:
    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: Literal["line", "dashed", "dotted", "points", "both"] = "both"
    """An interval is drawn as a band round a line, and as bars through points."""
    colour: int | None = None
    listed: bool = True


class _Legend(pg.LegendItem):
    """A legend that only the chart's layout places."""

    def __init__(self) -> None:
        super().__init__(verticalSpacing=-4, frame=False)
        # It grows with the rest of a saved picture.
        self.setFlag(self.GraphicsItemFlag.ItemIgnoresTransformations, False)

    def updateSize(self) -> None:
        """pyqtgraph's moves it to the chart's corner at each change, where it may be painted and left."""


class Chart(Plot):
    def __init__(
        self,
        session: Session,
        name: str,
        x: tuple[str, Scale],
        y: tuple[str, Scale],
    ) -> None:
        super().__init__(session, name)
        self.series: Sequence[Series] = ()
        self._names, self._scales = (x[0], y[0]), (x[1], y[1])
        for side, (words, scale) in (("bottom", x), ("left", y)):
            self.name_axis(side, words)
            self.axes[side].log_rates = scale == "log rate"
            self.axes[side].words = (
                (lambda value: tick_percent(round(value, 9) + 0)) if scale == "rate" else None
            )
        self.legend = self.item.legend = _Legend()
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        # Beside the plot, where it can hide no line.
        self.item.layout.addItem(self.legend, 2, 3, Qt.AlignmentFlag.AlignTop)
        self.item.layout.setContentsMargins(0, 8, 0, 3)
        self.legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.table = self._table

    def recolour(self) -> None:
        super().recolour()
        self.show_series(self.series)

    def _scaled(self, values: ArrayLike, axis: int) -> np.ndarray:
        return log_rate(values) if self._scales[axis] == "log rate" else np.asarray(values, float)

    def show_series(self, series: Sequence[Series]) -> None:
        self.series = series
        self.item.clear()
        self.legend.setLabelTextColor(theme.colours.text)
        for number, each in enumerate(series):
            number = number if each.colour is None else each.colour
            colour = QColor(SERIES[number % len(SERIES)])
            if number % len(SERIES) == 0:
                colour = QColor(theme.colours.accent)
            x, y = self._scaled(each.x, 0), self._scaled(each.y, 1)
            if each.low is not None and each.high is not None:
                low, high = self._scaled(each.low, 1), self._scaled(each.high, 1)
                if each.style == "points":
                    self.item.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=colour))
                else:
                    wash = QColor(colour)
                    wash.setAlpha(50)
                    self.item.addItem(
                        pg.FillBetweenItem(pg.PlotCurveItem(x, low), pg.PlotCurveItem(x, high), wash)
                    )
            dash = _DASHES.get(each.style, Qt.PenStyle.SolidLine)
            self.item.plot(
                x,
                y,
                name=html.escape(each.name) if each.listed else None,
                connect="finite",
                pen=None if each.style == "points" else pg.mkPen(colour, width=1.8, style=dash),
                symbol=_SYMBOLS[number % len(_SYMBOLS)] if each.style in ("points", "both") else None,
                symbolSize=7,
                symbolBrush=colour,
                symbolPen=None,
            )
        self.legend.setMaximumSize(self.legend.layout.effectiveSizeHint(Qt.SizeHint.PreferredSize))
        self.item.layout.activate()
        self.view.enableAutoRange()

    def _table(self) -> pd.DataFrame:
        parts = [
            pd.DataFrame(
                {
                    "series": each.name,
                    self._names[0]: each.x,
                    self._names[1]: each.y,
                    "low": each.low,
                    "high": each.high,
                }
            )
            for each in self.series
        ]
        return pd.concat(parts) if parts else pd.DataFrame()
