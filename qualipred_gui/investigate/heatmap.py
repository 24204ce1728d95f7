"""The recognizer's heatmap beside the ranking, with its choices and its read-out."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel

from qualipred.performance.surface import Surface, surface
from qualipred_gui.investigate.describing import track_name
from qualipred_gui.investigate.face_map import FaceMap
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Listing, Positions, Ranking
from qualipred_gui.widgets.controls import Choice, Line, Panel, column, label, row
from qualipred_gui.widgets.surface import Levels, feature_of, log_levels, offer_axes, rate_choice

Reach = tuple[float, float]
_TYPICAL, _SLICE, _AVERAGE = "for a typical face", "for the selected face", "averaged"
_REST = {
    _TYPICAL: "A slice: the other features are typical.",
    _SLICE: "A slice: the other features are this face's.",
    _AVERAGE: "Averaged over the other features.",
}


def _reach(ranking: Ranking, name: str) -> Reach:
    """What was calibrated, widened in quarters to take in the faces, but at most doubled on each side."""
    low, high = (
        float(ends[ranking.profile.feature_names.index(name)]) for ends in ranking.profile.support.limits()
    )
    quarter = (high - low) / 4 or 1
    values = ranking.column(name)[:: 1 + len(ranking) // 5000] if name in ranking.table else np.empty(0)
    values = np.append(values[np.isfinite(values)], (low + high) / 2)
    below, above = np.ceil(np.array([low - values.min(), values.max() - high]) / quarter).clip(0, 4)
    return low - below * quarter, high + above * quarter


class ReadOut(Panel):
    """Floats over the plot, on the side away from the mouse."""

    def __init__(self, plot: FaceMap) -> None:
        super().__init__()
        self.setParent(plot)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.picture = QLabel()
        self.picture.setFixedSize(52, 52)
        self.lines = Line("heading"), Line("small"), Line("small")
        words = column(*self.lines, spacing=0)
        self.setLayout(row(self.picture, words, grow=words, margin=4))
        self.hide()


class Heatmap(Panel):
    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._lane = investigation.session.jobs.lane()
        self._asked: tuple = ()
        self._reaches: tuple[Reach, Reach] = ((0, 1), (0, 1))
        self._listing: Listing | None = None
        self._names = ("", "")
        self.positions: Positions = np.empty(0, np.intp)
        """The ranking's row for each point."""
        self._pointed: QPointF | None = None

        self.plot = FaceMap(investigation.session)
        self.read_out = ReadOut(self.plot)
        self.rate = rate_choice()
        self.rest = Choice("The other features", [(words, words) for words in _REST], 10)
        self.across, self.up = Choice("Feature across", letters=8), Choice("Feature up", letters=8)
        self.note = label(role="small", wrap=True)
        axes = row(label("Across", "muted"), self.across, label(" Up", "muted"), self.up)
        axes.setStretch(1, 1)
        axes.setStretch(3, 1)
        head = row(self.rate, self.rest, self.plot.save_button())
        self.setLayout(column(head, self.plot, axes, self.note, grow=self.plot, margin=8, spacing=4))

        for choice in (self.rate, self.rest, self.across, self.up):
            choice.currentIndexChanged.connect(self._rebuild)
        self.plot.picked.connect(lambda number: investigation.select(self.positions[number]))
        self.plot.lassoed.connect(self._lasso)
        self.plot.pointed.connect(self._point)
        investigation.listed.connect(self._listed)
        investigation.selection_changed.connect(self._follow)
        investigation.thumbnails.arrived.connect(lambda: self._pointed is None or self._point(self._pointed))

    def _listed(self) -> None:
        listing, before = self._model.listing, self._listing
        self._listing = listing
        self.plot.item.setVisible(listing is not None)
        if listing and listing is not before:
            if before is None or before.ranking.profile is not listing.ranking.profile:
                offer_axes(self.across, self.up, listing.ranking.profile.features)
                self.rest.setVisible(len(listing.ranking.profile.features) > 2)
            self._rebuild()

    def _rebuild(self) -> None:
        if (listing := self._listing) is None:
            return
        ranking = listing.ranking
        x, y = self._names = self.across.value, self.up.value
        self._reaches = _reach(ranking, x), _reach(ranking, y)
        self.plot.view.setRange(xRange=self._reaches[0], yRange=self._reaches[1], padding=0)
        positions = np.flatnonzero(listing.passing & ranking.is_face)
        points = self._points(positions)
        known = np.isfinite(points).all(axis=0)
        self.positions = positions[known]
        self.plot.show_points(points[:, known])
        self._follow()

    def _points(self, positions: Positions) -> NDArray[np.float32]:
        """Faces beyond an axis lie along its end."""
        assert self._listing
        if not len(positions):
            return np.empty((2, 0), np.float32)
        ranking = self._listing.ranking
        return np.array(
            [
                ranking.column(name)[positions].clip(*reach)
                for name, reach in zip(self._names, self._reaches, strict=True)
            ],
            np.float32,
        )

    def _follow(self) -> None:
        if self._listing is None:
            return
        ranking, face = self._listing.ranking, self._model.selected
        profile, rest = ranking.profile, self.rest.value
        quality = face.quality(profile) if face and face.is_face else np.array([np.nan])
        if face and np.isfinite(quality).all():
            here, path = (
                self._points(np.array([face.position])),
                self._points(ranking.of_track(face["track"])),
            )
            self.plot.show_selection(here[:, 0], path[:, np.isfinite(path).all(axis=0)])
        else:
            self.plot.show_selection(None, np.empty((2, 0)))
            rest = _TYPICAL if rest == _SLICE else rest
        through = {_TYPICAL: profile.support.typical, _SLICE: quality, _AVERAGE: None}[rest]
        (x, y), reaches, rate = self._names, self._reaches, self.rate.value
        asked = (profile, ranking.fmr, x, y, reaches, rate, through is None or tuple(through))
        if asked == self._asked:
            return
        self._asked = asked

        def work() -> tuple[Surface, Levels]:
            grid = surface(profile, x, y, ranking.fmr, through, 48 if through is None else 96, *reaches)
            # A typical face's map holds the scale steady from one selection to the next.
            typical = surface(profile, x, y, ranking.fmr, profile.support.typical, 24, *reaches)
            return grid, log_levels([grid, typical], rate)

        def show(outcome: tuple[Surface, Levels]) -> None:
            if asked == self._asked:
                self.plot.show_surface(
                    outcome[0], (feature_of(profile, x), feature_of(profile, y)), rate, outcome[1]
                )
                advice = "Hatched: no calibration data. Click a face, or drag a loop round several."
                self.note.setText(f"{_REST[rest]} {advice}" if len(profile.features) > 2 else advice)

        self._lane.request(work, show)

    def _lasso(self, numbers: Positions) -> None:
        if self._listing:
            self._model.set_filters(lasso=self._listing.ranking.ids[self.positions[numbers]])

    def _point(self, place: QPointF | None) -> None:
        self._pointed = place
        box = self.read_out
        if place is None or self._listing is None or self.plot.surface is None:
            box.hide()
            return
        number = self.plot.nearest(place, 40)
        face = None if number is None else self._listing.ranking.row(self.positions[number])
        nearest = f"Nearest: {track_name(face)}, {face.verdict.lower()}" if face else ""
        for line, text in zip(box.lines, (*self.plot.read_out(place), nearest), strict=True):
            line.setText(text)
        picture = face and self._model.thumbnail(face)
        box.picture.setVisible(face is not None)
        box.picture.setScaledContents(True)
        box.picture.setPixmap(QPixmap.fromImage(picture) if picture else QPixmap())
        box.resize(self.plot.width() - 4, 62)
        upper = place.y() > self.plot.view.viewRect().center().y()
        box.move(QPoint(2, self.plot.height() - box.height() if upper else 0))
        box.show()
