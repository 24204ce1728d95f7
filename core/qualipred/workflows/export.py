"""Export a case's chosen frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from qualipred.case.chosen_faces import ChosenFaces, choose_faces
from qualipred.case.store import Case
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces
from qualipred.reporting.export import Exported, export_choice
from qualipred.workflows.casework import keep_ranking, kept_ranking


def export_faces(
    case: Case,
    folder: Path,
    face_ids: Iterable[int] | None = None,
    best: int | None = None,
    person: str | Sequence[str] | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write to a new or empty folder the faces that ``choose_faces`` gives."""
    return export_choice(case, choose_faces(kept_ranking(case), face_ids, best, person), folder, progress)


def export_shown(
    case: Case, ranking: RankedFaces, choice: ChosenFaces, folder: Path, progress: Progress = silent
) -> Exported:
    """Write just the choice that the user has seen, even if a running scan has found better faces since."""
    keep_ranking(case, ranking)
    return export_choice(case, choice, folder, progress)
