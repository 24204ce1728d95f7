"""Two profiles side by side on one colour scale, their difference, and every profile's figures."""

import numpy as np
from PySide6.QtCore import QPointF

from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile
from qualipred.performance.surface import Surface, calibrated_range, surface
from qualipred_gui.inspect.page import Page
from qualipred_gui.session import Session
from qualipred_gui.widgets.controls import Choice, Line, column, label, row, titled
from qualipred_gui.widgets.surface import SurfacePlot, feature_of, log_levels, offer_axes, rate_choice
from qualipred_gui.widgets.table import Table

_FIGURES = (
    "Profile",
    "At FMR",
    "FNMR observed",
    "FNMR predicted",
    "Ranking gap",
    "Calibration error",
    "Subjects",
    "Calibrated on",
)


class ComparisonPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._lane = session.jobs.lane(self)
        self.other = Choice("The profile to compare with", letters=12)
        self.across, self.up = Choice("Feature across", letters=12), Choice("Feature up", letters=14)
        self.rate, self.fmr = rate_choice(), Choice("Operating point")
        self.rate.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.rest = Choice("The other features", [("for a typical face", True), ("averaged", False)])
        self.plots = [
            SurfacePlot(session, name) for name in ("First profile", "Second profile", "Difference")
        ]
        self._titles = [Line("heading") for _ in self.plots]
        self._note = Line("muted")
        self.figures = Table("Every profile's validation", _FIGURES, grow=len(_FIGURES) - 1)
        controls = row(
            label("Against", "muted"), self.other, label("  Show", "muted"), self.rate,
            label("at FMR", "muted"), self.fmr, self.rest,
            label("  Across", "muted"), self.across, label("  Up", "muted"), self.up, None,
        )  # fmt: skip
        maps = row(
            *(
                titled(title, plot, plot.save_button())
                for title, plot in zip(self._titles, self.plots, strict=True)
            )
        )
        self.figures.setFixedHeight(int(8.4 * self.figures.verticalHeader().defaultSectionSize()))
        self.setLayout(
            column(controls, maps, self._note, titled("On held-out subjects", self.figures), grow=maps)
        )
        self.other.currentIndexChanged.connect(self._offer)
        for choice in (self.across, self.up, self.rate, self.fmr, self.rest):
            choice.currentIndexChanged.connect(self._draw)
        for plot in self.plots:
            plot.pointed.connect(self._point)

    def show_profile(self, profile: Profile) -> None:
        entries = self.session.library.entries()
        others = [entry for entry in entries if entry[1] is not profile] or entries

        def likeness(entry: tuple[str, Profile]) -> tuple[int, float]:
            tested = entry[1].validation
            return len(
                {*profile.feature_names} & {*entry[1].feature_names}
            ), -tested.observed_fnmr if tested else -1

        self.other.offer(sorted(others, key=likeness, reverse=True))
        self.figures.fill(_figures(name, each) for name, each in entries)
        self._offer()

    def _offer(self) -> None:
        first, second = self.profile, self.other.value
        assert first
        offer_axes(
            self.across, self.up, [each for each in first.features if each.name in second.feature_names]
        )
        self.fmr.offer(
            [(percent(fmr), fmr) for fmr in first.points.fmrs if fmr in second.points.fmrs], first.default_fmr
        )
        self._draw()

    def _draw(self) -> None:
        first, second, rate, fmr = self.profile, self.other.value, self.rate.value, self.fmr.value
        x, y, typical = self.across.value, self.up.value, self.rest.value
        assert first
        comparable = x is not None and fmr is not None
        for plot in self.plots:
            plot.item.setVisible(comparable)
        titles = first.name, second.name, f"{second.name} minus {first.name}, in points"
        for line, plot, title in zip(self._titles, self.plots, titles, strict=True):
            line.setText(title)
            plot.caption = (
                f"{title}: {rate.upper()} at FMR {self.fmr.currentText()}, {self.rest.currentText()}"
            )
        if not comparable:
            lacking = "quality feature" if x is None else "operating point"
            self._note.setText(
                f"These profiles have no {lacking} in common. Choose another, or see each on the Model page."
            )
            return

        def reach(name: str) -> tuple[float, float]:
            ends = [calibrated_range(each, name) for each in (first, second)]
            return np.min(ends), np.max(ends)

        def show(pair: list[Surface]) -> None:
            features, levels = (feature_of(first, x), feature_of(first, y)), log_levels(pair, rate)
            for plot, each in zip(self.plots, pair, strict=False):
                plot.show_surface(each, features, rate, levels)
            self.plots[2].show_difference(pair[0], pair[1], features, rate)
            self._point(None)

        self._lane.request(
            lambda: [
                surface(each, x, y, fmr, each.support.typical if typical else None, 64, reach(x), reach(y))
                for each in (first, second)
            ],
            show,
        )

    def _point(self, place: QPointF | None) -> None:
        if not self.plots[0].item.isVisible():
            return
        if place is None:
            rest = (
                "The other features are typical ones"
                if self.rest.value
                else "Averaged over the other features"
            )
            self._note.setText(
                f"{rest}. Hatched: no calibration data. In the difference, orange "
                f"is where {self.other.value.name} errs more, and blue where it errs less."
            )
            return
        (first, where), (second, _) = (plot.read_out(place) for plot in self.plots[:2])
        self._note.setText(
            f"{where}   ·   {self._titles[0].text()}: {first}   ·   {self._titles[1].text()}: {second}"
        )


def _figures(name: str, profile: Profile) -> list[str]:
    if (tested := profile.validation) is None:
        return [name, percent(profile.default_fmr), *"–" * 5, profile.calibration]
    return [
        name,
        percent(tested.fmr),
        percent(tested.observed_fnmr),
        percent(tested.predicted_fnmr),
        "–" if tested.ranking_gap is None else f"{tested.ranking_gap:.2f}",
        f"{tested.calibration_error:.3f}",
        f"{tested.subjects:,}",
        profile.calibration,
    ]
