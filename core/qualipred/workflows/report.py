"""Write a case's report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from qualipred.case.entries import ResultsStored
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.output_kinds import REPORT
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.reporting.findings import gather_findings
from qualipred.reporting.letterhead import Letterhead, load_letterhead
from qualipred.reporting.report import Draft, compose, save_report
from qualipred.workflows.casework import kept_ranking, ranked_case


def draft_report(
    case: Case,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | Sequence[str] | None = None,
    show_fmr: bool = False,
    progress: Progress = silent,
    letterhead: Letterhead | None = None,
    to_keep: bool = True,
    earlier: RankedFaces | None = None,
) -> Draft:
    """Set the report's pages. One that is ``to_keep`` stores its ranking in the case, to be saved."""
    letterhead = letterhead or load_letterhead()
    case.refresh()
    case.check_sound()
    results = case.latest(ResultsStored)
    ranking = (kept_ranking if to_keep else ranked_case)(case, earlier)
    findings = gather_findings(case, ranking, face_ids, best, person)
    draft = compose(case, ranking, findings, letterhead, show_fmr, progress)
    if case.latest(ResultsStored) is not results:
        raise InputError("Faces are still being added to the case. Wait for the search to end, or stop it.")
    return draft


def write_report(
    case: Case,
    path: Path,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | Sequence[str] | None = None,
    show_fmr: bool = False,
    progress: Progress = silent,
    draft: bool = False,
) -> list[str]:
    """Write the PDF, and return why anything was left out. A ``draft`` is marked so, and is not recorded."""
    REPORT.check(path)
    drafted = draft_report(case, face_ids, best, person, show_fmr, progress, to_keep=not draft)
    if draft:
        REPORT.write(path, lambda temporary: temporary.write_bytes(drafted.pages.pdf(draft=True)))
    else:
        save_report(case, drafted, path)
    return drafted.problems
