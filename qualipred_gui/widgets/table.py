"""Small read-only tables of plain text."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from qualipred_gui.widgets.controls import tip


class Table(QTableWidget):
    """Column ``grow`` takes the spare width, and the others fit their text."""

    def __init__(self, name: str, header: Sequence[str] = (), grow: int | None = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self._grow = grow
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.set_header(header)

    def set_header(self, header: Sequence[str]) -> None:
        self.setColumnCount(len(header))
        self.setHorizontalHeaderLabels(header)
        if self._grow is not None and header:
            self.horizontalHeader().setSectionResizeMode(self._grow, QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Iterable[Sequence[str]], colours: Sequence[str | None] = ()) -> None:
        rows = list(rows)
        self.setRowCount(len(rows))
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(tip(text))
                if colours and (colour := colours[number]):
                    item.setForeground(QColor(colour))
                self.setItem(number, place, item)
        for place in range(self.columnCount()):
            if place != self._grow:
                self.setColumnWidth(
                    place,
                    min(
                        max(self.sizeHintForColumn(place), self.horizontalHeader().sectionSizeHint(place))
                        + 8,
                        260,
                    ),
                )
