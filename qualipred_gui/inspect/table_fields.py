"""Choosing a lab's scores and quality tables, and confirming how their columns were understood."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from qualipred.errors import InputError, QualipredError
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, column, holder, label, row
from qualipred_gui.widgets.numbers import NumberField
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.evaluation.lab_tables import LabTables
    from qualipred.workflows.train import Preview

_PARTS = {
    "probe": "Probe",
    "reference": "Reference",
    "probe_subject": "Probe's subject",
    "reference_subject": "Reference's subject",
    "score": "Score",
}
_COLUMNS_SHOWN = 40


class TableFields:
    """Rows of a form. Each preview appears once its table has been read."""

    def __init__(self, parent: QWidget, session: Session, choose_features: bool) -> None:
        self._session, self._choose_features = session, choose_features
        self.scores, self.quality, self.subjects = (
            dialogs.PathField(name, hint, lambda: dialogs.ask_file(parent, "A table", dialogs.TABLES))
            for name, hint in {
                "Scores": "A row for each comparison, a labelled matrix, or Bob's four columns",
                "Quality": "A row for each image, from Qualipred, OFIQ or any other tool",
                "Subjects": "Or a table that gives each image's subject",
            }.items()
        )
        self.preview = Table("The first row of the scores", grow=None)
        self.preview.setFixedHeight(4 * parent.fontMetrics().height() + 4)
        self.parts = {part: Choice(f"{words} column", letters=8) for part, words in _PARTS.items()}
        mapping = QGridLayout()
        mapping.setContentsMargins(0, 0, 0, 0)
        mapping.setHorizontalSpacing(6)
        mapping.setVerticalSpacing(2)
        for number, (part, words) in enumerate(_PARTS.items()):
            mapping.addWidget(label(words, "muted"), 0, number)
            mapping.addWidget(self.parts[part], 1, number)
        self.direction = Choice(
            "Direction", [("Work out the direction", None), ("Similarities", False), ("Distances", True)]
        )
        self.failure = NumberField("The score of a failed comparison", empty="A failure's score, as −1")
        self.pattern = QLineEdit(placeholderText="A pattern in the names, as ^(\\d+)_")
        self.pattern.setAccessibleName("Subject pattern")
        self.features = QListWidget()
        self.features.setAccessibleName("Features to model")
        self.features.setFixedHeight(6 * parent.fontMetrics().height())
        self.more = QCheckBox("More options: distances, failed comparisons, subjects")
        self._mapping, self._layout = holder(mapping), label(role="muted")
        self._columns = holder(column(self.preview, self._mapping, self._layout))
        self._unusual = holder(row(self.direction, self.failure)), holder(row(self.pattern, self.subjects))
        self.rows = [
            ("Scores", self.scores),
            ("Columns", self._columns),
            (" ", self.more),
            ("Values", self._unusual[0]),
            ("Subjects", self._unusual[1]),
            ("Quality", self.quality),
            ("Features", self.features),
        ]
        self._suggested: list[str] = []

    def attach(self, form: dialogs.Form) -> None:
        self._form, self._lane = form, self._session.jobs.lane(form)
        form.reveal(False, self._columns, *self._unusual, self.features)
        self.more.toggled.connect(lambda wanted: form.reveal(wanted, *self._unusual))
        self.scores.chosen.connect(self._look_at_scores)
        self.quality.chosen.connect(self._look_at_quality)

    def _look(self, path: Path, scores: bool) -> None:
        def work() -> Preview | str:
            from qualipred.workflows.train import preview_quality, preview_scores

            try:
                return preview_scores(path) if scores else preview_quality(path)
            except QualipredError as error:
                return str(error)

        def show(found: Preview | str) -> None:
            self._form.complain(found if isinstance(found, str) else "")
            if not isinstance(found, str):
                (self._show_scores if scores else self._show_quality)(found)

        self._lane.commit(work, show)

    def _look_at_scores(self, path: Path) -> None:
        for choice in self.parts.values():
            choice.offer([])
        self._look(path, True)

    def _look_at_quality(self, path: Path) -> None:
        self.features.clear()
        self._look(path, False)

    def _show_scores(self, found: Preview) -> None:
        columns = found.columns[:_COLUMNS_SHOWN]
        self.preview.set_header(columns)
        self.preview.fill([found.first_row[: len(columns)]])
        for part, choice in self.parts.items():
            choice.offer([("(none)", ""), *((name, name) for name in columns)], found.guessed.get(part, ""))
        matrix = found.format == "matrix"
        self._mapping.setVisible(not matrix)
        self._layout.setText("Read as a matrix, with a row for each probe and a column for each reference.")
        self._layout.setVisible(matrix)
        self._form.reveal(True, self._columns)

    def _show_quality(self, found: Preview) -> None:
        self.features.clear()
        self._suggested = found.features
        for name, example in zip(found.columns[1:], found.first_row[1:], strict=True):
            item = QListWidgetItem(f"{name}   (first row: {example})", self.features)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState.Checked if name in found.features else Qt.CheckState.Unchecked)
        self._form.reveal(self._choose_features, self.features)

    def chosen_features(self) -> tuple[str, ...]:
        """Empty if left as suggested. The choice is then the method's own: the paper's takes fewer."""
        items = [self.features.item(number) for number in range(self.features.count())]
        ticked = [
            item.data(Qt.ItemDataRole.UserRole)
            for item in items
            if item.checkState() == Qt.CheckState.Checked
        ]
        if items and not ticked:
            raise InputError("Tick at least one feature.")
        return () if not items or set(ticked) == set(self._suggested) else tuple(ticked)

    def tables(self) -> LabTables:
        from qualipred.evaluation.lab_tables import LabTables
        from qualipred.tables.scores import ScoreOptions

        options = ScoreOptions(
            columns={part: choice.value for part, choice in self.parts.items() if choice.value},
            distances=self.direction.value,
            failure_values=() if (failure := self.failure.value()) is None else (failure,),
            subject_pattern=self.pattern.text().strip() or None,
            subjects=self.subjects.path,
        )
        return LabTables(self.scores.existing(), self.quality.existing(), options)
