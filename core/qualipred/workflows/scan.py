"""Find and measure every face of the inputs, on as many processes or machines as there are."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from qualipred.errors import InputError
from qualipred.faces.table import FaceGatherer, FaceTable, corrected_rows
from qualipred.faces.units import ScanSettings, UnitResult, UnitStore
from qualipred.media.correction import CORRECTION_COLUMNS, Correction
from qualipred.media.sources import Source, find_sources, natural_key
from qualipred.progress import Progress, silent
from qualipred.scanning.engine import Scan
from qualipred.scanning.executors import open_executor
from qualipred.scanning.tasks import Executor


def scan(
    inputs: Iterable[Path | str],
    settings: ScanSettings | None = None,
    store: UnitStore | None = None,
    progress: Progress = silent,
) -> Generator[UnitResult]:
    """Yield each unit's result as it comes, those that ``store`` already has included.

    ``progress`` is called ten times a second. Closing the generator stops the workers.
    """
    settings = settings or ScanSettings()
    yield from scan_sources(list_sources(inputs, settings), settings, store, progress)


def list_sources(inputs: Iterable[Path | str], settings: ScanSettings) -> list[Source]:
    if not (paths := list(map(Path, inputs))):
        raise InputError("Name at least one picture, video or folder.")
    if not (sources := find_sources(paths, settings.sequence)):
        raise InputError(f"There are no pictures or footage in {', '.join(map(str, paths))}.")
    return sources


def list_problems(results: Iterable[UnitResult]) -> list[str]:
    """Each message once, in an order that does not depend on which worker finished first."""
    return sorted({problem for result in results for problem in result.problems}, key=natural_key)


def correction_notes(faces: FaceTable, settings: ScanSettings) -> list[str]:
    """A message for each correction that sources got without its being asked for."""
    rows, asked = faces.rows, settings.asked
    corrected = rows.loc[corrected_rows(rows), ["source", *CORRECTION_COLUMNS]]
    sources: dict[Correction, list[str]] = {}
    for source, *columns in corrected.drop_duplicates().itertuples(index=False):
        sources.setdefault(Correction.of_columns(*columns), []).append(source)
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: the picture is {correction}. "
        "If that is wrong, give --rotate, --pixel-aspect or --woven."
        for correction, names in sources.items()
        if correction != asked
    ]


def scan_sources(
    sources: Sequence[Source],
    settings: ScanSettings,
    store: UnitStore | None = None,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Generator[UnitResult]:
    """As ``scan``. An executor that was opened ahead, to save time, is closed like one opened here."""
    sources = [replace(source, trusts_stamps=False) if source.trusts_stamps else source for source in sources]
    with closing(executor or open_executor(settings.workers, settings.scheduler)) as workers:
        if store is not None:
            store.begin(sources, settings, progress)
        yield from Scan(sources, settings, workers, store).run(progress)


def scan_faces(
    sources: Sequence[Source],
    settings: ScanSettings,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> tuple[FaceTable, list[str]]:
    """The table of the sources' faces, and what could not be read."""
    gathered = FaceGatherer()
    with closing(scan_sources(sources, settings, None, progress, executor)) as results:
        problems = list_problems(gathered.passing(results))
    return gathered.table(), problems
