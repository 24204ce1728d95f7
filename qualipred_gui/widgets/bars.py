"""Measurements as bars, each with its good direction and its limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from qualipred_gui.theme import theme
from qualipred_gui.widgets.controls import tip
from qualipred_gui.widgets.table import Table

_BAR_COLUMN = 1


@dataclass(frozen=True)
class Bar:
    """Places on a bar run from 0 at its left end to 1 at its right."""

    name: str
    value: str
    limit: str
    place: float | None
    best: float | None
    """Where the value would be ideal, which arrows on the bar point to."""
    allowed: tuple[float, float] | None
    passed: bool | None
    binding: bool = True
    """Whether the limit is a rule, rather than a guide."""
    about: str = ""


def _mark(bar: Bar) -> str:
    return "" if bar.passed is not False else " ✕" if bar.binding else " !"


def _ink(bar: Bar) -> str:
    colours = theme.colours
    if bar.passed is None:
        return colours.text
    return colours.good if bar.passed else colours.bad if bar.binding else colours.doubtful


class _BarPainter(QStyledItemDelegate):
    def __init__(self, table: Bars) -> None:
        super().__init__(table)
        self._table = table

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        bar, colours = self._table.bars[index.row()], theme.colours
        middle, left, width = option.rect.center().y() + 1, option.rect.left() + 7, option.rect.width() - 14

        def at(place: float) -> float:
            return left + width * min(max(place, 0), 1)

        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(left, middle - 5, width, 10), QColor(colours.window))
        if bar.allowed:
            start, end = map(at, bar.allowed)
            wash = QColor(colours.good)
            wash.setAlpha(70)
            painter.fillRect(QRectF(start, middle - 5, end - start, 10), wash)
            for place in (each for each in bar.allowed if 0 < each < 1):
                painter.fillRect(QRectF(at(place) - 0.75, middle - 8, 1.5, 16), QColor(colours.text))
        if bar.best is not None:
            painter.setPen(QPen(QColor(colours.muted), 1.1))
            for step in range(6, width, 16):
                x = left + step
                if abs(x - at(bar.best)) > 5:
                    back = -3 if x < at(bar.best) else 3
                    arrow = QPointF(x + back, middle - 3), QPointF(x, middle), QPointF(x + back, middle + 3)
                    painter.drawPolyline(QPolygonF(arrow))
        if bar.place is not None:
            painter.setPen(QPen(QColor(colours.panel), 1.5))
            painter.setBrush(QColor(_ink(bar)))
            painter.drawEllipse(QPointF(at(bar.place), middle), 5.5, 5.5)
        painter.restore()


class Bars(Table):
    def __init__(self, name: str) -> None:
        super().__init__(name, ("Measure", "› › better", "Value", "Limit"), grow=_BAR_COLUMN)
        self.setStyleSheet("QTableView, QHeaderView { font-size: 8pt; }")
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.bars: Sequence[Bar] = ()
        self.setItemDelegateForColumn(_BAR_COLUMN, _BarPainter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.fill(
            [(bar.name, "", bar.value, bar.limit + _mark(bar)) for bar in bars],
            [_ink(bar) if bar.passed is False else None for bar in bars],
        )
        self.setColumnWidth(0, min(self.columnWidth(0), 21 * self.fontMetrics().averageCharWidth()))
        for number, bar in enumerate(bars):
            for place in range(self.columnCount()):
                if cell := self.item(number, place):
                    cell.setToolTip(tip(bar.about))
