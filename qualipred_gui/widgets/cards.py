"""A list of picture cards that costs the same with twenty rows or a million."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from qualipred_gui.theme import icon, theme
from qualipred_gui.widgets.controls import tip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_OPENER_PX = 30


@dataclass(frozen=True)
class Card:
    title: str
    lines: tuple[str, ...]
    picture: QImage | None = None
    badge: str = ""
    glyphs: tuple[str, ...] = ()
    colour: str | None = None
    """Of the title, which says in words what the colour says."""
    opens: bool = False
    tooltip: str = ""


class _Model(QAbstractTableModel):
    def __init__(self, parent: "CardList") -> None:
        super().__init__(parent)
        self.count = 0
        self._card = parent.card

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(self._card(index.row()).tooltip)
        if role == Qt.ItemDataRole.AccessibleTextRole:
            card = self._card(index.row())
            return ". ".join(filter(None, (card.badge, card.title, *card.lines, *card.glyphs)))
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, parent: "CardList") -> None:
        super().__init__(parent)
        self._card = parent.card

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, colours = self._card(index.row()), theme.colours
        area = option.rect.adjusted(1, 1, -1, -1)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(option.rect, QColor(colours.panel))
        if option.state & QStyle.StateFlag.State_Selected:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(colours.accent if focused else colours.chosen))
            painter.setBrush(QColor(colours.chosen))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        frame = QRect(area.left() + 4, area.top() + 4, area.height() - 8, area.height() - 8)
        painter.fillRect(frame, QColor(colours.window))
        if card.picture is not None:
            place = QRect(
                frame.topLeft(), card.picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            place.moveCenter(frame.center())
            painter.drawImage(place, card.picture)
        height = option.fontMetrics.height()
        if card.badge:
            badge = QRect(
                frame.left(), frame.top(), option.fontMetrics.horizontalAdvance(card.badge) + 8, height
            )
            painter.fillRect(badge, QColor(0, 0, 0, 170))
            painter.setPen(QColor("white"))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, card.badge)
        for number, glyph in enumerate(card.glyphs):
            spot = QRect(frame.right() - 19 - 21 * number, frame.bottom() - 19, 20, 20)
            painter.fillRect(spot, QColor(colours.accent))
            icon(glyph, colours.on_accent).paint(painter, spot.adjusted(2, 2, -2, -2))
        if card.opens:
            icon("open", colours.muted).paint(
                painter, QRect(area.right() - 20, area.center().y() - 8, 16, 16)
            )
        left = frame.right() + 10
        top = area.center().y() - (height + 3) * (1 + len(card.lines)) // 2 + 2
        for number, text in enumerate((card.title, *card.lines)):
            width = area.right() - left - (20 if card.opens and number else 2)
            font = QFont(option.font)
            font.setWeight(QFont.Weight.Normal if number else QFont.Weight.DemiBold)
            # A title that just misses is set smaller, rather than lose the end of its interval.
            if not number and 0.85 < (room := width / (QFontMetrics(font).horizontalAdvance(text) + 1)) < 1:
                font.setPointSizeF(0.96 * room * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor(colours.muted if number else card.colour or colours.text))
            text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, width)
            painter.drawText(
                QRect(left, top + number * (height + 3), width, height), Qt.TextFlag.TextSingleLine, text
            )
        painter.restore()


class CardList(QTableView):
    """A one-column table, since a list view would ask Python about every row whenever the rows change."""

    picked = Signal(int)
    """The user moved to a row."""
    opened = Signal(int)
    backed = Signal()

    def __init__(self, name: str, card: Callable[[int], Card]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.card = card
        self.advice = ""
        self._quiet = False
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(26)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(max(82, 4 * self.fontMetrics().height() + 12))
        self.doubleClicked.connect(lambda index: self.opened.emit(index.row()))
        self.selectionModel().currentChanged.connect(self._moved)

    @property
    def count(self) -> int:
        return self._model.count

    def set_count(self, count: int) -> None:
        position = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.count = count
        self._model.endResetModel()
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)

    def show_current(self, number: int | None, scroll: bool = True) -> None:
        """Follow a selection that was made elsewhere."""
        if number == self.currentIndex().row():
            return
        self._quiet = True
        self.setAutoScroll(scroll)
        index = _ROOT if number is None else self._model.index(number, 0)
        self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.ClearAndSelect)
        self.setAutoScroll(True)
        self._quiet = False

    def chosen(self) -> list[int]:
        ranges = self.selectionModel().selection()
        return sorted({n for part in ranges.toList() for n in range(part.top(), part.bottom() + 1)})

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid() and not self._quiet:
            self.picked.emit(index.row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number = self.currentIndex().row()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Right) and number >= 0:
            self.opened.emit(number)
        elif event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Left):
            self.backed.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and self.count:
            self.setCurrentIndex(
                self._model.index(0 if event.key() == Qt.Key.Key_Home else self.count - 1, 0)
            )
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Letters are shortcuts here; Qt's search would visit every row."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        before = self.currentIndex().row()
        super().mousePressEvent(event)
        # The card may be current only because another frame of its track is selected.
        if event.button() == Qt.MouseButton.LeftButton and 0 <= before == self.rowAt(
            int(event.position().y())
        ):
            self.picked.emit(before)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        number = self.rowAt(int(event.position().y()))
        on_opener = event.position().x() > self.viewport().width() - _OPENER_PX
        if (
            number >= 0
            and on_opener
            and event.button() == Qt.MouseButton.LeftButton
            and self.card(number).opens
        ):
            self.opened.emit(number)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours.muted))
                words = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(20, 0, -20, 0), words, self.advice)
