"""Where does this person appear? The candidates by camera and time, for the examiner to judge."""

from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.persons import Person, unused_name
from qualipred.people.references import Reference
from qualipred.performance.wording import counted
from qualipred_gui.investigate.describing import moment, track_name
from qualipred_gui.investigate.export_form import ExportForm
from qualipred_gui.investigate.face_recognizer import with_recognizer
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Ranking, Row
from qualipred_gui.jobs import Job
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Panel, button, column, label, row
from qualipred_gui.widgets.pair import PicturePair, Side

if TYPE_CHECKING:
    from qualipred.people.search import Search
    from qualipred.people.templates import Templates


def seek(parent: QWidget, model: Investigation, sought: Reference | Person) -> None:
    case, ranking = model.case, model.ranking
    assert case and ranking

    def start(templates: Templates) -> None:
        def work(job: Job) -> Search:
            from qualipred.workflows.people import seek_person

            return seek_person(case, ranking.faces, templates, sought, job.progress)

        model.session.jobs.start(
            "Comparing faces",
            work,
            lambda found: case is model.case and SearchResults(parent, model, ranking, sought, found),
        )

    with_recognizer(parent, model, start)


class SearchResults(dialogs.Form):
    def __init__(
        self,
        parent: QWidget,
        model: Investigation,
        ranking: Ranking,
        sought: Reference | Person,
        search: Search,
    ) -> None:
        from qualipred.people.search import CAVEAT, Match

        assert model.case
        self._parent, self._model, self._ranking, self._search = parent, model, ranking, search
        self._tracks: list[Any] = list(search.tracks.itertuples())
        self._confirmed: dict[int, str] = {}
        self._name = sought.name
        """The name that the sought person has by now."""
        if isinstance(sought, Reference):
            self._own: list[int] = []
            self._sought = Side(
                QImage.fromData(model.case.reference_picture(sought)), f"Reference photo of {sought.name}"
            )
        else:
            # A suggested group is not confirmed by the way: only the track that was compared is named.
            best = ranking.row(sought.best)
            self._own, self._sought = [best.id], Side(model.place_of(best), track_name(best), best.box)
        self._proposed = sought.name or unused_name(model.case.names())
        self.cards = CardList("Tracks", self._card)
        self.cards.advice = "The case has no other track."
        self._pair = PicturePair(model.session, "The person sought", "The track's best face")
        self.name = QLineEdit(self._proposed)
        self.name.setAccessibleName("Name")
        self.same = button("This is the same person", self._confirm)
        self.best = button("Best three…", self._export)
        listing = Panel(column(self.cards, margin=4))
        listing.setFixedWidth(420)
        listing.setMinimumHeight(370)
        actions = row(label("Name", "muted"), self.name, self.same, self.best)
        right = column(self._pair, actions, grow=self._pair)
        candidates, poor, unread, others = (len(search.of(match)) for match in Match)
        summary = (
            f"{counted(candidates, 'candidate')} by camera and time, {counted(poor, 'track')} too poor to "
            f"rule out, {f'{unread:,} not compared, ' if unread else ''}and {others:,} with no match."
        )
        super().__init__(
            parent,
            f"Where does {sought.name or 'this person'} appear?",
            " ".join([CAVEAT, search.basis, *search.problems[:2]]),
            [
                ("", row(label(summary, "heading"), None, button("Save as a table…", self._save))),
                ("", row(listing, right, grow=right)),
            ],
            width=1080,
        )
        model.thumbnails.arrived.connect(self.cards.viewport().update)
        self.cards.picked.connect(self._show)
        self.cards.set_count(len(self._tracks))
        self.same.setEnabled(False)
        self.best.setEnabled(bool(sought.name and sought.name in ranking.people))
        self.cards.selectRow(0)

    def _face(self, number: int) -> Row:
        face = self._ranking.find(self._tracks[number].Index)
        assert face
        return face

    def _card(self, number: int) -> Card:
        from qualipred.people.search import Match, pair_rates, score_text

        track, face = self._tracks[number], self._face(number)
        source, name = self._ranking.sources[track.source_id], self._confirmed.get(track.Index)
        came, went = (
            moment(source, track.frame_in, track.in_s, 1),
            moment(source, track.frame_out, track.out_s, 1),
        )
        times = f"{came} to {went.removeprefix(came[:11]) if ' ' in came else went}" if came else ""
        missed, matched = pair_rates(track)
        lines = (
            " · ".join(filter(None, (source.camera or source.footage.name, times))),
            f"Score {score_text(track.score)}, threshold {score_text(track.threshold)}",
            f"Risks: missed match {missed}, false match {matched}"
            if missed.endswith("%")
            else "No validated estimate of the risks",
        )
        title = f"✓ Confirmed as {name}" if name else track.match.capitalize()
        colour = (
            theme.colours.good if name else None if track.match == Match.CANDIDATE else theme.colours.muted
        )
        return Card(
            f"{title} · {track_name(face)}",
            lines,
            self._model.thumbnail(face),
            colour=colour,
            tooltip="\n".join(lines),
        )

    def _show(self, number: int) -> None:
        face = self._face(number)
        self.same.setEnabled(face.id not in self._confirmed)
        # A name that either side has already is the one to keep.
        if kept := self._name or face["person"]:
            self.name.setText(kept)
        elif self.name.isReadOnly():
            self.name.setText(self._proposed)
        self.name.setReadOnly(bool(kept))
        self.complain("")
        self._pair.show_sides([self._sought, Side(self._model.place_of(face), track_name(face), face.box)])

    def _confirm(self) -> None:
        from qualipred.workflows.people import confirm_candidates

        faces, own = [self._tracks[number].Index for number in self.cards.chosen()], self._own
        name = self.name.text()

        def confirm(case: Case) -> str | InputError:
            try:
                return confirm_candidates(case, faces, name, own)
            except InputError as error:
                return error

        def confirmed(outcome: str | InputError) -> None:
            if not isValid(self):
                return
            if isinstance(outcome, InputError):
                return self.complain(str(outcome))
            self._confirmed |= dict.fromkeys(faces, outcome)
            self._name = outcome
            self.best.setEnabled(True)
            self._show(self.cards.currentIndex().row())
            self.cards.viewport().update()

        if faces:
            self._model.decide(confirm, confirmed)

    def _export(self) -> None:
        self.close()
        ExportForm(self._parent, self._model, [self._name])

    def _save(self) -> None:
        from qualipred.reporting.people_tables import search_table
        from qualipred.tables.writing import write_table

        case, search = self._model.case, self._search
        assert case
        if path := dialogs.ask_destination(self, "Save the search", "search.csv", dialogs.CSV):
            self._model.session.save(
                path, lambda job: write_table(search_table(case, search), path, case.protected_files())
            )
