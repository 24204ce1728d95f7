"""One photo: its verdict in large letters, its reasons drawn on it, and every check."""

import getpass
from pathlib import Path

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QLineEdit

from qualipred.performance.wording import plain_percent
from qualipred.screening.verdict import Outcome, Verdict
from qualipred_gui.footage import Decoder, Place, Shot
from qualipred_gui.screen.batch import Batch
from qualipred_gui.session import Session
from qualipred_gui.theme import DARK, theme
from qualipred_gui.widgets.controls import Action, Choice, Line, Panel, button, column, label, restyle, row
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.picture import Outline, PictureView
from qualipred_gui.widgets.table import Table

_REASONS_LISTED = 4


def photo_place(verdict: Verdict) -> Place:
    return Place.of_photo(verdict.source, verdict.measurement.sha256)


def fault(failure: Outcome) -> str:
    """The advice without its remedy."""
    return failure.advice.split(":")[0]


def verdict_words(verdict: Verdict) -> str:
    if not verdict.accepted:
        return "✕ Rejected"
    return "✓ Accepted by override" if any(each.waiver for each in verdict.outcomes) else "✓ Accepted"


def _why_accepted(verdict: Verdict) -> list[str]:
    lines = [f"Overridden: {each.check.label} ({each.waiver})" for each in verdict.outcomes if each.waiver]
    lines = lines or ["Nothing needs to change."]
    if verdict.fnmr is not None and verdict.fnmr < 1:
        lines.append(f"The recognizer misses a photo like this {plain_percent(verdict.fnmr)}% of the time.")
    if unchecked := len(verdict.not_checked):
        lines.append(
            f"Not checked: {verdict.not_checked[0]}" + f" and {unchecked - 1} more" * (unchecked > 1) + "."
        )
    return lines


