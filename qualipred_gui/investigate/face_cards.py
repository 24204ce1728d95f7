"""The cards of a listing, as the list and the review grid show them."""

import numpy as np

from qualipred.case.store import Mark
from qualipred.faces.status import Status
from qualipred.performance.wording import counted
from qualipred.screening.grades import Grade, grade_reasons
from qualipred_gui.investigate.describing import frame_and_time, origin, remarks, when
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.listing import Listing
from qualipred_gui.investigate.ranking import Row
from qualipred_gui.theme import theme
from qualipred_gui.widgets.cards import Card

MOST_CHOSEN = 5000
_PAGE = 32


class FaceCards:
    """Rows are read a page at a time, and only when they are shown."""

    def __init__(self, model: Investigation, listing: Listing) -> None:
        self._model, self.listing = model, listing
        self._pages: dict[int, list[Row]] = {}
        self._marked: tuple[dict[int, Mark], dict[int, list[Mark]]] = {}, {}

    def row(self, number: int) -> Row:
        page, place = divmod(number, _PAGE)
        if page not in self._pages:
            if len(self._pages) > 40:
                del self._pages[next(iter(self._pages))]
            self._pages[page] = self.listing.ranking.rows(self.listing.rows[page * _PAGE :][:_PAGE])
        return self._pages[page][place]

    def faces(self, numbers: list[int]) -> list[Row]:
        rows = self.listing.ranking.rows(self.listing.rows[numbers[:MOST_CHOSEN]])
        return [each for each in rows if each.is_face]

    def frames(self, face: Row) -> tuple[int, int, int]:
        """Of the frames behind a card: how many it opens to, how many are filtered out, and the repeats."""
        positions = self.listing.faces_behind(face)
        hidden = positions[~self.listing.passing[positions]]
        repeats = (
            0 if self._model.filters.repeats else int(self.listing.ranking.column("repeated", hidden).sum())
        )
        return len(positions) - len(hidden), len(hidden) - repeats, repeats

    def card(self, number: int) -> Card:
        face, listing, ranking = self.row(number), self.listing, self.listing.ranking
        if not face.is_face:
            return self._remark(face)
        who, track, person = (
            self._model.person_name(face),
            self._model.track_name(face),
            ranking.person_at(face.position),
        )
        about, opens = [track] * (who != track), False
        if (
            listing.grouped
            and listing.mode == "people"
            and person
            and (person.suggested or person.tracks[1:])
        ):
            like = f"like {person.resembles}" * bool(person.resembles)
            about = [
                "Suggested" * person.suggested,
                like,
                counted(len(person.tracks), "track") * ranking.complete,
            ]
        if listing.grouped and ranking.complete:
            listed, filtered, repeats = self.frames(face)
            opens = listed + filtered + repeats > 1
            about.append((f"{listed:,} of " * bool(filtered) + counted(listed + filtered, "frame")) * opens)
        return Card(
            who,
            (
                frame_and_time(ranking, face, dated=False) or f"Face {round(face['w'])} px wide",
                face.verdict,
                " · ".join(
                    filter(None, (*about, *remarks(face), origin(ranking, face), when(ranking, face)[0]))
                ),
            ),
            self._model.thumbnail(face),
            str(number + 1),
            self._glyphs(face),
            opens=opens,
            tooltip=self._tooltip(face) + "\nDouble-click for all its frames" * opens,
            grade=face["grade"],
        )

    def tile(self, number: int, review: str) -> Card:
        """``review`` is the track's mark, which may be newer than the ranking."""
        face = self.row(number)
        if not face.is_face:
            return self._remark(face)
        ranking, dismissed = self.listing.ranking, review == "dismissed"
        caption = when(ranking, face)[1] or frame_and_time(ranking, face) or origin(ranking, face)
        return Card(
            self._model.person_name(face),
            ("Dismissed" if dismissed else caption,),
            self._model.thumbnail(face),
            glyphs=self._glyphs(face, review),
            tooltip=self._tooltip(face),
            grade=face["grade"],
            faded=dismissed,
        )

    def _remark(self, row: Row) -> Card:
        colour = theme.colours.bad if row["status"] == Status.UNREADABLE else theme.colours.muted
        lines = (
            origin(self.listing.ranking, row),
            row["message"].removeprefix(f"Cannot read {row['source']}: "),
        )
        return Card(row.verdict, lines, self._model.thumbnail(row), colour=colour, tooltip=row["message"])

    def _tooltip(self, face: Row) -> str:
        ranking = self.listing.ranking
        lines = Grade(face["grade"]).label, *grade_reasons(face.values, ranking.policy), face.verdict
        return "\n".join(filter(None, (*lines, frame_and_time(ranking, face), face["source"])))

    def _glyphs(self, face: Row, review: str | None = None) -> tuple[str, ...]:
        marks = self._marks_behind(face) if self.listing.grouped else [self._model.marks.get(face.id, Mark())]
        review = face["review"] if review is None else review
        shown = {
            "reviewed": review == "reviewed",
            "dismissed": review == "dismissed",
            "flag": any(mark.flagged for mark in marks),
            "note": any(mark.note for mark in marks),
            "manual": face["manual"],
        }
        return tuple(glyph for glyph, present in shown.items() if present)

    def _marks_behind(self, face: Row) -> list[Mark]:
        marks, ranking = self._model.marks, self.listing.ranking
        if self._marked[0] is not marks:
            self._marked = marks, {}
            for position in np.flatnonzero(np.isin(ranking.ids, list(marks))) if marks else ():
                self._marked[1].setdefault(ranking.track[position], []).append(marks[ranking.ids[position]])
        person = ranking.person_at(face.position) if self.listing.mode == "people" else None
        return [
            mark
            for track in (person.tracks if person else [face["track"]])
            for mark in self._marked[1].get(track, ())
        ]
