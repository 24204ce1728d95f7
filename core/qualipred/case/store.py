"""A case: footage, faces, the profile, and the examiner's decisions, each saved as it is made."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.case import entries
from qualipred.case.case_faces import scanned_faces, with_kept_faces, with_tracks_edited
from qualipred.case.clock import clock_text
from qualipred.case.decision_ledger import DETAILS
from qualipred.case.face_labels import face_at, face_labels
from qualipred.case.packing import StoredUnit, pack_arrays, unpack_arrays
from qualipred.case.people_ledger import PeopleLedger
from qualipred.case.source_record import CaseSource
from qualipred.case.state import Mark
from qualipred.case.track_numbers import pack_anchors
from qualipred.case.trail import SUFFIX, Trail, is_case
from qualipred.faces.table import FaceTable, sparse_text_column, text_column
from qualipred.media.sources import Source
from qualipred.people.group_numbers import group_column
from qualipred.performance.profile import RATE_COLUMNS, Profile, profile_from_json, profile_to_json
from qualipred.ranking import RankedFaces
from qualipred.screening.grades import default_policy
from qualipred.screening.policy import Policy, checked_policy

__all__ = ["DETAILS", "SUFFIX", "Case", "CaseSource", "Mark", "is_case"]

MOST_PREDICTIONS_KEPT, _MOST_BESTS_KEPT = 200_000, 50_000
"""A larger case stores the rates of only the flagged faces and the best of its leading tracks."""
_RATING = entries.ProfileChosen, entries.PolicyChosen, entries.PredictionsStored, entries.Output
"""These leave the table of faces as it was."""


class Case(PeopleLedger):
    """Any thread may call any method. Faces are named by their ids in ``faces()``."""

    def __init__(self, trail: Trail) -> None:
        super().__init__(trail)
        self._scanned: tuple[object, pd.DataFrame] | None = None
        self._decided: tuple[object, FaceTable] | None = None
        self._profile: tuple[str, Profile] | None = None

    def faces(self) -> FaceTable:
        """The faces, each under a lasting id, with the examiner's decisions and imported values."""
        with self._lock:
            changes = (
                each for each in reversed(self._history.entries) if not isinstance(each.event, _RATING)
            )
            version = next((each.seq for each in changes), 0), self._named_sources()
        if (decided := self._decided) is None or decided[0] != version:
            decided = self._decided = None
            decided = self._decided = version, self._faces(None)
        return decided[1].assign()

    def glimpse(self, most: int) -> FaceTable | None:
        """About so many faces, among them the best tracks' bests as last stored, without reading the rest.

        A track may lack its other parts, its number and its name. A case that is no larger gives None.
        """
        with self._lock:
            history = self._history
            units = [unit for each in history.present for unit in history.ranked_units(each.id)]
        units = sorted((unit for unit in units if unit.record.faces), key=lambda unit: unit.first_id)
        sizes = np.array([unit.record.faces for unit in units])
        if sizes.sum() <= most:
            return None
        rates = self.predictions()
        best = [] if rates is None else rates.index
        holders = np.searchsorted([unit.first_id for unit in units], best, "right") - 1
        order = pd.unique(np.append(holders.clip(0), np.arange(len(units))))
        return self._faces({units[number] for number in order[sizes[order].cumsum() - sizes[order] < most]})

    def _faces(self, only: set[StoredUnit] | None) -> FaceTable:
        with self._lock:
            history, decisions = self._history, self._history.decisions
            sources = self._named_sources()
            cameras = {source_id: self.source(source_id).camera for source_id in sources}
            version = (
                history.latest(entries.ResultsStored),
                history.latest(entries.ScanBegan),
                history.measured_since,
                sources,
            )
            units = {source_id: history.ranked_units(source_id) for source_id in sources}
            kept = {
                face_id: history.face(face_id) for face_id in sorted(decisions.faces) if history.has(face_id)
            }
            measurer, imported = history.measurer, history.latest(entries.QualityImported)
            anchors, groups = list(history.track_anchors), self.groups()
        scanned = self._scanned
        if only:
            units = {number: [unit for unit in each if unit in only] for number, each in units.items()}
            scanned, kept = (version, scanned_faces(units, sources)), {}
        elif scanned is None or scanned[0] != version:
            # The old table is let go first, since a large case has no room for two.
            scanned = self._scanned = None
            scanned = self._scanned = version, scanned_faces(units, sources)
        table = with_tracks_edited(with_kept_faces(scanned[1], kept, sources), decisions, anchors)
        if groups is not None:
            table["group"] = group_column(table, groups)
        source_ids = table["source_id"].to_numpy()
        table["camera"] = text_column(
            [cameras.get(n, "") for n in range(max(cameras, default=0) + 1)], source_ids
        )
        table["selected"] = table.index.isin([key for key, mark in decisions.marks.items() if mark.flagged])
        notes = {face_id: mark.note for face_id, mark in decisions.marks.items() if mark.note}
        noted = np.flatnonzero(table.index.isin(list(notes)))
        table["note"] = sparse_text_column(
            len(table), {row: notes[table.index[row]] for row in noted.tolist()}
        )
        return FaceTable(
            table,
            measurer.identity if measurer else "",
            measurer.features if measurer else (),
            self._stored_table(imported.event.data).reindex(table.index) if imported else None,
        )

    def with_clock(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add each face's clock time as text, where one is known."""
        clocks = {source.id: source.clock for source in self.sources() if source.clock.readings}
        rows = np.flatnonzero(table["source_id"].isin(clocks) & table["frame"].notna())
        keys = list(
            zip(*(table[name].iloc[rows].tolist() for name in ("source_id", "frame", "time_s")), strict=True)
        )
        times = {key: clock_text(clocks[key[0]].at(*key[1:])) for key in set(keys)}
        text = np.full(len(table), "", object)
        text[rows] = [times[key] for key in keys]
        return table.assign(clock=pd.array(text, str))

    def for_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """As users get it: with clock times and face labels, and without the case's own ids."""
        return self.with_clock(table).assign(face=face_labels(table)).drop(columns="source_id")

    def face_ids(self, labels: Iterable[str]) -> list[int]:
        """The ids of the faces with these labels."""
        faces = self.faces().rows
        return [face_at(faces, label) for label in labels]

    @property
    def last_track_number(self) -> int:
        """The numbers up to this one are kept. Higher ones may still change while a scan is running."""
        entry = self.latest(entries.TracksNumbered)
        return entry.event.last if entry else 0

    def keep_track_numbers(self) -> None:
        # The table is first made outside the lock, since in a large case that takes a while.
        seen, table = self.last_hash, self.faces().rows
        with self._writing():
            table, kept = table if seen == self.last_hash else self.faces().rows, self.last_track_number
            if (last := int(table["track"].to_numpy(np.int32, na_value=0).max(initial=0))) > kept:
                data = self._trail.put(pack_anchors(table, kept))
                self._append(entries.TracksNumbered(first=kept + 1, last=last, data=data))

    def profile(self) -> tuple[Profile, float] | None:
        """The stored profile and the FMR of its operating point."""
        if not (entry := self.latest(entries.ProfileChosen)):
            return None
        digest = entry.event.data
        if self._profile is None or self._profile[0] != digest:
            self._profile = digest, profile_from_json(self.stored(digest), f"The profile in {self.path}")
        return self._profile[1], entry.event.fmr

    def set_profile(self, profile: Profile, fmr: float | None = None) -> None:
        text, fmr = profile_to_json(profile).encode(), float(profile.points.fmrs[profile.point(fmr)])
        with self._writing():
            chosen = entries.ProfileChosen(name=profile.name, fmr=fmr, data=self._trail.put(text))
            if not (latest := self.latest(entries.ProfileChosen)) or latest.event != chosen:
                self._append(chosen)
        self._profile = chosen.data, profile

    def policy(self) -> Policy:
        """The policy that grades the case's faces: the stored one, or else the default."""
        entry = self.latest(entries.PolicyChosen)
        return checked_policy(entry.event.policy, f"The policy in {self.path}") if entry else default_policy()

    def set_policy(self, policy: Policy) -> None:
        with self._writing():
            chosen = entries.PolicyChosen(policy=policy.model_dump())
            if not (latest := self.latest(entries.PolicyChosen)) or latest.event != chosen:
                self._append(chosen)

    def predictions(self) -> pd.DataFrame | None:
        """The rates as last stored, by face id, if they are of the present profile."""
        with self._lock:
            stored, profile = self.latest(entries.PredictionsStored), self.latest(entries.ProfileChosen)
            current = stored and profile and stored.event.profile == profile.event
            return self._stored_table(stored.event.data) if stored and current else None

    def store_predictions(self, ranking: RankedFaces) -> None:
        """Keep the present profile's rates in place of the last ones, whose hash stays in the trail."""
        bests, others = ranking.track_bests, np.arange(ranking.face_count)
        if ranking.face_count > MOST_PREDICTIONS_KEPT:
            bests, others = bests[:_MOST_BESTS_KEPT], np.flatnonzero(ranking.column("selected"))
        # The tracks' bests come first and in their order, which is how a glimpse finds them.
        rates = ranking.table(pd.unique(np.append(bests, others)), RATE_COLUMNS)
        data = _packed_table(rates[rates["fnmr"].notna()])
        with self._writing():
            profile, earlier = self.latest(entries.ProfileChosen), self.latest(entries.PredictionsStored)
            assert profile
            stored = entries.PredictionsStored(profile=profile.event, data=self._trail.put(data))
            if earlier and earlier.event.data != stored.data:
                self._trail.discard(earlier.event.data)
            if not earlier or earlier.event != stored:
                self._append(stored)

    def store_quality(self, values: pd.DataFrame, path: Path, sha256: str, assessor: str = "") -> None:
        """Attach imported columns, by face id, in place of any imported before."""
        with self._writing():
            data = self._trail.put(_packed_table(values))
            self._append(
                entries.QualityImported(
                    file=str(path), sha256=sha256, columns=tuple(values), assessor=assessor, data=data
                )
            )

    def _named_sources(self) -> dict[int, Source]:
        """Each source under the name that the table shows: as it was typed, while that still leads to it."""
        present = self._history.present
        versions = Counter((footage.path, footage.stream) for footage in present)
        named = {}
        for footage in present:
            name = footage.given if os.path.abspath(footage.given) == footage.path else footage.path  # noqa: PTH100
            versions[footage.path, footage.stream] -= 1
            if versions[footage.path, footage.stream]:
                name += f" (earlier content, {footage.sha256[:8]})"
            named[footage.id] = footage.at(Path(name))
        return named

    def _stored_table(self, digest: str) -> pd.DataFrame:
        arrays, columns = unpack_arrays(self.stored(digest))
        return pd.DataFrame(arrays["values"], pd.Index(arrays["face_id"], name="face_id"), columns)


def _packed_table(table: pd.DataFrame) -> bytes:
    arrays = {"face_id": table.index.to_numpy(np.int64), "values": table.to_numpy(np.float64)}
    return pack_arrays(arrays, list(table.columns))
