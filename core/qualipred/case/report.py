"""A PDF that says which frame of which file was chosen, by what, and why."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from qualipred.case.choice import Choice, chosen_frames, crop_bounds, frame_evidence
from qualipred.case.export import output_details
from qualipred.case.footage import file_sha256
from qualipred.case.pages import Hash, Pages, picture_file
from qualipred.case.report_method import add_heatmap, add_meaning, add_method
from qualipred.case.software import software_versions
from qualipred.case.store import DETAILS, Case, CaseSource
from qualipred.errors import InputError
from qualipred.media.frame import Frame, resized
from qualipred.output import atomic_output
from qualipred.performance.counts import percent
from qualipred.performance.limits import limiting_factors
from qualipred.performance.profile import Profile
from qualipred.performance.wording import missed, plain_percent
from qualipred.progress import Progress, silent

MAX_FACES = 1000
MOST_SOURCES_LISTED = 200

_OVERVIEW_PX = 1100
_CROP_PX = 360
_PICTURE_TYPES = {
    "I": "I (coded whole)",
    "P": "P (predicted from earlier frames)",
    "B": "B (predicted from other frames)",
}


def write_pdf(
    case: Case,
    ranking: pd.DataFrame,
    choice: Choice,
    path: Path,
    show_fmr: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """The case must hold the ranking's profile. Returns why any picture had to be left out."""
    if len(choice.faces) > MAX_FACES:
        raise InputError(
            f"A report holds at most {MAX_FACES:,} faces, not {len(choice.faces):,}. Select fewer."
        )
    stored = case.profile()
    assert stored
    profile, fmr = stored
    chosen, faces = case.with_clock(choice.faces), ranking[ranking["x"].notna()]
    chosen["face"] = case.handles(chosen)
    problems: list[str] = []
    pictures, evidence = {}, {}
    for row, frame in chosen_frames(case, chosen, problems, progress):
        pictures[row.Index], evidence[row.Index] = _pictures(row, frame), frame_evidence(case, row, frame)

    pages, last = Pages(), case.entries()[-1]
    _add_summary(pages, case, faces, choice, problems)
    add_meaning(pages, profile, fmr)
    pages.heading("Chosen frames", "section", 150 if len(chosen) else 30)
    pages.text(f"These were {choice.basis}. The best comes first." if len(chosen) else "There are none.")
    for number, row in enumerate(chosen.itertuples(), 1):
        pages.heading(
            f"Face {number}: {missed(row.fnmr, row.fnmr_low, row.fnmr_high, row.status != 'ok')}", room_mm=112
        )
        if row.Index in pictures:
            pages.pictures(pictures[row.Index], 52)
            pages.text(
                "Left: the face's own pixels. Right: the whole frame, reduced, with the face marked.",
                "caption",
            )
        else:
            pages.text("No picture is shown, because the footage was away or had changed.")
        quality = chosen.loc[row.Index, profile.feature_names].to_numpy(float)
        facts = _rates(row, quality, profile, fmr, show_fmr) + _provenance(
            row, case.source(row.source_id), len(faces)
        )
        pages.facts([*facts, ("Pixels' SHA-256", Hash(evidence.get(row.Index, {}).get("pixels", "")))])
    add_heatmap(pages, profile, fmr, faces, chosen, show_fmr)
    _add_sources(pages, case, ranking, set(chosen["source_id"]))
    add_method(pages, profile, fmr, case.entries("profile")[-1].details["data"])
    _add_checking(pages, case)

    title = " ".join(filter(None, ["Face quality report", case.details()["number"]]))
    with atomic_output(path, case.protected_files()) as temporary:
        footer = f"Audit trail at entry {last.seq}: {last.hash}"
        pages.write(temporary, title, footer, lambda: progress("Writing the report", 0, 1))
        details = {"sha256": file_sha256(temporary), "printed_hash": last.hash, "basis": choice.basis}
        case.log("report", **output_details(case, path), **details, faces=list(evidence.values()))
    return problems


