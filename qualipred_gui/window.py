"""The shell: workspace tabs, menus, notices and the progress of jobs."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabBar

from qualipred_gui.help_menu import check_this_installation, show_about
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets.controls import Action, Line, column, fill_menu, holder, label, row
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.status import JobBar, Notices
from qualipred_gui.widgets.workspace import Entries, Workspace

WORKSPACES = {
    "Investigate": "Find the faces in footage that are worth your time",
    "Screen": "Accept or reject enrolment photos",
    "Inspect": "Compare, check and make recognizer profiles",
}


class Window(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setWindowTitle("Qualipred")
        self.setAcceptDrops(True)
        self.session = session
        self._workspaces: dict[str, Workspace] = {}
        theme.choose(str(session.settings.value("theme", "system")))

        self.tabs = QTabBar(drawBase=False)
        self.tabs.setObjectName("workspaces")
        self.tabs.setAccessibleName("Workspaces")
        self.tabs.setUsesScrollButtons(False)
        for name, purpose in WORKSPACES.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name), purpose)
        self.tabs.currentChanged.connect(self._switched)
        self._toolbars, self._pages = QStackedWidget(), QStackedWidget()
        top = row(self.tabs, self._toolbars, grow=self._toolbars, spacing=18)
        layout = column(top, self._pages, grow=self._pages)
        layout.setContentsMargins(8, 0, 8, 0)
        self.setCentralWidget(page := holder(layout))
        self.notices = Notices(page)

        self.job_bar = JobBar(session.jobs)
        self._summary = Line("muted")
        self._summary.cut = Qt.TextElideMode.ElideRight
        self.statusBar().setContentsMargins(8, 0, 4, 0)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setMinimumHeight(30)
        self.statusBar().addWidget(self._summary, 1)
        self.statusBar().addPermanentWidget(self.job_bar)
        session.announced.connect(self.notices.announce)
        session.moved_on.connect(self.notices.clear)

        self._menus = {
            name: self.menuBar().addMenu(f"&{name}") for name in ("File", "Edit", "View", "People", "Tools")
        }
        self._common = self._common_entries()
        help_entries = [
            Action(self, "&Keyboard shortcuts", self._show_keys, "F1"),
            Action(self, "&Check this installation", partial(check_this_installation, self, session)),
            Action(self, "&About", partial(show_about, self, session)),
        ]
        fill_menu(self.menuBar().addMenu("&Help"), help_entries)

        self.resize((self.screen().availableSize() - QSize(16, 40)).boundedTo(QSize(1600, 950)))
        if isinstance(geometry := session.settings.value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)

    def _common_entries(self) -> dict[str, Entries]:
        themes, group = QMenu("&Theme", self), QActionGroup(self)
        for choice, words in (("system", "As the &system"), ("light", "&Light"), ("dark", "&Dark")):
            action = Action(self, words, partial(self.choose_theme, choice), checkable=True)
            action.setChecked(choice == theme.choice)
            themes.addAction(group.addAction(action))
        switches: Entries = [
            Action(self, name, partial(self.tabs.setCurrentIndex, number), f"Ctrl+{number + 1}")
            for number, name in enumerate(WORKSPACES)
        ]
        stop = Action(self, "&Cancel the running job", self.job_bar.cancel.click, "Ctrl+.")
        return {
            "File": [Action(self, "&Quit", self.close, "Ctrl+Q")],
            "View": [
                *switches,
                None,
                Action(self, "&Dismiss the messages", self.notices.clear, "Ctrl+D"),
                themes,
            ],
            "Tools": [stop],
        }

    def start(self, inputs: list[Path], demo: bool) -> None:
        """Build the first workspace once the empty window has been drawn."""

        def begin() -> None:
            self._switched()
            if demo:
                self.workspace("Investigate").open_sample()
            elif inputs:
                self.current.open_paths(inputs)

        last = self.session.settings.value("layout/workspace")
        if last in WORKSPACES and not (inputs or demo):
            with QSignalBlocker(self.tabs):
                self.tabs.setCurrentIndex(list(WORKSPACES).index(last))
        QTimer.singleShot(30, self, begin)

    def workspace(self, name: str) -> Any:
        """Built on first use, since each brings its own libraries."""
        if name not in self._workspaces:
            built = getattr(import_module(f"qualipred_gui.{name.lower()}.workspace"), name)(self.session)
            self._workspaces[name] = built
            self._pages.addWidget(built)
            self._toolbars.addWidget(built.toolbar)
            built.titled.connect(self._retitle)
        return self._workspaces[name]

    @property
    def current(self) -> Workspace:
        return self.workspace(self.tabs.tabText(self.tabs.currentIndex()))

    def _switched(self) -> None:
        workspace = self.current
        self._pages.setCurrentWidget(workspace)
        self._toolbars.setCurrentWidget(workspace.toolbar)
        for name, menu in self._menus.items():
            for action in menu.actions():
                menu.removeAction(action)
            fill_menu(menu, [*workspace.menus.get(name, []), None, *self._common.get(name, [])])
            menu.menuAction().setVisible(name in workspace.menus or name in self._common)
        self._retitle()

    def _retitle(self) -> None:
        self.setWindowTitle(" – ".join(filter(None, (self.current.title, "Qualipred"))))
        self._summary.setText(self.current.summary)

    def choose_theme(self, choice: str) -> None:
        self.session.settings.setValue("theme", choice)
        theme.choose(choice)

    def _show_keys(self) -> None:
        actions = [action for menu in self._menus.values() for action in menu.actions()]
        actions += [
            each for action in actions if isinstance(menu := action.menu(), QMenu) for each in menu.actions()
        ]
        lines = [
            (keys, action.text().replace("&", "").partition(":")[0])
            for action in dict.fromkeys(actions)
            if (keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
            and action.shortcutContext() != Qt.ShortcutContext.WidgetShortcut
        ]
        third = (len(lines) + 2) // 3
        sides = [
            column(
                *(
                    label(line[part].rstrip("…"), "" if part else "heading")
                    for line in lines[start : start + third]
                ),
                None,
            )
            for start in (0, third, 2 * third)
            for part in (0, 1)
        ]
        advice = "Tab moves between panels. The arrow keys move in a list, a picture or the heatmap."
        Form(self, "Keyboard shortcuts", advice, [("", row(*sides, spacing=18))], width=960)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # A move would let the file manager delete the evidence.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.current.open_paths(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        self.session.settings.setValue("layout/window", self.saveGeometry())
        self.session.settings.setValue("layout/workspace", self.tabs.tabText(self.tabs.currentIndex()))
        self.session.settings.sync()
        self.hide()
        for workspace in self._workspaces.values():
            workspace.finish()
        self.session.jobs.close()
        for workspace in self._workspaces.values():
            workspace.release()
        super().closeEvent(event)
