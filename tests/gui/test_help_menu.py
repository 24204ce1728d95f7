from PySide6.QtWidgets import QPlainTextEdit


def test_about_keeps_the_terms_apart_and_shows_the_notices(user):
    user.launch()
    user.menu("Help > About")
    assert "MIT" in user.reads() and "research use" in user.reads()
    user.click("Licences and third-party notices")
    text = user.find(QPlainTextEdit, "Licences and third-party notices").toPlainText()
    assert "x264" in text and "PySide6_Essentials" in text
    user.click("Close")
