"""Wang and Ji's eye adjustment: each probe aligned for the largest f, and the threshold that this needs."""

from pathlib import Path
from typing import TYPE_CHECKING

from qualipred.performance.counts import percent
from qualipred.progress import Progress
from qualipred_gui.inspect.page import framed
from qualipred_gui.inspect.study_page import StudyPage, Work
from qualipred_gui.session import Session
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import Choice, row, titled
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.gallery.adjustment import EyeAdjustment

_FIGURES = {
    "accuracy": "Rank-1 accuracy",
    "threshold": "Threshold",
    "fnmr": "FNMR at that threshold",
    "fmr_at_plain_threshold": "FMR at the old threshold",
}


class AdjustmentPage(StudyPage):
    title = "Adjust the eyes"
    command = "Adjust the &eyes of probes…"
    purpose = (
        "Tries 81 small moves of each probe's eyes, and keeps the one under which its first match stands out "
        "most. Shows what that gains, and the higher threshold that it needs. It takes 81 times as long."
    )

    def __init__(self, session: Session) -> None:
        self.figures = Table("Before and after", ["", "As found", "Adjusted"])
        self.chart = Chart(session, "Each probe's log f", ("As found", "number"), ("Adjusted", "number"))
        body = row(titled("Before and after", self.figures), framed(self.chart))
        body.setStretch(0, 1)
        body.setStretch(1, 2)
        super().__init__(session, body)
        self.offer_saving("Save the eyes", "eyes.csv")
        self.offer_saving("Save the scores", "adjusted-scores.csv")

    def ask(self) -> None:
        point = Choice("Operating point", [(f"FMR {percent(fmr)}", fmr) for fmr in (0.001, 0.01, 0.1)])
        point.show_value(0.01)

        def prepare() -> Work:
            fmr = point.value

            def work(photos: Path, recognizer: str | Path, progress: Progress) -> object:
                from qualipred.study.comparisons import notes
                from qualipred.workflows.gallery import adjust_images

                adjustment, samples, summary = adjust_images(photos, recognizer, fmr=fmr, progress=progress)
                return adjustment, fmr, summary, notes(samples)

            return work

        self.open_form(
            "Give each person a subfolder with two photos or more.", [("Thresholds at", point)], prepare
        )

    def show_result(self, result: tuple[EyeAdjustment, float, list[str], list[str]]) -> list[str]:
        adjustment, fmr, summary, notes = result
        figures, probes = adjustment.summary(fmr), adjustment.probes
        self.figures.fill(
            [words, *(f"{value:.4g}" if name == "threshold" else percent(value) for value in figures[name])]
            for name, words in _FIGURES.items()
        )
        was, now = probes["rank_before"] == 1, probes["rank_after"] == 1
        kinds = {
            "Found both times": was & now,
            "Gained": ~was & now,
            "Missed both times": ~was & ~now,
            "Lost": was & ~now,
        }
        self.chart.show_series(
            [
                Series(
                    f"{name} ({rows.sum():,})",
                    probes["log_f_before"][rows],
                    probes["log_f_after"][rows],
                    style="points",
                    colour=colour,
                )
                for colour, (name, rows) in enumerate(kinds.items())
                if rows.any()
            ]
        )
        self.tables = {"eyes.csv": lambda: probes, "adjusted-scores.csv": adjustment.adjusted.table}
        self.report(notes)
        return [
            f"{len(probes):,} probes, with thresholds at FMR {percent(fmr)}. The search moves strangers' "
            "scores too, so use the adjusted threshold with adjusted eyes.",
            *summary,
        ]
