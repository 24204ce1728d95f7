"""Ranking the open case off the GUI thread, and a first look at a large one while it is read."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject

from qualipred.case.store import Case
from qualipred.errors import QualipredError
from qualipred.faces.table import FaceTable
from qualipred.performance.profile import Profile, profile_to_json
from qualipred.ranking import RankedFaces
from qualipred.screening.policy import Policy
from qualipred_gui.investigate.listing import Listing
from qualipred_gui.investigate.ranking import Ranking
from qualipred_gui.session import Session

LARGE_CASE = 150_000


class Refusal(NamedTuple):
    profile: Profile
    words: str


class Ranker:
    """``show`` gets each listing, or the reason that there is none, with the version that it was asked at."""

    def __init__(
        self, owner: QObject, session: Session, show: Callable[[Listing | Refusal, int], None]
    ) -> None:
        self._session, self._show = session, show
        self._lane, self._fast_lane = session.jobs.lane(owner), session.jobs.lane(owner)
        self.wanted: tuple[Profile, float] | None = None
        """The user's choice of profile and FMR, over the case's own."""
        self.version = 0
        """Raised whenever the case or the choice has changed, so that the last ranking will not do."""
        self.took_s = 0.0
        self.start(None, None)

    def start(self, case: Case | None, policy: Policy | None) -> None:
        self._case, self.policy = case, policy
        self._latest: dict[int, Ranking] = {}
        """The last complete ranking, under its version."""
        self._oldest_shown = self.version

    def list_all(self, listed: Callable[[Ranking], Listing]) -> None:
        if (case := self._case) is None:
            return
        version, latest, rank = self.version, self._latest, self._ranking_of(case)

        def work() -> Listing | Refusal:
            if (ranking := latest.get(version)) is None:
                started = time.monotonic()
                earlier = next(iter(latest.values()), None)
                if isinstance(made := rank(case.faces(), True, earlier), Refusal):
                    return made
                latest.clear()
                ranking = latest[version] = made
                self.took_s = time.monotonic() - started
            return listed(ranking)

        self._lane.request(work, lambda outcome: self._arrived(case, outcome, version))

    def list_first_look(self, listed: Callable[[Ranking], Listing], then: Callable[[], object]) -> None:
        """If the case is large, rank and show the parts of it that hold its best faces."""
        if (case := self._case) is None:
            return
        version, rank = self.version, self._ranking_of(case)

        def work() -> Listing | None:
            if (faces := case.glimpse(LARGE_CASE)) is None:
                return None
            ranking = rank(faces, False, None)
            return None if isinstance(ranking, Refusal) else listed(ranking)

        def done(listing: Listing | None) -> None:
            if listing and version not in self._latest:
                self._arrived(case, listing, version)
            then()

        self._fast_lane.request(work, done)

    def _arrived(self, case: Case, outcome: Listing | Refusal, version: int) -> None:
        if case is self._case and version >= self._oldest_shown:
            self._oldest_shown = version
            if isinstance(outcome, Listing):
                self.wanted = self.wanted or (outcome.ranking.offered, outcome.ranking.fmr)
            self._show(outcome, version)

    def _ranking_of(self, case: Case) -> Callable[[FaceTable, bool, Ranking | None], Ranking | Refusal]:
        """A function for any thread, which ranks by what is wanted now."""
        wanted, policy, library = self.wanted, self.policy, self._session.library
        measured_by = case.measurer.identity if case.measurer else ""
        default, *offered = (
            library.edition(each, measured_by) for each in (library.default(), *library.profiles)
        )

        def rank(faces: FaceTable, complete: bool, earlier: Ranking | None) -> Ranking | Refusal:
            profile, fmr = wanted or _own_profile(case, offered) or (default, default.default_fmr)
            sources = case.sources()
            # Another thread may have removed a source since the faces were read.
            source_ids = faces.rows["source_id"].to_numpy()
            if gone := set(np.flatnonzero(np.bincount(source_ids))) - {source.id for source in sources}:
                faces = faces[~np.isin(source_ids, list(gone))]
            try:
                ranked = RankedFaces(
                    faces,
                    case.against_reference(profile),
                    fmr,
                    policy or case.policy(),
                    earlier.faces if earlier else None,
                )
                return Ranking(ranked, sources, complete, profile, earlier)
            except QualipredError as error:
                return Refusal(profile, str(error))

        return rank


def _own_profile(case: Case, offered: list[Profile]) -> tuple[Profile, float] | None:
    """The case's profile, as the one on offer where the two are the same."""
    if (stored := case.profile()) is None:
        return None
    profile, fmr = replace(stored[0], reference=None), stored[1]
    twins = (p for p in offered if p.name == profile.name and profile_to_json(p) == profile_to_json(profile))
    return next(twins, profile), fmr
