"""The examiner's report in the window: written, previewed, mended and saved."""

from PIL import Image
from pypdf import PdfReader
from PySide6.QtWidgets import QListView, QPlainTextEdit

from qualipred.case.entries import ReportWritten


def test_a_report_is_seen_before_it_is_saved_and_the_letterhead_is_set_once(user, desk, case_file, tmp_path):
    Image.new("RGB", (90, 30), "navy").save(tmp_path / "logo.png")
    user.click("Report")
    user.click("Lab's name, logo and paper")
    user.fill("Lab's name", "Labor Süd")
    user.click("Browse", tmp_path / "logo.png")
    user.choose("Paper", "US Letter")
    user.click("Save")
    user.fill("Case number", "24/7")
    user.find(QPlainTextEdit, "Conclusion").setPlainText("First.\n\nSecond.")
    user.press("Esc")

    desk = user.restart(case_file)
    user.click("Report")
    assert user.find(QPlainTextEdit, "Conclusion").toPlainText() == "First.\n\nSecond."
    user.click("Preview")
    user.click("Back")
    user.find(QPlainTextEdit, "Request").setPlainText("Is any frame usable?")
    user.click("Preview")
    previewed = user.find(QListView, "Pages of the report").model().rowCount()
    assert "Nothing has been saved yet" in user.reads() and not desk.model.case.entries(ReportWritten)

    (taken := tmp_path / "taken.pdf").write_text("someone's file")
    user.click("Save the report", taken)
    assert "no report replaces a file" in user.reads() and taken.read_text() == "someone's file"
    user.click("Save the report", tmp_path / "report.pdf")
    pages = PdfReader(tmp_path / "report.pdf").pages
    assert len(pages) == previewed and pages[0].mediabox.width == 612 and user.form is None
    assert (90, 30) in [picture.image.size for picture in pages[0].images]
    first = pages[0].extract_text()
    assert all(part in first for part in ("Labor Süd", "24/7", "Is any frame usable?", "Second."))
    assert len(desk.model.case.entries(ReportWritten)) == 1
