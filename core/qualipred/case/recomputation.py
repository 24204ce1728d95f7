"""Compute a case's chosen frames again, and say whether other software explains any difference."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from qualipred.case import entries
from qualipred.case.chosen_faces import pixels_sha256
from qualipred.case.integrity import Finding
from qualipred.case.packing import StoredUnit
from qualipred.case.software import software_versions
from qualipred.case.state import Face
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.faces.boxes import overlaps
from qualipred.faces.search import close_up
from qualipred.faces.units import SEARCH_VERSION, FaceRows, ScanSettings, Unit, UnitResult
from qualipred.media.correction import Correction
from qualipred.media.frames import frames_in_turn, key_frame_before, read_frame
from qualipred.media.sources import Source
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.progress import Progress
from qualipred.ranking import RankedFaces
from qualipred.scanning.executors import default_workers, in_order, open_executor
from qualipred.scanning.networks import load_networks
from qualipred.scanning.placed_faces import measure_face
from qualipred.scanning.tasks import Crash, Task

_LANDMARK_TOLERANCE_PX = 0.05
_FEATURE_TOLERANCE = 0.01
_CHANGING_RATES = (
    entries.FacePlaced,
    entries.Undone,
    entries.Redone,
    entries.QualityImported,
    entries.MeasuredAgain,
)


class Recomputation:
    def __init__(
        self, case: Case, sources: Mapping[int, Source], models_dir: Path | None, progress: Progress
    ) -> None:
        self._models_dir = models_dir
        self._only_found = 0
        self._case, self._progress = case, progress
        self._sources = {
            number: replace(source, trusts_stamps=case.trusts_stamps(number))
            for number, source in sources.items()
        }
        faces = case.faces()
        self._handed_out = [
            (entry.seq, face)
            for entry in case.entries(entries.Output)
            for face in entry.event.faces
            if face.source_id in sources
        ]
        rows = faces.rows
        wanted = rows["selected"] | rows.index.isin([face.id for _, face in self._handed_out])
        self._chosen = faces[(wanted & rows["source_id"].isin(list(sources))).to_numpy()]

    def findings(self) -> list[Finding]:
        differences = [*self._pixels(), *self._measurements(), *self._predictions()]
        notes = []
        if scans := self._case.entries(entries.ScanBegan):
            changes = self._changes(scans[-1].seq)
            notes = [Finding("note", f"The software has changed: {'; '.join(changes)}.")] if changes else []
        if not differences and len(self._chosen):
            counts = {
                "computed again with the same result": len(self._chosen) - self._only_found,
                "that an earlier version measured, found again in their places": self._only_found,
            }
            return notes + [
                Finding("intact", f"Chosen faces {what}: {n:,}.") for what, n in counts.items() if n
            ]
        return notes + (
            differences
            or [Finding("note", "No frame was computed again: none is chosen in a source that is intact.")]
        )

    def _pixels(self) -> Iterator[Finding]:
        digests: dict[tuple[int, Correction], dict[tuple[int, str], int]] = {}
        for seq, face in self._handed_out:
            picture = face.source_id, Correction(face.rotation, face.pixel_aspect, face.one_field)
            digests.setdefault(picture, {})[face.frame, face.pixels] = seq
        done, total = count(), sum(map(len, digests.values()))
        for (source_id, correction), entries_of in digests.items():
            wanted = sorted(entries_of)
            # Version 0.1 numbered frames by their stamps, and hashed the colours that its processor gave.
            for trusts_stamps in (False, True):
                source = replace(self._sources[source_id], trusts_stamps=trusts_stamps)
                pictures = frames_in_turn(source, [frame for frame, _ in wanted], correction)
                others = []
                for (frame, digest), decoded in zip(wanted, pictures, strict=True):
                    self._progress("Decoding frames again", min(next(done), total), total)
                    ways = () if decoded is None else (decoded.bgr, decoded.machine_bgr)
                    if not any(pixels_sha256(way()) == digest for way in ways):
                        others.append((frame, digest))
                wanted = others
            for frame, digest in wanted:
                changes = self._changes(entries_of[frame, digest])
                yield self._difference(source_id, frame, "decodes to other pixels", changes)

    def _measurements(self) -> Iterator[Finding]:
        """A face's values depend on how it was followed, so its whole unit of work is run again."""
        by_unit: dict[StoredUnit, list[Face]] = {}
        for face in map(self._case.face, self._chosen.rows.index):
            by_unit.setdefault(face.unit, []).append(face)
        changes, usable = {stored: self._changes(stored.seq) for stored in by_unit}, []
        for stored in by_unit:
            then = stored.measurer
            try:
                now = load_networks(self._settings(stored))
            except InputError as error:
                changes[stored].append(str(error))
                continue
            pairs = (
                ("assessor", then.identity, now.assessor.identity),
                ("detector", then.detector, now.detector.name),
            )
            changes[stored] += [f"{name} was {old}, is {new}" for name, old, new in pairs if old != new]
            usable.append(stored)
        followed = [stored for stored in usable if stored.record.key != "manual"]
        earlier = [stored for stored in followed if stored.record.search_version != SEARCH_VERSION]
        yield from self._still_there([face for stored in earlier for face in by_unit.pop(stored)], changes)
        again = self._scanned([stored for stored in followed if stored in by_unit])
        for stored, faces in by_unit.items():
            source_id = stored.record.source_id
            if stored in usable and stored.record.key == "manual":
                with suppress(InputError):
                    again[stored] = measure_in_place(
                        self._sources[source_id], faces[0], self._settings(stored)
                    )
            for face in faces:
                if difference := _compare(
                    face.rows, again.get(stored, FaceRows.empty()), stored.measurer.features
                ):
                    yield self._difference(source_id, int(face.rows.frame[0]), difference, changes[stored])

    def _still_there(self, faces: list[Face], changes: Mapping[StoredUnit, list[str]]) -> Iterator[Finding]:
        """Another version's search cannot be run again, so its faces are looked for where it found them."""
        self._only_found = len(faces)
        by_picture: dict[tuple[int, Correction], list[Face]] = {}
        for face in sorted(faces, key=lambda face: face.rows.frame[0]):
            by_picture.setdefault((face.unit.record.source_id, face.unit.record.correction), []).append(face)
        for (source_id, correction), its_faces in by_picture.items():
            networks = load_networks(self._settings(its_faces[0].unit))
            numbers = [int(face.rows.frame[0]) for face in its_faces]
            pictures = frames_in_turn(self._sources[source_id], numbers, correction)
            for face, number, frame in zip(its_faces, numbers, pictures, strict=True):
                rows = face.rows
                if frame is None or not (
                    close_up(frame, networks.detector, rows.boxes[0])
                    or networks.analyser.at_landmarks(frame.grey(), rows.landmarks).confidence[0]
                    >= rows.confidence[0] / 2
                ):
                    yield self._difference(source_id, number, "no longer shows the face", changes[face.unit])

    def _scanned(self, units: list[StoredUnit]) -> dict[StoredUnit, FaceRows]:
        """Units that share a key frame are scanned in one pass, so time grows as the footage does."""
        runs: dict[tuple[int, int], dict[StoredUnit, Unit]] = {}
        for stored in sorted(units, key=lambda stored: stored.record.span.start if stored.record.span else 0):
            unit = stored.unit(self._sources[stored.record.source_id])
            settings = replace(unit.settings, models_dir=self._models_dir, detector=stored.measurer.detector)
            key_frame = key_frame_before(unit.source, unit.span.start) if unit.span else 0
            runs.setdefault((stored.record.source_id, key_frame), {})[stored] = replace(
                unit, settings=settings
            )
        tasks = [
            Task("qualipred.scanning.worker:scan_units", (list(run.values()), False)) for run in runs.values()
        ]
        ended: list[list[UnitResult] | Crash] = []
        with closing(open_executor(min(len(runs), default_workers()) if len(runs) > 1 else 0)) as executor:
            ended += in_order(
                executor, tasks, lambda: self._progress("Measuring faces again", len(ended), len(tasks))
            )
        return {
            stored: result.faces
            for run, results in zip(runs.values(), ended, strict=True)
            if not isinstance(results, Crash)
            for stored, result in zip(run, results, strict=True)
        }

    def _settings(self, stored: StoredUnit) -> ScanSettings:
        then = stored.measurer
        return ScanSettings(assessor=then.exact_name, models_dir=self._models_dir, detector=then.detector)

    def _predictions(self) -> Iterator[Finding]:
        stored, profile = self._case.predictions(), self._case.profile()
        if stored is None or profile is None:
            return
        entry = self._case.entries(entries.PredictionsStored)[-1]
        # A face that was corrected or imported to since then has rightly another rate now.
        later = [each for each in self._case.entries() if each.seq > entry.seq]
        if any(isinstance(each.event, _CHANGING_RATES) for each in later):
            return
        now = RankedFaces(self._chosen[self._chosen.rows.index.isin(stored.index)], *profile).table()
        for row in now.itertuples():
            before = stored.loc[row.Index]
            if not np.allclose([getattr(row, name) for name in RATE_COLUMNS], before, rtol=1e-4, atol=1e-9):
                text = f"has a predicted FNMR of {row.fnmr:.4g}, and had {before['fnmr']:.4g}"
                yield self._difference(row.source_id, row.frame, text, self._changes(entry.seq))

    def _changes(self, seq: int) -> list[str]:
        """How the software differs from that of an entry."""
        versions = [
            each.event.software
            for each in self._case.entries()[:seq]
            if isinstance(each.event, entries.Versioned)
        ]
        then, now = versions[-1], software_versions()
        return [
            f"{name} was {then.get(name, 'absent')}, is {now.get(name, 'absent')}"
            for name in then | now
            if then.get(name) != now.get(name)
        ]

    def _difference(self, source_id: int, frame: int, what: str, changes: list[str]) -> Finding:
        finding = Finding("differs", f"Frame {frame} of {self._sources[source_id].path} {what}.")
        reason = f" The source is intact, and the software differs: {'; '.join(changes)}."
        return replace(finding, kind="software", text=finding.text + reason) if changes else finding


