"""Guided ways to a new profile: from labelled photos, or from a lab's tables with their columns confirmed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QSpinBox, QWidget

from qualipred.errors import InputError, QualipredError
from qualipred.output import check_output
from qualipred.performance.counts import STANDARD_FMRS, percent
from qualipred.performance.profile import Profile, save_profile
from qualipred_gui.jobs import Job, while_alive
from qualipred_gui.library import PROFILE_FILES
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, label, row
from qualipred_gui.widgets.labelled import LabelledFields
from qualipred_gui.widgets.numbers import NumberField
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.workflows.train import Preview

Made = Callable[[Profile], None]
_PARTS = {
    "probe": "Probe",
    "reference": "Reference",
    "probe_subject": "Probe's subject",
    "reference_subject": "Reference's subject",
    "score": "Score",
}


class _Outcome:
    """The fields that both ways end with, and the job that they both start."""

    def __init__(self, parent: QWidget, session: Session, made: Made) -> None:
        self._session, self._made = session, made
        self.method = Choice(
            "Method", [("Default (recommended)", "default"), ("Dutta et al., as published", "paper")]
        )
        self.fmr = Choice("Operating point", [(f"FMR {percent(fmr)}", fmr) for fmr in STANDARD_FMRS])
        self.fmr.show_value(0.001)
        self.path, path_row = dialogs.path_field(
            "Save as",
            lambda: dialogs.ask_destination(parent, "Save the profile", "profile.json", PROFILE_FILES),
        )
        self.path.setPlaceholderText("The new profile's file, which also names it")
        self.rows = [("Method", row(self.method, self.fmr, None)), ("Save as", path_row)]
        self._confirmed = ""
        self.path.textChanged.connect(self._changed)

    def _changed(self, text: str) -> None:
        # The file dialog has asked about replacing a file, but a typed name has not been through it.
        self._confirmed = "" if self.path.isModified() else text

    def start(self, inputs: list[Path], train: Callable[[str, Job], tuple[Profile, list[str]]]) -> None:
        if (typed := dialogs.typed_path(self.path)) is None:
            raise InputError("Choose where to save the profile.")
        path = typed if typed.suffix.lower() == ".json" else typed.with_name(f"{typed.name}.json")
        check_output(path, inputs)
        if path.exists() and str(path) != self._confirmed:
            raise InputError(
                f"{path} exists already. Choose another name, or pick it with Browse to replace it."
            )

        def work(job: Job) -> list[str]:
            profile, notes = train(path.stem, job)
            save_profile(profile, path, inputs)
            return notes

        def done(notes: list[str]) -> None:
            self._made(self._session.library.add(path))
            self._session.announced.emit(
                " ".join([f"Saved {path}. It can now be chosen in every workspace.", *notes]), bool(notes)
            )

        self._session.jobs.start("Making the profile", work, done)


def from_photos(parent: QWidget, session: Session, made: Made) -> dialogs.Form:
    fields, outcome = LabelledFields(parent, session), _Outcome(parent, session, made)
    copies = QSpinBox(maximum=10, value=2, suffix=" for each photo")

    def start() -> None:
        (folder, recognizer), count = fields.values(), copies.value()
        method, fmr = outcome.method.value, outcome.fmr.value

        def train(name: str, job: Job) -> tuple[Profile, list[str]]:
            from qualipred.performance.training import TrainSettings
            from qualipred.workflows.calibrate import calibrate

            result = calibrate(
                folder,
                recognizer,
                training=TrainSettings(method, fmr),
                copies=count,
                name=name,
                progress=job.progress,
            )
            return result.profile, result.notes

        outcome.start([folder, Path(recognizer)], train)

    advice = (
        "Give each person a subfolder with two photos or more, one of them a good portrait. A hundred "
        "people or more give narrow intervals. Degraded copies teach the profile about CCTV. If you "
        "cancel, the next run goes on from there."
    )
    rows = [*fields.rows, ("CCTV-like copies", copies), *outcome.rows]
    return dialogs.Form(
        parent, "New profile from labelled photos", advice, rows, "Make the profile", start, 600
    )


class FromTables(dialogs.Form):
    """With ``base``, recalibrates that profile on the tables instead."""

    def __init__(self, parent: QWidget, session: Session, made: Made, base: Profile | None = None) -> None:
        self._session, self._base = session, base
        self._outcome = _Outcome(parent, session, made)
        self.scores, scores_row = dialogs.path_field(
            "Scores", lambda: dialogs.ask_file(self, "The recognizer's scores", dialogs.TABLES)
        )
        self.quality, quality_row = dialogs.path_field(
            "Quality", lambda: dialogs.ask_file(self, "The quality values", dialogs.TABLES)
        )
        self.scores.setPlaceholderText("A row for each comparison, a labelled matrix, or Bob's four columns")
        self.quality.setPlaceholderText("A row for each image, from OFIQ or any other tool")
        self.preview = Table("The first row of the scores", grow=None)
        self.preview.setFixedHeight(68)
        self.parts = {part: Choice(f"{words} column", letters=8) for part, words in _PARTS.items()}
        mapping = QGridLayout(verticalSpacing=2)
        for number, (part, words) in enumerate(_PARTS.items()):
            mapping.addWidget(label(words, "muted"), 0, number)
            mapping.addWidget(self.parts[part], 1, number)
        self.direction = Choice(
            "Direction", [("Work out the direction", None), ("Similarities", False), ("Distances", True)]
        )
        self.failure = NumberField("The score of a failed comparison", empty="Failure value, as −1")
        self.pattern = QLineEdit(
            accessibleName="Subject pattern", placeholderText=r"Subject in the names, as ^(\d+)_"
        )
        self.features = QListWidget(accessibleName="Features to model")
        self.features.setFixedHeight(110)
        rows: list = [
            ("Scores", scores_row),
            ("First row", self.preview),
            ("Columns", mapping),
            ("Optional", row(self.direction, self.failure, self.pattern)),
            ("Quality", quality_row),
            *([] if base else [("Features", self.features)]),
            *self._outcome.rows[bool(base) :],
        ]
        self._read = {self.scores: "", self.quality: ""}
        self._lanes = {field: session.jobs.lane() for field in self._read}
        self.scores.editingFinished.connect(lambda: self._look(self.scores))
        self.quality.editingFinished.connect(lambda: self._look(self.quality))
        title = f"Recalibrate {base.name}" if base else "New profile from tables"
        advice = "Choose the two tables, and check that their columns were understood."
        if base:
            advice += " The profile keeps its shape and thresholds, and takes on your level of error."
        super().__init__(parent, title, advice, rows, "Make the profile", self._start, 800)

    def _look(self, field: QLineEdit) -> None:
        path = dialogs.typed_path(field)
        if path is None or self._read[field] == field.text():
            return
        self._read[field] = field.text()

        def work() -> "Preview | str":
            from qualipred.workflows.train import preview_quality, preview_scores

            try:
                return preview_scores(path) if field is self.scores else preview_quality(path)
            except QualipredError as error:
                return str(error)

        def show(found: "Preview | str") -> None:
            self.problem.setVisible(isinstance(found, str))
            if isinstance(found, str):
                self.problem.setText(found)
                self._read[field] = ""
            elif field is self.scores:
                self._show_scores(found)
            else:
                self._show_quality(found)

        self._lanes[field].request(work, while_alive(self, show))

    def _show_scores(self, found: "Preview") -> None:
        columns = found.columns[:40]
        self.preview.set_header(columns)
        self.preview.fill([found.first_row[: len(columns)]])
        for part, choice in self.parts.items():
            choice.offer([("(none)", ""), *((name, name) for name in columns)])
            choice.show_value(found.guessed.get(part, ""))

    def _show_quality(self, found: "Preview") -> None:
        self.features.clear()
        self._suggested = found.features
        for name, example in zip(found.columns[1:], found.first_row[1:], strict=True):
            item = QListWidgetItem(f"{name}   (first row: {example})", self.features)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(Qt.CheckState.Checked if name in found.features else Qt.CheckState.Unchecked)

    def _start(self) -> None:
        scores, quality = dialogs.typed_path(self.scores), dialogs.typed_path(self.quality)
        if scores is None or quality is None:
            raise InputError("Choose both tables: the scores and the quality values.")
        items = [self.features.item(number) for number in range(self.features.count())]
        ticked = [
            item.data(Qt.ItemDataRole.UserRole)
            for item in items
            if item.checkState() == Qt.CheckState.Checked
        ]
        if items and not ticked:
            raise InputError("Tick at least one feature.")
        # Left as suggested, the choice is the method's own: the paper's takes fewer features.
        features = tuple(ticked) if items and set(ticked) != set(self._suggested) else ()
        columns = {part: choice.value for part, choice in self.parts.items() if choice.value}
        failures = () if (failure := self.failure.value()) is None else (failure,)
        distances, pattern = self.direction.value, self.pattern.text().strip() or None
        method, fmr, base = self._outcome.method.value, self._outcome.fmr.value, self._base

        def train(name: str, job: Job) -> tuple[Profile, list[str]]:
            from qualipred.performance.training import TrainSettings
            from qualipred.tables.scores import ScoreOptions
            from qualipred.workflows.lab_tables import LabTables
            from qualipred.workflows.recalibrate import recalibrate_from_tables
            from qualipred.workflows.train import ModelChoices, train_from_tables

            options = ScoreOptions(
                columns=columns, distances=distances, failure_values=failures, subject_pattern=pattern
            )
            tables = LabTables(scores, quality, options)
            if base:
                result = recalibrate_from_tables(base, tables, name, progress=job.progress)
            else:
                result = train_from_tables(
                    tables, ModelChoices(TrainSettings(method, fmr), features), name, progress=job.progress
                )
            return result.profile, [*result.summary, *result.notes]

        self._outcome.start([scores, quality], train)