class VerdictView(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._lane, self._decoder = session.jobs.lane(self), Decoder()
        self._verdict: Verdict | None = None
        self.headline, self._name = label(role="verdict"), Line("muted")
        self._name.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.reasons = label(role="large", wrap=True)
        self.reasons.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Room for the usual number of reasons, so that the photo keeps its place from one to the next.
        self.reasons.setMinimumHeight(4 * self.fontMetrics().height())
        self.picture = PictureView("The photo, with its faults marked")
        head = row(self.headline, self._name, grow=self._name, spacing=14)
        self._banner = QFrame()
        self._banner.setObjectName("verdict")
        self._banner.setLayout(column(head, self.reasons, margin=12, spacing=4))
        self.setLayout(column(self._banner, self.picture, grow=self.picture, margin=6))

    def show_verdict(self, verdict: Verdict | None) -> None:
        self._verdict = verdict
        if verdict is None:
            for each in (self.headline, self._name, self.reasons):
                each.clear()
            restyle(self._banner, "tone", "")
            self.picture.show_picture(QImage(), message="The verdict on the selected photo appears here.")
            return
        self.headline.setText(verdict_words(verdict))
        for toned in (self.headline, self._banner):
            restyle(toned, "tone", "good" if verdict.accepted else "bad")
        self._name.setText(Path(verdict.source).name)
        lines = [f"{number}. {reason}" for number, reason in enumerate(verdict.reasons, 1)]
        if lines[_REASONS_LISTED + 1 :]:
            lines[_REASONS_LISTED:] = [f"{len(lines) - _REASONS_LISTED} more are marked on the photo."]
        self.reasons.setText("\n".join(lines or _why_accepted(verdict)))
        self._lane.request(
            lambda: self._decoder.shot(photo_place(verdict)), lambda shot: self._show_photo(verdict, shot)
        )

    def _show_photo(self, verdict: Verdict, shot: Shot) -> None:
        if verdict is not self._verdict:
            return
        regions = verdict.measurement.regions
        marks = [
            Outline(QRectF(*box), f"{number}. {fault(failure)}", DARK.bad, strong=True)
            for number, failure in enumerate(verdict.failures, 1)
            for box in regions.get(failure.check.region) or [(0, 0, shot.image.width(), shot.image.height())]
        ]
        if verdict.accepted:
            marks = [Outline(QRectF(*box), colour=DARK.good, strong=True) for box in regions.get("face", [])]
        self.picture.show_picture(shot.image, marks, shot.problem)


class ChecksView(Panel):
    overriding = Signal()
    """The photo may change its place in the list, and the selection should go with it."""

    def __init__(self, session: Session, batch: Batch) -> None:
        super().__init__()
        self._session, self._batch = session, batch
        self._verdict: Verdict | None = None
        self._outcomes: list[Outcome] = []
        self.table = Table("Checks", ("Check", "Value", "Allowed"))
        self.waive = Action(self, "&Override a check…", self._waive, "Ctrl+K")
        self.table.doubleClicked.connect(lambda: self.waive.trigger())
        self.history = Action(self, "Override &log…", self._history)
        buttons = row(button("Override a check…", self.waive), button("Log…", self.history), None)
        self.setLayout(column(self.table, buttons, grow=self.table, margin=8))
        theme.changed.connect(self._refresh)
        self._refresh()

    def show_verdict(self, verdict: Verdict | None) -> None:
        self._verdict = verdict
        self._refresh()

    def _refresh(self) -> None:
        outcomes = self._verdict.outcomes if self._verdict else ()
        self._outcomes = sorted(outcomes, key=lambda each: (each.passed is None, bool(each.passed)))
        colours = theme.colours
        looks = {False: ("✕", colours.bad), True: ("✓", None), None: ("–", colours.muted)}
        self.table.fill(
            [
                (
                    f"{'!' if each.waiver else looks[each.passed][0]}  {each.check.label}",
                    "" if each.value is None else each.check.text(each.value),
                    "overridden"
                    if each.waiver
                    else "not checked"
                    if each.passed is None
                    else self._batch.policy.limits[each.check.name].text(each.check),
                )
                for each in self._outcomes
            ],
            [colours.accent if each.waiver else looks[each.passed][1] for each in self._outcomes],
        )
        self.waive.setEnabled(bool(self._waivable()))
        self.history.setEnabled(self._verdict is not None)

    def _waivable(self) -> list[Outcome]:
        return [
            each
            for each in self._outcomes
            if each.passed is False and (each.check.name, each.value) != ("faces", 0)
        ]

    def _waive(self) -> None:
        assert self._verdict
        self.overriding.emit()
        photo, log = self._verdict.measurement, self._batch.log
        check = Choice("Check", [(each.check.label, each) for each in self._waivable()])
        check.show_value(self._outcomes[max(self.table.currentRow(), 0)])
        scope, reason = Choice("Decision"), QLineEdit(placeholderText="For example: medical eye patch")
        operator = QLineEdit(str(self._session.settings.value("operator", "")) or getpass.getuser())

        def offer() -> None:
            grants = [
                ("Override it for this photo only", log.override),
                (f"Exempt every photo of {Path(photo.applicant).name}", log.exempt),
            ]
            scope.offer([("Withdraw the override", log.withdraw)] if check.value.waiver else grants)

        def record() -> None:
            scope.value(photo, check.value.check.name, reason.text(), operator.text())
            self._session.settings.setValue("operator", operator.text())
            self._batch.judge_again()

        check.currentIndexChanged.connect(offer)
        offer()
        fields = [("Check", check), ("Decision", scope), ("Reason", reason), ("Operator", operator)]
        advice = (
            "Only this check is let through. The decision is logged with its reason, your name and the time."
        )
        Form(self, "Override a check", advice, fields, "Record", record)
        reason.setFocus()

    def _history(self) -> None:
        assert self._verdict
        labels = {each.check.name: each.check.label for each in self._outcomes}
        waivers = self._batch.log.history(self._verdict.measurement)
        table = Table("Overrides", ("Time (UTC)", "Decision", "Check", "Operator", "Reason"), grow=4)
        table.fill(
            dict.fromkeys(
                (w.time[:19].replace("T", " "), w.kind, labels[w.check], w.operator, w.reason)
                for w in waivers
            )
        )
        advice = (
            "Every decision on this photo and its applicant."
            if waivers
            else "No check has been overridden here."
        )
        Form(self, "Override log", advice, [("", table)], width=760)
