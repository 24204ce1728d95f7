"""The open case, its ranking, and what is filtered and selected. No widgets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from qualipred.case.store import Case, Mark
from qualipred.faces.status import Status
from qualipred.media.correction import Correction
from qualipred.performance.profile import Profile
from qualipred.screening.policy import Policy
from qualipred.windows import real_path
from qualipred.workflows.casework import keep_ranking
from qualipred_gui.footage import Place, Thumbnails
from qualipred_gui.investigate.listing import Arrangement, Filters, Listing, Mode
from qualipred_gui.investigate.policy_choice import lab_policy
from qualipred_gui.investigate.previews import keep_previews
from qualipred_gui.investigate.ranker import Ranker, Refusal
from qualipred_gui.investigate.ranking import Ranking, Row
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session

_PREVIEWS = 60
_FIRST_RANKING_MS, _BETWEEN_RANKINGS_MS = 100, (3000, 10_000)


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
        self.chosen: Callable[[], list[Row]] = list
        """The faces that a command acts on: those highlighted in the list or the grid on show."""
        self._ranker, self._writer = Ranker(self, session, self._show), session.jobs.lane(self)
        self._opened_cases: list[Case] = []
        self._soon = QTimer(self, singleShot=True)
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
        """By recognizer file. They are in memory only, and go with the case."""
        self.filters = Filters()
        self.arrangement = Arrangement()
        self._chosen: int | None = None
        """The face that the user picked. Until there is one, the selection follows the best."""
        self._previews_due = False
        self._waiting: list[tuple[int, Callable[[], object]]] = []
        """What to do once the ranking of each version is on show."""
        self._numbered = 0

    @property
    def ranking(self) -> Ranking | None:
        return self.listing.ranking if self.listing else None

    @property
    def profile(self) -> Profile:
        """The one that ranks the case, or is about to."""
        return self._ranker.wanted[0] if self._ranker.wanted else self.session.library.default()

    @property
    def mode(self) -> Mode:
        return self.arrangement.mode

    @property
    def unnamed(self) -> bool:
        return self.case is not None and self.case.path.parent == self.unnamed_folder

    def use(self, case: Case | None, own_profile: bool = False) -> None:
        """A new case is ranked by the profile and policy last chosen, and a stored one by its own."""
        self.closing_case.emit()
        ranker = self._ranker
        if own_profile or (ranker.wanted and ranker.wanted[0] not in self.session.library.profiles):
            ranker.wanted = None
        ranker.start(case, None if own_profile or case is None else lab_policy(self.session))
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
        ranker.version += 1
        ranker.list_first_look(self._listed_from(), self._update)

    def scan_started(self, job: Job) -> None:
        self.scans.append(job)
        self._soon.setInterval(_FIRST_RANKING_MS)
        self.listed.emit()

    def scan_ended(self, job: Job, profile: Profile | None = None) -> None:
        self.scans.remove(job)
        self._previews_due = not job.cancelled
        wanted = self._ranker.wanted
        if profile is None and wanted and self.outdated(wanted[0]):
            # The faces were measured again, and the case has taken the profile's successor.
            self._ranker.wanted = None
        if profile:
            self.set_profile(profile, wanted[1] if wanted else profile.default_fmr)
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
        self._ranker.version += 1
        if keep:
            self.when_ranked(self._keep)
        self._update()

    def when_ranked(self, call: Callable[[], object]) -> None:
        """Make the call once the ranking that was last asked for is on show."""
        self._waiting = [each for each in self._waiting if each[1] != call] + [(self._ranker.version, call)]

    def set_profile(self, profile: Profile, fmr: float) -> None:
        self._ranker.wanted = profile, fmr if fmr in profile.points.fmrs else profile.default_fmr
        self._rank_anew()

    def set_policy(self, policy: Policy) -> None:
        self._ranker.policy = policy
        self._rank_anew()

    def _rank_anew(self) -> None:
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
        self.arrange(replace(self.arrangement, mode=mode, opened=opened))

    def arrange(self, arrangement: Arrangement) -> None:
        self.arrangement = arrangement
        self._update()

    def _listed_from(self) -> Callable[[Ranking], Listing]:
        filters, arrangement, marks = self.filters, self.arrangement, self.marks
        return lambda ranking: Listing.build(ranking, filters.passing(ranking, marks), arrangement)

    def _update(self) -> None:
        self._ranker.list_all(self._listed_from())

    def _show(self, listing: Listing | Refusal, version: int) -> None:
        assert self.case
        if isinstance(listing, Refusal):
            self._ranker.wanted = (self.ranking.offered, self.ranking.fmr) if self.ranking else None
            self.refused.emit(*listing)
            self.listed.emit()
            return
        if listing.ranking is not self.ranking and listing.ranking.faces.face_count:
            # A scan's first faces show at once. Later rankings thin out, as each slows it.
            shortest_ms, longest_ms = _BETWEEN_RANKINGS_MS
            wait_ms = min(max(2 * self._soon.interval(), shortest_ms), longest_ms)
            self._soon.setInterval(max(wait_ms, round(4000 * self._ranker.took_s)))
        ranking, fresh, before = listing.ranking, listing.ranking is not self.ranking, self.selected
        self.listing, self._numbered = listing, self.case.last_track_number
        row = ranking.find(self._chosen)
        if row is None or (
            len(listing.rows) and listing.number_of(row) is None and self.filters.active and not row["manual"]
        ):
            row = ranking.row(listing.rows[0]) if len(listing.rows) else None
        self.selected = row
        self.session.jobs.paint_first()
        self.listed.emit()
        if fresh or (row and row.id) != (before and before.id):
            self.selection_changed.emit()
        if ranking.complete:
            due = [call for asked, call in self._waiting if asked <= version]
            self._waiting = [each for each in self._waiting if each[0] > version]
            for call in due:
                call()

    def _keep(self) -> None:
        case, ranking, previews, self._previews_due = self.case, self.ranking, self._previews_due, False
        if not (case and ranking) or case.problems or case.read_only:
            return

        def write() -> list[Row]:
            keep_ranking(case, ranking.faces)
            return ranking.rows(ranking.faces.track_bests[:_PREVIEWS]) if previews else []

        self._writer.commit(
            write, lambda best: self.keep_previews(best) if best and case is self.case else None
        )

    def track_name(self, face: Row) -> str:
        return f"Track {face['track']}" if self.is_numbered(face["track"]) else "New track"

    def is_numbered(self, track: int) -> bool:
        """A track's number is shown only once neither a running scan nor the full ranking can change it."""
        settled = not self.scans and self.ranking is not None and self.ranking.complete
        return settled or track <= self._numbered

    def person_name(self, face: Row) -> str:
        person = self.ranking.person_at(face.position) if self.ranking else None
        return face["person"] or (person.label if person and person.suggested else self.track_name(face))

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
        if real_path(path) == real_path(self.case.path):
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
            f"{self.case.path} {source_id} {correction} {self.case.trusts_stamps(source_id)}",
            frame,
            partial(self.case.locate, source_id),
            correction,
        )

    def place_of(self, row: Row) -> Place:
        correction = Correction.of_columns(row["rotation"], row["pixel_aspect"], row["one_field"])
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
        self.templates.clear()
        self._close_cases()
