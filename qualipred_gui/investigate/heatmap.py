"""The recognizer's heatmap beside the ranking, with its choices and its read-out."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from qualipred.faces.status import Status
from qualipred.performance.surface import Surface, surface
from qualipred.performance.wording import caveat
from qualipred_gui.investigate.describing import track_name
from qualipred_gui.investigate.face_map import FaceMap
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Listing, Positions, Ranking
from qualipred_gui.widgets.controls import Choice, Line, Panel, column, label, row
from qualipred_gui.widgets.surface import Levels, feature_of, log_levels, offer_axes, rate_choice

Reach = tuple[float, float]
_SLICE, _TYPICAL, _AVERAGE = "slice at this face", "slice at a typical face", "averaged over the rest"
_REST = {
    _SLICE: "The map is a slice: its other features are the selected face's.",
    _TYPICAL: "The map is a slice: its other features are a typical face's.",
    _AVERAGE: "The map averages over the other features.",
}
_ADVICE = "Dots are faces; bright is best. Click one, or drag round several. Hatched: not calibrated."


def _reach(ranking: Ranking, name: str) -> Reach:
    """What was calibrated, widened in quarters to take in the faces, but at most doubled on each side."""
    low, high = (
        float(ends[ranking.profile.feature_names.index(name)]) for ends in ranking.profile.support.limits()
    )
    quarter = (high - low) / 4 or 1
    values = (
        ranking.column(name)[:: 1 + len(ranking.ids) // 5000]
        if name in ranking.faces.columns
        else np.empty(0)
    )
    values = np.append(values[np.isfinite(values)], (low + high) / 2)
    # The tenth leaves room for the ring round a face at the very end.
    below, above = np.ceil(np.array([low - values.min(), values.max() - high]) / quarter + 0.1).clip(0, 4)
    return low - below * quarter, high + above * quarter


class ReadOut(Panel):
    """Covers the choices under the plot while the mouse is on the plot, so that it hides none of the map."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self.setParent(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.picture = QLabel()
        self.picture.setFixedSize(56, 56)
        self.picture.setScaledContents(True)
        self.lines = Line("heading"), Line("small"), Line()
        words = column(*self.lines, spacing=0)
        self.setLayout(row(self.picture, words, grow=words, margin=4))
        self.hide()


class Heatmap(Panel):
    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._lane = investigation.session.jobs.lane(self)
        self._asked: tuple = ()
        self._reaches: tuple[Reach, Reach] = ((0, 1), (0, 1))
        self._listing: Listing | None = None
        self._names = ("", "")
        self._scales: dict[tuple, Levels] = {}
        self._extremes = (np.nan, np.nan)
        """The lowest and highest rate of any face."""
        self.positions: Positions = np.empty(0, np.intp)
        """The ranking's row for each point."""
        self._pointed: QPointF | None = None

        self.plot = FaceMap(investigation.session)
        self.read_out = ReadOut(self)
        self.rate = rate_choice()
        self.rest = Choice("The other features", [(words, words) for words in _REST], 10)
        self.across, self.up = Choice("Feature across", letters=8), Choice("Feature up", letters=8)
        self.note = label(role="small", wrap=True)
        self.note.setMinimumHeight(3 * self.note.fontMetrics().height() - 3)
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        axes = row(label("Across", "muted"), self.across, label(" Up", "muted"), self.up)
        axes.setStretch(1, 1)
        axes.setStretch(3, 1)
        head = row(self.rate, self.rest, self.plot.save_button())
        self.setLayout(column(head, self.plot, axes, self.note, grow=self.plot, margin=8, spacing=4))

        for choice in (self.rate, self.rest, self.across, self.up):
            choice.currentIndexChanged.connect(self._rebuild)
        self.plot.picked.connect(lambda number: investigation.select(int(self.positions[number])))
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
                if self._model.is_sample:
                    # Its one portrait never turns its head.
                    self.across.show_value("light_azimuth")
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
        rates = np.where(ranking.in_range, ranking.column(self.rate.value), np.nan)
        self._extremes = np.fmin.reduce(rates, initial=np.nan), np.fmax.reduce(rates, initial=np.nan)
        self.plot.show_points(points[:, known], rates[self.positions])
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
        if rest == _SLICE and not (face and face["status"] == Status.OK):
            rest = _TYPICAL
        through = {_TYPICAL: profile.support.typical, _SLICE: quality, _AVERAGE: None}[rest]
        (x, y), reaches, rate = self._names, self._reaches, self.rate.value
        extremes = [each for each in self._extremes if each == each]
        asked = (profile, ranking.fmr, x, y, reaches, rate, extremes, through is None or tuple(through))
        if asked == self._asked:
            return
        self._asked = asked

        def work() -> tuple[Surface, Levels]:
            grid = surface(profile, x, y, ranking.fmr, through, 48 if through is None else 72, *reaches)
            return grid, log_levels([grid], rate, extremes)

        def show(outcome: tuple[Surface, Levels]) -> None:
            if asked == self._asked:
                # The scale only ever widens, so that a colour keeps its meaning from face to face.
                low, high = self._scales.get((profile, ranking.fmr, rate), outcome[1])
                levels = min(low, outcome[1][0]), max(high, outcome[1][1])
                self._scales = {(profile, ranking.fmr, rate): levels}
                self.plot.show_surface(
                    outcome[0], (feature_of(profile, x), feature_of(profile, y)), rate, levels
                )
                self.plot.colour_dots()
                kind = _REST[rest] if len(profile.features) > 2 else ""
                self.note.setText(f"{_ADVICE} {kind}")
                self.plot.caption = f"Predicted {rate.upper()}. {kind} {caveat(profile, ranking.fmr)}"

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
        nearest = f"{track_name(face)}: {face.verdict.lower()}" if face else ""
        rate, where = self.plot.read_out(place)
        for line, text in zip(box.lines, (f"Map: {rate.lower()}", where, nearest), strict=True):
            line.setText(text)
        picture = face and self._model.thumbnail(face)
        box.picture.setVisible(face is not None)
        box.picture.setPixmap(QPixmap.fromImage(picture) if picture else QPixmap())
        top = self.plot.geometry().bottom() + 2
        box.setGeometry(5, top, self.width() - 10, self.height() - top - 5)
        box.raise_()
        box.show()
