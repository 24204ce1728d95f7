"""The open case, its ranking, and what is filtered and selected. No widgets."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from qualipred.case.store import Case, Mark
from qualipred.errors import QualipredError
from qualipred.faces.status import Status
from qualipred.media.correction import Correction
from qualipred.performance.profile import Profile, profile_to_json
from qualipred.workflows.casework import keep_ranking
from qualipred_gui.footage import Place, Thumbnails
from qualipred_gui.investigate.previews import keep_previews
from qualipred_gui.investigate.ranking import Filters, Listing, Mode, Ranking, Row
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session

_PREVIEWS = 60


class _Refusal(NamedTuple):
    profile: Profile
    words: str


def _own_profile(case: Case, offered: list[Profile]) -> tuple[Profile, float] | None:
    """The case's profile, as the one on offer where the two are the same."""
    if (stored := case.profile()) is None:
        return None
    profile, fmr = stored
    twins = (p for p in offered if p.name == profile.name and profile_to_json(p) == profile_to_json(profile))
    return next(twins, profile), fmr


class Investigation(QObject):
    closing_case = Signal()
    case_changed = Signal()
    listed = Signal()
    """There is a new ``listing``, perhaps of a new ``ranking``."""
    reranking = Signal()
    selection_changed = Signal()
    decided = Signal()
    footage_missing = Signal(int)
    refused = Signal(Profile, str)
    """The profile cannot rank these faces, and why."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.thumbnails = Thumbnails(session.jobs, self)
        self.case: Case | None = None
        self.unnamed_folder = session.folder / "cases"
        self.scans: list[Job] = []
        self._ranker, self._writer = session.jobs.lane(self), session.jobs.lane(self)
        self._wanted: tuple[Profile, float] | None = None
        """The user's choice of profile and FMR, over the case's own."""
        self._opened_cases: list[Case] = []
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self.refresh)
        self._reset()
        session.guards.append(lambda: self.case.protected_files() if self.case else [])

    def _reset(self) -> None:
        self.listing: Listing | None = None
        self.selected: Row | None = None
        self.marks: dict[int, Mark] = self.case.marks() if self.case else {}
        self.undoable = (self.case.undo_text, self.case.redo_text) if self.case else ("", "")
        self.is_sample = False
        self.templates: dict = {}
        self.filters = Filters()
        self.mode: Mode = "tracks"
        self._opened: int | None = None
        self._chosen: int | None = None
        """The face that the user picked. Until there is one, the selection follows the best."""
        self._previews_due = False
        self._asked = self._answered = self._keep_from = 0

    @property
    def ranking(self) -> Ranking | None:
        return self.listing.ranking if self.listing else None

    @property
    def unnamed(self) -> bool:
        return self.case is not None and self.case.path.parent == self.unnamed_folder

    def use(self, case: Case | None, own_profile: bool = False) -> None:
        """A new case is ranked by the profile that was last chosen, and a stored one by its own."""
        self.closing_case.emit()
        if own_profile or (self._wanted and self._wanted[0] not in self.session.library.profiles):
            self._wanted = None
        for job in self.scans:
            job.cancel()
        # Jobs that are still running may need their case.
        if self.session.jobs.idle:
            self._close_cases()
        self.case, self.scans = case, []
        self._reset()
        self.thumbnails.forget()
        if case:
            self._opened_cases.append(case)
            self.session.remember("cases", case.path)
        self.case_changed.emit()
        self.listed.emit()
        self.selection_changed.emit()
        self.refresh()

    def scan_started(self, job: Job) -> None:
        self.scans.append(job)
        self.listed.emit()

    def scan_ended(self, job: Job, profile: Profile | None = None) -> None:
        self.scans.remove(job)
        self._previews_due = not job.cancelled
        if profile is None and self._wanted and self.outdated(self._wanted[0]):
            # The faces were measured again, and the case has taken the profile's successor.
            self._wanted = None
        if profile:
            self.set_profile(profile, self._wanted[1] if self._wanted else profile.default_fmr)
        else:
            self.refresh(keep=True)

    def outdated(self, profile: Profile) -> bool:
        """Whether the profile and the case's faces are of different assessors."""
        measurer = self.case and self.case.measurer
        return bool(measurer and profile.assessor_identity not in ("", measurer.identity))

    def refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def refresh(self, keep: bool = False) -> None:
        """Rank the case again. With ``keep``, the case then stores the profile and its predictions."""
        self._soon.stop()
        self._asked += 1
        if keep:
            self._keep_from = self._asked
        self._update()

    def set_profile(self, profile: Profile, fmr: float) -> None:
        self._wanted = profile, fmr if fmr in profile.points.fmrs else profile.default_fmr
        if self.listing:
            self.reranking.emit()
        self.refresh(keep=True)

    def set_filters(self, **changes: Any) -> None:
        self.filters = replace(self.filters, **changes)
        self._update()

    def clear_filters(self) -> None:
        self.filters = Filters(repeats=self.filters.repeats)
        self._update()

    def list_by(self, mode: Mode, opened: int | None = None) -> None:
        self.mode, self._opened = mode, opened
        if mode == "people":
            # The list may be empty, and the face on show is the one to name first.
            self.hold_selection()
        self._update()

    def _update(self) -> None:
        if (case := self.case) is None:
            return
        filters, mode, opened, marks = self.filters, self.mode, self._opened, self.marks
        asked, wanted, default = self._asked, self._wanted, self.session.library.default()
        offered = self.session.library.profiles
        known = self.ranking if asked == self._answered else None

        def work() -> tuple[Listing | _Refusal, float]:
            started = time.monotonic()
            profile, fmr = wanted or _own_profile(case, offered) or (default, default.default_fmr)
            try:
                ranking = known or Ranking.of_case(case, profile, fmr)
            except QualipredError as error:
                return _Refusal(profile, str(error)), 0
            flagged = [face for face, mark in marks.items() if mark.selected]
            passing = filters.passing(ranking, list(marks), flagged)
            return Listing.build(ranking, passing, mode, ranking.find(opened)), time.monotonic() - started

        def show(outcome: tuple[Listing | _Refusal, float]) -> None:
            if case is self.case:
                # While a scan is running, ranking takes at most a fifth of one core from it.
                self._soon.setInterval(max(300, round(4000 * outcome[1])))
                if isinstance(outcome[0], Listing):
                    self._show(outcome[0], asked)
                else:
                    self._wanted = (self.ranking.profile, self.ranking.fmr) if self.ranking else None
                    self.refused.emit(*outcome[0])
                    self.listed.emit()

        self._ranker.request(work, show)

    def _show(self, listing: Listing, asked: int) -> None:
        assert self.case
        ranking, fresh = listing.ranking, listing.ranking is not self.ranking
        self.listing, self._answered = listing, asked
        self._wanted = self._wanted or (ranking.profile, ranking.fmr)
        before = self.selected
        row = ranking.find(self._chosen)
        if row is None or (
            len(listing.rows) and listing.number_of(row) is None and self.filters.active and not row["manual"]
        ):
            row = ranking.row(listing.rows[0]) if len(listing.rows) else None
        self.selected = row
        self.listed.emit()
        if fresh or (row and row.id) != (before and before.id):
            self.selection_changed.emit()
        if 0 < self._keep_from <= asked and not self.case.problems:
            self._keep(self.case, ranking)

    def _keep(self, case: Case, ranking: Ranking) -> None:
        previews, self._previews_due, self._keep_from = self._previews_due, False, 0

        def write() -> list[Row]:
            keep_ranking(case, ranking.faces)
            best = (
                Listing.build(ranking, ranking.is_face, "tracks", None).rows[:_PREVIEWS] if previews else ()
            )
            return [ranking.row(position) for position in best]

        self._writer.commit(
            write, lambda best: self.keep_previews(best) if best and case is self.case else None
        )

    def keep_previews(self, faces: list[Row]) -> None:
        assert self.case
        case, wanted = self.case, [(self.place_of(face), face.id, face.box) for face in faces[:_PREVIEWS]]
        self.session.jobs.start("Keeping previews", lambda job: keep_previews(case, wanted, job.progress))

    def select(self, position: int) -> None:
        assert self.ranking
        self.selected = self.ranking.row(position)
        self._chosen = self.selected.id
        self.selection_changed.emit()

    def hold_selection(self) -> None:
        """The user is working on this face, so a better one must not take its place."""
        if self._chosen is None and self.selected:
            self._chosen = self.selected.id

    def select_when_ranked(self, face_id: int) -> None:
        self._chosen = face_id
        self.refresh(keep=True)

    def decide(
        self, change: Callable[[Case], Any], then: Callable[[Any], object] | None = None, reranks: bool = True
    ) -> None:
        """Write a decision to the case. Decisions are written in the order in which they were made."""
        if (case := self.case) is None:
            return

        self.hold_selection()

        def done(outcome: tuple[Any, dict[int, Mark], tuple[str, str]]) -> None:
            if case is self.case:
                _, self.marks, self.undoable = outcome
                if reranks:
                    self.refresh()
                elif self.filters.flagged:
                    self._update()
                self.decided.emit()
                if then:
                    then(outcome[0])

        self._writer.commit(lambda: (change(case), case.marks(), (case.undo_text, case.redo_text)), done)

    def save_as(self, path: Path) -> None:
        assert self.case
        if path.resolve() == self.case.path.resolve():
            self.session.tell("The case is saved there already, and at every step.")
            return
        scratch = self.case.path if self.unnamed else None

        def saved(_: None) -> None:
            if scratch:
                scratch.unlink()
            self.session.remember("cases", path)
            self.session.tell(f"The case is now kept in {path}. It goes on being saved as you work.")
            self.case_changed.emit()

        self.decide(lambda case: case.save_as(path), saved, reranks=False)

    def place(self, source_id: int, frame: int, correction: Correction) -> Place:
        assert self.case
        return Place(
            f"{self.case.path} {source_id} {correction}",
            frame,
            partial(self.case.locate, source_id),
            correction,
        )

    def place_of(self, row: Row) -> Place:
        correction = Correction.of_columns(row["rotation"], row["pixel_aspect"])
        return self.place(int(row["source_id"]), int(row["frame"]) if row.is_face else 0, correction)

    def thumbnail(self, row: Row) -> QImage | None:
        if self.case is None or row["status"] == Status.UNREADABLE:
            return None
        return self.thumbnails.get(
            self.place_of(row), row.box if row.is_face else None, partial(self.case.thumbnail, row.id)
        )

    def _close_cases(self) -> None:
        while self._opened_cases:
            self._opened_cases.pop().close()

    def release(self) -> None:
        self._soon.stop()
        self.thumbnails.release()
        self._close_cases()
