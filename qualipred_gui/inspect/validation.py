"""A profile's predictions against what happened, on subjects that it was not fitted on."""

from PySide6.QtWidgets import QGridLayout

from qualipred.performance.counts import percent
from qualipred.performance.evidence import RejectCurve
from qualipred.performance.profile import Profile
from qualipred_gui.inspect.page import Page, framed
from qualipred_gui.session import Session
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import Choice, column, label


class Validation(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = label(wrap=True)
        self.pool = Choice("Quality pool", letters=20)
        self.roc = Chart(
            session, "ROC: observed (points) and predicted (lines)", ("FMR", "log rate"), ("FNMR", "rate")
        )
        self.reliability = Chart(
            session, "Reliability", ("Predicted FNMR", "rate"), ("Observed FNMR", "rate")
        )
        self.rejects = [
            Chart(
                session,
                f"{rate} as the worst probes are discarded",
                ("Probes discarded", "rate"),
                (rate, "rate"),
            )
            for rate in ("FNMR", "FMR")
        ]
        grid = QGridLayout(spacing=6)
        for number, panel in enumerate(
            (framed(self.roc, self.pool), *map(framed, (self.reliability, *self.rejects)))
        ):
            grid.addWidget(panel, *divmod(number, 2))
        for number in (0, 1):
            grid.setColumnStretch(number, 1)
        self.setLayout(column(self.summary, grid, grow=grid))
        self.pool.currentIndexChanged.connect(self._draw_roc)

    def show_profile(self, profile: Profile) -> None:
        tested = profile.validation
        self.pool.offer(
            [("Every pool", ""), *((pool.name, pool.name) for pool in (tested.pools if tested else ()))]
        )
        if tested is None:
            self.summary.setText(
                "This profile holds no validation. Make it again with New profile to get one."
            )
            for chart in (self.roc, self.reliability, *self.rejects):
                chart.show_series([])
            return
        gap = (
            ""
            if tested.ranking_gap is None
            else f" Ranking gap {tested.ranking_gap:.2f} (0 is the oracle, 1 is chance)."
        )
        self.summary.setText(
            f"On {tested.subjects:,} held-out subjects at FMR {percent(tested.fmr)}: FNMR "
            f"{percent(tested.observed_fnmr)} observed and {percent(tested.predicted_fnmr)} predicted.{gap} "
            f"Calibration error {tested.calibration_error:.3f}. Outside the range: "
            f"{percent(tested.outside_range)}."
        )
        bins = tested.reliability
        ends = [0, max(bins.predicted.max(), bins.observed.max())]
        self.reliability.show_series(
            [
                Series(
                    "Each tenth",
                    bins.predicted,
                    bins.observed,
                    bins.observed_low,
                    bins.observed_high,
                    "points",
                ),
                Series("Perfect", ends, ends, style="dashed", colour=6),
            ]
        )
        for chart, curve in zip(self.rejects, (tested.fnmr_reject, tested.fmr_reject), strict=True):
            chart.show_series(_reject_series(curve))
        self._draw_roc()

    def _draw_roc(self) -> None:
        assert self.profile and self.profile.validation
        pools, series = self.profile.validation.pools, []
        for number, pool in enumerate(pools):
            if self.pool.value in ("", pool.name):
                # Both are drawn at the nominal FMR: a small pool may have no false match at all.
                fmrs, listed = self.profile.points.fmrs, len(pools) <= 6 or bool(self.pool.value)
                series += [
                    Series(
                        f"{pool.name}, predicted",
                        fmrs,
                        *pool.predicted_fnmr,
                        style="line",
                        colour=number,
                        listed=False,
                    ),
                    Series(
                        pool.name, fmrs, *pool.observed_fnmr, style="points", colour=number, listed=listed
                    ),
                ]
        self.roc.show_series(series)


def _reject_series(curve: RejectCurve) -> list[Series]:
    return [
        Series("This profile", curve.discarded, curve.error, style="line"),
        Series("Oracle", curve.discarded, curve.oracle, style="dashed", colour=2),
        Series("Chance", curve.discarded[[0, -1]], curve.error[[0, 0]], style="dashed", colour=6),
    ]
