"""The footage of a case: taking it in, keeping what a scan finds in it, and finding it again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qualipred.case import entries
from qualipred.case.clock import Clock, Stretch, with_gaps
from qualipred.case.coverage import Coverage, coverage_of
from qualipred.case.footage import (
    Footage,
    Hasher,
    fingerprint,
    likely_places,
    relative_path,
    search,
    size_and_time,
)
from qualipred.case.ledger import Ledger
from qualipred.case.packing import Measurer, pack_arrays, pack_units, unit_record
from qualipred.case.software import software_versions
from qualipred.case.source_record import CaseSource, stretches_of
from qualipred.case.trail import Trail, is_case
from qualipred.errors import InputError
from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult
from qualipred.media.correction import Correction
from qualipred.media.frames import video_index
from qualipred.media.sources import Source
from qualipred.media.spans import Span
from qualipred.progress import Progress, silent
from qualipred.windows import real_path


class SourceLedger(Ledger):
    """The part of a case that a scan writes to. It is a ``UnitStore``."""

    def __init__(self, trail: Trail) -> None:
        super().__init__(trail)
        self._scanning: dict[Source, int] = {}
        self._hashes: dict[tuple[Source, int, int], str] = {}

    def begin(self, sources: Sequence[Source], settings: ScanSettings, progress: Progress = silent) -> None:
        self.check_writable()
        self.check_assessor(settings.assessor)
        if absent := [source.path for source in sources if not source.path.exists()]:
            raise InputError(f"{absent[0]} does not exist, so it cannot be added to the case.")
        # A stopped scan whose tracks nobody has seen goes on to the numbers of an unbroken one.
        ranked, scanned = self.latest(entries.PredictionsStored), self.latest(entries.ResultsStored)
        if scanned and ((ranked and ranked.seq > scanned.seq) or not self.unfinished()):
            self.keep_track_numbers()
        hasher = Hasher(sum(size_and_time(source)[0] for source in sources), progress)
        seen = [fingerprint(source, self._folder, hasher) for source in sources]
        with self._writing():
            ids = self._register(seen)
            self._append(
                entries.ScanBegan(
                    source_ids=tuple(ids), settings=settings.identity(), software=software_versions()
                )
            )
        self._scanning |= zip(sources, ids, strict=True)

    def finished(self, units: Sequence[Unit]) -> dict[Unit, UnitResult]:
        self._record_ranges(units)
        with self._lock:
            stored = (
                self._history.units.get(self._scanning[unit.source], {}).get(unit.key) for unit in units
            )
            return {
                unit: kept.result(unit)
                for unit, kept in zip(units, stored, strict=True)
                if kept
                and kept.record.examined
                and not (kept.record.error or kept.record.has_doubtful_losses)
            }

    def _record_ranges(self, units: Sequence[Unit]) -> None:
        runs: dict[int, list[tuple[int, int]]] = {}
        for unit in units:
            ranged = unit.settings.start_s is not None or unit.settings.end_s is not None
            if ranged and unit.span and unit.source.kind == "video":
                runs.setdefault(self._scanning[unit.source], []).append((unit.span.start, unit.span.stop))
        for source_id, frames in runs.items():
            if not {Span(*run) for run in frames} <= set(self._history.planned.get(source_id, ())):
                self.log(entries.RangePlanned(source_id=source_id, frames=tuple(frames)))

    def found_correction(self, source: Source) -> Correction | None:
        return self._history.found_corrections.get(self._scanning[source])

    def add_corrections(self, found: Mapping[Source, Correction]) -> None:
        for correction in dict.fromkeys(found.values()):
            ids = tuple(self._scanning[source] for source in found if found[source] == correction)
            self.log(entries.SourcesCorrected(source_ids=ids, correction=correction))

    def add(self, results: Sequence[UnitResult]) -> None:
        telling = max(results, key=lambda result: len(result.feature_names))
        assessor = telling.unit.settings.assessor
        measurer = Measurer(assessor, telling.assessor_identity, telling.feature_names, telling.detector)
        faces = FaceRows.concatenate([result.faces for result in results])
        with self._writing():
            history = self._history
            ids = [self._scanning[result.unit.source] for result in results]
            examined = {
                number: each.unit.source for number, each in zip(ids, results, strict=True) if each.examined
            }
            for source_id in sorted(history.doubted & examined.keys()):
                if frames := _renumbering(examined[source_id]):
                    self._append(entries.FramesRenumbered(source_id=source_id, data=self._trail.put(frames)))
            records = [
                unit_record(
                    source_id,
                    result,
                    describe=source_id not in history.descriptions or source_id in history.doubted,
                )
                for source_id, result in zip(ids, results, strict=True)
            ]
            data = self._trail.put(pack_units(records, faces, [result.loose_ends for result in results]))
            self._append(
                entries.ResultsStored(
                    faces=len(faces), first_id=history.next_face_id, measurer=measurer, data=data
                )
            )

    def sources(self) -> list[CaseSource]:
        with self._lock:
            return [self.source(footage.id) for footage in self._history.present]

    def source(self, source_id: int) -> CaseSource:
        with self._lock:
            history = self._history
            if source_id not in history.footage:
                raise InputError(f"The case has no source {source_id}.")
            description = history.descriptions.get(source_id)
            camera = history.decisions.cameras.get(source_id, description.camera if description else "")
            clock = Clock(description.clock, description.clock_origin) if description else Clock()
            for setting in history.decisions.clocks.get(source_id, ()):
                clock = setting.applied(clock)
            scanned = history.correction(source_id), history.scan_settings(source_id)
            return CaseSource(history.footage[source_id], description, camera, clock, *scanned)

    def source_ids(self, names: Iterable[str]) -> list[int]:
        """The ids of the sources that a user names by number (from 1), file name or path."""
        present, ids = [source.footage for source in self.sources()], []
        for name in names:
            found = [each for each in present if name in (str(each.id + 1), Path(each.path).name)]
            found = found or [each for each in present if real_path(each.path) == real_path(name)]
            if len({each.path for each in found}) != 1:
                many = "several sources" if found else "no source"
                raise InputError(
                    f"The case has {many} '{name}'. See their numbers with: qualipred case sources"
                )
            ids += [each.id for each in found]
        return ids

    def removed_footage(self) -> list[Footage]:
        with self._lock:
            present = {footage.id for footage in self._history.present}
            return [footage for footage in self._history.footage.values() if footage.id not in present]

    def protected_files(self) -> list[Path]:
        """What no output may replace: the case, its exports, and its footage wherever that may be."""
        with self._lock:
            footage = list(self._history.footage.values())
        sources = (each.at(path) for each in footage for path in likely_places(each, self._folder))
        exports = [entry.event for entry in self.entries(entries.FacesExported)]
        exported = (Path(export.path, name) for export in exports for name in export.files)
        return [self.path, *(file for source in sources for file in source.files), *exported]

    def coverage(self, source_id: int) -> Coverage:
        with self._lock:
            description = self._history.descriptions.get(source_id)
            records = [unit.record for unit in self._history.ranked_units(source_id)]
            # Frames that were searched only the wrong way up were not looked at.
            rotation = self._history.correction(source_id).rotation
            records = [record for record in records if record.rotation == rotation or not record.examined]
        return coverage_of(records, description.frames if description else 0)

    def unfinished(self) -> list[CaseSource]:
        """The sources whose latest scan was stopped before its end."""
        with self._lock:
            return [source for source in self.sources() if not self._history.is_scanned(source.id)]

    def timelines(self) -> dict[str, list[Stretch]]:
        """For each named camera, its videos that have a clock time, with the gaps between and within them."""
        stretches: dict[str, list[Stretch]] = {}
        for source in self.sources():
            if source.camera and source.description and source.description.duration_s:
                stretches.setdefault(source.camera, []).extend(stretches_of(source, source.description))
        return {camera: with_gaps(each) for camera, each in sorted(stretches.items()) if each}

    def locate(self, source_id: int, hasher: Hasher | None = None) -> Source:
        """The source to read, or an InputError if it is away or is no longer the same.

        A file with its recorded size and date is taken on trust, unless a ``hasher`` is given.
        """
        footage = self.source(source_id).footage
        places = likely_places(footage, self._folder)
        for place in places:
            source = replace(footage.at(place), trusts_stamps=self.trusts_stamps(source_id))
            state = size_and_time(source)
            if not hasher and state == (footage.size, footage.modified_ns):
                return source
            if state[0] == footage.size and (hasher or (source, *state) not in self._hashes):
                self._hashes[source, *state] = (hasher or Hasher()).source(source)[0]
            if self._hashes.get((source, *state)) == footage.sha256:
                return source
        if places:
            raise InputError(f"{places[0]} has changed since it was added to the case. Relink the original.")
        raise InputError(f"{footage.path} is not there. Connect its drive, or relink the footage.")

    def trusts_stamps(self, source_id: int) -> bool:
        """Whether the source's stored faces lie in frames that version 0.1 may have numbered otherwise."""
        return source_id in self._history.doubted

    def missing(self) -> list[CaseSource]:
        """The sources that are away or have changed."""
        away = []
        for source in self.sources():
            try:
                self.locate(source.id)
            except InputError:
                away += [source] if source.footage.sha256 else []
        return away

    def relink(self, places: Iterable[Path], progress: Progress = silent) -> list[CaseSource]:
        """Look for missing footage, by hash, in these files and folders. Returns the sources found."""
        wanted = {source.id: source.footage for source in self.missing()}
        found = search(list(wanted.values()), places, progress)
        self._record_sources([wanted[number].moved_to(path, self._folder) for number, path in found.items()])
        return [self.source(number) for number in found]

    def save_as(self, path: Path | str) -> None:
        """Copy the case to a new file and go on there. Only another case may be replaced."""
        path = Path(path)
        if path.exists() and not is_case(path):
            raise InputError(f"{path} exists and is not a case, so it is left as it is. Choose another name.")
        with self._lock:
            self._trail.continue_in(path)
            self._record_sources(
                [
                    replace(each, beside=relative_path(each.path, self._folder))
                    for each in self._history.present
                ]
            )

    @property
    def _folder(self) -> Path:
        return self.path.absolute().parent

    def _record_sources(self, sources: list[Footage]) -> None:
        if sources:
            self.keep_track_numbers()
            self.log(entries.SourcesRecorded(sources=tuple(sources)))

    def check_assessor(self, name: str) -> None:
        """Refuse to mix faces that were measured in different ways."""
        if measurer := self._history.measurer:
            from qualipred.quality.assessor import load_assessor

            if (identity := load_assessor(name).identity) != measurer.identity:
                raise InputError(
                    f"The faces in {self.path} were measured by the assessor {measurer.identity}, not by "
                    f"{identity}. Measure them again first, which keeps selections and notes: "
                    "qualipred case measure-again"
                )

    def _register(self, seen: list[Footage]) -> list[int]:
        """Known content at a new path has moved if its old path is vacant, and is a copy if not."""
        known = self._history.footage
        by_path: dict[tuple[str, int], dict[str, Footage]] = {}
        vacated: dict[tuple[str, int], list[Footage]] = {}
        hashes = {footage.sha256 for footage in seen} - {""}
        for old in known.values():
            by_path.setdefault(_place(old), {})[old.sha256] = old
            if old.sha256 in hashes and size_and_time(old.at(Path(old.path)))[0] != old.size:
                vacated.setdefault((old.sha256, old.stream), []).append(old)
        ids, changed, next_id = [], [], len(known)
        for footage in seen:
            here = by_path.get(_place(footage), {})
            if here and not footage.sha256:
                ids.append(list(here.values())[-1].id)
                continue
            moved = vacated.get((footage.sha256, footage.stream))
            same = here.get(footage.sha256) or (moved.pop(0) if moved else here.get(""))
            footage = replace(footage, id=same.id if same else next_id)
            next_id += same is None
            ids.append(footage.id)
            changed += [footage] if footage != same else []
        if changed:
            self._append(entries.SourcesRecorded(sources=tuple(changed)))
        return ids


def _place(footage: Footage) -> tuple[str, int]:
    return os.path.normcase(real_path(footage.path)), footage.stream


def _renumbering(source: Source) -> bytes | None:
    """For each frame as version 0.1 numbered it, its number and time now, unless all are the same."""
    if source.kind != "video":
        return None
    then, now = video_index(replace(source, trusts_stamps=True)), video_index(source)
    if np.array_equal(then.number, now.number):
        return None
    frame, shown = np.arange(len(then)), (then.number >= 0) & (now.number >= 0)
    frame[then.number[shown]] = now.number[shown]
    time_s = np.full(len(frame), np.nan) if now.times is None else now.times.take(frame, mode="clip")
    return pack_arrays({"frame": frame, "time_s": time_s})
