"""Each query's first match in a gallery, and how far that match stands out."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from qualipred.performance.wording import counted
from qualipred.progress import Progress
from qualipred_gui.footage import Place
from qualipred_gui.inspect.study_page import StudyPage, Work
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import row, titled
from qualipred_gui.widgets.pair import PicturePair, Side
from qualipred_gui.widgets.table import Table

if TYPE_CHECKING:
    from qualipred.gallery.identification import Identification

_MOST_SHOWN = 1000


class SearchPage(StudyPage):
    title = "Search a gallery"
    command = "Search a &gallery…"
    purpose = (
        "Finds each query's first match among the enrolled photos, and measures how far it stands out from "
        "the rest (Wang and Ji's log f). A first match is not evidence of identity."
    )

    def __init__(self, session: Session) -> None:
        self.matches = Table("First matches", ["Query", "First match", "Score", "log f", "Own entry's rank"])
        self.pair = PicturePair(session, "The query", "Its first match")
        self._shown = pd.DataFrame()
        body = row(titled("The matches that stand out most come first", self.matches), self.pair)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        super().__init__(session, body)
        self.offer_saving("Save the matches", "matches.csv")
        self.matches.currentCellChanged.connect(self._show_pair)

    def ask(self) -> None:
        hint = "Photos of unknown people, if any"
        queries = dialogs.PathField("Queries", hint, lambda: dialogs.ask_folder(self, "The queries"))

        def prepare() -> Work:
            unknown = [queries.existing()] if queries.path else []

            def work(photos: Path, recognizer: str | Path, progress: Progress) -> object:
                from qualipred.gallery.matches import first_matches
                from qualipred.workflows.gallery import identify_images

                found = identify_images(photos, recognizer, unknown=unknown, progress=progress)
                return found, first_matches(found)

            return work

        advice = (
            "Give one photo, or one subfolder, for each person. A person's further photos are queries too."
        )
        self.open_form(advice, [("Queries", queries)], prepare)

    def show_result(self, result: tuple[Identification, pd.DataFrame]) -> list[str]:
        found, table = result
        # Unknown people are what was asked about, so they lead.
        ordered = table.assign(known=table["rank"].notna()).sort_values(
            ["known", "log_f"], ascending=[True, False]
        )
        self._shown = ordered.head(_MOST_SHOWN)
        self.matches.setCurrentCell(-1, -1)
        self.matches.fill(
            [
                "/".join(Path(each.image).parts[-2:]),
                each.best_subject,
                f"{each.score:.4g}",
                f"{each.log_f:.2f}",
                str(each.rank) if each.known else "unknown",
            ]
            for each in self._shown.itertuples()
        )
        self.matches.setCurrentCell(0, 0)
        self.tables = {"matches.csv": lambda: table}
        self.report(found.notes)
        said = [f"{counted(len(table), 'query', 'queries')} against {len(found.entries):,} entries."]
        if len(ranks := table["rank"].dropna()):
            said.append(
                f"Of the {len(ranks):,} whose person is enrolled, {(ranks == 1).mean():.1%} match first."
            )
        said += [f"The first {_MOST_SHOWN:,} are listed."] * (len(table) > _MOST_SHOWN)
        return [*said, "A first match is not evidence of identity.", *found.summary]

    def _show_pair(self, number: int) -> None:
        if number >= 0:
            match = self._shown.iloc[number]
            sides = (match["image"], Path(match["image"]).name), (match["best_match"], match["best_subject"])
            self.pair.show_sides([Side(Place.of_photo(image), words) for image, words in sides])
