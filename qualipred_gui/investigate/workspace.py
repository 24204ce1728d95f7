"""Investigate: the ranking, the footage and the heatmap side by side."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QStackedLayout, QVBoxLayout

from qualipred.performance.profile import Profile
from qualipred.performance.wording import caveat
from qualipred_gui.investigate import intake
from qualipred_gui.investigate.commands import Commands, recent_cases
from qualipred_gui.investigate.face_details import FaceDetails
from qualipred_gui.investigate.heatmap import Heatmap
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranked_list import MODES, RankedList
from qualipred_gui.investigate.recognizer_choice import RecognizerChoice, ask_profile
from qualipred_gui.investigate.timeline import Timeline
from qualipred_gui.investigate.viewer import Viewer
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import (
    Action,
    Choice,
    button,
    column,
    empty_state,
    fill_menu,
    label,
    row,
    tip,
    titled,
)
from qualipred_gui.widgets.workspace import Entries, Workspace
from qualipred_gui.words import one_in, rates_summary

_RECENT_SHOWN = 5


class Investigate(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        model = self.model = Investigation(session)
        self.ranked, self.viewer, self.heatmap = RankedList(model), Viewer(model), Heatmap(model)
        self.timeline = Timeline(model, self.viewer)
        self.commands = Commands(self, model, self.ranked, self.viewer)
        self.details = FaceDetails(model, self.commands)
        self.profiles = RecognizerChoice(session)
        self.points = Choice("How strict the recognizer is", letters=18)
        self.add_files = Action(self, "&Open footage…", self._ask_files, QKeySequence.StandardKey.Open)
        self.add_folder = Action(self, "Open a &folder…", self._ask_folder, "Ctrl+Shift+O")
        self.sample = Action(self, "Try the sa&mple", self.open_sample)
        self._lay_out()
        self._fill_menus()
        self.profiles.chosen.connect(self._rank_again)
        self.points.activated.connect(lambda: self._rank_again(self.profiles.value))
        self.viewer.moved.connect(lambda: self._over_time.setVisible(self.viewer.frames > 1))
        model.case_changed.connect(self._show_case)
        model.listed.connect(self._show_profile)
        model.decided.connect(self._show_title)
        model.closing_case.connect(session.moved_on)
        session.library.changed.connect(self._show_profile)
        self._show_case()

    def _lay_out(self) -> None:
        commands = self.commands
        self._recent = QVBoxLayout()
        self._over_time = titled(
            "Miss rate over time",
            self.timeline,
            self.timeline.legend,
            self.timeline.save_button(),
        )
        self._over_time.hide()
        middle = self.split(
            "investigate-middle", {self.viewer: 460, self._over_time: 150}, self.viewer, vertical=True
        )
        right = self.split(
            "investigate-right", {self.heatmap: 400, self.details: 225}, self.heatmap, vertical=True
        )
        self._pages = QStackedLayout()
        self.setLayout(column(self.viewer.display.banner, self._pages, grow=self._pages))
        self._pages.addWidget(
            empty_state(
                "Find the frames worth your time",
                "Drop CCTV video, pictures or a folder here. Every face is ranked by how likely a face "
                "recognizer is to miss it. Your footage is only read, and nothing leaves this computer.",
                button("Open footage…", self.add_files, primary=True),
                button("Open a folder…", self.add_folder),
                button("Open a case…", commands.open_case),
                button("Try the sample", self.sample),
                below=self._recent,
            )
        )
        self._pages.addWidget(self.split("investigate", {self.ranked: 360, middle: 575, right: 415}, middle))
        adding = fill_menu(QMenu(self), [self.add_files, self.add_folder, commands.add_with_options])
        self._export = button(
            "Export", fill_menu(QMenu(self), [commands.export_frames, commands.export_table])
        )
        self.toolbar.setLayout(
            row(
                button("Add footage", adding), None,
                label("Recognizer", "muted"), self.profiles, label("set to", "muted"), self.points, None,
                self._export, button("Report…", commands.report),
            )
        )  # fmt: skip

    def _fill_menus(self) -> None:
        do, viewer = self.commands, self.viewer
        note = Action(self, "Write a no&te", self.details.note.setFocus, "T")
        on_faces: Entries = [do.flag, note, do.name, do.similar, None, do.split, do.merge]
        modes = [
            Action(self, f"List {words.lower()}", partial(self.model.list_by, mode), f"Alt+{number}")
            for number, (mode, words) in enumerate(MODES.items(), 1)
        ]
        display = fill_menu(QMenu("Displa&y", self), viewer.display.actions)
        self.menus = {
            "File": [
                do.new, self.add_files, self.add_folder, do.add_with_options, self.sample, None,
                do.open_case, do.recent, do.save_as, do.details, None,
                do.export_frames, do.export_table, do.report, None,
                do.relink, do.attach,
                Action(self, "Open a &profile…", partial(ask_profile, self, self.session, self._rank_again)),
            ],
            "Edit": [do.undo, do.redo, None, *on_faces, None, viewer.draw, viewer.correct],
            "View": [
                *modes, self.ranked.filter, self.ranked.clear, None,
                viewer.previous, viewer.next, *viewer.jumps, viewer.play, None,
                viewer.close_up, *viewer.zooms, viewer.compare, display,
            ],
            "Tools": [do.footage, do.examine, do.camera, do.measure_again, None, do.verify, do.trail],
        }  # fmt: skip
        # Elsewhere the space bar must go on pressing buttons.
        space = Action(self, "Play", viewer.play.trigger, "Space")
        space.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        for widget in (self.ranked.cards, viewer.picture):
            widget.addAction(space)
        self.details.note.returnPressed.connect(self.ranked.cards.setFocus)
        context, cards = fill_menu(QMenu(self), on_faces), self.ranked.cards
        cards.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        cards.customContextMenuRequested.connect(lambda at: context.popup(cards.viewport().mapToGlobal(at)))

    def _show_case(self) -> None:
        case = self.model.case
        self._pages.setCurrentIndex(int(case is not None))
        if case:
            self.ranked.cards.setFocus()
        while item := self._recent.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        if recent := recent_cases(self.model)[:_RECENT_SHOWN]:
            self._recent.addWidget(label("Recent cases", "muted"), alignment=Qt.AlignmentFlag.AlignCenter)
        for path in recent:
            link = button(path.stem.replace("&", "&&"), partial(intake.open_case, self.model, path))
            link.setFlat(True)
            link.setToolTip(tip(str(path)))
            self._recent.addWidget(link, alignment=Qt.AlignmentFlag.AlignCenter)
        self._show_profile()

    def _show_profile(self) -> None:
        ranking = self.model.ranking
        self._export.setEnabled(ranking is not None)
        self.profiles.show_profile(ranking.profile if ranking else None)
        profile, fmr = self.profiles.value, ranking.fmr if ranking else None
        self.points.offer(
            [(one_in(each).replace(" in ", " false match in "), each) for each in profile.points.fmrs],
            profile.default_fmr,
        )
        self.points.show_value(fmr)
        self.points.setToolTip(tip(caveat(profile, self.points.value)))
        self._show_title()

    def _show_title(self) -> None:
        case, ranking, title = self.model.case, self.model.ranking, ""
        if case:
            details = case.details()
            title = " ".join(" · ".join(filter(None, (details["number"], details["title"]))).split())
            title = (title[:120] or case.path.stem) + " (saved automatically)" * self.model.unnamed
        self.set_title(title, rates_summary(ranking.profile, ranking.fmr) if ranking else "")

    def _rank_again(self, profile: Profile) -> None:
        self.model.set_profile(profile, self.points.value)
        if self.model.case is None:
            self.profiles.show_profile(profile)
            self._show_profile()

    def _ask_files(self) -> None:
        self.open_paths(dialogs.ask_files(self, "Videos, pictures or a case"))

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "A folder of footage"):
            self.open_paths([folder])

    def open_paths(self, paths: list[Path]) -> None:
        intake.open_paths(self.model, paths)

    def open_sample(self) -> None:
        intake.open_sample(self.model)

    def finish(self) -> None:
        self.details.keep_note()

    def release(self) -> None:
        self.viewer.release()
        self.model.release()
