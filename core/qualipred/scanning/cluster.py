"""The executor that runs tasks on a Dask cluster, whose workers see the footage under the same paths."""

import logging
import queue
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qualipred.errors import InputError, QualipredError
from qualipred.faces.units import Unit, UnitResult
from qualipred.media.sources import Source
from qualipred.scanning.tasks import Crash, Task, checked, run_guarded

_CONNECT_TIMEOUT_S = 10


class DaskExecutor:
    """Dask runs a lost worker's tasks again elsewhere, and gives up on a task that keeps killing them."""

    def __init__(self, address: str, patience_s: float = 120) -> None:
        """``patience_s`` is how long nothing may happen on a cluster that has no workers."""
        try:
            import distributed
        except ImportError as error:
            raise InputError("A scheduler needs Dask: pip install 'qualipred[cluster]'.") from error
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
        self._address = address
        self._patience_s = patience_s
        self._heard = time.monotonic()
        self._killed = distributed.KilledWorker
        self._running: dict[Any, Task] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._as_named: dict[Path, Path] = {}

    def submit(self, task: Task) -> None:
        sent = replace(task, arguments=_moved(task.arguments, self._absolute))
        future = self._client.submit(_run, _Opaque(sent), pure=False, priority=-task.priority)
        self._running[future] = task
        self._heard = time.monotonic()
        future.add_done_callback(self._ended.put)

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        try:
            future = self._ended.get(timeout=timeout_s)
        except queue.Empty:
            self._check_workers()
            return []
        self._heard = time.monotonic()
        try:
            outcome = future.result()
        except self._killed:
            outcome = Crash("Every worker that took it on crashed. Their logs may say why.")
        except Exception as error:
            raise QualipredError(
                f"The cluster at {self._address} failed ({type(error).__name__}: {error}). "
                "Check that it runs, and that every worker has this version of Qualipred."
            ) from error
        return [(self._running.pop(future), _moved(checked(outcome), self._as_named.__getitem__))]

    def close(self) -> None:
        self._client.close()

    def _absolute(self, path: Path) -> Path:
        """The workers have working folders of their own."""
        self._as_named[path.absolute()] = path
        return path.absolute()

    def _check_workers(self) -> None:
        if time.monotonic() - self._heard > self._patience_s:
            if not self._client.nthreads():
                raise QualipredError(
                    f"The cluster at {self._address} has no workers. Start some with 'dask worker'."
                )
            self._heard = time.monotonic()


def _moved(value: Any, move: Callable[[Path], Path]) -> Any:
    """A task's arguments or its result, with each source under another path."""
    match value:
        case list() | tuple():
            return type(value)(_moved(member, move) for member in value)
        case Source():
            return replace(value, path=move(value.path))
        case Unit():
            return replace(value, source=_moved(value.source, move))
        case UnitResult():
            unit = _moved(value.unit, move)
            error = value.error.replace(str(value.unit.source.path), str(unit.source.path))
            return replace(value, unit=unit, error=error)
    return value


class _Opaque:
    """Dask takes dataclasses among a task's arguments apart, looking for futures."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _run(wrapped: _Opaque) -> Any:
    return run_guarded(wrapped.task)
