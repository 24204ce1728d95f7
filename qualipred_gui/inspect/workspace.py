"""Inspect: where the statistics live."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QTabWidget

from qualipred.performance.profile import Profile
from qualipred_gui.inspect import table_tools
from qualipred_gui.inspect.adjustment import AdjustmentPage
from qualipred_gui.inspect.calibration import by_recalibrating, from_photos, from_tables
from qualipred_gui.inspect.comparison import ComparisonPage
from qualipred_gui.inspect.identification import IdentificationPage
from qualipred_gui.inspect.model import ModelPage
from qualipred_gui.inspect.page import Page
from qualipred_gui.inspect.search import SearchPage
from qualipred_gui.inspect.tuning import TuningPage
from qualipred_gui.inspect.validation import ValidationPage
from qualipred_gui.library import PROFILE_FILES
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Action, Choice, button, column, fill_menu, label, row
from qualipred_gui.widgets.workspace import Workspace


class Inspect(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.profiles = Choice("Profile", letters=14)
        self.comparison, self.model = ComparisonPage(session), ModelPage(session)
        self.validation, self.identification = ValidationPage(session), IdentificationPage(session)
        self.search, self.tuning = SearchPage(session), TuningPage(session)
        self.adjustment = AdjustmentPage(session)
        self._pages: dict[str, Page] = {
            "Compare": self.comparison,
            "Model": self.model,
            "Validation": self.validation,
            "Identification": self.identification,
            "Search": self.search,
            "Tuning": self.tuning,
            "Eye adjustment": self.adjustment,
        }
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Pages")
        for name, page in self._pages.items():
            self.tabs.addTab(page, name)
            page.setContentsMargins(0, 8, 0, 0)
        self.setLayout(column(self.tabs))

        add = Action(self, "&Open a profile…", self._ask_profile, QKeySequence.StandardKey.Open)

        def on_profile(form: Callable[..., object], *arguments: object) -> Callable[[], object]:
            return lambda: form(self, session, *arguments, self.profiles.value)

        makers = [
            Action(self, "From labelled &photos…", partial(from_photos, self, session, self._made), "Ctrl+N"),
            Action(
                self,
                "From score and quality &tables…",
                partial(from_tables, self, session, self._made),
                "Ctrl+T",
            ),
            Action(self, "By &recalibrating this one…", on_profile(by_recalibrating, self._made)),
        ]
        tables = [
            Action(self, "&Measure quality…", partial(table_tools.measure_quality, self, session)),
            Action(self, "&Score labelled photos…", partial(table_tools.score_photos, self, session)),
            Action(self, "Make &CCTV-like probes…", partial(table_tools.degrade_photos, self, session)),
            Action(self, "&Predict from a quality table…", on_profile(table_tools.predict_from_table)),
            Action(self, "&Fuse two recognizers' scores…", partial(table_tools.fuse_scores, self, session)),
        ]
        new = fill_menu(QMenu("&New profile", self), makers)
        studies = (self.identification, self.search, self.tuning, self.adjustment)
        runs: dict[Action, Page] = {
            self.validation.test: self.validation,
            **{each.run: each for each in studies},
        }
        self.menus = {
            "File": [new, add, None],
            "Tools": [*runs, None, *tables],
        }
        for action, page in runs.items():
            action.triggered.connect(lambda _=False, page=page: self.tabs.setCurrentWidget(page))
        self.toolbar.setLayout(
            row(
                label("Profile", "muted"),
                self.profiles,
                None,
                button("Open a profile…", add),
                button("Tables", fill_menu(QMenu(self), tables)),
                button("New profile", new),
            )
        )

        self.profiles.currentIndexChanged.connect(self._show)
        self.tabs.currentChanged.connect(self._retitle)
        session.library.changed.connect(self._offer)
        session.library.default()
        self._offer()

    def _offer(self) -> None:
        self.profiles.offer(self.session.library.entries())
        self._show()

    def _show(self) -> None:
        profile = self.profiles.value
        for page in self._pages.values():
            page.set_profile(profile)
        self._retitle()

    def _retitle(self) -> None:
        profile = self.profiles.value
        about = f"Recognizer: {profile.recognizer}. Method: {profile.method}."
        about += f" Calibrated on {profile.calibration}."
        unused = self.tabs.currentWidget() in (self.search, self.tuning, self.adjustment)
        self.set_title(profile.name, "This page does not use the profile." if unused else about)

    def _made(self, profile: Profile) -> None:
        self.profiles.show_value(profile)
        self.tabs.setCurrentWidget(self.validation)
        self._show()

    def _ask_profile(self) -> None:
        if path := dialogs.ask_file(self, "Open a profile", PROFILE_FILES):
            self.open_paths([path])

    def open_paths(self, paths: list[Path]) -> None:
        for path in paths:
            self.profiles.show_value(self.session.library.add(path))
        self._show()
