"""Wang and Ji's predictor on a labelled folder: the CMC with and without it, and its own ROC."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QCheckBox

from qualipred.progress import Progress
from qualipred_gui.inspect.page import framed
from qualipred_gui.inspect.study_page import StudyPage, Work
from qualipred_gui.session import Session
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import row
from qualipred_gui.widgets.labelled import copies_choice

if TYPE_CHECKING:
    from qualipred.gallery.identification import Identification
    from qualipred.gallery.matches import SuccessPrediction

_DEPTH = 10


class IdentificationPage(StudyPage):
    title = "Test a search of a gallery"
    command = "Run an &identification test…"
    purpose = (
        "Enrols one photo of each person in a labelled folder and searches with the others. Shows how often "
        "the right person is found, and how much that improves when searches predicted to fail are set aside."
    )

    def __init__(self, session: Session) -> None:
        self.cmc = Chart(
            session, "CMC with and without prediction", ("Rank", "number"), ("Right person found", "rate")
        )
        self.roc = Chart(
            session, "ROC of the predictor", ("Failures let through", "rate"), ("Successes removed", "rate")
        )
        super().__init__(session, row(framed(self.cmc), framed(self.roc)))
        self.offer_saving("Save the searches", "searches.csv")

    def ask(self) -> None:
        copies, combined = copies_choice(), QCheckBox("Also use the chosen profile's predicted FNMR")

        def prepare() -> Work:
            count, profile = copies.value, self.profile if combined.isChecked() else None

            def work(photos: Path, recognizer: str | Path, progress: Progress) -> object:
                from qualipred.gallery.matches import predict_success
                from qualipred.quality.assessor import exact_name
                from qualipred.study.extraction import StudySettings
                from qualipred.workflows.gallery import identify_images

                assessor = exact_name(profile.assessor, profile.assessor_identity) if profile else "builtin"
                found = identify_images(photos, recognizer, StudySettings(assessor), count, progress=progress)
                return found, predict_success(found, profile)

            return work

        rows = [("CCTV-like copies", copies), ("", combined)]
        self.open_form("Give each person a subfolder with two photos or more.", rows, prepare)

    def show_result(self, result: tuple[Identification, SuccessPrediction]) -> list[str]:
        found, predicted = result
        trial, ranks = predicted.trial, np.arange(1, min(_DEPTH, len(found.entries)) + 1)
        names = {None: "Without prediction"} | {
            share: f"Keeping {share:.0%} of the successes" for share in (0.9, 0.6, 0.1)
        }
        self.cmc.axes["bottom"].setTicks([[(rank, str(rank)) for rank in ranks.tolist()]])
        self.cmc.show_series(
            [Series(name, ranks, trial.cmc(share, len(ranks))) for share, name in names.items()]
        )
        self.roc.show_series(
            [
                Series("Predictor", *trial.roc(), style="line"),
                Series("Chance", [0, 1], [1, 0], style="dashed", colour=6),
            ]
        )
        self.tables = {"searches.csv": lambda: predicted.queries}
        self.report(found.notes)
        return [
            f"{len(found.entries):,} people enrolled, and {trial.tested.sum():,} searches by people whom the "
            f"predictor was not trained on. It misjudges {trial.error:.1%} of them.",
            *found.summary,
        ]
