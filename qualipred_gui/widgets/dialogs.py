"""Questions to the user. Forms are window-modal without blocking, so results keep arriving behind them."""

import os
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLayout, QLineEdit, QWidget

from qualipred.errors import InputError, QualipredError
from qualipred.output import OutputKind
from qualipred_gui.widgets.controls import button, column, label, restyle, row

TABLES = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
CSV = "CSV table (*.csv)"


def ask_files(parent: QWidget, title: str, kinds: str = "All files (*)") -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]


def ask_file(parent: QWidget, title: str, kinds: str = "All files (*)") -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", kinds)[0]
    return Path(name) if name else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_destination(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    # The dialog adds the suffix itself, so that its question about replacing a file is about the right one.
    dialog = QFileDialog(parent, title, "", kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def new_name(place: Path, name: str, suffix: str = "") -> Path:
    """A name that says when it was made, and that nothing has yet."""
    stem = f"{name} {datetime.now():%Y-%m-%d %H.%M}"
    paths = (place / (stem + f" ({number})" * (number > 1) + suffix) for number in count(1))
    return next(path for path in paths if not path.exists())


class PathField(QWidget):
    """A path that can be typed or browsed for."""

    chosen = Signal(Path)

    def __init__(self, name: str, hint: str, ask: Callable[[], Path | None]) -> None:
        super().__init__()
        self.name, self._ask = name, ask
        self.browsed: Path | None = None
        self._announced: Path | None = None
        self.text = QLineEdit(placeholderText=hint)
        self.text.setAccessibleName(name)
        self.text.editingFinished.connect(self._announce)
        chooser = button("Browse…", self._browse)
        chooser.setAccessibleName(f"Browse: {name}")
        self.setLayout(row(self.text, chooser))
        self.setFocusProxy(self.text)

    def _browse(self) -> None:
        if path := self._ask():
            self.browsed = path
            self.set_path(path)

    def set_path(self, path: Path | None) -> None:
        if path:
            self.text.setText(str(path))
            self._announce()

    def _announce(self) -> None:
        if self.path and self.path != self._announced:
            self._announced = self.path
            self.chosen.emit(self.path)

    @property
    def path(self) -> Path | None:
        # Windows' "Copy as path" adds quotes.
        text = self.text.text().strip().strip('"')
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (Path's raises on "~typo")

    def existing(self) -> Path:
        if self.path is None or not self.path.exists():
            raise InputError(f"{self.name}: {self.path} does not exist." if self.path else self._empty)
        return self.path

    @property
    def _empty(self) -> str:
        return f"Fill in “{self.name}”: type a path, or click Browse."


class DestinationField(PathField):
    def __init__(self, name: str, hint: str, suggested: str, kind: OutputKind, kinds: str = CSV) -> None:
        super().__init__(name, hint, lambda: ask_destination(self, name, suggested, kinds))
        self._kind = kind

    def checked(self, inputs: list[Path]) -> Path:
        """Refused before the long work, if it cannot be written or would replace something unasked."""
        if (path := self.path) is None or not path.name:
            raise InputError(self._empty)
        if path.suffix.lower() not in self._kind.suffixes:
            path = path.with_name(path.name + self._kind.suffixes[0])
        self._kind.check(path, inputs)
        # The file dialog has asked about replacing a file, but a typed name has not been through it.
        if path.exists() and path != self.browsed:
            raise InputError(
                f"{path} exists already. Choose another name, or pick it with Browse to replace it."
            )
        return path


def form_layout(fields: Iterable[tuple[str, QWidget | QLayout]]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=10, verticalSpacing=7)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields:
        if name:
            layout.addRow(name, field)
        else:
            layout.addRow(field)
        if name and isinstance(field, QWidget) and not field.accessibleName():
            field.setAccessibleName(name)
    return layout


class Form(QDialog):
    """Fields and one action. If the action raises a ``QualipredError``, the form stays open and says why."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        advice: str,
        fields: Iterable[tuple[str, QWidget | QLayout]],
        verb: str = "",
        action: Callable[[], object] | None = None,
        width: int = 460,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._action = action
        self.problem = label(wrap=True)
        restyle(self.problem, "tone", "bad")
        self.problem.hide()
        kind = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kind.Ok | kind.Cancel if action else kind.Close)
        if action:
            self.confirm = buttons.button(kind.Ok)
            self.confirm.setText(verb)
            self.confirm.setProperty("primary", True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        body = self._body = form_layout(fields)
        parts = label(advice, "muted", wrap=True), body, self.problem, buttons
        self._layout = column(*parts, grow=body, margin=16, spacing=12)
        self.setLayout(self._layout)
        self.open()

    def reveal(self, shown: bool, *fields: QWidget) -> None:
        for field in fields:
            self._body.setRowVisible(field, shown)
        self._refit()

    def complain(self, words: str) -> None:
        self.problem.setText(words)
        self.problem.setVisible(bool(words))
        self._refit()

    def _refit(self) -> None:
        self._layout.activate()
        self.resize(self.width(), self._layout.totalHeightForWidth(self.width()))

    def accept(self) -> None:
        try:
            if self._action:
                self._action()
        except QualipredError as error:
            self.complain(str(error))
        else:
            super().accept()
