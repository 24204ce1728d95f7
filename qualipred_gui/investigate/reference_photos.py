"""The case's reference photos: adding one, its quality and advice, and what it is used for."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.references import Reference, ReferenceQuality, reference_quality
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.search_results import seek
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Panel, button, column, label, row
from qualipred_gui.widgets.picture import PictureView

_ADVICE = (
    "A reference photo, such as a custody or passport photo, is kept apart from the footage: it is not "
    "ranked and never exported. Adding one measures its quality and compares no faces."
)


class _Photo(NamedTuple):
    reference: Reference
    quality: ReferenceQuality
    picture: QImage


class ReferencePhotos(dialogs.Form):
    def __init__(self, parent: QWidget, model: Investigation) -> None:
        self._parent, self._model = parent, model
        self._photos: list[_Photo] = []
        self._wanted: int | None = None
        """The number of the photo to show."""
        self.cards = CardList("Reference photos", self._card)
        self.cards.advice = "There is none yet. Click “Add a photo”."
        self._picture, self._advice = PictureView("The reference photo"), label(wrap=True)
        self.name = QLineEdit(placeholderText="Who is in the photo")
        self.name.setAccessibleName("Name")
        self.against = QCheckBox("Predict every face's error rates against this photo")
        self._actions = (
            button("Where does this person appear?", self._seek, primary=True),
            button("Remove", self._remove),
        )
        listing = Panel(column(self.cards, button("Add a photo…", self._add), margin=4))
        listing.setFixedWidth(320)
        listing.setMinimumHeight(380)
        naming = row(label("Name", "muted"), self.name)
        right = column(
            self._picture, naming, self._advice, self.against, row(*self._actions, None), grow=self._picture
        )
        super().__init__(
            parent, "Reference photos", _ADVICE, [("", row(listing, right, grow=right))], width=820
        )
        self._lane = model.session.jobs.lane(self)
        self.cards.picked.connect(self._show)
        self.against.clicked.connect(self._rate_against)
        self.name.editingFinished.connect(self._rename)
        model.listed.connect(self._read)
        self._list([])
        self._read()

    @property
    def _photo(self) -> _Photo | None:
        return next((each for each in self._photos if each.reference.id == self._wanted), None)

    def _read(self) -> None:
        case, ranking = self._model.case, self._model.ranking
        if case and ranking:
            rated = ranking.profile, ranking.fmr, ranking.faces.policy
            self._lane.request(
                lambda: [
                    _Photo(
                        each,
                        reference_quality(each.features, *rated),
                        QImage.fromData(case.reference_picture(each)),
                    )
                    for each in case.references()
                ],
                self._list,
            )

    def _list(self, photos: list[_Photo]) -> None:
        if photos and self._state(photos) == self._state(self._photos) and self._photo:
            return self._show_choice()
        self._photos, numbers = photos, [each.reference.id for each in photos]
        self.cards.set_count(len(photos))
        number = numbers.index(self._wanted) if self._wanted in numbers else 0
        self.cards.show_current(number if photos else None)
        self._show(number)

    @staticmethod
    def _state(photos: list[_Photo]) -> list[tuple[Reference, ReferenceQuality]]:
        return [(each.reference, each.quality) for each in photos]

    def _card(self, number: int) -> Card:
        reference, quality, picture = self._photos[number]
        lines = quality.verdict, Path(reference.path).name
        return Card(
            reference.name, lines, picture, str(reference.id), tooltip=reference.path, grade=quality.grade
        )

    def _show(self, number: int) -> None:
        photo = self._photos[number] if self._photos else None
        self._wanted = photo.reference.id if photo else self._wanted
        for widget in (*self._actions, self.against, self.name):
            widget.setEnabled(photo is not None)
        self._picture.show_picture(photo.picture if photo else QImage(), [], "")
        self.name.setText(photo.reference.name if photo else "")
        self._advice.setText(
            (" ".join(photo.quality.advice) or "This photo is good enough to search with.") if photo else ""
        )
        self._show_choice()

    def _show_choice(self) -> None:
        chosen = self._model.case and self._model.case.reference
        self.against.setChecked(bool(chosen and chosen.id == self._wanted))

    def _add(self) -> None:
        if photo := dialogs.ask_file(self, "A photo of the person"):
            self._model.decide(lambda case: _add(case, photo), self._added)

    def _added(self, outcome: tuple[Reference, list[str]]) -> None:
        self._wanted = outcome[0].id
        if outcome[1]:
            self._model.session.warn(" ".join(outcome[1]))

    def _rename(self) -> None:
        if (photo := self._photo) and (name := self.name.text().strip()) and name != photo.reference.name:
            self._model.decide(lambda case: case.rename_reference(photo.reference, name))

    def _rate_against(self, checked: bool) -> None:
        assert self._photo and self._model.ranking
        reference, profile = self._photo.reference if checked else None, self._model.ranking.profile
        try:
            if reference:
                profile.against(reference.features)
        except InputError as error:
            self.complain(str(error))
            self._show_choice()
        else:
            self._model.decide(
                lambda case: case.choose_reference(reference),
                lambda _: self._model.refresh(keep=True),
                reranks=False,
            )

    def _remove(self) -> None:
        assert self._photo
        reference = self._photo.reference
        self._model.decide(lambda case: case.remove_reference(reference))

    def _seek(self) -> None:
        assert self._photo
        parent, model, number = self._parent, self._model, str(self._photo.reference.id)
        self._rename()
        self.close()
        model.decide(
            lambda case: case.find_reference(number), lambda photo: seek(parent, model, photo), reranks=False
        )


def _add(case: Case, photo: Path) -> tuple[Reference, list[str]]:
    from qualipred.workflows.references import add_reference

    return add_reference(case, photo)
