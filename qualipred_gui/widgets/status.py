"""Notices of results and problems, and the progress of running jobs."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from qualipred_gui.jobs import Job, Jobs
from qualipred_gui.services import Message
from qualipred_gui.widgets.controls import Action, button, column, label, row, tool

_MOST_NOTICES = 3


class Notice(QFrame):
    """A problem stays until it is dismissed; good news goes by itself."""

    def __init__(self, message: Message, dismiss: Callable[[Notice], None]) -> None:
        super().__init__()
        self.setObjectName("toast")
        self.setAccessibleName(message.text)
        self.message = message
        self.setProperty("problem", message.problem)
        words = label(message.text[:900] + "…" * (len(message.text) > 900), wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(words, grow=words, spacing=10)
        if message.offer:
            self.offer = button(*message.offer)
            self.offer.clicked.connect(lambda: dismiss(self))
            layout.addWidget(self.offer)
        layout.addWidget(tool(Action(self, "Dismiss", lambda: dismiss(self), glyph="close")))
        layout.setContentsMargins(12, 6, 6, 6)
        self.setLayout(layout)
        if not message.problem:
            QTimer.singleShot(12_000 if message.offer else 7_000, self, lambda: dismiss(self))


class Notices(QWidget):
    """Floats over the foot of its parent, so that a message moves nothing that the user is pointing at."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setVisible(False)
        self.shown: list[Notice] = []
        self._stack = column()
        self.setLayout(self._stack)
        parent.installEventFilter(self)

    def announce(self, message: Message) -> None:
        """Show a notice. It replaces earlier good news, but never hides a different problem."""
        for each in list(self.shown):
            if not each.message.problem or each.message.text == message.text:
                self._dismiss(each)
        if len(self.shown) == _MOST_NOTICES:
            self._dismiss(self.shown[0])
        self.shown.append(Notice(message, self._dismiss))
        self._stack.addWidget(self.shown[-1])
        self.shown[-1].show()
        self._place()

    def clear(self) -> None:
        for each in list(self.shown):
            self._dismiss(each)

    def _dismiss(self, notice: Notice) -> None:
        if notice in self.shown:
            self.shown.remove(notice)
            notice.hide()
            notice.deleteLater()
            self._place()

    def _place(self) -> None:
        self.setVisible(bool(self.shown))
        if self.shown and (parent := self.parentWidget()):
            width = min(520, parent.width())
            height = self._stack.totalHeightForWidth(width)
            self.setGeometry((parent.width() - width) // 2, parent.height() - height - 10, width, height)
            self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False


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
        super().__init__()
        self.setVisible(False)
        self._jobs = jobs
        self.words = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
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
