"""The strip that reports results and problems, and the progress of running jobs."""

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from qualipred_gui.jobs import Job, Jobs
from qualipred_gui.widgets.controls import Action, label, restyle, row, tool


class Notice(QFrame):
    """A problem stays until it is dismissed; good news goes by itself."""

    def __init__(self) -> None:
        super().__init__(objectName="notice", visible=False)
        self.words = label(wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._timer = QTimer(self, interval=10_000, singleShot=True)
        self._timer.timeout.connect(self.hide)
        layout = row(self.words, tool(Action(self, "Dismiss", self.hide, glyph="close")), grow=self.words)
        layout.setContentsMargins(12, 3, 4, 3)
        self.setLayout(layout)

    def announce(self, text: str, problem: bool) -> None:
        self.words.setText(text if len(text) < 900 else f"{text[:900]}…")
        restyle(self, "problem", problem)
        self.show()
        if problem:
            self._timer.stop()
        else:
            self._timer.start()


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 60:
        return f"about {5 * math.ceil(seconds / 5 + 1e-9)} s left"
    minutes = round(seconds / 60)
    return f"about {minutes} min left" if minutes < 90 else f"about {minutes / 60:.1f} h left"


class JobBar(QWidget):
    """The newest running job, with its time left and a way to stop it."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(visible=False)
        self._jobs = jobs
        self.words = label()
        self._bar = QProgressBar(textVisible=False, accessibleName="Progress")
        self._bar.setFixedWidth(180)
        self.cancel = tool(Action(self, "Cancel", self._cancel, glyph="close"), "Cancel")
        self.setLayout(row(self.words, self._bar, self.cancel, spacing=10))
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._refresh)
        jobs.changed.connect(self._refresh)

    def _newest(self) -> Job | None:
        return next(reversed(self._jobs.running), None)

    def _cancel(self) -> None:
        if job := self._newest():
            job.cancel()
        self._refresh()

    def _refresh(self) -> None:
        job = self._newest()
        self.setVisible(job is not None)
        if job is None:
            self._timer.stop()
            return
        self._timer.start()
        others = len(self._jobs.running) - 1
        parts = (job.stage or job.title, time_left(job.left_s()), f"{others} more running" if others else "")
        words = "Stopping…" if job.cancelled else " · ".join(filter(None, parts))
        self.words.setText(self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, 420))
        self._bar.setMaximum(0 if job.fraction is None else 1000)
        self._bar.setValue(round(1000 * (job.fraction or 0)))
