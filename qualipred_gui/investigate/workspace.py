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
from qualipred_gui.investigate.people_bar import PeopleBar
from qualipred_gui.investigate.policy_choice import PolicyChoice
from qualipred_gui.investigate.ranked_list import MODES, RankedList
from qualipred_gui.investigate.recognizer_choice import RecognizerChoice, ask_profile
from qualipred_gui.investigate.review import ReviewGrid, ReviewMarks
from qualipred_gui.investigate.timeline import Timeline
from qualipred_gui.investigate.timeline_strips import basis_of
from qualipred_gui.investigate.viewer import Viewer
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import (
    Action,
    Choice,
    Panel,
    button,
    column,
    empty_state,
    fill_menu,
    label,
    row,
    tip,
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
        self.commands = Commands(self, model, self.viewer)
        self.details = FaceDetails(model, self.commands)
        model.chosen = lambda: self._on_show.chosen()
        self.people = PeopleBar(self, model)
        self.ranked.add_below(self.people)
        self.marks = ReviewMarks(self, model)
        besides = {"Flag": self.commands.flag, "Name": self.commands.name}
        self.review = ReviewGrid(model, self.ranked, self.marks, besides)
        self.profiles, self.policies = RecognizerChoice(session), PolicyChoice(session)
        self.points = Choice("How strict the recognizer is", letters=18)
        self.add_files = Action(self, "&Open footage…", self._ask_files, QKeySequence.StandardKey.Open)
        self.add_folder = Action(self, "Open a &folder…", self._ask_folder, "Ctrl+Shift+O")
        self.sample = Action(self, "Try the sa&mple", self.open_sample)
        self._lay_out()
        self._fill_menus()
        self.profiles.chosen.connect(self._rank_again)
        self.points.activated.connect(lambda: self._rank_again(self.profiles.value))
        self.policies.chosen.connect(model.set_policy)
        self.marks.marked.connect(lambda: self._on_show.advance())
        self.ranked.review.toggled.connect(self._switch_review)
        self.heatmap.enlarge.toggled.connect(self._enlarge_heatmap)
        self.viewer.moved.connect(self._show_timeline)
        model.closing_case.connect(partial(self.ranked.review.setChecked, False))
        model.case_changed.connect(self._show_case)
        model.listed.connect(self._show_profile)
        model.decided.connect(self._show_title)
        model.closing_case.connect(session.moved_on)
        session.library.changed.connect(self._show_profile)
        self._show_case()

    @property
    def _on_show(self) -> RankedList | ReviewGrid:
        return self.review if self.ranked.review.isChecked() else self.ranked

    def _lay_out(self) -> None:
        commands = self.commands
        self._recent = QVBoxLayout()
        timeline = self.timeline
        head = row(timeline.heading, timeline.legend, timeline.save_button())
        head.setStretch(0, 3)
        head.setStretch(1, 4)
        bars = row(timeline, timeline.scroll_bar, grow=timeline, spacing=0)
        self._over_time = Panel(column(head, bars, grow=bars, margin=6, spacing=0))
        self._over_time.hide()
        middle = self._middle = self.split(
            "investigate-middle", {self.viewer: 440, self._over_time: 195}, self.viewer, vertical=True
        )
        right = self._right = self.split(
            "investigate-right", {self.heatmap: 415, self.details: 220}, self.heatmap, vertical=True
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
        self._whole = self.split("investigate", {self.ranked: 372, middle: 522, right: 456}, middle)
        self._pages.addWidget(self._whole)
        self._pages.addWidget(self.review)
        adding = fill_menu(QMenu(self), [self.add_files, self.add_folder, commands.add_with_options])
        self._export = button(
            "Export", fill_menu(QMenu(self), [commands.export_frames, commands.export_table])
        )
        self.toolbar.setLayout(
            row(
                button("Add footage", adding), None,
                label("Recognizer", "muted"), self.profiles, self.points, self.policies, None,
                self._export, button("Report…", commands.report),
            )
        )  # fmt: skip

    def _fill_menus(self) -> None:
        do, viewer = self.commands, self.viewer
        note = Action(self, "Write a no&te", self.details.note.setFocus, "T")
        marks, dismiss_as = self.marks, fill_menu(QMenu("Dismiss &as", self), self.marks.reasons)
        on_faces: Entries = [
            do.flag, note, do.name, self.people.seek, None,
            marks.reviewed, marks.dismiss, dismiss_as, marks.unmark, None, do.split, do.merge,
        ]  # fmt: skip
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
                *modes, self.ranked.review, self.ranked.filter, self.ranked.clear, None,
                self.heatmap.better, self.heatmap.enlarge, None,
                viewer.previous, viewer.next, *viewer.jumps, viewer.play, None,
                viewer.close_up, *viewer.zooms, viewer.compare, display,
            ],
            "People": self.people.entries,
            "Tools": [do.footage, do.examine, do.camera, do.measure_again, None, do.verify, do.trail],
        }  # fmt: skip
        # Elsewhere the space bar must go on pressing buttons.
        space = Action(self, "Play", viewer.play.trigger, "Space")
        space.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        for widget in (self.ranked.cards, viewer.picture):
            widget.addAction(space)
        self.details.note.returnPressed.connect(self.ranked.cards.setFocus)
        self.ranked.cards.addActions(marks.reasons)
        context = fill_menu(QMenu(self), on_faces)
        for view in (self.ranked.cards, self.review.grid):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            view.customContextMenuRequested.connect(lambda at, view=view: context.popup(view.mapToGlobal(at)))
        for action in (viewer.play, viewer.compare, viewer.draw, viewer.correct, note):
            action.triggered.connect(self._show_footage)

    def _switch_review(self, reviewing: bool) -> None:
        self._pages.setCurrentIndex(2 if reviewing else 1)
        if reviewing:
            self.review.begin()
        else:
            self.review.end()
            self.ranked.cards.setFocus()

    def _enlarge_heatmap(self, large: bool) -> None:
        """The heatmap takes the footage's place, with the face's details beside it."""
        if large:
            self._sizes = self._whole.sizes(), self._right.sizes()
        self._middle.setVisible(not large)
        self._right.setOrientation(Qt.Orientation.Horizontal if large else Qt.Orientation.Vertical)
        listed = self._sizes[0][0]
        self._whole.setSizes([listed, 0, self.width() - listed] if large else self._sizes[0])
        self._right.setSizes([self.width() - listed - 390, 390] if large else self._sizes[1])

    def _show_footage(self) -> None:
        self.ranked.review.setChecked(False)
        self.heatmap.enlarge.setChecked(False)

    def _show_timeline(self) -> None:
        self._over_time.setVisible(bool(self.viewer.source and basis_of(self.viewer.source)))

    def _show_case(self) -> None:
        case = self.model.case
        self._pages.setCurrentIndex(int(case is not None) + self.ranked.review.isChecked())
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
        self.profiles.show_profile(
            ranking.offered if ranking else self.model.profile,
            ranking.faces.faces.assessor if ranking else "",
        )
        self.policies.show_policy(ranking.policy if ranking else None)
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
        reference = case.reference if case and ranking and ranking.profile.reference else None
        against = f"the photo of {reference.name}" if reference else ""
        self.set_title(title, rates_summary(ranking.profile, ranking.fmr, against) if ranking else "")

    def _rank_again(self, profile: Profile) -> None:
        self.model.set_profile(profile, self.points.value)
        if self.model.case is None:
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
