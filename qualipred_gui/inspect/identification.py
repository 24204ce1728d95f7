"""Wang and Ji's predictor on a labelled folder: the CMC with and without it, and its own ROC."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QCheckBox, QStackedLayout

from qualipred.performance.profile import Profile
from qualipred_gui.inspect.page import Page, framed
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import Action, button, column, empty_state, holder, label, row
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.labelled import LabelledFields, copies_choice

if TYPE_CHECKING:
    from qualipred.gallery.trial import Trial

_DEPTH = 10


class Identification(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = Action(self, "Run an &identification test…", self._ask)
        self.summary = label(wrap=True)
        self.cmc = Chart(
            session,
            "CMC with and without prediction",
            ("Rank", "number"),
            ("Right person found", "rate"),
        )
        self.roc = Chart(
            session, "ROC of the predictor", ("Failures let through", "rate"), ("Successes removed", "rate")
        )
        charts = row(framed(self.cmc), framed(self.roc))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            empty_state(
                "Test a search of a gallery",
                "Enrols one photo of each person in a labelled folder and searches with the others. Shows "
                "how often the right person is found, and how much that improves when searches predicted "
                "to fail are set aside.",
                button("Run a test…", self.run, primary=True),
            )
        )
        head = row(self.summary, button("Run another test…", self.run), grow=self.summary)
        self._pages.addWidget(holder(column(head, charts, grow=charts)))

    def show_profile(self, profile: Profile) -> None:
        """The test depends on a recognizer, and uses the profile only if asked."""

    def _ask(self) -> None:
        fields, chosen = LabelledFields(self, self.session), self.profile
        copies = copies_choice()
        combined = QCheckBox("Also use the chosen profile's predicted FNMR")

        def start() -> None:
            (folder, recognizer), count = fields.values(), copies.value
            profile = chosen if combined.isChecked() else None

            def work(job: Job) -> tuple["Trial", int, list[str]]:
                from qualipred.gallery.matches import predict_success
                from qualipred.workflows.gallery import identify_images

                found = identify_images(folder, recognizer, copies=count, progress=job.progress)
                return predict_success(found, profile).trial, len(found.entries), list(found.notes)

            self.session.jobs.start("Identification test", work, lambda outcome: self._show(*outcome))

        rows = [*fields.rows, ("CCTV-like copies", copies), ("", combined)]
        Form(
            self,
            "Identification test",
            "Give each person a subfolder with two photos or more.",
            rows,
            "Run",
            start,
            560,
        )

    def _show(self, trial: "Trial", people: int, notes: list[str]) -> None:
        ranks = np.arange(1, min(_DEPTH, people) + 1)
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
        self.summary.setText(
            f"{people:,} people enrolled, and {trial.tested.sum():,} searches by people whom the predictor "
            f"was not trained on. It misjudges {trial.error:.1%} of them. {' '.join(notes)}"
        )
        self._pages.setCurrentIndex(1)
