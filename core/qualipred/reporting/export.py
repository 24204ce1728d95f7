"""Chosen frames and face crops as lossless files, with a manifest of hashes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import pandas as pd

from qualipred.case.chosen_faces import ChosenFaces, chosen_frames, crop_bounds, frame_evidence, pixels_sha256
from qualipred.case.entries import FacesExported
from qualipred.case.entries.event import some
from qualipred.case.face_labels import face_labels
from qualipred.case.footage import file_sha256, relative_path
from qualipred.case.software import software_versions
from qualipred.case.store import Case, CaseSource
from qualipred.errors import InputError
from qualipred.media.correction import CORRECTION_COLUMNS
from qualipred.media.frame import Frame, Pixels
from qualipred.output import atomic_folder
from qualipred.progress import Progress, silent
from qualipred.tables.writing import write_table
from qualipred.windows import real_path

MANIFEST = "manifest.csv"
CHECKSUMS = "SHA256SUMS"
MAX_FACES = 50_000

_PLACE_COLUMNS = (
    *("face", "source", "stream", "frame", "time_s", "clock", "camera", "picture_type", "damaged"),
    *CORRECTION_COLUMNS,
)
_FACE_COLUMNS = ("rank", "track", "person", "chosen_for", "x", "y", "w", "h", "manual", "note")
_RATE_COLUMNS = ("fnmr", "fnmr_low", "fnmr_high", "status", "grade", "profile", "threshold")
_MANIFEST_TYPES = dict.fromkeys("xywh", "float32") | {f"crop_{side}": "Int64" for side in "xywh"}


@dataclass(frozen=True)
class Exported:
    folder: Path
    faces: int
    files: list[str]
    basis: str
    problems: list[str]


def export_choice(case: Case, choice: ChosenFaces, folder: Path, progress: Progress = silent) -> Exported:
    case.check_writable()
    if choice.faces.empty:
        raise InputError(f"There is no face to export in {case.path}.")
    if len(choice.faces) > MAX_FACES:
        raise InputError(
            f"An export holds at most {MAX_FACES:,} faces, not {len(choice.faces):,}. Choose fewer."
        )
    faces = case.with_clock(choice.faces).assign(face=face_labels(choice.faces))
    stopped, problems = case.unfinished(), list[str]()
    cautions = _cautions(stopped)
    reference = case.reference
    alike = {
        "reference_photo": reference.path if reference else "",
        "caution": " ".join(cautions),
    }
    case_name = case.details()["number"] or case.path.stem
    manifest, evidence, written = [], [], {}
    with atomic_folder(folder) as staging:
        for row, frame in chosen_frames(case, faces, problems, progress):
            footage = case.source(row.source_id).footage
            about = {"source_sha256": footage.sha256, "interlaced": frame.interlaced}
            about |= {name: getattr(row, name) for name in _PLACE_COLUMNS + _FACE_COLUMNS + _RATE_COLUMNS}
            if footage.members:
                name = list(footage.members)[row.frame]
                about |= {"source": str(Path(row.source, name)), "source_sha256": footage.members[name]}
            whose = f"{_safe(case_name)}_{_safe(row.chosen_for)}_" if row.chosen_for else ""
            for name, pixels, details in _pictures(row, frame, whose, Path(footage.path).stem):
                if name not in written:
                    (staging / name).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
                    written[name] = file_sha256(staging / name)
                hashes = {"file": name, "sha256": written[name], "pixels_sha256": pixels_sha256(pixels)}
                manifest.append(hashes | details | about | alike)
            evidence.append(frame_evidence(case, row, frame))
        if not evidence:
            raise InputError(f"Nothing could be exported. {' '.join(problems)}")
        table = pd.DataFrame(manifest).astype(_MANIFEST_TYPES)
        write_table(table.sort_values("rank", kind="stable"), staging / MANIFEST)
        written[MANIFEST] = file_sha256(staging / MANIFEST)
        listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(written.items()))
        (staging / CHECKSUMS).write_bytes(listing.encode())
        written[CHECKSUMS] = file_sha256(staging / CHECKSUMS)
        # Logged before the files appear, so that no export exists which the trail does not know.
        case.log(
            FacesExported(
                **output_details(case, folder),
                basis=choice.basis,
                files=written,
                faces=tuple(evidence),
                stopped=tuple(source.id for source in stopped),
            )
        )
    return Exported(folder, len(evidence), sorted(written), choice.basis, problems + cautions)


def output_details(case: Case, path: Path) -> dict[str, Any]:
    absolute = str(real_path(path))
    beside = relative_path(absolute, real_path(case.path).parent)
    return {"path": absolute, "beside": beside, "software": software_versions()}


def _cautions(stopped: list[CaseSource]) -> list[str]:
    if not stopped:
        return []
    return [
        f"The examination of {some(source.footage.name for source in stopped)} was stopped before its end, "
        "so better frames and other people may be in the part that was not looked at."
    ]


def _safe(text: str) -> str:
    """Part of a file's name on any system, and short in bytes, since a name holds only 255."""
    return re.sub(r"[\W_]+", "_", text).encode()[:40].decode(errors="ignore").strip("_")


def _pictures(row: Any, frame: Frame, whose: str, stem: str) -> Iterator[tuple[str, Pixels, dict[str, Any]]]:
    """The source's number keeps names apart."""
    corrected = f"_turned{row.rotation}" if row.rotation else ""
    corrected += "" if pd.isna(row.pixel_aspect) else f"_aspect{row.pixel_aspect:g}"
    corrected += "_field" if row.one_field else ""
    name = f"{whose}s{row.source_id + 1}_{_safe(stem)}_f{row.frame:06}{corrected}"
    yield f"{name}.png", frame.bgr(), {"content": "frame"}
    if row.one_field:
        yield f"{name}_stored.png", frame.stored(), {"content": "frame with both fields, as stored"}
    elif frame.stored().shape != frame.bgr().shape:
        yield f"{name}_stored.png", frame.stored(), {"content": "frame before the pixel aspect is applied"}
    left, top, right, bottom = crop_bounds(row, frame)
    place = {"content": "face", "crop_x": left, "crop_y": top, "crop_w": right - left, "crop_h": bottom - top}
    yield f"{name}_face_{left}_{top}_{right}_{bottom}.png", frame.bgr()[top:bottom, left:right], place
