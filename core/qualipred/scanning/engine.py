"""One run of a scan: from sources to each unit's result, whatever crashes on the way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult, UnitStore
from qualipred.media.sources import Source
from qualipred.progress import Progress
from qualipred.scanning.corrections import CorrectionFinder
from qualipred.scanning.executors import TICK_S, default_workers
from qualipred.scanning.order import priority, spread
from qualipred.scanning.runs import runs_of
from qualipred.scanning.tasks import Crash, Executor, Part, Task

_PLAN = "qualipred.scanning.worker:plan_units"
_SCAN = "qualipred.scanning.worker:scan_units"
_STAGE = "Finding faces"
# Pictures travel in batches, since a small one takes less time than a message and a transaction.
_BATCH_PICTURES = 32
_BATCH_BYTES = 2_000_000


class Scan:
    """Plans each source, hands its units to the workers, and keeps what they find."""

    def __init__(
        self, sources: Sequence[Source], settings: ScanSettings, executor: Executor, store: UnitStore | None
    ) -> None:
        self._settings = settings
        self._executor = executor
        self._store = store
        self._bytes = {source: _size(source) for source in sources}
        self._shares: dict[Source, float] = dict(self._bytes)
        self._numbers: dict[Source, int] = {}
        self._running = 0
        self._given: Counter[Task] = Counter()
        """How many results each task has sent ahead of its end."""
        videos = sum(source.kind == "video" for source in sources)
        self._workers_a_video = (default_workers() if settings.workers is None else settings.workers) / max(
            videos, 1
        )
        self._retried: set[Unit] = set()
        self._corrections = CorrectionFinder()
        self._runs: dict[Source, list[list[Unit]]] = {}
        """The lists that each video's tasks hold."""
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
                self._submit(Task(_PLAN, (source, self._settings)))
        yield from self._begin(pictures)
        while self._running:
            yield None
            for task, outcome in self._executor.collect(TICK_S):
                if isinstance(outcome, Part):
                    self._given[task] += 1
                    yield from self._keep([outcome.value])
                    continue
                self._running -= 1
                given = self._given.pop(task, 0)
                if isinstance(outcome, Crash):
                    yield from self._keep(self._after_crash(task, outcome, given))
                elif task.function == _SCAN:
                    yield from self._keep(outcome)
                elif isinstance(outcome, UnitResult):
                    yield from self._keep([outcome])
                else:
                    self._shares[outcome[0].source] /= len(outcome)
                    yield from self._begin(outcome)

    def _submit(self, task: Task) -> None:
        self._executor.submit(task)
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
        pictures: list[list[Unit]] = []
        stretches: dict[Source, list[Unit]] = {}
        size = _BATCH_BYTES
        for unit in units:
            if unit in finished:
                continue
            if unit.span is not None:
                stretches.setdefault(unit.source, []).append(unit)
                continue
            if size >= _BATCH_BYTES or len(pictures[-1]) == _BATCH_PICTURES:
                pictures.append([])
                size = 0
            pictures[-1].append(unit)
            size += self._bytes[unit.source]
        self._submit_in_turn(0, [pictures[number] for number in spread(len(pictures))])
        for source, its_units in stretches.items():
            number = self._numbers.setdefault(source, len(self._numbers))
            self._runs[source] = runs_of(its_units, self._workers_a_video)
            self._submit_in_turn(number, self._runs[source])
        return [replace(result, unit=unit) for unit, result in finished.items()]

    def _submit_in_turn(self, source_number: int, batches: list[list[Unit]]) -> None:
        for done, batch in enumerate(batches):
            self._submit(Task(_SCAN, (batch,), priority(source_number, done / len(batches))))

    def _after_crash(self, task: Task, crash: Crash, given: int) -> list[UnitResult]:
        """Try each unit once more on its own, since its neighbour or the system may have been to blame."""
        planning = task.function == _PLAN
        units = [Unit(task.arguments[0], None, self._settings)] if planning else task.arguments[0][given:]
        if units[0].span and units[1:]:
            # The rest of a run was not reached, and each unit on its own would decode from the key frame.
            self._submit(replace(task, arguments=(units[1:],)))
            units = units[:1]
        failed = []
        for unit in units:
            if unit not in self._retried:
                self._retried.add(unit)
                self._submit(task if planning else replace(task, arguments=([unit],)))
                continue
            part = "" if unit.span is None else f"frames {unit.span.start} to {unit.span.stop - 1} of "
            message = f"Could not examine {part}{unit.source.path}. {crash.cause}"
            failed.append(UnitResult(unit, FaceRows.empty(), error=message))
        return failed

    def _keep(self, results: list[UnitResult]) -> list[UnitResult]:
        sifted = self._corrections.sift(results)
        for source in sifted.upright:
            # A task that still waits is spared the poll. Its faces are the same either way.
            for run in self._runs.pop(source, ()):
                run[:] = [replace(unit, decided=unit.correction) for unit in run]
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
