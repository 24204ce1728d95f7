"""Labels, buttons, actions and layouts in the window's style. Users' text always stays plain text."""

import html
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from qualipred.shipped import resource
from qualipred_gui.theme import icon, theme

Part = QWidget | QLayout | None
"""``None`` is stretchable space."""


def tip(text: str) -> str:
    """A tooltip that wraps and shows ``text`` literally; Qt would take some file names for markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    widget.setProperty(name, value)
    widget.style().polish(widget)
    widget.update()


class Line(QLabel):
    """One line that shortens itself rather than widen the window."""

    def __init__(self, role: str = "", text: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.explanation = ""
        self.cut = Qt.TextElideMode.ElideMiddle
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(tip(self.explanation or self.text()))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), self.cut, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


class Action(QAction):
    """A command, whose icon follows the theme."""

    def __init__(
        self,
        parent: QObject,
        text: str,
        call: Callable[[], object] | None,
        keys: str | QKeySequence.StandardKey = "",
        glyph: str = "",
        checkable: bool = False,
    ) -> None:
        super().__init__(text, parent, checkable=checkable)
        self._glyph = glyph
        self.setShortcut(QKeySequence(keys))
        self.setIconVisibleInMenu(False)
        if keys:
            self.setToolTip(f"{self.iconText()} ({self.shortcut().toString()})")
        if call:
            self.triggered.connect(lambda: call())
        if glyph:
            theme.changed.connect(self._redraw)
            self._redraw()

    def _redraw(self) -> None:
        self.setIcon(icon(self._glyph))

    def set_glyph(self, glyph: str) -> None:
        self._glyph = glyph
        self._redraw()


def fill_menu(menu: QMenu, entries: Iterable[QAction | QMenu | None]) -> QMenu:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)
    return menu


def tool(action: QAction, text: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(QSize(18, 18))
    widget.setAccessibleName(action.iconText())
    if text:
        action.setIconText(text)
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.setDefaultAction(action)
    return widget


def menu_tool(action: QAction, entries: Iterable[QAction | None]) -> QToolButton:
    """``action`` only names the button, which opens a menu."""
    widget = tool(action)
    widget.setMenu(fill_menu(QMenu(widget), entries))
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def button(text: str, call: QAction | QMenu | Callable[[], object], primary: bool = False) -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setProperty("primary", primary)
    if isinstance(call, QMenu):
        widget.setMenu(call)
        widget.setProperty("opens", True)
    elif isinstance(call, QAction):
        widget.clicked.connect(call.trigger)
        widget.setEnabled(call.isEnabled())
        call.enabledChanged.connect(widget.setEnabled)
    else:
        widget.clicked.connect(lambda: call())
    return widget


class _Roomy(QStyledItemDelegate):
    def sizeHint(self, *place: Any) -> QSize:
        return super().sizeHint(*place) + QSize(0, 8)


class Choice(QComboBox):
    """A list of (words, value)."""

    def __init__(self, name: str, entries: Iterable[tuple[str, Any]] = (), letters: int = 0) -> None:
        super().__init__(maxVisibleItems=20)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self._values: list[Any] = []
        self.setItemDelegate(_Roomy(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        if letters:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(letters)
        self.offer(entries)

    def offer(self, entries: Iterable[tuple[str, Any]], default: Any = None) -> None:
        """Replace the entries without a signal, keeping the chosen value if it is still there."""
        kept = self.value
        pairs = list(entries)
        if pairs == list(zip(map(self.itemText, range(self.count())), self._values, strict=True)):
            return
        self._values = [value for _, value in pairs]
        with QSignalBlocker(self):
            self.clear()
            self.addItems([words for words, _ in pairs])
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        self.show_value(default)
        if kept is not None:
            self.show_value(kept)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def show_value(self, value: Any) -> None:
        if value in self._values:
            with QSignalBlocker(self):
                self.setCurrentIndex(self._values.index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Words that do not fit end in an ellipsis, where Qt would cut them in the middle of a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box = QStyle.ComplexControl.CC_ComboBox
        field = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, field.width()
        )
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


def _fill(layout: QBoxLayout, parts: Iterable[Part], grow: Part, margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, grow: Part = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, grow, margin, spacing)


def column(*parts: Part, grow: Part = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, grow, margin, spacing)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setObjectName("page")
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(holder(layout))
    return area


class Panel(QFrame):
    def __init__(self, layout: QLayout | None = None) -> None:
        super().__init__()
        self.setObjectName("panel")
        if layout:
            self.setLayout(layout)


def titled(title: str | QWidget, body: QWidget, *tools: QWidget) -> Panel:
    heading = Line("heading", title) if isinstance(title, str) else title
    return Panel(column(row(heading, *tools, grow=heading), body, grow=body, margin=8, spacing=2))


def empty_state(title: str, advice: str, *buttons: QWidget, below: QLayout | None = None) -> Panel:
    """What a workspace shows before it has anything: what it is for, and what to do next."""
    words = label(title, "title"), label(advice, "muted", wrap=True)
    for each in words:
        each.setAlignment(Qt.AlignmentFlag.AlignCenter)
    words[1].setFixedWidth(520)
    middle = column(words[0], row(None, words[1], None), row(None, *buttons, None, spacing=10), spacing=18)
    if below is not None:
        middle.addSpacing(12)
        middle.addLayout(below)
    emblem = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
    emblem.setPixmap(QIcon(str(resource("icons/qualipred.svg"))).pixmap(64, 64))
    return Panel(column(None, emblem, middle, None, margin=24, spacing=14))
