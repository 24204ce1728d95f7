"""The Help menu's entries about the installation itself: what it is, its licences, and its check."""

from importlib.metadata import version

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from qualipred_gui.session import Session
from qualipred_gui.widgets.controls import button, row
from qualipred_gui.widgets.dialogs import Form


def show_about(parent: QWidget, session: Session) -> None:
    from qualipred.notices import SUMMARY, installed_notices

    def read_notices() -> None:
        form.close()
        session.jobs.start("Reading the licences", lambda job: installed_notices(), show_notices)

    def show_notices(text: str) -> None:
        page = QPlainTextEdit(readOnly=True, accessibleName="Licences and third-party notices")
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
