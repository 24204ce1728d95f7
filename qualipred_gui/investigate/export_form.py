"""Export frames: say whose and which, see the very pictures that will be written, and write them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QListWidget, QListWidgetItem, QWidget

from qualipred.case.chosen_faces import ChosenFaces, choose_faces
from qualipred.errors import InputError
from qualipred.performance.wording import counted, plain_percent
from qualipred_gui.investigate.describing import track_name, whereabouts
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Ranking
from qualipred_gui.jobs import Job
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card
from qualipred_gui.widgets.controls import Choice, Line, Panel, column, label, row
from qualipred_gui.widgets.grid import CardGrid

_ADVICE = "Writes whole frames and faces, lossless and unprocessed, to a new folder with their hashes."
_MOST_PEOPLE_OFFERED = 1000


def _face_choices(model: Investigation) -> list[tuple[str, dict[str, Any]]]:
    """The ways to choose faces for an export, as words and the arguments of ``choose_faces``."""
    assert model.listing
    listing, ranking = model.listing, model.listing.ranking
    flagged = sum(mark.flagged for mark in model.marks.values())
    entries: list[tuple[str, dict[str, Any]]] = [(f"The flagged faces ({flagged:,})", {})] if flagged else []
    entries += [
        ("The best face of each person", {"best": 1}),
        ("The best three different pictures of each person", {"best": 3}),
    ]
    if (model.filters.active or listing.opened) and (
        listed := ranking.ids[listing.rows[ranking.is_face[listing.rows]]].tolist()
    ):
        entries.append((f"The faces now listed ({len(listed):,})", {"face_ids": listed}))
    return entries


class ExportForm(dialogs.Form):
    def __init__(self, parent: QWidget, model: Investigation, labels: Sequence[str] = ()) -> None:
        """With the ``labels`` of some people, it opens on their best three."""
        self._model, self._labels = model, list(labels)
        self._shown: tuple[Ranking, ChosenFaces] | None = None
        self._offered: list[str] = []
        self.faces = Choice("Faces", _face_choices(model), 40)
        if labels:
            self.faces.show_value({"best": 3})
        self.people = QListWidget()
        self.people.setAccessibleName("People")
        self.people.setFixedWidth(210)
        self.preview, self._count = CardGrid("The faces to export", self._card), Line("muted")
        self.preview.tile_px = 190
        self.preview.setMinimumHeight(340)
        whose = column(label("Only these people", "muted"), self.people)
        which = column(self._count, Panel(column(self.preview, margin=2)))
        fields: list[tuple[str, QWidget | QLayout]] = [
            ("Faces", self.faces),
            ("", row(whose, which, grow=which)),
        ]
        super().__init__(parent, "Export frames", _ADVICE, fields, "Choose where…", self._export, 880)
        self._lane = model.session.jobs.lane(self)
        model.thumbnails.arrived.connect(self.preview.viewport().update)
        model.listed.connect(self._choose)
        self.faces.activated.connect(self._choose)
        self.people.itemChanged.connect(self._tick)
        self._choose()

    def _tick(self, item: QListWidgetItem) -> None:
        others = [each for each in self._labels if each != item.text()]
        self._labels = others + [item.text()] * (item.checkState() == Qt.CheckState.Checked)
        self._choose()

    def _offer_people(self, ranking: Ranking) -> None:
        everyone = ranking.persons
        places = np.lexsort((~everyone.suggested, ~everyone.named))[:_MOST_PEOPLE_OFFERED]
        offered = list(dict.fromkeys([each.label for each in everyone.at(places)] + self._labels))
        if offered != self._offered:
            self._offered = offered
            self.people.clear()
            for words in offered:
                item = QListWidgetItem(words)
                item.setCheckState(
                    Qt.CheckState.Checked if words in self._labels else Qt.CheckState.Unchecked
                )
                self.people.addItem(item)

    def _choose(self) -> None:
        if (ranking := self._model.ranking) is None:
            return
        self._offer_people(ranking)
        arguments, labels = self.faces.value, list(self._labels)
        flagged = [face for face, mark in self._model.marks.items() if mark.flagged]

        def work() -> ChosenFaces | InputError:
            try:
                return choose_faces(ranking.faces, person=labels, flagged=flagged, **arguments)
            except InputError as error:
                return error

        self.confirm.setEnabled(False)
        self._lane.request(work, lambda outcome: self._show(ranking, outcome))

    def _show(self, ranking: Ranking, outcome: ChosenFaces | InputError) -> None:
        self._shown = (ranking, outcome) if isinstance(outcome, ChosenFaces) else None
        count = len(outcome.faces) if isinstance(outcome, ChosenFaces) else 0
        self._count.setText(
            f"{counted(count, 'face')}, {outcome.basis}" if isinstance(outcome, ChosenFaces) else ""
        )
        self.preview.advice = (
            "There is no face to export." if isinstance(outcome, ChosenFaces) else str(outcome)
        )
        self.preview.set_count(count)
        self.confirm.setEnabled(count > 0)

    def _card(self, number: int) -> Card:
        assert self._shown
        ranking, chosen = self._shown[0], self._shown[1].faces
        face = ranking.find(chosen.index[number])
        assert face
        rate = f"risk {plain_percent(face['fnmr'])}%" if ranking.in_range[face.position] else "no estimate"
        title = f"{chosen['chosen_for'].iloc[number] or track_name(face)} · {rate}"
        place = whereabouts(ranking, face)
        tooltip = f"{face.verdict}\n{place}, frame {face['frame']}"
        return Card(title, (place,), self._model.thumbnail(face), tooltip=tooltip, grade=face["grade"])

    def _export(self) -> None:
        model, case = self._model, self._model.case
        assert case and self._shown
        ranking, choice = self._shown
        if not (place := dialogs.ask_folder(self, "Where to put the export's folder")):
            return
        folder = dialogs.new_name(place, "Export")

        def work(job: Job) -> Any:
            from qualipred.workflows.export import export_shown

            return export_shown(case, ranking.faces, choice, folder, job.progress)

        def done(out: Any) -> None:
            model.session.saved(out.folder, out.problems, counted(out.faces, "face"))

        # Only once every decision made so far is in the case.
        model.decide(
            lambda _: None, lambda _: model.session.jobs.start("Exporting", work, done), reranks=False
        )
