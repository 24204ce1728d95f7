"""The ranked cards: by track, face by face, or by person, under the case in a sentence."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar, QWidget

from qualipred.performance.wording import counted
from qualipred.screening.grades import grade_caveat
from qualipred_gui.investigate.face_cards import FaceCards
from qualipred_gui.investigate.filter_form import edit_filters
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.listing import Listing, Mode
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Action, Line, Panel, button, column, label, row, tip, tool

MODES: dict[Mode, str] = {"tracks": "Tracks", "faces": "All faces", "people": "People"}


class RankedList(Panel):
    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._cards: FaceCards | None = None
        self._picking = False
        self.sentence = label(role="heading", wrap=True)
        self.sentence.setContentsMargins(4, 2, 0, 0)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("List by")
        for words in MODES.values():
            self.tabs.addTab(words)
        self.tabs.setTabToolTip(
            0, "A track is one face followed from frame to frame. Its card shows its best."
        )
        self.filter = Action(
            self, "&Filter…", lambda: edit_filters(self.window(), investigation), "Ctrl+F", "filter"
        )
        self.clear = Action(self, "&Clear the filter", investigation.clear_filters, "Ctrl+Shift+F", "close")
        self.review = Action(self, "&Review in a grid", None, "Ctrl+G", "grid", checkable=True)
        self._back = tool(Action(self, "Back to the list", self._go_back, glyph="back"), "Back")
        self._clear = tool(self.clear, "Clear filter")
        self._repeats = button("Show", lambda: investigation.set_filters(repeats=True))
        self._repeats.setFlat(True)
        self.heading = Line("muted")
        self.heading.cut = Qt.TextElideMode.ElideRight
        self.heading.setMinimumHeight(self._back.sizeHint().height())
        self.heading.setContentsMargins(4, 0, 0, 0)
        self.cards = CardList("Faces, best first", self._card)
        self.setLayout(
            column(
                self.sentence,
                row(self.tabs, None, tool(self.filter, "Filter"), tool(self.review, "Review"), spacing=0),
                row(self._back, self.heading, self._repeats, self._clear, grow=self.heading, spacing=2),
                self.cards,
                grow=self.cards,
                margin=6,
                spacing=2,
            )
        )
        self.tabs.currentChanged.connect(lambda number: investigation.list_by(list(MODES)[number]))
        self.cards.picked.connect(self._pick)
        self.cards.opened.connect(self._open)
        self.cards.backed.connect(self._go_back)
        investigation.listed.connect(self._list)
        investigation.reranking.connect(lambda: self.heading.setText("Ranking again…"))
        investigation.selection_changed.connect(self._follow)
        investigation.decided.connect(self.cards.viewport().update)
        investigation.thumbnails.arrived.connect(self.cards.viewport().update)
        self._list()

    def add_below(self, widget: QWidget) -> None:
        layout = self.layout()
        assert layout
        layout.addWidget(widget)

    def chosen(self) -> list[Row]:
        """The highlighted cards' faces if there are several, or else the selected face."""
        numbers, face = self.cards.chosen(), self._model.selected
        if self._cards and len(numbers) > 1:
            return self._cards.faces(numbers)
        return [face] if face and face.is_face else []

    def advance(self) -> None:
        """Go on to the card after those highlighted."""
        if (numbers := self.cards.chosen()) and numbers[-1] + 1 < self.cards.count:
            self.cards.show_current(numbers[-1] + 1)
            self._pick(numbers[-1] + 1)

    def _card(self, number: int) -> Card:
        assert self._cards
        return self._cards.card(number)

    def _list(self) -> None:
        model, listing, before = self._model, self._model.listing, self._cards and self._cards.listing
        if listing is not before:
            self._cards = FaceCards(model, listing) if listing else None
            self.cards.set_count(len(listing.rows) if listing else 0)
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(list(MODES).index(model.mode))
        self.tabs.blockSignals(False)
        self._back.setVisible(bool(listing and listing.opened))
        self._clear.setVisible(model.filters.active)
        self.clear.setEnabled(model.filters.active)
        for action in (self.filter, self.review):
            action.setEnabled(listing is not None)
        self._repeats.hide()
        self.heading.setText(self._heading(listing) if listing else "")
        self._sum_up()
        self.cards.advice = self._advice()
        same_view = listing and before and (listing.mode, listing.grouped) == (before.mode, before.grouped)
        if not same_view:
            self.cards.scrollToTop()
        self._follow(scroll=not (same_view and model.scans))
        self.cards.viewport().update()

    def _sum_up(self) -> None:
        ranking, words = self._model.ranking, ""
        if ranking and not ranking.complete:
            words = "These are the likeliest faces. The rest are being ranked…"
        elif ranking and (ranking.faces.face_count or not self._model.scans):
            words = "So far: " * bool(self._model.scans) + ranking.sentence
        self.sentence.setText(words)
        self.sentence.setToolTip(tip(grade_caveat(ranking.policy)) if ranking else "")

    def _heading(self, listing: Listing) -> str:
        assert self._cards
        ranking, filtered = listing.ranking, self._model.filters.active
        if face := listing.opened:
            name = (self._model.person_name if listing.mode == "people" else self._model.track_name)(face)
            listed, hidden, repeats = self._cards.frames(face)
            self._repeats.setVisible(bool(repeats) and not filtered)
            frames = f"{listed:,} of " * bool(hidden) + counted(listed + hidden, "frame")
            return f"{name} · {frames}" + f", and {counted(repeats, 'repeat')}" * bool(repeats)
        shown = int(ranking.is_face[listing.rows].sum())
        dismissed = int((ranking.review_of_track == "dismissed").sum())
        if not ranking.complete or not (shown or filtered or dismissed):
            return ""
        things = {"tracks": ("track",), "faces": ("face",), "people": ("card",)}[listing.mode]
        order = " pass" + "es" * (shown == 1) + " the filter" if filtered else ", best first"
        return (
            counted(shown, *things) + order + f" · {counted(dismissed, 'track')} dismissed" * bool(dismissed)
        )

    def _advice(self) -> str:
        if self._model.filters.active:
            return "No face passes the filter. Clear it, or widen it."
        if self._model.scans:
            return "Looking for faces. They appear here as they are found."
        if (ranking := self._model.ranking) and ranking.faces.face_count:
            return "Every track is dismissed. Review shows them, and takes a mark away."
        return "Add footage to rank its faces." if ranking else "Opening the case…"

    def _follow(self, scroll: bool | None = None) -> None:
        if not self._picking:
            listing, selected = self._model.listing, self._model.selected
            number = listing.number_of(selected) if listing and selected else None
            self.cards.show_current(number, scroll is None or scroll)

    def _pick(self, number: int) -> None:
        assert self._cards
        self._picking = True
        self._model.select(self._cards.row(number).position)
        self._picking = False

    def _open(self, number: int) -> None:
        if self._cards and self._card(number).opens:
            self._model.list_by(self._model.mode, self._cards.row(number).id)

    def _go_back(self) -> None:
        if self._model.listing and self._model.listing.opened:
            self._model.list_by(self._model.mode)
            self.cards.setFocus()
