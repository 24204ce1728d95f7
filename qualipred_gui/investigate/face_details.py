"""The selected face: its grade and prediction, what holds it back, and how other settings would fare."""

from PySide6.QtWidgets import QLineEdit, QTabWidget

from qualipred.case.decision_ledger import MAX_NOTE_CHARACTERS
from qualipred.case.store import Case, Mark
from qualipred.errors import QualipredError
from qualipred.faces.status import Status
from qualipred.performance.counts import percent
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import Prediction, Profile
from qualipred.performance.wording import caveat, plain_percent
from qualipred.ranking import RankedFaces
from qualipred.screening.grades import Grade, grade_caveat, grade_reasons
from qualipred_gui.investigate.commands import Commands
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.measure_bars import measure_bars
from qualipred_gui.investigate.ranking import Ranking, Row
from qualipred_gui.investigate.recognizer_choice import Entry, recognizer_entries
from qualipred_gui.widgets.bars import Bars
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import (
    Action,
    Line,
    Panel,
    column,
    holder,
    label,
    menu_tool,
    row,
    tip,
    tool,
)
from qualipred_gui.widgets.grades import GradeBadge
from qualipred_gui.widgets.table import Table
from qualipred_gui.words import feature_name, feature_value


class FaceDetails(Panel):
    def __init__(self, investigation: Investigation, commands: Commands) -> None:
        super().__init__()
        self._model, self._flag = investigation, commands.flag
        self._lane = investigation.session.jobs.lane(self)
        self._noted: int | None = None
        self.headline = Line("heading")
        self.grade = GradeBadge()
        self.note = QLineEdit(placeholderText="Add a note", maxLength=MAX_NOTE_CHARACTERS)
        self.note.setAccessibleName("Note on this face")
        self.limits = Table("What holds this face back", ("Held back by", "Now", "Risk if that were ideal"))
        self.advice = label(role="muted", wrap=True)
        self.roc = Chart(
            investigation.session,
            "This face's predicted ROC",
            ("False matches allowed", "log rate"),
            ("Missed", "rate"),
        )
        self.profiles = Table(
            "Every profile's prediction", ("Recognizer", "Grade", "Risk of a missed match"), grow=2
        )
        self.measures = Bars("This face's measures")
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.tabBar().setAccessibleName("About this face")
        pages = {
            "Why": holder(column(self.advice, self.limits, grow=self.limits, margin=4)),
            "Measures": self.measures,
            "Recognizers": self.profiles,
            "Trade-off": holder(
                row(self.roc, column(self.roc.save_button(), None), grow=self.roc, spacing=0)
            ),
        }
        for name, page in pages.items():
            self.tabs.addTab(page, name)
        self.tabs.setTabToolTip(
            3, "The predicted ROC: misses against false matches as the recognizer is made less strict"
        )
        more = menu_tool(
            Action(self, "More for this track", None, glyph="more"),
            [commands.split, commands.merge],
        )
        self.setLayout(
            column(
                row(self.grade, self.headline, grow=self.headline),
                row(tool(commands.flag, "Flag"), tool(commands.name, "Name"), self.note, more, spacing=3),
                self.tabs,
                grow=self.tabs,
                margin=8,
                spacing=4,
            )
        )
        investigation.closing_case.connect(self.keep_note)
        self.note.textEdited.connect(investigation.hold_selection)
        self.note.editingFinished.connect(self.keep_note)
        self.tabs.currentChanged.connect(self._explain)
        investigation.selection_changed.connect(self._follow)
        investigation.decided.connect(self._show_marks)
        investigation.session.library.changed.connect(self._explain)
        self._follow()

    def keep_note(self) -> None:
        face_id, text = self._noted, self.note.text()
        if face_id is not None and self.note.isModified():
            self.note.setModified(False)
            if text != self._model.marks.get(face_id, Mark()).note:
                self._model.decide(lambda case: case.set_note(face_id, text), reranks=False)

    def _show_marks(self) -> None:
        mark = self._model.marks.get(-1 if self._noted is None else self._noted, Mark())
        self._flag.setChecked(mark.flagged)
        if not self.note.isModified():
            self.note.setText(mark.note)

    def _follow(self) -> None:
        face, ranking = self._model.selected, self._model.ranking
        noted = face.id if face and face.is_face else None
        if noted != self._noted:
            self.keep_note()
            self._noted = noted
        self.note.setEnabled(noted is not None)
        self._show_marks()
        self.headline.setText(face.verdict if face else "No face is selected")
        self.headline.explanation = ""
        self.grade.show_grade(face["grade"] if face and face.is_face else "")
        self.grade.setToolTip(tip(grade_caveat(ranking.policy)) if ranking else "")
        if face and ranking and face["status"] == Status.OK:
            rates = "\n".join(
                f"{rate.upper()} {percent(face[rate])}, with a 95% interval of "
                f"{percent(face[rate + '_low'])} to {percent(face[rate + '_high'])}"
                for rate in ("fnmr", "fmr")
            )
            self.headline.explanation = f"{rates}\n\n{caveat(ranking.profile, ranking.fmr)}"
        self._explain()

    def _explain(self) -> None:
        """Only the page on show is worked out."""
        face, ranking, page = self._model.selected, self._model.ranking, self.tabs.currentIndex()
        if (case := self._model.case) is None or face is None or ranking is None or not face.is_face:
            self._show_limits(([], face["message"] if face else ""))
            self.roc.show_series([])
            self.profiles.fill([])
            self.measures.show_bars([])
            return
        entries = recognizer_entries(self._model.session, ranking.offered, ranking.faces.faces.assessor)
        work, show = (
            (lambda: _limits(ranking, face), self._show_limits),
            (lambda: measure_bars(ranking, face), self.measures.show_bars),
            (lambda: _verdicts(case, ranking, face, entries), self.profiles.fill),
            (lambda: _roc(ranking, face), self.roc.show_series),
        )[page]
        self._lane.request(work, lambda result: face is self._model.selected and show(result))

    def _show_limits(self, outcome: tuple[list[tuple[str, ...]], str]) -> None:
        rows, advice = outcome
        self.limits.fill(rows)
        self.limits.horizontalHeader().setVisible(bool(rows))
        self.advice.setText(advice)
        self.advice.setVisible(bool(advice))


