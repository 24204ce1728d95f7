"""Write a case's report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from qualipred.case.chosen_faces import choose_faces
from qualipred.case.store import Case
from qualipred.output_kinds import REPORT
from qualipred.progress import Progress, silent
from qualipred.reporting.report import write_pdf
from qualipred.workflows.casework import kept_ranking

MOST_UNASKED_FACES = 20


def write_report(
    case: Case,
    path: Path,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | Sequence[str] | None = None,
    show_fmr: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Report on the faces that ``choose_faces`` gives. Returns why any picture had to be left out."""
    REPORT.check(path)
    ranking = kept_ranking(case)
    choice = choose_faces(ranking, face_ids, best, person)
    if choice.automatic and best is None and len(choice.faces) > MOST_UNASKED_FACES:
        basis = f"{choice.basis}, for the best {MOST_UNASKED_FACES} of {len(choice.faces):,} tracks"
        choice = replace(choice, faces=choice.faces.head(MOST_UNASKED_FACES), basis=basis)
    return write_pdf(case, ranking, choice, path, show_fmr, progress)
