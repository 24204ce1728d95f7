"""A profile's predictions against what happened, on subjects that it was not fitted on."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QGridLayout

from qualipred.performance.counts import percent
from qualipred.performance.evidence import RejectCurve, Reliability, Validation
from qualipred.performance.profile import Profile
from qualipred_gui.inspect.calibration import tables_form
from qualipred_gui.inspect.page import Page, framed
from qualipred_gui.inspect.table_fields import TableFields
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import Action, Choice, button, column, label, row

if TYPE_CHECKING:
    from qualipred.evaluation.results import Evaluation

_MOST_POOLS = 8
"""More than this cannot be told apart in one chart."""


class ValidationPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = label(wrap=True)
        self.pool = Choice("Quality pool", letters=20)
        self.roc = Chart(
            session, "ROC: observed (points) and predicted (lines)", ("FMR", "log rate"), ("FNMR", "rate")
        )
        self.reliability = Chart(
            session, "Reliability", ("Predicted FNMR", "log rate"), ("Observed FNMR", "log rate")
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
        grid = QGridLayout()
        grid.setSpacing(6)
        for number, panel in enumerate(
            (framed(self.roc, self.pool), *map(framed, (self.reliability, *self.rejects)))
        ):
            grid.addWidget(panel, *divmod(number, 2))
        for number in (0, 1):
            grid.setColumnStretch(number, 1)
        self.test = Action(self, "&Test the profile on your tables…", self._ask_tables)
        self._tested: Validation | None = None
        self._evaluation: Evaluation | None = None
        self._inputs: list[Path] = []
        self.save = button("Save the test…", self._save)
        head = row(self.summary, self.save, button("Test on your tables…", self.test), grow=self.summary)
        self.setLayout(column(head, grid, grow=grid))
        self.pool.currentIndexChanged.connect(self._draw_roc)

    def show_profile(self, profile: Profile) -> None:
        self._evaluation = None
        self._show(profile.validation, "held-out subjects")

    def _ask_tables(self) -> None:
        assert self.profile
        fields, profile = TableFields(self, self.session, choose_features=False), self.profile

        def start() -> None:
            tables = fields.tables()

            def work(job: Job) -> Evaluation:
                from qualipred.workflows.evaluate import try_profile

                return try_profile(profile, tables, progress=job.progress)

            def show(evaluation: Evaluation) -> None:
                if self.profile is profile:
                    self._evaluation, self._inputs, self._stale = evaluation, tables.paths, False
                    self._show(evaluation.validation, f"subjects of {tables.scores.name}")
                    self.session.tell("The test is done.", [*evaluation.warnings, *evaluation.dataset.notes])

            self.session.jobs.start("Testing the profile", work, show)

        purpose = f"Shows whether the predictions of {profile.name} hold on your own data."
        tables_form(self, "Test the profile", purpose, fields, [], "Test", start)

    def _save(self) -> None:
        evaluation, inputs = self._evaluation, self._inputs
        if evaluation and (place := dialogs.ask_folder(self, "Where to put the test's folder")):
            folder = dialogs.new_name(place, "Test")

            def write(job: Job) -> None:
                from qualipred.evaluation.files import write_evaluation

                write_evaluation(evaluation, folder, inputs)

            self.session.save(folder, write)

    def _show(self, tested: Validation | None, whom: str) -> None:
        self._tested = tested
        self.save.setVisible(self._evaluation is not None)
        names = [pool.name for pool in tested.pools] if tested else []
        every = [("Every pool", "")] if len(names) <= _MOST_POOLS else []
        self.pool.offer([*every, *zip(names, names, strict=True)])
        if tested is None:
            self.summary.setText("This profile holds no validation. Test it on your tables to get one.")
            for chart in (self.roc, self.reliability, *self.rejects):
                chart.show_series([])
            return
        gap = (
            ""
            if tested.ranking_gap is None
            else f" Ranking gap {tested.ranking_gap:.2f} over the worst fifth (0 is the oracle, 1 is chance)."
        )
        self.summary.setText(
            f"On {tested.subjects:,} {whom} at FMR {percent(tested.fmr)}: FNMR "
            f"{percent(tested.observed_fnmr)} observed and {percent(tested.predicted_fnmr)} predicted.{gap} "
            f"Calibration error {tested.calibration_error:.3f}. Outside the range: "
            f"{percent(tested.outside_range)}."
        )
        self.reliability.show_series(_reliability_series(tested.reliability))
        for chart, curve in zip(self.rejects, (tested.fnmr_reject, tested.fmr_reject), strict=True):
            chart.show_series(_reject_series(curve))
        self._draw_roc()

    def _draw_roc(self) -> None:
        assert self.profile and self._tested
        pools, series = self._tested.pools, []
        for number, pool in enumerate(pools):
            if self.pool.value in ("", pool.name):
                # Both are drawn at the nominal FMR: a small pool may have no false match at all.
                fmrs = self.profile.points.fmrs
                (predicted, low, high), (observed, least, most) = pool.predicted_fnmr, pool.observed_fnmr
                series += [
                    Series(f"{pool.name}, predicted", fmrs, predicted, low, high, "line", number, False),
                    Series(pool.name, fmrs, observed, least, most, "points", number),
                ]
        self.roc.show_series(series)


def _reliability_series(bins: Reliability) -> list[Series]:
    floor, seen = bins.floor, bins.observed > 0
    low, high = np.maximum(bins.observed_low, floor), bins.observed_high
    ends = [floor, max(bins.predicted.max(), high.max())]
    series = [
        Series(
            name,
            bins.predicted[rows],
            np.maximum(bins.observed, floor)[rows],
            low[rows],
            high[rows],
            "points",
            colour,
        )
        for name, rows, colour in (("Each tenth", seen, 0), ("No error seen", ~seen, 4))
        if rows.any()
    ]
    return [*series, Series("Perfect", ends, ends, style="dashed", colour=6)]


def _reject_series(curve: RejectCurve) -> list[Series]:
    return [
        Series("This profile", curve.discarded, curve.error, style="line"),
        Series("Oracle", curve.discarded, curve.oracle, style="dashed", colour=2),
        Series("Chance", curve.discarded[[0, -1]], curve.error[[0, 0]], style="dotted", colour=6),
    ]
