"""The Help menu's entries about the installation itself: what it is, its licences, and its check."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from qualipred_gui.jobs import Job
from qualipred_gui.session import Session
from qualipred_gui.widgets.controls import button, label, restyle, row
from qualipred_gui.widgets.dialogs import Form

if TYPE_CHECKING:
    from qualipred.installation.record import CheckRecord


def check_this_installation(parent: QWidget, session: Session) -> None:
    def check(job: Job) -> tuple[CheckRecord, Path]:
        from qualipred.installation.record import check_installation

        record = check_installation(progress=job.progress)
        return record, record.save()

    def show(checked: tuple[CheckRecord, Path]) -> None:
        record, path = checked
        verdict = label(record.verdict, "heading", wrap=True)
        restyle(verdict, "tone", "good" if record.passed else "bad")
        stages = [(each.stage, label(f"{each.mark}. {each.found}", wrap=True)) for each in record.results]
        opener = button("Open the record", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path)))
        fields: list = [("", verdict), *stages, ("", row(opener, None))]
        Form(parent, "Check of this installation", f"Saved the record as {path}.", fields, width=900)

    session.jobs.start("Checking this installation", check, show).again = partial(
        check_this_installation, parent, session
    )


def show_about(parent: QWidget, session: Session) -> None:
    from qualipred.notices import SUMMARY, installed_notices

    def read_notices() -> None:
        form.close()
        session.jobs.start("Reading the licences", lambda job: installed_notices(), show_notices)

    def show_notices(text: str) -> None:
        page = QPlainTextEdit(readOnly=True)
        page.setAccessibleName("Licences and third-party notices")
        page.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        page.setPlainText(text)
        page.setMinimumHeight(380)
        Form(parent, "Licences and third-party notices", SUMMARY, [("", page)], width=760)

    words = (
        f"Qualipred {version('qualipred')} predicts a face recognizer's error rates from the quality of "
        "a picture. It says which pictures are worth comparing, and never who is in them. It works "
        f"offline and only reads your footage.\n\n{SUMMARY}\n\nIts own files are in {session.folder}"
    )
    notices = row(button("Licences and third-party notices", read_notices), None)
    form = Form(parent, "About Qualipred", words, [("", notices)])
