"""Naming the person in a track, and judging a recognizer's suggestions of other tracks."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from qualipred.errors import InputError
from qualipred.performance.wording import counted
from qualipred_gui.investigate.describing import track_name, whereabouts
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Ranking, Row
from qualipred_gui.jobs import Job
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Panel, button, column, label, row
from qualipred_gui.widgets.labelled import ONNX
from qualipred_gui.widgets.pair import PicturePair, Side

if TYPE_CHECKING:
    from qualipred.workflows.similar import Suggestions


def one_of_each_track(faces: list[Row]) -> list[int]:
    return list({face["track"]: face.id for face in faces}.values())


def name_person(parent: QWidget, model: Investigation, faces: list[Row]) -> None:
    assert model.listing
    ranking, ids = model.listing.ranking, one_of_each_track(faces)
    if model.listing.grouped and model.listing.mode == "people" and faces[0]["person"]:
        # A person's card stands for all their tracks.
        theirs = ranking.faces.table(
            ranking.faces.column("person").isin([face["person"] for face in faces]), ["track"]
        )
        ids = theirs.drop_duplicates("track").index.tolist()
    name = QComboBox(editable=True)
    name.addItems(sorted(ranking.people))
    name.setCurrentText(faces[0]["person"])

    def apply() -> None:
        text = name.currentText()
        model.decide(lambda case: case.name_person(ids, text))

    advice = (
        "Any label will do, such as “Person A”. Tracks with the same name, in any file, are ranked, "
        f"exported and reported together. This names {counted(len(ids), 'track')}; an empty name takes the "
        "name away."
    )
    dialogs.Form(parent, "Name the person", advice, [("Name", name)], "Name", apply)


def ask_similar(parent: QWidget, model: Investigation) -> None:
    session, case, ranking, face = model.session, model.case, model.ranking, model.selected
    assert case and ranking and face
    field = dialogs.PathField(
        "Recognizer", "An .onnx file", lambda: dialogs.ask_file(parent, "A face recognizer", ONNX)
    )
    field.set_path(next(iter(session.recall("recognizers")), None))
    templates = model.templates
    model.hold_selection()

    def start() -> None:
        if (file := field.existing()).suffix.lower() != ".onnx":
            raise InputError("Choose the recognizer's .onnx file.")
        session.remember("recognizers", file)

        def work(job: Job) -> "Suggestions":
            from qualipred.recognizers.recognizer import load_recognizer
            from qualipred.workflows.similar import similar_tracks

            return similar_tracks(
                case, ranking.faces, face.id, load_recognizer(file), templates, job.progress
            )

        session.jobs.start(
            "Comparing tracks",
            work,
            lambda found: case is model.case and SimilarTracks(parent, model, ranking, face, file, found),
        )

    advice = (
        "Lists the tracks of this case that look most like "
        f"{track_name(face).lower() if not face['person'] else face['person']}. It needs a face recognizer "
        "of your own, as an ONNX file; none comes with Qualipred. The search is logged."
    )
    dialogs.Form(parent, "Find similar tracks", advice, [("Recognizer", field)], "Find", start, 540)


class SimilarTracks(dialogs.Form):
    def __init__(
        self,
        parent: QWidget,
        model: Investigation,
        ranking: Ranking,
        face: Row,
        recognizer: Path,
        found: "Suggestions",
    ) -> None:
        self._model, self._ranking, self._face, self._recognizer = model, ranking, face, recognizer
        self._scores = found.scores
        self._rows = [each for each in map(ranking.find, found.scores) if each]
        self._confirmed: dict[int, str] = {}
        self.cards = CardList("Suggested tracks", self._card)
        self.cards.advice = "The case has no other track."
        self._pair = PicturePair(model.session, "The selected face", "The suggested face")
        unused = (f"Person {number}" for number in range(1, len(ranking.people) + 2))
        self.name = QLineEdit(face["person"] or next(name for name in unused if name not in ranking.people))
        self.name.setAccessibleName("Name")
        self.name.setReadOnly(bool(face["person"]))
        self.same = button("This is the same person", self._confirm)
        listing = Panel(column(self.cards, margin=4))
        listing.setFixedWidth(320)
        listing.setMinimumHeight(400)
        right = column(self._pair, row(label("Name", "muted"), self.name, self.same), grow=self._pair)
        advice = (
            "The most alike come first, whether or not anyone here is the same person. A score is not "
            "evidence of identity: confirm a track only on your own judgement. Each confirmation is logged."
        )
        super().__init__(
            parent,
            "Similar tracks",
            " ".join([advice, *found.problems[:2]]),
            [("", row(listing, right, grow=right))],
            width=980,
        )
        model.thumbnails.arrived.connect(self.cards.viewport().update)
        self.cards.picked.connect(self._show)
        self.cards.set_count(len(self._rows))
        self.same.setEnabled(False)
        self.cards.selectRow(0)

    def _card(self, number: int) -> Card:
        other = self._rows[number]
        name = self._confirmed.get(other.id)
        return Card(
            f"✓ Confirmed as {name}" if name else track_name(other),
            (f"Score {self._scores[other.id]:.2f}", whereabouts(self._ranking, other)),
            self._model.thumbnail(other),
            colour=theme.colours.good if name else None,
        )

    def _show(self, number: int) -> None:
        faces = self._face, self._rows[number]
        self.same.setEnabled(faces[1].id not in self._confirmed)
        self._pair.show_sides(
            [Side(self._model.place_of(face), track_name(face), face.box) for face in faces]
        )

    def _confirm(self) -> None:
        other, name = self._rows[self.cards.currentIndex().row()], self.name.text().strip()
        if not name:
            self.name.setFocus()
            return
        basis = f"confirmed a suggestion by {self._recognizer.name} (score {self._scores[other.id]:.3f})"
        ids = [self._face.id, other.id]
        self._model.decide(lambda case: case.name_person(ids, name, basis))
        self._confirmed[other.id] = name
        self.name.setReadOnly(True)
        self.same.setEnabled(False)
        self.cards.viewport().update()
