"""The heatmap beside the ranking: what holds the selected person back, and which frame is better."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox

from qualipred.performance.surface import Surface
from qualipred.performance.wording import caveat
from qualipred.screening.grades import Grade, grade_caveat
from qualipred_gui.investigate.face_map import FaceMap
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.person_map import PersonMap
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.widgets.controls import Action, Choice, Line, Panel, column, label, row, tip, tool
from qualipred_gui.widgets.surface import Levels, feature_of, log_levels, offer_axes, rate_choice

_AMONG, _SLICE = "for this person", "for this frame"
_TYPICAL, _AVERAGE = "for a typical face", "averaged"
_REST = {
    _AMONG: "The other qualities are those of this person's nearest frames.",
    _SLICE: "The other qualities are the selected frame's.",
    _TYPICAL: "The other qualities are a typical face's.",
    _AVERAGE: "The map averages over the other qualities.",
}
_KEY = (
    "Bright is best, and hatching marks what was not calibrated. The solid line bounds what is fit to "
    "submit, and the dashed one what is marginal. The person's frames have the shapes of their own grades "
    "(● fit to submit, ▲ marginal, ✕ unsuitable); grey dots are other people's."
)
_CELLS = 80


class Heatmap(Panel):
    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._lane = investigation.session.jobs.lane(self)
        self._asked: tuple = ()
        self._rows: dict[int, Row] = {}
        self._pointed: QPointF | None = None
        self._better: int | None = None

        self.plot = FaceMap(investigation.session, self._picture)
        self.rate = rate_choice()
        self.rest = Choice("The other qualities", [(words, words) for words in _REST], 9)
        self.across, self.up = Choice("Quality across", letters=7), Choice("Quality up", letters=7)
        self.automatic = QCheckBox("Auto")
        self.automatic.setChecked(True)
        self.automatic.setToolTip(tip("Show the two qualities that most hold back the selected person"))
        self.enlarge = Action(self, "Enlarge the &heatmap", None, "H", "enlarge", checkable=True)
        self.better = Action(self, "&Go to a better frame", self._go_to_better, "G", "better")
        self.lines = Line("heading"), Line("small")
        for line in self.lines:
            line.cut = Qt.TextElideMode.ElideRight
        axes = row(label("↔", "muted"), self.across, label("↕", "muted"), self.up, self.automatic, spacing=4)
        axes.setStretch(1, 1)
        axes.setStretch(3, 1)
        head = row(self.rate, self.rest, tool(self.enlarge), self.plot.save_button(), spacing=4)
        head.setStretch(0, 4)
        head.setStretch(1, 3)
        words = column(
            self.lines[0],
            row(self.lines[1], tool(self.better, "Better frame"), grow=self.lines[1]),
            spacing=0,
        )
        self.setLayout(column(head, self.plot, axes, words, grow=self.plot, margin=8, spacing=4))

        for choice in (self.across, self.up):
            choice.activated.connect(lambda: self.automatic.setChecked(False))
        for choice in (self.rate, self.rest, self.across, self.up):
            choice.activated.connect(self._follow)
        self.automatic.toggled.connect(self._follow)
        self.plot.picked.connect(self._select)
        self.plot.lassoed.connect(self._lasso)
        self.plot.pointed.connect(self._point)
        investigation.listed.connect(self._follow)
        investigation.selection_changed.connect(self._follow)
        investigation.thumbnails.arrived.connect(self.plot.viewport().update)
        self._follow()

    def showEvent(self, event: object) -> None:
        self._follow()

    @property
    def _faces(self) -> PersonMap | None:
        """What is drawn, unless its positions are of an earlier ranking."""
        return self.plot.faces if self.plot.faces and self.plot.faces.ranking is self._model.ranking else None

    def _follow(self) -> None:
        listing, face = self._model.listing, self._model.selected
        if listing is None or not self.isVisible():
            # This also lets go of the ranking, which in a large case there is no room to keep.
            self._asked, self.plot.faces = (), None
            self.plot.item.hide()
            self._show_selection()
            return
        ranking, rate, rest = listing.ranking, self.rate.value, self.rest.value
        offer_axes(self.across, self.up, ranking.profile.features)
        self.rest.setVisible(len(ranking.profile.features) > 2)
        names = None if self.automatic.isChecked() else (self.across.value, self.up.value)
        person = face and (ranking.person_at(face.position) or ranking.track[face.position])
        asked = listing, person, names, rate, rest, face.position if face and rest == _SLICE else None
        if asked != self._asked:
            self._asked = asked

            def work() -> tuple[PersonMap, str, Surface, NDArray[np.int8]]:
                faces = PersonMap(listing, face, names)
                frames = np.array([face.position]) if face and rest == _SLICE else faces.frames
                if rest in (_AMONG, _SLICE) and ranking.in_range[frames].any():
                    return faces, rest, *faces.surface_through(frames[ranking.in_range[frames]], _CELLS)
                averaged = rest == _AVERAGE
                return (
                    faces,
                    rest if averaged else _TYPICAL,
                    *faces.surface_in_general(averaged, _CELLS * 2 // 3),
                )

            self._lane.request(work, lambda outcome: self._draw(*outcome) if asked == self._asked else None)
        self._show_selection()

    def _draw(self, faces: PersonMap, rest: str, grid: Surface, grades: NDArray[np.int8]) -> None:
        ranking, rate = faces.ranking, self.rate.value
        for choice, name in zip((self.across, self.up), faces.names, strict=True):
            choice.show_value(name)
        across, up = (feature_of(ranking.profile, name) for name in faces.names)
        self._rows = {}
        self.plot.item.show()
        self.plot.show_surface(grid, (across, up), rate, _levels(grid, rate))
        self.plot.show_faces(faces, grades)
        others = _REST[rest] * (len(ranking.profile.features) > 2)
        self.plot.caption = (
            f"Predicted {rate.upper()}. {others} {_KEY} {grade_caveat(ranking.policy)} "
            f"{caveat(ranking.profile, ranking.fmr)}"
        )
        self.lines[0].explanation = self.lines[1].explanation = (
            f"{_KEY} {others}\n\nPoint at a mark to see its face, click to select it, or drag round several."
        )
        self._show_selection()

    def _show_selection(self) -> None:
        faces, face = self._faces, self._model.selected
        here = self._better = None
        if faces and face and face.position in faces.frames:
            here, self._better = faces.point_of(face.position), faces.better_than(face.position)
        self.better.setEnabled(self._better is not None)
        if faces or self._model.listing is None:
            better = None if faces is None or self._better is None else faces.point_of(self._better)
            self.plot.show_selection(here if here is not None and np.isfinite(here).all() else None, better)
            self._point(self._pointed)

    def _advice(self) -> tuple[str, str]:
        faces, face = self._faces, self._model.selected
        if not (faces and face and face.position in faces.frames):
            return "", ""
        who = self._model.person_name(face)
        heading = f"These two most hold back {who}" if self.automatic.isChecked() else f"The frames of {who}"
        if self._better is not None:
            return heading, f"Better: {self._brief(self._row(self._better))}"
        return heading, "No frame of this person is better." if len(
            faces.frames
        ) > 1 else "It has no other frame."

    def _brief(self, face: Row) -> str:
        grade = Grade(face["grade"])
        return f"{grade.symbol} {grade.label}, frame {face['frame']:,}"

    def _point(self, place: QPointF | None) -> None:
        self._pointed = place = place if self._faces else None
        position = None if place is None else self.plot.face_at(place)
        self.plot.hover(None if position in self.plot.thumbnails else position)
        if place is None:
            lines = self._advice()
        elif position is None:
            rate, where = self.plot.read_out(place)
            lines = f"Map: {rate.lower()}", where
        else:
            face = self._row(position)
            lines = f"{self._model.person_name(face)} · {self._brief(face)}", face.verdict
        for line, text in zip(self.lines, lines, strict=True):
            line.setText(text)

    def _row(self, position: int) -> Row:
        assert self.plot.faces
        if position not in self._rows:
            self._rows[position] = self.plot.faces.ranking.row(position)
        return self._rows[position]

    def _picture(self, position: int) -> QImage | None:
        return self._model.thumbnail(self._row(position))

    def _select(self, position: int) -> None:
        if self._faces:
            self._model.select(position)

    def _go_to_better(self) -> None:
        if self._better is not None:
            self._select(self._better)

    def _lasso(self, inside: Callable[[NDArray], NDArray[np.bool_]]) -> None:
        if faces := self._faces:
            listed = np.flatnonzero(faces.listing.passing & faces.ranking.is_face)
            listed = listed[faces.within(listed) | np.isin(listed, faces.frames)]
            points = faces.points(listed)
            known = np.isfinite(points).all(axis=0)
            self._model.set_filters(lasso=faces.ranking.ids[listed[known][inside(points[:, known])]])


def _levels(grid: Surface, rate: str) -> Levels:
    """The scale of the miss rate is fixed, so that a colour keeps its meaning from person to person."""
    return (-2.5, 0) if rate == "fnmr" else log_levels([grid], "fmr", (1e-4, 1e-2))
