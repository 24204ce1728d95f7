"""Cards as tiles in rows, for looking through many faces from the keyboard."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from qualipred_gui.theme import theme
from qualipred_gui.widgets.cards import Card, Index, paint_advice, paint_picture
from qualipred_gui.widgets.controls import tip
from qualipred_gui.widgets.grades import paint_badge

_ROOT = QModelIndex()
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class _Tiles(QAbstractTableModel):
    def __init__(self, grid: CardGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else -(-self._grid.count // self._grid.columns)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return self._grid.columns

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if (number := self._grid.number_at(index)) is None:
            return None
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(self._grid.card(number).tooltip)
        return self._grid.card(number).spoken if role == Qt.ItemDataRole.AccessibleTextRole else None


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: CardGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, colours, metrics = self._grid, theme.colours, option.fontMetrics
        if (number := grid.number_at(index)) is None:
            return
        card, area = grid.card(number), option.rect.adjusted(6, 6, -6, -6)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if grid.is_chosen(number):
            painter.setPen(QPen(QColor(colours.accent), 3 if number == grid.current else 1))
            painter.setBrush(QColor(colours.chosen))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(2, 2, -2, -2), 6, 6)
        paint_picture(painter, card, QRect(area.left(), area.top(), area.width(), area.width()))
        line = QRect(area.left(), area.top() + area.width() + 3, area.width(), metrics.height() + 2)
        if card.grade:
            paint_badge(painter, option.font, card.grade, line)
            line.translate(0, line.height())
        for place, text in enumerate((card.title, *card.lines)):
            painter.setPen(QColor(colours.muted if place or card.faded else colours.text))
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
            line.translate(0, metrics.height())
        painter.restore()


class CardGrid(QTableView):
    """Tiles are numbered in reading order, and Shift chooses a run of them, not a table's rectangle."""

    picked = Signal(int)
    opened = Signal(int)

    def __init__(self, name: str, card: Callable[[int], Card]) -> None:
        super().__init__()
        self.card, self.advice = card, ""
        self.count, self.columns, self.tile_px = 0, 1, 128
        self.current = self._anchor = 0
        self._others: set[int] = set()
        """Chosen with Ctrl, besides the run from the anchor to the current tile."""
        self._model = _Tiles(self)
        self.setModel(self._model)
        self.setItemDelegate(_TilePainter(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def number_at(self, index: Index) -> int | None:
        number = index.row() * self.columns + index.column()
        return number if index.isValid() and number < self.count else None

    def index_of(self, number: int) -> QModelIndex:
        return self._model.index(*divmod(number, self.columns))

    def set_count(self, count: int) -> None:
        self._others.clear()
        self.current = self._anchor = max(min(self.current, count - 1), 0)
        self._lay_out(count)

    def resize_tiles(self, factor: float) -> None:
        self.tile_px = min(max(round(self.tile_px * factor), 112), 320)
        self._lay_out(self.count)
        self.scrollTo(self.index_of(self.current))

    def _lay_out(self, count: int) -> None:
        position, columns = self.verticalScrollBar().value(), max(self.viewport().width() // self.tile_px, 1)
        if (count, columns) != (self.count, self.columns):
            self._model.beginResetModel()
            self.count, self.columns = count, columns
            self._model.endResetModel()
        width = self.viewport().width() // columns
        self.horizontalHeader().setDefaultSectionSize(width)
        self.verticalHeader().setDefaultSectionSize(width + 3 * self.fontMetrics().height() + 6)
        self.updateGeometries()
        self.verticalScrollBar().setSingleStep(width // 3)
        self.verticalScrollBar().setValue(position)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out(self.count)

    def is_chosen(self, number: int) -> bool:
        return (
            min(self._anchor, self.current) <= number <= max(self._anchor, self.current)
            or number in self._others
        )

    def chosen(self) -> list[int]:
        first, last = sorted((self._anchor, self.current))
        return sorted({*range(first, last + 1), *self._others}) if self.count else []

    def show_current(self, number: int, extend: bool = False) -> None:
        self.current = max(min(number, self.count - 1), 0)
        if not extend:
            self._anchor = self.current
            self._others.clear()
        self.setCurrentIndex(self.index_of(self.current))
        self.scrollTo(self.index_of(self.current))
        self.viewport().update()

    def pick(self, number: int, extend: bool = False) -> None:
        if self.count:
            self.show_current(number, extend)
            self.picked.emit(self.current)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = self.columns * max(self.viewport().height() // self.verticalHeader().defaultSectionSize(), 1)
        steps = {
            _Key.Key_Left: -1, _Key.Key_Up: -self.columns, _Key.Key_PageUp: -page, _Key.Key_Home: -self.count,
            _Key.Key_Right: 1, _Key.Key_Down: self.columns, _Key.Key_PageDown: page, _Key.Key_End: self.count,
        }  # fmt: skip
        if (key := _Key(event.key())) in steps:
            self.pick(self.current + steps[key], bool(event.modifiers() & _Modifier.ShiftModifier))
        elif key in (_Key.Key_Return, _Key.Key_Enter) and self.count:
            self.opened.emit(self.current)
        else:
            event.ignore()

    def _under(self, point: QPoint) -> int | None:
        return self.number_at(self.indexAt(point))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        number = self._under(event.position().toPoint())
        if number is None or (event.button() != Qt.MouseButton.LeftButton and self.is_chosen(number)):
            return
        chosen = set(self.chosen()) ^ {number} if event.modifiers() & _Modifier.ControlModifier else set()
        if chosen:
            self._others, self._anchor = chosen, number if number in chosen else max(chosen)
            self.pick(self._anchor, extend=True)
        else:
            self.pick(number, bool(event.modifiers() & _Modifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Dragging chooses nothing."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (number := self._under(event.position().toPoint())) is not None:
            self.opened.emit(number)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            paint_advice(self.viewport(), self.advice)
