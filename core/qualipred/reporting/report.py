"""A case's report, which an examiner can sign: drafted first, and recorded in the case once it is saved."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from qualipred.case.chosen_faces import chosen_frames, frame_evidence
from qualipred.case.entries import HandedFace, ReportWritten
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.output_kinds import REPORT
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.reporting.disclosures import Disclosures
from qualipred.reporting.exhibits import add_sources
from qualipred.reporting.export import output_details
from qualipred.reporting.findings import Findings
from qualipred.reporting.letterhead import Letterhead
from qualipred.reporting.method_pages import add_checking, add_heatmap, add_meaning, add_method
from qualipred.reporting.pages import Pages
from qualipred.reporting.person_pages import add_people, face_pictures
from qualipred.reporting.summary_page import add_summary


@dataclass(frozen=True, eq=False)
class Draft:
    pages: Pages
    printed_hash: str
    """That of the case's last audit entry, which every page gives."""
    basis: str
    faces: tuple[HandedFace, ...]
    problems: list[str]
    """Why any picture had to be left out."""


def compose(
    case: Case,
    ranking: RankedFaces,
    findings: Findings,
    letterhead: Letterhead,
    show_fmr: bool = False,
    progress: Progress = silent,
) -> Draft:
    details, last = case.details(), case.entries()[-1]
    unseen: list[str] = []
    pictures, evidence = {}, []
    for row, frame in chosen_frames(case, findings.pictures, unseen, progress):
        evidence.append(frame_evidence(case, row, frame))
        pictures[row.Index] = face_pictures(row, frame, evidence[-1].pixels)

    progress("Writing the report", 0, 0)
    number = f"Case {details['number']}" if details["number"] else f"No case number ({case.path.name})"
    pages = Pages("Face quality report", number, f"Audit trail at entry {last.seq}: {last.hash}", letterhead)
    disclosures = Disclosures(case, ranking, unseen)
    add_summary(pages, case, ranking, findings, pictures, disclosures.in_brief())
    add_people(pages, case, ranking, findings, pictures)
    add_meaning(pages, ranking)
    add_heatmap(pages, ranking, findings.pictures, show_fmr)
    disclosures.add_to(pages)
    add_sources(pages, case, ranking, set(findings.pictures["source_id"]))
    add_method(pages, case, ranking)
    add_checking(pages, case)
    pages.explain_codes()
    with pages.together():
        pages.heading("Signatures")
        pages.text(
            "The case's details, the request, any description of the exhibits, names, notes, reasons and the "
            "conclusion are the examiner's. The software wrote all else from the case file."
        )
        pages.signatures({"Examiner": details["examiner"], "Reviewer": details["reviewer"]})
    problems = [*findings.problems, *unseen]
    return Draft(pages, last.hash, findings.basis, tuple(evidence), problems)


def save_report(case: Case, draft: Draft, path: Path) -> None:
    """Write the very pages that were drafted, and record the file's hash in the case."""
    with REPORT.writing(path) as temporary:
        temporary.write_bytes(pdf := draft.pages.pdf())
        case.refresh()
        if case.last_hash != draft.printed_hash:
            raise InputError("The case has changed since this report was drafted. Make the report again.")
        case.log(
            ReportWritten(
                **output_details(case, path),
                sha256=hashlib.sha256(pdf).hexdigest(),
                printed_hash=draft.printed_hash,
                basis=draft.basis,
                faces=draft.faces,
            )
        )
