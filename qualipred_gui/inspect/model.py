"""How a profile was fitted: its training regions and mixture components, and how their number was chosen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QCheckBox

from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile
from qualipred.performance.surface import Surface, components, surface
from qualipred_gui.inspect.page import Page
from qualipred_gui.session import Session
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import Choice, Line, column, label, row, titled
from qualipred_gui.widgets.plot import log_rate
from qualipred_gui.widgets.surface import SurfacePlot, feature_of, log_levels, offer_axes

_ANGLES = np.append(np.linspace(0, 2 * np.pi, 60), np.nan)
_CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class ModelPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lane = session.jobs.lane(self)
        self.across, self.up = Choice("Feature across", letters=12), Choice("Feature up", letters=14)
        self.plot = SurfacePlot(session, "Predicted FNMR with the model's parts")
        self.regions = pg.ScatterPlotItem(size=8, pen=pg.mkPen("black"))
        self.ellipses = pg.PlotCurveItem(pen=pg.mkPen(MARK, width=2), connect="finite")
        self.boxes = []
        for words, item in (("Training regions", self.regions), ("Mixture components", self.ellipses)):
            self.plot.view.addItem(item, ignoreBounds=True)
            self.boxes.append(QCheckBox(words))
            self.boxes[-1].setChecked(True)
            self.boxes[-1].toggled.connect(item.setVisible)
        self.selection = Chart(
            session, "Choice of the mixture", ("Components", "number"), ("Score", "number")
        )
        self._titles, self._note = (Line("heading"), Line("heading")), Line("muted")
        controls = row(
            label("Across", "muted"),
            self.across,
            label("  Up", "muted"),
            self.up,
            *self.boxes,
            None,
            spacing=10,
        )
        plots = row(
            *(
                titled(title, plot, plot.save_button())
                for title, plot in zip(self._titles, (self.plot, self.selection), strict=True)
            )
        )
        plots.setStretch(0, 4)
        plots.setStretch(1, 3)
        self.setLayout(column(controls, plots, self._note, grow=plots))
        self.across.currentIndexChanged.connect(self._draw)
        self.up.currentIndexChanged.connect(self._draw)
        self.plot.pointed.connect(self._point)
        self._point(None)

    def show_profile(self, profile: Profile) -> None:
        offer_axes(self.across, self.up, profile.features)
        tried = profile.selection
        rest = ", averaged over the other features" * (len(profile.features) > 2)
        self._titles[0].setText(f"Predicted FNMR at FMR {percent(profile.default_fmr)}{rest}")
        self.plot.caption = f"{profile.name}. {self._titles[0].text()}"
        self._titles[1].setText("Chosen: form {} with {} components".format(*tried.chosen))
        self.selection.name_axis("left", f"{tried.criterion} (higher is better)")
        self.selection.axes["bottom"].setTicks([[(count, str(count)) for count in tried.components]])
        self.selection.show_series(
            [
                Series(form, tried.components, scores)
                for form, scores in zip(tried.forms, tried.scores, strict=True)
            ]
        )
        # A poor form can score so low that it would flatten the contest between the others.
        own = np.asarray(tried.scores[list(tried.forms).index(tried.chosen[0])], float)
        own = own[np.isfinite(own)]
        if len(tried.forms) > 1 and len(own) > 1:
            self.selection.view.setYRange(own.min() - np.ptp(own) / 2, own.max())
        self._point(None)
        self._draw()

    def _draw(self) -> None:
        profile, x, y = self.profile, self.across.value, self.up.value
        assert profile

        def show(grid: Surface) -> None:
            levels = log_levels([grid], "fnmr")
            self.plot.show_surface(grid, (feature_of(profile, x), feature_of(profile, y)), "fnmr", levels)
            shares = np.interp(log_rate(profile.regions.fnmr), levels, (0, 1))
            centres = profile.regions.centres[:, [profile.feature_names.index(name) for name in (x, y)]]
            self.regions.setData(pos=centres, brush=self.plot.bar.colorMap().map(shares, mode="qcolor"))
            mixture = components(profile, x, y)
            spreads, axes = np.linalg.eigh(mixture.covariances)
            rings = mixture.means[..., None] + (axes * np.sqrt(spreads.clip(0))[:, None]) @ _CIRCLE
            self.ellipses.setData(*np.hstack(list(rings)), connect="finite")

        self._lane.request(lambda: surface(profile, x, y), show)

    def _point(self, place: QPointF | None) -> None:
        legend = (
            "Dots: training regions, in the colour of their observed FNMR. Rings: components, at one "
            "standard deviation. Hatched: no data."
        )
        if self.profile and getattr(self.profile.model, "mixture", None):
            legend += " A spline draws the map, not the components."
        self._note.setText(legend if place is None else "   ·   ".join(self.plot.read_out(place)))