def _limits(ranking: Ranking, face: Row) -> tuple[list[tuple[str, ...]], str]:
    reasons = " ".join(grade_reasons(face.values, ranking.policy))
    if face["status"] != Status.OK:
        return [], f"{reasons} Judge it by eye."
    rows: list[tuple[str, ...]] = [
        (
            feature_name(limit.feature),
            feature_value(limit.feature, limit.value),
            f"{plain_percent(limit.fnmr)}%",
        )
        for limit in limiting_factors(ranking.profile, face.quality(ranking.profile), ranking.fmr)
    ]
    if not reasons:
        return rows, "For a machine search, not for comparison by eye."
    return rows, reasons + " Several things would have to improve together." * bool(
        not rows and face["fnmr"] > 0.2
    )


def _verdicts(case: Case, ranking: Ranking, face: Row, entries: list[Entry]) -> list[tuple[str, str, str]]:
    own = ranking.faces.faces[ranking.faces.order[[face.position]]]

    def verdict(profile: Profile) -> tuple[str, str]:
        if ranking.fmr not in profile.points.fmrs:
            return "", "Not calibrated for this setting"
        try:
            theirs = Row(
                face.id,
                0,
                RankedFaces(own, case.against_reference(profile), ranking.fmr, ranking.policy).row(0),
            )
        except QualipredError:
            return "", "Needs a new scan, or other measures"
        grade = Grade(theirs["grade"])
        return f"{grade.symbol} {grade.label}", theirs.verdict.removeprefix("Risk of a missed match ")

    return [(name, *verdict(profile)) for _, name, _, profile in entries]


def _roc(ranking: Ranking, face: Row) -> list[Series]:
    if face["status"] != Status.OK:
        return []
    curve: Prediction = ranking.profile.roc(face.quality(ranking.profile))[0]
    return [
        Series(
            "Predicted",
            ranking.profile.points.fmrs,
            curve.fnmr,
            curve.fnmr_low,
            curve.fnmr_high,
            "line",
            listed=False,
        ),
        Series("Present setting", [ranking.fmr], [face["fnmr"]], style="points", colour=1, listed=False),
    ]
