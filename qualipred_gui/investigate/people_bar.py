"""Under the list of people: group the tracks, and confirm, split or dismiss the selected person."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from qualipred.people.persons import Person
from qualipred.performance.wording import counted
from qualipred_gui.investigate.describing import whereabouts
from qualipred_gui.investigate.export_form import ExportForm
from qualipred_gui.investigate.face_recognizer import choose_recognizer, with_recognizer
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.investigate.reference_photos import ReferencePhotos
from qualipred_gui.investigate.search_results import seek
from qualipred_gui.jobs import Job
from qualipred_gui.widgets.controls import Action, Line, button, column, row, tip
from qualipred_gui.widgets.workspace import Entries

if TYPE_CHECKING:
    from qualipred.people.grouping import Grouping
    from qualipred.people.templates import Templates

_TILE_PX = 56
_MOST_TRACKS_SHOWN = 60


class PeopleBar(QWidget):
    def __init__(self, parent: QWidget, model: Investigation) -> None:
        super().__init__(parent)
        self._parent, self._model = parent, model
        self._person: Person | None = None
        self._faces: list[Row] = []
        self._grouping: Job | None = None
        self.group = Action(
            self, "&Group tracks into people", partial(with_recognizer, parent, model, self._group), "Ctrl+P"
        )
        self.references = Action(
            self, "&Reference photos…", partial(ReferencePhotos, parent, model), "Ctrl+Shift+P"
        )
        self.confirm = Action(self, "&Confirm the group", self._confirm, "Ctrl+Return")
        self.split = Action(self, "&Split the group", self._split, "Ctrl+Shift+S")
        self.dismiss = Action(self, "&Dismiss the person", self._dismiss)
        self.seek = Action(self, "&Where does this person appear?", self._seek, "Ctrl+Shift+N")
        self.best = Action(
            self,
            "Export the &best three…",
            lambda: ExportForm(parent, model, [each.label for each in self._persons()]),
            "Ctrl+B",
        )
        self.recognizer = Action(
            self, "Choose the &face recognizer…", partial(choose_recognizer, parent, model)
        )
        self.entries: Entries = [
            self.group, self.confirm, self.split, self.dismiss, None,
            self.references, self.seek, self.best, None, self.recognizer,
        ]  # fmt: skip
        self.heading = Line("muted")
        self.tracks = QListWidget()
        self.tracks.setViewMode(QListView.ViewMode.IconMode)
        self.tracks.setWrapping(False)
        self.tracks.setAccessibleName("The person's tracks")
        self.tracks.setMovement(QListView.Movement.Static)
        self.tracks.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.tracks.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tracks.setIconSize(QSize(_TILE_PX, _TILE_PX))
        self.tracks.setFixedHeight(_TILE_PX + self.fontMetrics().height() + 20)
        self._lay_out()
        self.tracks.itemClicked.connect(
            lambda item: model.select(self._faces[self.tracks.row(item)].position)
        )
        model.thumbnails.arrived.connect(self._show_pictures)
        for signal in (model.case_changed, model.listed, model.selection_changed):
            signal.connect(self._show)
        self._show()

    def _lay_out(self) -> None:
        explained = (
            (
                "Group tracks",
                self.group,
                "A face recognizer suggests which tracks are one person. It is logged.",
            ),
            (
                "Reference photos…",
                self.references,
                "Custody or passport photos, kept apart from the footage.",
            ),
            ("Confirm", self.confirm, "These tracks are one person. Press N to change the name."),
            ("Split", self.split, "Take the highlighted tracks out. With none, break up a suggested group."),
            ("Dismiss", self.dismiss, "Leave this person out of groups, searches, exports and reports."),
            ("Find…", self.seek, "Where else does this person appear?"),
            ("Best three…", self.best, "See this person's three best different pictures, and export them."),
        )
        buttons = [button(words, action) for words, action, _ in explained]
        for widget, (_, _, words) in zip(buttons, explained, strict=True):
            widget.setToolTip(tip(words))
            widget.setStyleSheet("padding-left: 6px; padding-right: 6px; min-width: 0")
        self.setLayout(
            column(
                self.heading,
                self.tracks,
                row(*buttons[2:], spacing=4),
                row(*buttons[:2], spacing=4),
                spacing=4,
            )
        )

    def _show(self) -> None:
        model, face = self._model, self._model.selected
        ranking = model.ranking if model.ranking and model.ranking.complete else None
        person = ranking.person_at(face.position) if ranking and face else None
        self.setVisible(model.mode == "people")
        self.group.setEnabled(bool(ranking and ranking.faces.face_count and not self._grouping))
        for action in (self.references, self.recognizer):
            action.setEnabled(ranking is not None)
        for action in (self.dismiss, self.seek, self.best):
            action.setEnabled(person is not None)
        several = bool(person and (person.suggested or len(person.tracks) > 1))
        self.confirm.setEnabled(bool(person and person.suggested))
        self.split.setEnabled(several)
        self.tracks.setVisible(several)
        self.heading.setVisible(several)
        if person is not self._person:
            self._person, self._faces = person, []
            self.tracks.clear()
            if ranking and person and several:
                # The question "Is this Courier?" needs Courier's face beside it.
                like = [
                    each.best for each in ranking.persons.known if each.name == (person.resembles or None)
                ]
                self._faces = list(map(ranking.row, [*like, *person.track_positions[:_MOST_TRACKS_SHOWN]]))
                self._list_tracks(person)

    def _list_tracks(self, person: Person) -> None:
        assert self._model.ranking
        tracks = counted(len(person.tracks), "track")
        question = f"Is this {person.resembles}?" if person.resembles else "Is this one person?"
        self.heading.setText(f"{person.label}: {tracks}. {question * person.suggested}")
        for face in self._faces:
            item = QListWidgetItem(str(face["track"]), self.tracks)
            if face["track"] not in person.tracks:
                item.setText(person.resembles)
                item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setSizeHint(QSize(_TILE_PX + 6, _TILE_PX + self.fontMetrics().height() + 8))
            item.setToolTip(tip(f"Track {face['track']}\n{whereabouts(self._model.ranking, face)}"))
        self._show_pictures()

    def showEvent(self, event: object) -> None:
        self._show_pictures()

    def _show_pictures(self) -> None:
        for number, face in enumerate(self._faces if self.isVisible() else ()):
            if self.tracks.item(number).icon().isNull() and (picture := self._model.thumbnail(face)):
                self.tracks.item(number).setIcon(QIcon(QPixmap.fromImage(picture)))

    def _persons(self) -> list[Person]:
        assert self._model.ranking
        found = (self._model.ranking.person_at(face.position) for face in self._model.chosen())
        return list(dict.fromkeys(filter(None, found)))

    def _group(self, templates: Templates) -> None:
        model, case, ranking = self._model, self._model.case, self._model.ranking
        assert case and ranking

        def work(job: Job) -> Grouping:
            from qualipred.workflows.people import group_tracks

            return group_tracks(case, ranking.faces, templates, job.progress)

        def done(found: Grouping) -> None:
            if case is model.case:
                model.refresh()
                model.list_by("people")
                model.session.tell(
                    found.summary
                    + " A group is only a suggestion until you confirm it." * bool(found.groups),
                    found.problems,
                )

        def ended() -> None:
            self._grouping = None
            self._show()

        if not self._grouping:
            self._grouping = model.session.jobs.start("Grouping tracks", work, done, ended)
            self._show()

    def _confirm(self) -> None:
        from qualipred.workflows.people import confirm_group

        assert self._model.ranking
        faces, groups = self._model.ranking.faces, [each for each in self._persons() if each.suggested]
        self._model.decide(
            lambda case: [confirm_group(case, faces, each) for each in groups],
            lambda names: self._model.session.tell(
                f"Confirmed as {', '.join(names)}. Press N to change a name."
            ),
        )

    def _split(self) -> None:
        from qualipred.workflows.people import split_group

        assert self._model.ranking and self._person
        faces, person = self._model.ranking.faces, self._person
        tracks = [self._faces[self.tracks.row(item)]["track"] for item in self.tracks.selectedItems()]
        if person.name and not tracks:
            self._model.session.tell(f"First click the tracks that are not {person.name}, under the list.")
            return
        outcome = (
            f"Took {counted(len(tracks), 'track')} out of {person.label}."
            if tracks
            else f"{person.label} is split into its tracks."
        )
        self._model.decide(
            lambda case: split_group(case, faces, person, tracks), lambda _: self._model.session.tell(outcome)
        )

    def _dismiss(self) -> None:
        assert self._model.ranking
        ids, people = self._model.ranking.ids, self._persons()
        faces = [face for person in people for face in ids[person.track_positions]]
        who = people[0].label if len(people) == 1 else counted(len(people), "person", "people")
        self._model.decide(
            lambda case: case.review_tracks(faces, "dismissed"),
            lambda _: self._model.session.tell(f"Dismissed {who}. Ctrl+Z takes that back."),
        )

    def _seek(self) -> None:
        assert self._person
        seek(self._parent, self._model, self._person)
