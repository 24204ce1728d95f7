"""Wang and Ji's offline tuning: a recognizer's options, chosen from the gallery alone."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from qualipred.errors import InputError
from qualipred.progress import Progress
from qualipred_gui.inspect.page import framed
from qualipred_gui.inspect.study_page import StudyPage, Work
from qualipred_gui.session import Session
from qualipred_gui.widgets.chart import Chart, Series
from qualipred_gui.widgets.controls import row, titled
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.gallery.tuning import Tuning

_EXAMPLE = "metric=l1,cosine components=40,200"


class TuningPage(StudyPage):
    title = "Tune a recognizer"
    command = "T&une a recognizer…"
    purpose = (
        "Tries each setting of a recognizer on the enrolled photos alone, and chooses the one under "
        "which each photo stands out most from the others. It needs no queries, but checks the choice on any."
    )

    def __init__(self, session: Session) -> None:
        self.settings = Table("Settings")
        self.chart = Chart(
            session,
            "Accuracy against log f",
            ("The gallery's mean log f", "number"),
            ("Rank-1 accuracy", "rate"),
        )
        self._chart_panel = framed(self.chart)
        body = row(titled("Settings, largest log f first", self.settings), self._chart_panel)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        super().__init__(session, body)
        self.offer_saving("Save the settings", "settings.csv")

    def ask(self) -> None:
        options = QLineEdit(placeholderText=f"Such as {_EXAMPLE}")

        def prepare() -> Work:
            choices = _choices(options.text())

            def work(photos: Path, recognizer: str | Path, progress: Progress) -> object:
                from qualipred.workflows.gallery import tune_on_images

                return tune_on_images(photos, recognizer, choices=choices, progress=progress)

            return work

        advice = "Give one photo, or one subfolder, for each person. For pca, the options may be left empty."
        self.open_form(advice, [("Options to try", options)], prepare, recognizer="pca")

    def show_result(self, result: Tuning) -> list[str]:
        table, names = result.table, list(result.chosen)
        tested = bool(table["accuracy"].notna().any())
        self.settings.set_header([*map(str.capitalize, names), "Mean log f", *["Rank-1 accuracy"] * tested])
        self.settings.fill(
            [*setting, f"{log_f:.3f}", *[f"{accuracy:.1%}"] * tested]
            for *setting, log_f, accuracy in table[[*names, "mean_log_f", "accuracy"]].to_numpy()
        )
        log_f, accuracy = table["mean_log_f"].to_numpy(), table["accuracy"].to_numpy()
        self._chart_panel.setVisible(tested)
        parts = (("Other settings", slice(1, None)), ("Chosen", slice(1)))
        self.chart.show_series(
            [Series(name, log_f[at], accuracy[at], style="points") for name, at in parts if tested]
        )
        self.tables = {"settings.csv": lambda: table}
        self.report(result.notes)
        chosen = " ".join(f"{name}={value}" for name, value in result.chosen.items())
        checked = (
            f"It finds {accuracy[0]:.1%} of the queries first, and the best setting {accuracy.max():.1%}."
        )
        return [f"Of {len(table):,} settings, the largest log f is that of {chosen}.", *[checked] * tested]


def _choices(text: str) -> dict[str, list[str]]:
    before, *parts = re.split(r"(\w+)\s*=", text.lower())
    if before.strip():
        raise InputError(f"Give each option with its values, as in {_EXAMPLE}.")
    return {
        name: re.findall(r"[^\s,;]+", values) for name, values in zip(parts[::2], parts[1::2], strict=True)
    }
