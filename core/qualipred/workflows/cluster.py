"""The executor that runs tasks on a Dask cluster, whose workers see the footage under the same paths."""

import logging
import queue
from typing import Any

from qualipred.errors import InputError, QualipredError
from qualipred.workflows.executors import Crash, Task, checked, run_guarded

_CONNECT_TIMEOUT_S = 10


class DaskExecutor:
    """Dask runs a lost worker's tasks again elsewhere, and gives up on a task that keeps killing them."""

    def __init__(self, address: str) -> None:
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
        self._killed = distributed.KilledWorker
        self._running: dict[Any, Task] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def submit(self, task: Task) -> None:
        future = self._client.submit(_run, _Opaque(task), pure=False)
        self._running[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        try:
            future = self._ended.get(timeout=timeout_s)
        except queue.Empty:
            return []
        try:
            outcome = future.result()
        except self._killed:
            outcome = Crash("every worker that tried to decode it crashed")
        except Exception as error:
            raise QualipredError(
                f"The cluster at {self._address} failed ({type(error).__name__}: {error}). "
                "Check that it runs, and that every worker has this version of Qualipred."
            ) from error
        return [(self._running.pop(future), checked(outcome))]

    def close(self) -> None:
        self._client.close()


class _Opaque:
    """Dask takes dataclasses among a task's arguments apart, looking for futures."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _run(wrapped: _Opaque) -> Any:
    return run_guarded(wrapped.task)
