"""The ranked cards: by track, face by face, or by named person."""

import numpy as np
from PySide6.QtWidgets import QTabBar

from qualipred.case.store import Mark
from qualipred.faces.status import Status
from qualipred.performance.wording import counted
from qualipred_gui.investigate.describing import remarks, track_name, whereabouts
from qualipred_gui.investigate.filter_form import edit_filters
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.ranking import Listing, Mode, Row
from qualipred_gui.theme import theme
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import Action, Line, Panel, column, row, tool

MODES: dict[Mode, str] = {"tracks": "Tracks", "faces": "All faces", "people": "People"}
_MOST_CHOSEN = 5000


class RankedList(Panel):
    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._listing: Listing | None = None
        self._rows: dict[int, Row] = {}
        self._picking = False
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("List by")
        for words in MODES.values():
            self.tabs.addTab(words)
        self.tabs.setTabToolTip(0, "A track is one appearance of a face. Its card shows its best frame.")
        self.filter = Action(self, "&Filter…", lambda: edit_filters(self, investigation), "Ctrl+F", "filter")
        self.clear = Action(self, "&Clear the filter", investigation.clear_filters, "Ctrl+Shift+F", "close")
        self._back = tool(Action(self, "Back to the list", self._go_back, glyph="back"), "Back")
        self._clear = tool(self.clear, "Clear filter")
        self.heading = Line("muted")
        self.heading.setMinimumHeight(self._back.sizeHint().height())
        self.heading.setContentsMargins(4, 0, 0, 0)
        self.cards = CardList("Faces, best first", self._card)
        self.setLayout(
            column(
                row(self.tabs, None, tool(self.filter, "Filter")),
                row(self._back, self.heading, self._clear, grow=self.heading),
                self.cards,
                grow=self.cards,
                margin=6,
                spacing=3,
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

    def chosen(self) -> list[Row]:
        """The highlighted cards' faces if there are several, or else the selected face."""
        numbers = self.cards.chosen()[:_MOST_CHOSEN]
        rows = [self._row(number) for number in numbers] if len(numbers) > 1 else [self._model.selected]
        return [each for each in rows if each and each.is_face]

    def _row(self, number: int) -> Row:
        assert self._listing
        if number not in self._rows:
            if len(self._rows) > _MOST_CHOSEN:
                self._rows.clear()
            self._rows[number] = self._listing.ranking.row(self._listing.rows[number])
        return self._rows[number]

    def _list(self) -> None:
        model, before = self._model, self._listing
        listing = self._listing = model.listing
        self._rows = {}
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(list(MODES).index(model.mode))
        self.tabs.blockSignals(False)
        self._back.setVisible(bool(listing and listing.opened))
        self._clear.setVisible(model.filters.active)
        self.clear.setEnabled(model.filters.active)
        self.filter.setEnabled(listing is not None)
        self.heading.setText(self._heading(listing) if listing else "")
        self.cards.advice = self._advice()
        if listing is not before:
            self.cards.set_count(len(listing.rows) if listing else 0)
        same_view = listing and before and (listing.mode, listing.grouped) == (before.mode, before.grouped)
        if not same_view:
            self.cards.scrollToTop()
        self._follow(scroll=not (same_view and model.scans))
        self.cards.viewport().update()

    def _heading(self, listing: Listing) -> str:
        if listing.opened:
            name = listing.opened["person"] if listing.mode == "people" else track_name(listing.opened)
            return f"{name} · {counted(len(listing.rows), 'face')}"
        shown = int(listing.ranking.is_face[listing.rows].sum())
        if not shown and not self._model.filters.active:
            return ""
        things = {"tracks": ("track",), "faces": ("face",), "people": ("person", "people")}[listing.mode]
        return counted(shown, *things) + (
            " pass" + "es" * (shown == 1) + " the filter" if self._model.filters.active else ", best first"
        )

    def _advice(self) -> str:
        if self._model.filters.active:
            return "No face passes the filter. Clear it, or widen it."
        if self._model.mode == "people":
            return "Nobody is named yet. Select a track and click Name. Tracks of one name rank together."
        return (
            "Looking for faces. They appear here as they are found."
            if self._model.scans
            else "Add footage to rank its faces."
        )

    def _follow(self, scroll: bool | None = None) -> None:
        if not self._picking:
            listing, selected = self._listing, self._model.selected
            number = listing.number_of(selected) if listing and selected else None
            self.cards.show_current(number, scroll is None or scroll)

    def _pick(self, number: int) -> None:
        self._picking = True
        self._model.select(self._row(number).position)
        self._picking = False

    def _open(self, number: int) -> None:
        if self._listing and self._card(number).opens:
            self._model.list_by(self._listing.mode, self._row(number).id)

    def _go_back(self) -> None:
        if self._listing and self._listing.opened:
            self._model.list_by(self._listing.mode)
            self.cards.setFocus()

    def _card(self, number: int) -> Card:
        assert self._listing
        listing, face = self._listing, self._row(number)
        ranking, picture = listing.ranking, self._model.thumbnail(face)
        if not face.is_face:
            colour = theme.colours.bad if face["status"] == Status.UNREADABLE else theme.colours.muted
            lines = (
                whereabouts(ranking, face),
                face["message"].removeprefix(f"Cannot read {face['source']}: "),
            )
            return Card(face.verdict, lines, picture, colour=colour, tooltip=face["message"])
        marks = [self._model.marks.get(face.id, Mark())]
        about, opens = [track_name(face), *remarks(face)], listing.grouped
        if listing.grouped and listing.mode == "people":
            tracks = np.unique(ranking.track[ranking.person == ranking.person[face.position]])
            about = [face["person"], counted(len(tracks), "track")]
        elif listing.grouped:
            members = ranking.ids[ranking.of_track(face["track"])]
            marks = [self._model.marks[each] for each in self._model.marks.keys() & set(members.tolist())]
            opens = len(members) > 1
            if opens or ranking.sources[int(face["source_id"])].footage.kind != "image":
                about.insert(1, counted(len(members), "frame"))
            else:
                about[0] = face["person"] or f"{round(face['w'])} px wide"
        shown = {
            "flag": any(m.selected for m in marks),
            "note": any(m.note for m in marks),
            "manual": face["manual"],
        }
        return Card(
            face.verdict,
            (" · ".join(about), whereabouts(ranking, face)),
            picture,
            str(number + 1),
            tuple(glyph for glyph, present in shown.items() if present),
            None if face["status"] == Status.OK else theme.colours.muted,
            opens,
            f"{face.verdict}\n{face['source']}, frame {face['frame']}"
            + "\nDouble-click for all its frames" * opens,
        )
