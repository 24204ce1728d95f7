"""Check a case: hash everything again, compute the chosen frames again, and say why any differs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qualipred.case.choice import pixels_sha256
from qualipred.case.history import Face
from qualipred.case.integrity import Finding, check_outputs, check_sources, check_trail
from qualipred.case.packing import StoredUnit
from qualipred.case.software import software_versions
from qualipred.case.store import Case
from qualipred.case.trail import DamagedCase
from qualipred.errors import InputError
from qualipred.faces.boxes import overlaps
from qualipred.faces.units import FaceRows, ScanSettings
from qualipred.media.frames import read_frame
from qualipred.media.sources import Source
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.progress import Progress, silent
from qualipred.workflows.casework import measure_in_place
from qualipred.workflows.rank import rank_faces

# Gravest first.
_VERDICTS = {
    "altered": "FAILED: evidence or the record of it has been altered.",
    "missing": "FAILED: something that the case records is missing.",
    "differs": "FAILED: the files are intact, but the same software gives other results than the case holds.",
    "software": "The evidence is intact. Some results differ because the software is a different version.",
}
_LANDMARK_TOLERANCE_PX = 0.05
_FEATURE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Verification:
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return not any(finding.kind in _VERDICTS for finding in self.findings)

    @property
    def verdict(self) -> str:
        kinds = {finding.kind for finding in self.findings}
        return next(
            (text for kind, text in _VERDICTS.items() if kind in kinds), "Verified: no difference was found."
        )

    def lines(self) -> list[str]:
        return [*(f"{finding.kind.upper():9}{finding.text}" for finding in self.findings), self.verdict]


def verify_file(
    path: Path,
    footage: Sequence[Path] = (),
    outputs: Sequence[Path] = (),
    expected_hash: str | None = None,
    progress: Progress = silent,
) -> Verification:
    try:
        with Case.open(path) as case:
            return verify_case(case, footage, outputs, expected_hash, progress, reopen=False)
    except DamagedCase as error:
        return Verification([Finding("altered", f"The audit trail cannot be read. {error}")])


def verify_case(
    case: Case,
    footage: Sequence[Path] = (),
    outputs: Sequence[Path] = (),
    expected_hash: str | None = None,
    progress: Progress = silent,
    reopen: bool = True,
) -> Verification:
    """Nothing is written. ``footage`` and ``outputs`` say where moved sources, exports and reports now are."""
    if reopen:
        # What is in memory was read earlier. It is the file that must be checked.
        return verify_file(case.path, footage, outputs, expected_hash, progress)
    findings = list(check_trail(case, expected_hash))
    sound = all(finding.kind != "altered" for finding in findings)
    of_sources, intact = check_sources(case, footage, progress)
    findings += [*of_sources, *check_outputs(case, outputs)]
    if sound:
        findings += _Recomputation(case, intact, progress).findings()
    return Verification(findings)


class _Recomputation:
    def __init__(self, case: Case, sources: Mapping[int, Source], progress: Progress) -> None:
        self._case, self._sources, self._progress = case, sources, progress
        self._table = case.faces()
        self._handed_out = [
            (entry.seq, face)
            for entry in case.entries()
            if entry.action in ("export", "report")
            for face in entry.details["faces"]
            if face["source_id"] in sources
        ]
        self._chosen = self._table[
            (self._table["selected"] | self._table.index.isin([face["id"] for _, face in self._handed_out]))
            & self._table["source_id"].isin(list(sources))
        ]

    def findings(self) -> list[Finding]:
        differences = [*self._pixels(), *self._measurements(), *self._predictions()]
        notes = []
        if scans := self._case.entries("scan"):
            changes = self._changes(scans[-1].seq)
            notes = [Finding("note", f"The software has changed: {'; '.join(changes)}.")] if changes else []
        if not differences and len(self._chosen):
            return [
                *notes,
                Finding(
                    "intact", f"Chosen faces computed again with the same result: {len(self._chosen):,}."
                ),
            ]
        return notes + (differences or [Finding("note", "There was no chosen frame to compute again.")])

    def _pixels(self) -> Iterator[Finding]:
        frames = {
            (face["source_id"], face["frame"], face["pixel_aspect"], face["pixels"]): seq
            for seq, face in self._handed_out
        }
        for done, ((source_id, frame, aspect, digest), seq) in enumerate(frames.items()):
            self._progress("Decoding frames again", done, len(frames))
            try:
                same = pixels_sha256(read_frame(self._sources[source_id], frame, aspect).bgr()) == digest
            except InputError:
                same = False
            if not same:
                yield self._difference(source_id, frame, "decodes to other pixels", self._changes(seq))

    def _measurements(self) -> Iterator[Finding]:
        """A face's values depend on how it was followed, so its whole unit of work is run again."""
        from qualipred.workflows.scan_unit import load_networks, scan_unit

        by_unit: dict[StoredUnit, list[Face]] = {}
        for face in map(self._case.face, self._chosen.index):
            by_unit.setdefault(face.unit, []).append(face)
        for done, (stored, faces) in enumerate(by_unit.items()):
            self._progress("Measuring faces again", done, len(by_unit))
            source_id, then = stored.record.source_id, stored.measurer
            source, settings = self._sources[source_id], ScanSettings(assessor=then.assessor)
            changes = self._changes(stored.seq)
            try:
                networks = load_networks(settings)
                pairs = (
                    ("assessor", then.identity, networks.assessor.identity),
                    ("detector", then.detector, networks.detector.name),
                )
                changes += [f"{name} was {old}, is {new}" for name, old, new in pairs if old != new]
                by_hand = stored.record.key == "manual"
                again = (
                    measure_in_place(source, faces[0], settings)
                    if by_hand
                    else scan_unit(stored.unit(source)).faces
                )
            except InputError as error:
                again, changes = FaceRows.empty(), [*changes, str(error)]
            for face in faces:
                if difference := _compare(face.rows, again, then.features):
                    yield self._difference(source_id, int(face.rows.frame[0]), difference, changes)

    def _predictions(self) -> Iterator[Finding]:
        stored, profile = self._case.predictions(), self._case.profile()
        if stored is None or profile is None:
            return
        entry = self._case.entries("predictions")[-1]
        # A face that was corrected or imported to since then has rightly another rate now.
        later = [each for each in self._case.entries() if each.seq > entry.seq]
        if any(each.action in ("manual", "undo", "redo", "quality", "measure-again") for each in later):
            return
        now = rank_faces(self._chosen[self._chosen.index.isin(stored.index)], *profile)
        for row in now.itertuples():
            before = stored.loc[row.Index]
            if not np.allclose([getattr(row, name) for name in RATE_COLUMNS], before, rtol=1e-4, atol=1e-9):
                text = f"has a predicted FNMR of {row.fnmr:.4g}, and had {before['fnmr']:.4g}"
                yield self._difference(row.source_id, row.frame, text, self._changes(entry.seq))

    def _changes(self, seq: int) -> list[str]:
        """How the software differs from that of an entry."""
        versions = [
            each.details["software"] for each in self._case.entries()[:seq] if "software" in each.details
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
    changed = np.flatnonzero(~np.isclose(new, old, rtol=1e-3, atol=_FEATURE_TOLERANCE, equal_nan=True))
    return ", ".join(
        f"has {names[column]} {new[column]:.3g} where it had {old[column]:.3g}" for column in changed
    )