def _add_summary(pages: Pages, case: Case, faces: pd.DataFrame, choice: Choice, problems: list[str]) -> None:
    pages.text("Face quality report", "title")
    details, last, sources = case.details(), case.entries()[-1], case.sources()
    outside = int((faces["status"] != "ok").sum())
    incomplete = sum(not case.coverage(source.id).complete for source in sources)
    found = f"Faces: {len(faces):,}. Tracks: {faces['track'].nunique():,}. Sources: {len(sources):,}."
    pages.facts(
        [
            *((label, details[name]) for name, label in DETAILS.items()),
            ("Case file", case.path.name),
            ("Written", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"),
            ("Found", found),
            ("Faces shown here", f"{len(choice.faces):,}, {choice.basis}."),
            (
                "Outside the range",
                f"{outside:,} of the faces are unlike the calibration data, and have no validated estimate."
                if outside
                else "None of the faces.",
            ),
            (
                "Skipped or damaged",
                f"{incomplete:,} of the sources, wholly or in part. See Sources."
                if incomplete
                else "Nothing: every frame was examined.",
            ),
            ("Could not be shown", "\n".join(problems)),
            (f"Audit trail, entry {last.seq}", Hash(last.hash)),
        ]
    )


def _pictures(row: Any, frame: Frame) -> list[tuple[bytes, float]]:
    left, top, right, bottom = crop_bounds(row, frame)
    crop = frame.bgr()[top:bottom, left:right]
    # Whole pixels are repeated, so that no reader's smoothing suggests detail that is not there.
    times = max(1, _CROP_PX // max(crop.shape[:2]))
    crop = _reduced(crop.repeat(times, 0).repeat(times, 1), _OVERVIEW_PX)
    overview = _reduced(frame.bgr(), _OVERVIEW_PX).copy()
    corners = (
        (np.array([[left, top], [right, bottom]]) * overview.shape[1] / frame.width).astype(int).tolist()
    )
    line = max(1, max(overview.shape) // 300)
    for colour, thickness in (((0, 0, 0), 2 * line + 1), ((0, 230, 255), line)):
        cv2.rectangle(overview, corners[0], corners[1], colour, thickness)
    return [picture_file(crop, ".png"), picture_file(overview, ".jpg")]


def _reduced(pixels: np.ndarray, longest: int) -> np.ndarray:
    scale = min(1, longest / max(pixels.shape[:2]))
    return resized(pixels, (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))))


def _rates(
    row: Any, quality: np.ndarray, profile: Profile, fmr: float, show_fmr: bool
) -> list[tuple[str, str]]:
    if row.status != "ok":
        return [("Predicted FNMR", "None is given: this face is outside the range of the calibration data.")]
    limits = [
        f"{limit.feature.label or limit.feature.name}: {_amount(limit.value, limit.feature.unit)}; at "
        f"{_amount(limit.mended_value, limit.feature.unit)} the rate would be {plain_percent(limit.fnmr)}%."
        for limit in limiting_factors(profile, quality, fmr)[:3]
    ]
    interval = "{} (95% interval {} to {})".format
    false_match = interval(*map(percent, (row.fmr, row.fmr_low, row.fmr_high))) + ", for one comparison"
    return [
        ("Predicted FNMR", interval(*map(percent, (row.fnmr, row.fnmr_low, row.fnmr_high)))),
        ("Predicted FMR", false_match if show_fmr else ""),
        ("Limiting factors", "\n".join(limits) or "No one measurement stands out."),
    ]


def _amount(value: float, unit: str) -> str:
    return f"{round(value, 0 if unit else 2) + 0:g}" + (unit if unit in ("", "°") else f" {unit}")


def _provenance(row: Any, source: CaseSource, faces: int) -> list[tuple[str, str]]:
    footage = source.footage
    frame = f"{row.frame}, counting from 0" + ("" if pd.isna(row.time_s) else f", at {row.time_s:.3f} s")
    frame += f"; picture type {_PICTURE_TYPES[row.picture_type]}" if row.picture_type else ""
    frame += f"; file {list(footage.members)[row.frame]}" if footage.members else ""
    cautions = {
        "The decoder concealed errors in or before this frame, so some of its pixels may not be its own.": row.damaged,
        "This face repeats an earlier frame.": row.repeated,
        "The examiner placed or corrected this face by hand.": row.manual,
        f"The examiner set the pixel aspect to {row.pixel_aspect:g}.": pd.notna(row.pixel_aspect),
    }
    box = f"{row.w:.0f} × {row.h:.0f} pixels at x {row.x:.0f}, y {row.y:.0f}"
    return [
        ("Source", f"{source.id + 1}: {footage.name}"),
        ("Frame", frame),
        ("Camera and clock", ", ".join(filter(None, [row.camera, row.clock]))),
        ("Face", f"{box}; {row.face}, track {row.track}, rank {row.rank:,} of {faces:,}"),
        ("Examiner's label", row.person),
        ("Caution", "\n".join(text for text, applies in cautions.items() if applies)),
        ("Examiner's note", row.note),
    ]


def _add_sources(pages: Pages, case: Case, ranking: pd.DataFrame, shown: set[int]) -> None:
    pages.heading("Sources", "section", 60)
    sources: Sequence[CaseSource] = case.sources()
    if len(sources) > MOST_SOURCES_LISTED:
        sources = [each for each in sources if each.id in shown or not case.coverage(each.id).complete]
        pages.text(
            "Listed here are the sources of the chosen frames, and those not examined in full. The command "
            "'qualipred case sources' writes the whole list, with hashes."
        )
    counts = ranking[ranking["x"].notna()].groupby(["source_id", "status"]).size().to_dict()
    for source in sources:
        within, outside = (counts.get((source.id, status), 0) for status in ("ok", "outside_range"))
        pages.heading(f"Source {source.id + 1}: {source.footage.name}")
        pages.facts(
            [
                ("Path", source.footage.path),
                ("SHA-256", Hash(source.footage.sha256 or "none: the file could not be read")),
                *source.facts(),
                (
                    "Faces",
                    f"{within + outside:,}"
                    + (f", of which {outside:,} outside the range" if outside else ""),
                ),
                ("Coverage", "\n".join(case.coverage(source.id).describe())),
            ]
        )
    if removed := case.removed_footage():
        pages.heading("Removed from the case by the examiner")
        pages.facts([(footage.name, Hash(footage.sha256 or "unreadable")) for footage in removed])
    for camera, timeline in case.timelines().items():
        pages.heading(f"Timeline of {camera}")
        pages.facts([stretch.describe() for stretch in timeline])


def _add_checking(pages: Pages, case: Case) -> None:
    pages.heading("How to check this report", "section", 75)
    pages.text(
        "Every step of the work is an entry in the case file's audit trail, and each entry's hash covers all those "
        "before it. The hash at the foot of each page was the last when this report was written. With the case "
        "file and the footage, 'qualipred verify CASE --hash HASH' checks that hash, the sources and the exports, "
        "computes the chosen frames again, and names any difference."
    )
    scans = dict.fromkeys(_versions(entry.details["software"]) for entry in case.entries("scan"))
    measurer, imported = case.measurer, case.entries("quality")[-1:]
    pages.facts(
        [
            ("Footage examined with", "\n".join(scans)),
            ("Faces found by", measurer.detector if measurer else ""),
            ("Quality measured by", measurer.identity if measurer else ""),
            *(
                ("Imported values", f"{', '.join(each.details['columns'])}, from {each.details['file']}")
                for each in imported
            ),
            (
                "Report written with",
                "the same"
                if list(scans) == [_versions(software_versions())]
                else _versions(software_versions()),
            ),
        ]
    )


def _versions(software: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in software.items())
