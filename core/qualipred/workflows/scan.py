"""Find and measure every face of the inputs, on as many processes or machines as there are."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from qualipred.errors import InputError
from qualipred.faces.table import FaceGatherer, FaceTable
from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult, UnitStore
from qualipred.media.correction import AS_DECLARED, Correction
from qualipred.media.sources import Source, find_sources, natural_key
from qualipred.progress import Progress, silent
from qualipred.scanning.corrections import CorrectionFinder
from qualipred.scanning.executors import Crash, Executor, Task, open_executor

_PLAN = "qualipred.scanning.worker:plan_units"
_SCAN = "qualipred.scanning.worker:scan_units"
_STAGE = "Finding faces"
_TICK_S = 0.1
# Pictures travel in batches, since a small one takes less time than a message and a transaction.
_BATCH_PICTURES = 32
_BATCH_BYTES = 2_000_000


def scan(
    inputs: Iterable[Path | str],
    settings: ScanSettings | None = None,
    store: UnitStore | None = None,
    progress: Progress = silent,
) -> Generator[UnitResult, None, None]:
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
    rows, asked = faces.rows, settings.applied_to(AS_DECLARED)
    corrected = rows.loc[
        (rows["rotation"] > 0) | rows["pixel_aspect"].notna(), ["source", "rotation", "pixel_aspect"]
    ]
    sources: dict[Correction, list[str]] = {}
    for source, *columns in corrected.drop_duplicates().itertuples(index=False):
        sources.setdefault(Correction.of_columns(*columns), []).append(source)
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: the picture is {correction}. "
        "If that is wrong, give --rotate or --pixel-aspect."
        for correction, names in sources.items()
        if correction != asked
    ]


def scan_sources(
    sources: Sequence[Source],
    settings: ScanSettings,
    store: UnitStore | None = None,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Generator[UnitResult, None, None]:
    """As ``scan``. An executor that was opened ahead, to save time, is closed like one opened here."""
    with closing(executor or open_executor(settings.workers, settings.scheduler)) as workers:
        if store is not None:
            store.begin(sources, settings, progress)
        yield from _Scan(sources, settings, workers, store).run(progress)


def scan_faces(
    sources: Sequence[Source],
    settings: ScanSettings,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> tuple[FaceTable, list[str]]:
    """The table of the sources' faces, and what could not be read."""
    gathered, troubled = FaceGatherer(), []
    with closing(scan_sources(sources, settings, None, progress, executor)) as results:
        for result in results:
            gathered.add(result)
            troubled += [replace(result, faces=FaceRows.empty())] if result.problems else []
    return gathered.table(), list_problems(troubled)


class _Scan:
    def __init__(
        self, sources: Sequence[Source], settings: ScanSettings, executor: Executor, store: UnitStore | None
    ) -> None:
        self._settings = settings
        self._executor = executor
        self._store = store
        self._bytes = {source: _size(source) for source in sources}
        self._shares: dict[Source, float] = dict(self._bytes)
        self._running = 0
        self._retried: set[Unit] = set()
        self._corrections = CorrectionFinder()
        self._done = dict.fromkeys(sources, 0.0)
        self._all_done = 0.0

    def run(self, progress: Progress) -> Iterator[UnitResult]:
        total = sum(self._bytes.values())
        for result in self._results():
            if result is None:
                progress(_STAGE, self._all_done, total)
            else:
                # A source that is scanned again with a correction counts once.
                source = result.unit.source
                share = min(self._shares[source], self._bytes[source] - self._done[source])
                self._done[source] += share
                self._all_done += share
                yield result
        progress(_STAGE, total, total)

    def _results(self) -> Iterator[UnitResult | None]:
        """Results, with None whenever it is time to report progress."""
        pictures = []
        for source in self._bytes:
            if source.kind == "image":
                pictures.append(Unit(source, None, self._settings))
            else:
                self._submit(_PLAN, source, self._settings)
        yield from self._begin(pictures)
        while self._running:
            yield None
            for task, outcome in self._executor.collect(_TICK_S):
                self._running -= 1
                if isinstance(outcome, Crash):
                    yield from self._keep(self._after_crash(task, outcome))
                elif task.function == _SCAN:
                    yield from self._keep(outcome)
                elif isinstance(outcome, UnitResult):
                    yield from self._keep([outcome])
                else:
                    self._shares[outcome[0].source] /= len(outcome)
                    yield from self._begin(outcome)

    def _submit(self, function: str, *arguments: object) -> None:
        self._executor.submit(Task(function, arguments))
        self._running += 1

    def _begin(self, units: list[Unit]) -> list[UnitResult]:
        """Enqueue all units of one source or more."""
        if self._store is not None:
            found = {
                source: self._store.found_correction(source) for source in {unit.source for unit in units}
            }
            known = {source: self._settings.applied_to(each) for source, each in found.items() if each}
            units = [replace(unit, decided=known.get(unit.source)) for unit in units]
        finished = self._enqueue(units)
        self._corrections.expect(units, finished)
        return finished

    def _enqueue(self, units: list[Unit]) -> list[UnitResult]:
        """Submit what is still to do, and return what is already done."""
        finished = self._store.finished(units) if self._store is not None and units else {}
        batch: list[Unit] = []
        for unit in units:
            if unit not in finished:
                batch.append(unit)
                full = sum(self._bytes[member.source] for member in batch) >= _BATCH_BYTES
                if unit.span is not None or full or len(batch) == _BATCH_PICTURES:
                    self._submit(_SCAN, batch)
                    batch = []
        if batch:
            self._submit(_SCAN, batch)
        return [replace(result, unit=unit) for unit, result in finished.items()]

    def _after_crash(self, task: Task, crash: Crash) -> list[UnitResult]:
        """Try each unit once more on its own, since its neighbour or the system may have been to blame."""
        planning = task.function == _PLAN
        units = [Unit(task.arguments[0], None, self._settings)] if planning else task.arguments[0]
        failed = []
        for unit in units:
            if unit not in self._retried:
                self._retried.add(unit)
                self._submit(task.function, *(task.arguments if planning else ([unit],)))
                continue
            part = "" if unit.span is None else f"frames {unit.span.start} to {unit.span.stop - 1} of "
            message = f"Cannot read {part}{unit.source.path}: {crash.cause}. Export the file again."
            failed.append(UnitResult(unit, FaceRows.empty(), error=message))
        return failed

    def _keep(self, results: list[UnitResult]) -> list[UnitResult]:
        sifted = self._corrections.sift(results)
        if self._store is not None and sifted.kept:
            self._store.add(sifted.kept)
        if self._store is not None and sifted.corrected:
            self._store.add_corrections(sifted.corrected)
        return sifted.kept + self._enqueue(sifted.again)


def _size(source: Source) -> int:
    """Bytes, as the measure of how much work a source is."""
    size = 1
    for path in source.files:
        with suppress(OSError):
            size += path.stat().st_size
    return size
