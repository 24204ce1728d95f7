"""A list of picture cards that costs the same with twenty rows or a million."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from qualipred.screening.grades import Grade
from qualipred_gui.theme import icon, theme
from qualipred_gui.widgets.controls import tip
from qualipred_gui.widgets.grades import paint_badge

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
    grade: str = ""
    """It stands before the title."""
    faded: bool = False

    @property
    def spoken(self) -> str:
        """What a screen reader says."""
        words = self.badge, self.grade and Grade(self.grade).label, self.title, *self.lines, *self.glyphs
        return ". ".join(filter(None, words))


def paint_picture(painter: QPainter, card: Card, frame: QRect) -> None:
    """The card's picture, with its number in one corner and its marks in another."""
    colours, metrics = theme.colours, painter.fontMetrics()
    painter.fillRect(frame, QColor(colours.window))
    if card.picture is not None:
        place = QRect(
            frame.topLeft(), card.picture.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        place.moveCenter(frame.center())
        painter.setOpacity(0.3 if card.faded else 1)
        painter.drawImage(place, card.picture)
        painter.setOpacity(1)
    if card.badge:
        badge = QRect(frame.left(), frame.top(), metrics.horizontalAdvance(card.badge) + 8, metrics.height())
        painter.fillRect(badge, QColor(0, 0, 0, 170))
        painter.setPen(QColor("white"))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, card.badge)
    for number, glyph in enumerate(card.glyphs):
        spot = QRect(frame.right() - 17 - 19 * number, frame.bottom() - 17, 18, 18)
        painter.fillRect(spot, QColor(colours.accent))
        icon(glyph, colours.on_accent).paint(painter, spot.adjusted(2, 2, -2, -2))


def paint_advice(widget: QWidget, advice: str) -> None:
    """What an empty list says."""
    with QPainter(widget) as painter:
        painter.setPen(QColor(theme.colours.muted))
        words = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(widget.rect().adjusted(20, 0, -20, 0), words, advice)


class _Model(QAbstractTableModel):
    def __init__(self, parent: CardList) -> None:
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
            return self._card(index.row()).spoken
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, parent: CardList) -> None:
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
        paint_picture(painter, card, frame)
        height = option.fontMetrics.height() + 3
        if card.opens:
            icon("open", colours.muted).paint(
                painter, QRect(area.right() - 20, area.center().y() - 8, 16, 16)
            )
        left = frame.right() + 10
        top = area.center().y() - height * (1 + len(card.lines)) // 2 + 1
        for number, text in enumerate((card.title, *card.lines)):
            line = QRect(
                left,
                top + number * height,
                area.right() - left - (20 if card.opens and number else 2),
                height,
            )
            if card.grade and not number:
                line.translate(0, -1)
                line.setLeft(left + paint_badge(painter, option.font, card.grade, line) + 6)
            font = QFont(option.font)
            font.setWeight(QFont.Weight.Normal if number else QFont.Weight.DemiBold)
            # A line that ends in an interval and just misses is set smaller, rather than lose that end.
            room = line.width() / (QFontMetrics(font).horizontalAdvance(text) + 1)
            if text.endswith(")") and 0.85 < room < 1:
                font.setPointSizeF(0.96 * room * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor(colours.muted if number else card.colour or colours.text))
            text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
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
        self.verticalHeader().setDefaultSectionSize(max(88, 4 * self.fontMetrics().height() + 24))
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
            paint_advice(self.viewport(), self.advice)
