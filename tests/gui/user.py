"""A user at the window, who finds controls by their words and works them with real mouse and key events."""

import time

import psutil
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QTabBar,
    QWidget,
)

from qualipred_gui.session import Session
from qualipred_gui.window import Window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
_PATIENCE_S = 180


def fits_a_small_screen(widget):
    """1920 × 1080 at 150% leaves this much beside Windows' taskbar and title bar."""
    least = widget.minimumSizeHint().expandedTo(widget.minimumSize())
    return least.width() <= 1280 and least.height() <= 640


def _plain(words):
    return words.replace("&", "").rstrip("…")


def _surface(widget):
    return widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget


class User:
    def __init__(self, folder):
        self.folder = folder
        self.answers = []
        """What the next file dialogs return."""
        self.messages = []
        self.window = None

    def launch(self, *inputs, demo=False, wait=True):
        self.window = Window(Session(self.folder))
        self.window.session.announced.connect(self.messages.append)
        self.window.resize(1366, 728)
        self.window.show()
        self.window.start(list(inputs), demo)
        self.until(lambda: self.window.findChild(QWidget, "workspace"))
        if wait:
            self.wait()
        return self.window.current

    def quit(self):
        if self.window:
            self.window.close()
            for each in (self.window, self.window.session):
                each.deleteLater()
            for _ in ("the window", "what went with it"):
                QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def restart(self, *inputs):
        self.quit()
        return self.launch(*inputs)

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain. The window said: {self.messages}"
            # QTest.qWait would keep the interpreter from the jobs' threads.
            time.sleep(0.003)
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait(self):
        """Until nothing is running or about to run, and all is drawn."""
        calm = []

        def settled():
            session = self.window.session
            due = any(timer.isActive() for timer in session.findChildren(QTimer))
            calm.append(session.jobs.idle and not due)
            return calm[-3:] == [True] * 3

        self.until(settled)

    def problem(self):
        """The first problem that the window reported. One that no test takes fails the test."""
        found = next(message for message in self.messages if message.problem)
        self.messages.remove(found)
        return found.text

    @property
    def form(self):
        return next((each for each in self.window.findChildren(QDialog)[::-1] if each.isVisible()), None)

    def visible(self, kind):
        return [each for each in (self.form or self.window).findChildren(kind) if each.isVisible()]

    def find(self, kind, name):
        return next(each for each in self.visible(kind) if each.accessibleName() == name)

    def reads(self):
        return "\n".join(each.text() for each in self.visible(QLabel))

    def click(self, words, *answers, wait=True):
        self.answers += answers
        named = [each for each in self.visible(QAbstractButton) if _plain(each.text()) == words]
        assert named and named[0].isEnabled(), f"No button '{words}' can be clicked"
        self.click_at(named[0], QPoint(9, named[0].height() // 2), wait=wait)

    def click_at(self, widget, point, modifier=PLAIN, wait=True):
        QTest.mouseClick(_surface(widget), LEFT, modifier, QPointF(point).toPoint())
        if wait:
            self.wait()

    def drag(self, widget, *points):
        widget, points = _surface(widget), [QPointF(point).toPoint() for point in points]
        QTest.mousePress(widget, LEFT, PLAIN, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, PLAIN, points[-1])
        self.wait()

    def click_card(self, cards, number, modifier=PLAIN):
        index = cards.model().index(number, 0)
        cards.scrollTo(index)
        self.click_at(cards, cards.visualRect(index).center(), modifier)

    def tab(self, words):
        bar, number = next(
            (bar, number)
            for bar in self.visible(QTabBar)
            for number in range(bar.count())
            if bar.tabText(number) == words
        )
        self.click_at(bar, bar.tabRect(number).center())

    def menu(self, route, *answers):
        """A route such as 'File > New profile > From labelled photos'."""
        self.answers += answers
        menu = self.window.menuBar()
        for words in route.split(" > "):
            action = next(each for each in menu.actions() if _plain(each.text()).startswith(words))
            assert action.isEnabled(), f"'{words}' is greyed out"
            QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())
            if menu := action.menu():
                self.until(menu.isVisible)
        self.wait()

    def _focused(self):
        top = self.form or self.window
        top.activateWindow()
        self.until(top.isActiveWindow)
        return QApplication.focusWidget() or top

    def press(self, keys, *answers, wait=True):
        self.answers += answers
        QTest.keySequence(self._focused(), QKeySequence(keys))
        if wait:
            self.wait()

    def write(self, text):
        field = self._focused()
        for letter in str(text):
            if letter.isascii():
                QTest.keyClick(field, letter)
            else:
                QApplication.sendEvent(field, QKeyEvent(QEvent.Type.KeyPress, 0, PLAIN, letter))

    def fill(self, name, text):
        self._focused()
        self.click_at(self.find(QLineEdit, name), QPoint(5, 5), wait=False)
        self.press("Ctrl+A", wait=False)
        self.write(text)
        self.press("Tab")

    def choose(self, name, words):
        choice = self.find(QComboBox, name)
        number = choice.findText(words, Qt.MatchFlag.MatchStartsWith)
        assert number >= 0, f"'{name}' does not offer '{words}'"
        self.click_at(choice, choice.rect().center(), wait=False)
        for _ in range(choice.count()):
            if (row := choice.view().currentIndex().row()) != number:
                QTest.keyClick(choice.view(), Qt.Key.Key_Down if row < number else Qt.Key.Key_Up)
        QTest.keyClick(choice.view(), Qt.Key.Key_Return)
        self.wait()

    def drop(self, *paths):
        data, actions = QMimeData(), Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        shift = Qt.KeyboardModifier.ShiftModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(9, 9), actions, data, LEFT, shift))
        QApplication.sendEvent(self.window, event := QDropEvent(QPointF(9, 9), actions, data, LEFT, shift))
        self.wait()
        return event.dropAction()


def workers():
    return psutil.Process().children(recursive=True)


def cards_of(cards):
    """What a screen reader says of each card."""
    model = cards.model()
    return [model.index(row, 0).data(Qt.ItemDataRole.AccessibleTextRole) for row in range(model.rowCount())]


def cells_of(table):
    return [
        [table.item(row, column).text() for column in range(table.columnCount())]
        for row in range(table.rowCount())
    ]


def on_plot(plot, x, y):
    return plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))
