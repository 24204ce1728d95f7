"""What the window needs from each of its three workspaces."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from qualipred_gui.session import Session

Entries = list[QAction | QMenu | None]
"""``None`` is a separator."""


class Workspace(QWidget):
    titled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("workspace")
        self.session = session
        self.title = ""
        self.summary = ""
        """One line for the status bar."""
        self.toolbar = QWidget()
        """Shown beside the workspace tabs."""
        self.menus: dict[str, Entries] = {}

    def open_paths(self, paths: list[Path]) -> None:
        """Take what was dropped on the window or named on the command line."""
        raise NotImplementedError

    def split(self, name: str, parts: dict[QWidget, int], grow: QWidget, vertical: bool = False) -> QSplitter:
        """A splitter that is remembered, from widgets and their first sizes."""
        splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
        splitter.setObjectName(name)
        for number, part in enumerate(parts):
            splitter.addWidget(part)
            splitter.setStretchFactor(number, 3 if part is grow else 1)
        splitter.setSizes(list(parts.values()))
        splitter.setChildrenCollapsible(False)
        splitter.setHandleWidth(6)
        if isinstance(stored := self.session.settings.value(f"layout/{name}"), QByteArray):
            splitter.restoreState(stored)
        splitter.splitterMoved.connect(
            lambda: self.session.settings.setValue(f"layout/{name}", splitter.saveState())
        )
        return splitter

    def set_title(self, title: str, summary: str) -> None:
        self.title, self.summary = title, summary
        self.titled.emit()

    def finish(self) -> None:
        """Save what is still being typed. The window is about to close."""

    def release(self) -> None:
        """Close files. Every job has ended by now."""
