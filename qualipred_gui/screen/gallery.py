"""The gallery check: people enrolled twice, and the entries that stand out least from everyone else."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from qualipred.performance.wording import counted
from qualipred.tables.writing import write_table
from qualipred_gui.footage import Place, Thumbnails
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Panel, button, column, row
from qualipred_gui.widgets.labelled import LabelledFields
from qualipred_gui.widgets.pair import PicturePair, Side

if TYPE_CHECKING:
    from qualipred.gallery.check import GalleryCheck

_WEAK_SHARE = 0.1


def ask_gallery(parent: QWidget, session: Session) -> None:
    fields = LabelledFields(parent, session)

    def start() -> None:
        folder, recognizer = fields.values()

        def work(job: Job) -> tuple[GalleryCheck, list[str]]:
            from qualipred.gallery.check import check_gallery
            from qualipred.workflows.gallery import gallery_of_images

            gallery = gallery_of_images(folder, recognizer, progress=job.progress)
            return check_gallery(gallery), list(gallery.notes)

        session.jobs.start("Checking the gallery", work, lambda found: GalleryReport(parent, session, *found))

    advice = (
        "Compares every enrolled photo with every other, to find people who are enrolled twice and photos "
        "that are easily confused with someone else's. Give one photo, or one subfolder, for each person."
    )
    dialogs.Form(parent, "Check a gallery", advice, fields.rows, "Check", start, width=560)


class GalleryReport(dialogs.Form):
    def __init__(self, parent: QWidget, session: Session, check: GalleryCheck, notes: list[str]) -> None:
        entries, twins = check.entries, check.duplicates
        weakest = entries[entries["likely_duplicate_of"] == ""].head(
            max(3, round(_WEAK_SHARE * len(entries)))
        )
        self.pairs = [
            *((True, *pair) for pair in zip(twins["first"], twins["second"], strict=True)),
            *((False, *pair) for pair in zip(weakest["image"], weakest["nearest"], strict=True)),
        ]
        self._names = dict(
            zip(entries["image"], (Path(name).name for name in entries["subject"]), strict=True)
        )
        self._session, self._check = session, check
        self.cards = CardList("Duplicate and weak entries", self._card)
        self._thumbnails = Thumbnails(session.jobs, self.cards)
        self._pair = PicturePair(session, "The entry", "The entry most like it")
        listing = Panel(column(self.cards, margin=4))
        listing.setFixedWidth(330)
        listing.setMinimumHeight(420)
        advice = (
            f"{counted(len(entries), 'entry', 'entries')}, with {counted(len(twins), 'likely duplicate')}. "
            "Look at each pair: a recognizer can be wrong. Weak entries stand out least from the others, "
            "so a new photo helps them most."
        )
        body = [
            ("", row(listing, self._pair, grow=self._pair)),
            ("", row(button("Export every entry…", self._export), None)),
        ]
        super().__init__(parent, "Gallery check", "\n".join([advice, *notes]), body, width=960)
        self._thumbnails.arrived.connect(self.cards.viewport().update)
        self.cards.picked.connect(self._show)
        self.cards.set_count(len(self.pairs))
        self.cards.selectRow(0)

    def _card(self, number: int) -> Card:
        duplicate, entry, other = self.pairs[number]
        return Card(
            "Likely duplicate" if duplicate else "Weak entry",
            (self._names[entry], f"{'and' if duplicate else 'nearest to'} {self._names[other]}"),
            self._thumbnails.get(Place.of_photo(entry)),
            colour=theme.colours.bad if duplicate else None,
            tooltip=f"{entry}\n{other}",
        )

    def _show(self, number: int) -> None:
        images = self.pairs[number][1:]
        self._pair.show_sides([Side(Place.of_photo(image), self._names[image]) for image in images])

    def _export(self) -> None:
        if path := dialogs.ask_destination(self, "Export the gallery check", "gallery.csv", dialogs.CSV):
            entries, inputs = self._check.entries, [*map(Path, self._names), *self._session.evidence()]
            self._session.save(path, lambda job: write_table(entries, path, inputs))
