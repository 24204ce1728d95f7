"""A PDF that says which frame of which file was chosen, by what, and why."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from qualipred.case.chosen_faces import Choice, chosen_frames, frame_evidence
from qualipred.case.entries import ProfileChosen, QualityImported, ReportWritten, ScanBegan
from qualipred.case.face_labels import handles
from qualipred.case.footage import file_sha256
from qualipred.case.software import software_versions
from qualipred.case.store import DETAILS, Case, CaseSource
from qualipred.errors import InputError
from qualipred.faces.status import FACE_STATUSES, Status
from qualipred.output_kinds import REPORT
from qualipred.performance.wording import counted, missed
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.reporting.export import output_details
from qualipred.reporting.pages import Hash, Pages
from qualipred.reporting.report_face import face_pictures, origin_facts, rate_facts
from qualipred.reporting.report_method import add_heatmap, add_meaning, add_method

MAX_FACES = 1000
MOST_SOURCES_LISTED = 200
_COUNTED_BY = ("source_id", "track", "status")


def write_pdf(
    case: Case,
    ranking: RankedFaces,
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
    chosen, faces = case.with_clock(choice.faces), ranking.table(slice(ranking.face_count), _COUNTED_BY)
    chosen["face"] = handles(chosen)
    problems: list[str] = []
    pictures, evidence = {}, {}
    for row, frame in chosen_frames(case, chosen, problems, progress):
        pictures[row.Index], evidence[row.Index] = face_pictures(row, frame), frame_evidence(case, row, frame)

    pages, last = Pages(), case.entries()[-1]
    _add_summary(pages, case, faces, choice, problems)
    add_meaning(pages, profile, fmr)
    pages.heading("Chosen frames", "section", 170 if len(chosen) else 30)
    pages.text(
        f"These were {choice.basis}. The best comes first. On the left are the face's own pixels, with no "
        "enhancement. On the right is the whole frame, reduced, with the face marked."
        if len(chosen)
        else "There are none."
    )
    for number, row in enumerate(chosen.itertuples(), 1):
        quality = chosen.loc[row.Index, profile.feature_names].to_numpy(float)
        with pages.together():
            verdict = missed(row.fnmr, row.fnmr_low, row.fnmr_high, row.status != Status.OK)
            pages.text(f"Face {number}: {verdict}", "heading")
            if row.Index in pictures:
                pages.pictures(pictures[row.Index], 46)
            else:
                pages.text("No picture is shown, because the footage was away or had changed.")
            pages.facts(
                [
                    *rate_facts(row, quality, profile, fmr, show_fmr),
                    *origin_facts(row, case.source(row.source_id), len(faces)),
                    ("SHA-256 of pixels", Hash(evidence[row.Index].pixels if row.Index in evidence else "")),
                ]
            )
    add_heatmap(pages, ranking, chosen, show_fmr)
    _add_sources(pages, case, faces, set(chosen["source_id"]))
    add_method(pages, profile, fmr, case.entries(ProfileChosen)[-1].event.data)
    _add_checking(pages, case)

    title = " ".join(filter(None, ["Face quality report", case.details()["number"]]))
    with REPORT.writing(path) as temporary:
        footer = f"Audit trail at entry {last.seq}: {last.hash}"
        pages.write(temporary, title, footer, lambda: progress("Writing the report", 0, 1))
        details = {"sha256": file_sha256(temporary), "printed_hash": last.hash, "basis": choice.basis}
        case.log(ReportWritten(**output_details(case, path) | details, faces=tuple(evidence.values())))
    return problems


def _add_summary(pages: Pages, case: Case, faces: pd.DataFrame, choice: Choice, problems: list[str]) -> None:
    pages.text("Face quality report", "title")
    details, last, sources = case.details(), case.entries()[-1], case.sources()
    outside = int((faces["status"] != Status.OK).sum())
    incomplete = sum(not case.coverage(source.id).complete for source in sources)
    tracks = counted(faces["track"].nunique(), "track")
    found = (
        f"{counted(len(faces), 'face')} in {tracks}, from {counted(len(sources), 'source')}. A face counts "
        "once in each frame. A track is one face followed through frames, so one person may have several."
    )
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


def _add_sources(pages: Pages, case: Case, faces: pd.DataFrame, shown: set[int]) -> None:
    pages.heading("Sources", "section", 90)
    sources: Sequence[CaseSource] = case.sources()
    if len(sources) > MOST_SOURCES_LISTED:
        sources = [each for each in sources if each.id in shown or not case.coverage(each.id).complete]
        pages.text(
            "Listed here are the sources of the chosen frames, and those not examined in full. The command "
            "'qualipred case sources' writes the whole list, with hashes."
        )
    counts = faces.groupby(["source_id", "status"]).size().to_dict()
    for source in sources:
        within, outside = (counts.get((source.id, status), 0) for status in FACE_STATUSES)
        found = f"{within + outside:,}" + (f", of which {outside:,} outside the range" if outside else "")
        coverage = case.coverage(source.id)
        with pages.together():
            pages.text(f"Source {source.id + 1}: {source.footage.name}", "heading")
            pages.facts(
                [
                    ("Path", source.footage.path),
                    ("SHA-256", Hash(source.footage.sha256 or "none: the file could not be read")),
                    *source.facts(),
                    ("Faces found", found if coverage.examined or coverage.in_regions else ""),
                    ("Coverage", "\n".join(coverage.describe())),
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
        "Every step of the work is an entry in the case file's audit trail, and each entry's hash covers all "
        "those before it. A hash (SHA-256) is a fingerprint that changes if one byte does. The hash at the "
        "foot of each page was the last when this report was written. With the case file and the footage, "
        "the command 'qualipred verify CASE --hash HASH' checks that hash, the sources and the exports, "
        "computes the chosen frames again, and names any difference. The SHA-256 of pixels is that of "
        "the whole decoded frame, as in an export's manifest."
    )
    present = _versions(software_versions())
    scans = dict.fromkeys(_versions(entry.event.software) for entry in case.entries(ScanBegan))
    measurer, imported = case.measurer, case.entries(QualityImported)[-1:]
    pages.facts(
        [
            ("Footage examined with", "\n".join(scans)),
            ("Faces found by", measurer.detector if measurer else ""),
            ("Quality measured by", measurer.identity if measurer else ""),
            *(
                ("Imported values", f"{', '.join(each.event.columns)}, from {each.event.file}")
                for each in imported
            ),
            ("Report written with", "The same software" if list(scans) == [present] else present),
        ]
    )


def _versions(software: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in software.items())