def measure_in_place(source: Source, face: Face, settings: ScanSettings) -> FaceRows:
    """Measure a stored face again at its own landmarks."""
    stored = face.rows
    picture = read_frame(source, int(stored.frame[0]), face.unit.record.correction)
    return replace(measure_face(picture, None, stored.landmarks[0], settings), boxes=stored.boxes)


def _compare(before: FaceRows, again: FaceRows, names: Sequence[str]) -> str:
    """How a face differs from its counterpart in ``again``, or nothing."""
    again = again[again.frame == before.frame[0]]
    overlap = overlaps(before.boxes, again.boxes)[0]
    if not overlap.max(initial=0) > 0.3:
        return "no longer shows the face"
    match = overlap.argmax()
    if (moved := np.abs(again.landmarks[match] - before.landmarks[0]).max()) > _LANDMARK_TOLERANCE_PX:
        return f"has landmarks that lie up to {moved:.2f} px from the stored ones"
    if again.features.shape[1] != len(names):
        return "is measured by other features"
    old, new = before.features[0], again.features[match]
    changed = np.flatnonzero(
        ~np.isclose(new, old, rtol=1e-3, atol=_FEATURE_TOLERANCE, equal_nan=True)
    ).tolist()
    return ", ".join(
        f"has {names[column]} {new[column]:.3g} where it had {old[column]:.3g}" for column in changed
    )
