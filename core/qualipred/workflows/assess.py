"""Quality without a profile: the table that ``train`` and ``predict`` read."""

from collections.abc import Sequence
from pathlib import Path

from qualipred.faces.table import FaceTable
from qualipred.faces.units import ScanSettings
from qualipred.output_kinds import QUALITY
from qualipred.progress import Progress, silent
from qualipred.scanning.tasks import Executor
from qualipred.tables.writing import quality_table, write_table
from qualipred.workflows.scan import list_sources, scan_faces


def assess(
    inputs: Sequence[Path],
    settings: ScanSettings,
    out: Path | None = None,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> tuple[FaceTable, list[str]]:
    """Measure every face, and write the quality table if asked. Also returns what could not be read."""
    QUALITY.check(out, inputs)
    faces, problems = scan_faces(list_sources(inputs, settings), settings, progress, executor)
    if out:
        table = quality_table(faces.rows.rename(columns={"source": "image"}), faces.features, faces.assessor)
        write_table(table.sort_values("image", key=lambda names: names.factorize()[0], kind="stable"), out)
    return faces, problems
