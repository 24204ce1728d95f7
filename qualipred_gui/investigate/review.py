"""The marks "reviewed" and "dismissed", and the grid that fills the window for giving them quickly."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from qualipred.case.state import Review
from qualipred.performance.wording import counted
from qualipred_gui.investigate.face_cards import FaceCards
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.listing import Arrangement
from qualipred_gui.investigate.ranked_list import RankedList
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.widgets.cards import Card
from qualipred_gui.widgets.controls import Action, Choice, Line, Panel, button, column, fill_menu, row, tool
from qualipred_gui.widgets.grid import CardGrid

_REASONS = ("Reflection", "Poster or screen", "Back of a head", "Not a face")


class ReviewMarks(QObject):
    """The commands that mark tracks. A mark shows at once, before the case has been ranked again."""

    changed = Signal()
    marked = Signal()
    """The user has dealt with the chosen faces, and is ready for the next."""

    def __init__(self, parent: QObject, model: Investigation) -> None:
        super().__init__(parent)
        self._model = model
        self._pending: dict[int, tuple[Review, object]] = {}
        self.reviewed = Action(
            self, "Mark as re&viewed", partial(self._mark_chosen, "reviewed"), "R", "reviewed"
        )
        self.dismiss = Action(
            self, "&Dismiss the track", partial(self._mark_chosen, "dismissed"), "X", "dismissed"
        )
        self.dismiss.setShortcuts([QKeySequence("X"), QKeySequence("Del")])
        self.unmark = Action(self, "Take the mark a&way", partial(self._mark_chosen, ""), "U", "close")
        self.reasons = [
            Action(self, reason, partial(self._mark_chosen, "dismissed", reason.lower()), str(number))
            for number, reason in enumerate(_REASONS, 1)
        ]
        for action in self.reasons:
            # In the picture the digits choose a landmark.
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        model.selection_changed.connect(self._enable)
        model.case_changed.connect(self._forget)
        model.session.jobs.failed.connect(self._forget)
        self._enable()

    def _enable(self) -> None:
        for action in (self.reviewed, self.dismiss, self.unmark, *self.reasons):
            action.setEnabled(bool(self._model.selected and self._model.selected.is_face))

    def _forget(self) -> None:
        self._pending.clear()
        self.changed.emit()

    def of(self, track: int) -> str:
        assert self._model.ranking
        return (
            self._pending[track][0] if track in self._pending else self._model.ranking.review_of_track[track]
        )

    def _mark_chosen(self, state: Review, reason: str = "") -> None:
        faces, listing = self._model.chosen(), self._model.listing
        assert listing
        anchors = {face["track"]: face.id for face in faces}
        if listing.grouped and listing.mode == "people":
            ranking = listing.ranking
            for person in filter(None, (ranking.person_at(face.position) for face in faces)):
                anchors |= zip(person.tracks, ranking.ids[person.track_positions].tolist(), strict=True)
        self.mark(anchors, state, reason)
        self.marked.emit()

    def mark(self, anchors: dict[int, int], state: Review, reason: str = "") -> None:
        """``anchors`` gives the id of one face for each track."""
        anchors = {track: face for track, face in anchors.items() if reason or self.of(track) != state}
        if not anchors:
            return
        mark = state, object()
        self._pending |= dict.fromkeys(anchors, mark)

        def ranked() -> None:
            self._pending = {track: each for track, each in self._pending.items() if each is not mark}
            self.changed.emit()

        self._model.decide(
            lambda case: case.review_tracks(anchors.values(), state, reason),
            lambda _: self._model.when_ranked(ranked),
        )
        self.changed.emit()


class ReviewGrid(Panel):
    """While it is on show, the investigation's listing is arranged for it."""

    def __init__(
        self, model: Investigation, ranked: RankedList, marks: ReviewMarks, besides: dict[str, Action]
    ) -> None:
        """``besides`` are further commands on the chosen faces, by the words for their buttons."""
        super().__init__()
        self._model, self._marks = model, marks
        self._cards: FaceCards | None = None
        self._before: Arrangement | None = None
        self._picking = False
        self.grid = CardGrid("Faces to review", self._tile)
        self.unit = Choice("Each tile is", [("Best frame of each track", "tracks"), ("Every frame", "faces")])
        self.order = Choice("Order", [("Best first", False), ("In order of time", True)])
        self.shown = Choice(
            "Show", [("All", "all"), ("Not yet reviewed", "unreviewed"), ("Dismissed", "dismissed")]
        )
        self.progress = Line("muted")
        self.progress.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._clear = tool(ranked.clear, "Clear filter")
        leave = Action(self, "Back to the footage", partial(ranked.review.setChecked, False), "Esc")
        so_far = Action(self, "Mark all up to here as reviewed", self._review_so_far, "Shift+R")
        sizes = [
            Action(self, "Smaller tiles", partial(self.grid.resize_tiles, 1 / 1.25), "-"),
            Action(self, "Larger tiles", partial(self.grid.resize_tiles, 1.25), "+"),
        ]
        sizes[1].setShortcuts([QKeySequence("+"), QKeySequence("=")])
        self.addActions([leave, so_far, *sizes])
        self.grid.addActions(marks.reasons)
        head = row(
            self.unit, self.order, self.shown, tool(ranked.filter, "Filter"), self._clear, self.progress,
            button("Done (Esc)", leave), grow=self.progress,
        )  # fmt: skip
        keys = {"Reviewed": marks.reviewed, "Dismiss": marks.dismiss, "Unmark": marks.unmark, **besides}
        commands = row(
            *(button(f"{words} ({action.shortcut().toString()})", action) for words, action in keys.items()),
            None,
            button("Reviewed up to here (Shift+R)", so_far),
            *map(button, "−+", sizes, strict=True),
        )
        commands.insertWidget(2, button("Dismiss as (1–4)", fill_menu(QMenu(self), marks.reasons)))
        self.setLayout(column(head, commands, self.grid, grow=self.grid, margin=6))
        for number in range(commands.count()):
            if (item := commands.itemAt(number)) and (widget := item.widget()):
                # A click must leave the arrow keys with the grid.
                widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        for choice in (self.unit, self.order, self.shown):
            choice.activated.connect(self._arrange)
        self.grid.picked.connect(self._pick)
        self.grid.opened.connect(leave.trigger)
        model.listed.connect(self._list)
        model.selection_changed.connect(self._follow)
        for signal in (model.decided, model.thumbnails.arrived, marks.changed):
            signal.connect(self.grid.viewport().update)

    def begin(self) -> None:
        self._before = self._model.arrangement
        self.unit.show_value(self._before.mode if self._before.mode == "faces" else "tracks")
        self._arrange()

    def end(self) -> None:
        if self._before:
            self._model.arrange(replace(self._before, opened=None))
        self._before = self._cards = None
        self.grid.set_count(0)

    def _arrange(self) -> None:
        self._model.arrange(Arrangement(self.unit.value, None, self.shown.value, self.order.value))
        self.grid.setFocus()

    def chosen(self) -> list[Row]:
        return self._cards.faces(self.grid.chosen()) if self._cards else []

    def advance(self) -> None:
        """Go on to the tile after those chosen."""
        if numbers := self.grid.chosen():
            self.grid.pick(numbers[-1] + 1)

    def _review_so_far(self) -> None:
        if self._cards:
            ranking, rows = self._cards.listing.ranking, self._cards.listing.rows[: self.grid.current + 1]
            rows = rows[ranking.is_face[rows]]
            anchors = dict(zip(ranking.track[rows].tolist(), ranking.ids[rows].tolist(), strict=True))
            self._marks.mark(
                {track: face for track, face in anchors.items() if not self._marks.of(track)}, "reviewed"
            )
            self.advance()

    def _tile(self, number: int) -> Card:
        assert self._cards
        face = self._cards.row(number)
        return self._cards.tile(number, self._marks.of(face["track"]) if face.is_face else "")

    def _list(self) -> None:
        listing, before = self._model.listing, self._cards and self._cards.listing
        if self._before is None or listing is before:
            return
        self._cards = FaceCards(self._model, listing) if listing else None
        self._clear.setVisible(self._model.filters.active)
        if listing is None:
            self.grid.set_count(0)
            return
        ranking, chosen = listing.ranking, self.grid.chosen()
        # A run that is being chosen outlasts a new ranking, if its tiles are still the same.
        same = before and len(before.rows) == len(listing.rows)
        if not (
            before
            and same
            and (before.ranking.ids[before.rows[chosen]] == ranking.ids[listing.rows[chosen]]).all()
        ):
            self.grid.set_count(len(listing.rows))
            self._follow()
        self.grid.viewport().update()
        reviews = ranking.review_of_track[ranking.track[ranking.faces.track_bests]]
        done, dismissed = int((reviews != "").sum()), int((reviews == "dismissed").sum())
        words = (
            f"{done:,} of {counted(len(reviews), 'track')} reviewed"
            + f", {dismissed:,} dismissed" * bool(dismissed)
        )
        self.progress.setText(words if ranking.complete else "")
        self.grid.advice = (
            "Nothing is left to review." if self.shown.value == "unreviewed" else "There is no such face."
        )

    def _follow(self) -> None:
        if self._cards and not self._picking and (face := self._model.selected):
            number = self._cards.listing.number_of(face)
            if number is None:
                self.grid.pick(self.grid.current)
            elif number != self.grid.current:
                self.grid.show_current(number)

    def _pick(self, number: int) -> None:
        assert self._cards
        self._picking = True
        self._model.select(self._cards.row(number).position)
        self._picking = False
