"""Run ``qualipred-gui --demo`` itself, click the second card, print it and quit."""

from qualipred_gui.main import main


def drive(window):
    from PySide6.QtWidgets import QApplication

    from tests.gui.user import User, cards_of

    user = User(window.session.folder)
    user.window = window
    try:
        desk = window.current
        user.until(lambda: desk.ranked.cards.count > 1)
        user.wait()
        user.click_card(desk.ranked.cards, 1)
        assert window.windowHandle().isExposed() and not desk.viewer.picture.image.isNull()
        assert window.screen().geometry().contains(window.geometry())
        card = cards_of(desk.ranked.cards)[desk.ranked.cards.currentIndex().row()]
        print(f"{QApplication.platformName()}, {card}")
    finally:
        window.close()


if __name__ == "__main__":
    from PySide6.QtCore import QTimer

    from qualipred_gui.window import Window

    start = Window.start

    def start_and_drive(window, *arguments):
        start(window, *arguments)
        QTimer.singleShot(200, lambda: drive(window))

    Window.start = start_and_drive
    main(["--demo"])
