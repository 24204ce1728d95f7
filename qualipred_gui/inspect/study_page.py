"""A page of Inspect that runs one of Wang and Ji's analyses on labelled photos, and shows the result."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from qualipred.performance.profile import Profile
from qualipred.progress import Progress
from qualipred.tables.writing import write_table
from qualipred_gui.inspect.page import Page
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Action, button, column, empty_state, holder, label, row
from qualipred_gui.widgets.labelled import LabelledFields

Work = Callable[[Path, str | Path, Progress], Any]
"""From the photos and the recognizer to what ``show_result`` takes. It runs off the GUI thread."""
Rows = Sequence[tuple[str, QWidget]]


class StudyPage(Page):
    """A subclass gives the words, adds to the form in ``ask``, and draws in ``show_result``."""

    title: str
    command: str
    """The entry in the Tools menu."""
    purpose: str

    def __init__(self, session: Session, body: QLayout) -> None:
        super().__init__(session)
        self.run = Action(self, self.command, self.ask)
        self.summary = label(wrap=True)
        self.tables: dict[str, Callable[[], pd.DataFrame]] = {}
        """What can be saved, by the file's suggested name."""
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty_state(self.title, self.purpose, button("Start…", self.run, primary=True)))
        self.head = row(self.summary, button("Run again…", self.run), grow=self.summary)
        self._pages.addWidget(holder(column(self.head, body, grow=body)))

    def show_profile(self, profile: Profile) -> None:
        """These analyses depend on a recognizer, and not on the chosen profile."""

    def ask(self) -> None:
        raise NotImplementedError

    def show_result(self, result: Any) -> Sequence[str]:
        """Draw it, fill ``tables``, and return the sentences that sum it up."""
        raise NotImplementedError

    def open_form(self, advice: str, rows: Rows, prepare: Callable[[], Work], recognizer: str = "") -> None:
        """``prepare`` reads the further ``rows`` once the user confirms."""
        fields = LabelledFields(self, self.session)
        fields.recognizer.show_value(recognizer)

        def start() -> None:
            (photos, system), work = fields.values(), prepare()
            finish = partial(self._finish, f"{Path(system).stem} on {photos.name}.")
            self.session.jobs.start(self.title, lambda job: work(photos, system, job.progress), finish)

        dialogs.Form(self, self.title, advice, [*fields.rows, *rows], "Run", start, 600)

    def offer_saving(self, words: str, name: str) -> None:
        self.head.insertWidget(self.head.count() - 1, button(f"{words}…", lambda: self._save(words, name)))

    def _finish(self, subject: str, result: Any) -> None:
        self.summary.setText(" ".join([subject, *self.show_result(result)]))
        self._pages.setCurrentIndex(1)

    def _save(self, words: str, name: str) -> None:
        if path := dialogs.ask_destination(self, words, name, dialogs.CSV):
            make = self.tables[name]
            self.session.save(path, lambda job: write_table(make(), path))

    def report(self, notes: Sequence[str]) -> None:
        """Say which photos were left out, if any were."""
        if notes:
            self.session.tell(f"{self.title}: done.", notes)
