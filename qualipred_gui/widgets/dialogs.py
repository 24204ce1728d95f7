"""Questions to the user. Forms are window-modal without blocking, so results keep arriving behind them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLayout, QLineEdit, QWidget

from qualipred.errors import QualipredError
from qualipred_gui.widgets.controls import button, column, holder, label, restyle, row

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


def path_field(name: str, ask: Callable[[], Path | None]) -> tuple[QLineEdit, QWidget]:
    """A path that can be typed or browsed for: the text field, and the row that holds it."""
    field = QLineEdit(accessibleName=name)

    def browse() -> None:
        if path := ask():
            field.setText(str(path))
            field.editingFinished.emit()

    chooser = button("Browse…", browse)
    chooser.setAccessibleName(f"Browse for {name.lower()}")
    return field, holder(row(field, chooser))


def typed_path(field: QLineEdit) -> Path | None:
    # Windows' "Copy as path" adds quotes.
    text = field.text().strip().strip('"')
    return Path(text).expanduser() if text else None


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
        super().__init__(parent, windowTitle=title, minimumWidth=width)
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
        body = form_layout(fields)
        self.setLayout(
            column(
                label(advice, "muted", wrap=True),
                body,
                self.problem,
                buttons,
                grow=body,
                margin=16,
                spacing=12,
            )
        )
        self.open()

    def accept(self) -> None:
        try:
            if self._action:
                self._action()
        except QualipredError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            super().accept()
