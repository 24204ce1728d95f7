"""Export a case's chosen frames."""

from collections.abc import Iterable
from pathlib import Path

from qualipred.case.chosen_faces import choose_faces
from qualipred.case.store import Case
from qualipred.progress import Progress, silent
from qualipred.reporting.export import Exported, export_choice
from qualipred.workflows.casework import kept_ranking


def export_faces(
    case: Case,
    folder: Path,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write to a new or empty folder the faces that ``choose_faces`` gives."""
    return export_choice(case, choose_faces(kept_ranking(case), face_ids, best, person), folder, progress)
