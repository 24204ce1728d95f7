from PySide6.QtWidgets import QPlainTextEdit

from qualipred.installation.stages import StageResult


def test_about_keeps_the_terms_apart_and_shows_the_notices(user):
    user.launch()
    user.menu("Help > About")
    assert "MIT" in user.reads() and "research use" in user.reads()
    user.click("Licences and third-party notices")
    text = user.find(QPlainTextEdit, "Licences and third-party notices").toPlainText()
    assert "x264" in text and "PySide6_Essentials" in text
    user.click("Close")


def test_the_check_shows_each_stage_and_keeps_its_record(user, monkeypatch, tmp_path):
    results = [StageResult("Decoding", True, "All is well."), StageResult("Tracking", False, "2 of 9 faces.")]
    monkeypatch.setattr("qualipred.installation.record.run_stages", lambda *arguments: results)
    monkeypatch.setattr("qualipred.installation.record.data_folder", lambda: tmp_path / "data")
    user.launch()
    user.menu("Help > Check this installation")
    (record,) = tmp_path.glob("data/checks/*.pdf")
    for words in ("FAILED in 1 of 2 stages", "FAILED. 2 of 9 faces.", str(record)):
        assert words in user.reads()
    user.click("Close")
