"""The pool of local worker processes. A task that kills or hangs its process is reported, and others go on.

The standard library's pools run the caller's script again in each worker. Neither they nor loky can say which
task a crash belongs to or stop a worker that hangs, and loky takes three times as long to start.
"""

import gc
import math
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pkgutil import resolve_name
from typing import IO, Any

from qualipred.errors import QualipredError
from qualipred.scanning.tasks import Crash, Part, Task, checked, on_heartbeat, on_part, run_guarded

_WORKER_ENVIRONMENT = {
    # There is a process for each core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # By default glibc hands each picture's memory back to the system, and pays to fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_ALIVE = Ellipsis
_STARTED_AT_ONCE = 2
"""The other workers start when there are tasks for them, so that one photo does not start sixteen."""
_PATIENCE_S = 600
_LAST_WORDS_BYTES = 20_000


class ProcessPool:
    """New interpreters with one task each, so that it is known which task a crash belongs to."""

    def __init__(self, size: int, preload: str = __name__, modest: bool = False) -> None:
        self._size, self._serving = size, (preload, modest)
        self._waiting: queue.PriorityQueue[tuple[float, int, Task | None]] = queue.PriorityQueue()
        self._turns = count()
        self._ended: queue.SimpleQueue[tuple[Task, Any]] = queue.SimpleQueue()
        self._workers: dict[_Worker, threading.Thread] = {}
        self._unfinished = 0
        for _ in range(min(size, _STARTED_AT_ONCE)):
            self._add_worker()

    def submit(self, task: Task) -> None:
        self._waiting.put((task.priority, next(self._turns), task))
        self._unfinished += 1
        if len(self._workers) < min(self._size, self._unfinished):
            self._add_worker()

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        for worker in self._workers:
            worker.kill_if_silent()
        try:
            task, outcome = self._ended.get(timeout=timeout_s)
        except queue.Empty:
            return []
        self._unfinished -= not isinstance(outcome, Part)
        return [(task, checked(outcome))]

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
            self._waiting.put((-math.inf, next(self._turns), None))
        for thread in self._workers.values():
            thread.join()

    def _add_worker(self) -> None:
        worker = _Worker(*self._serving)
        self._workers[worker] = threading.Thread(target=self._feed, args=(worker,), daemon=True)
        self._workers[worker].start()

    def _feed(self, worker: _Worker) -> None:
        while (task := self._waiting.get()[2]) and not worker.dismissed:
            try:
                outcome = worker.run(task, lambda part: self._ended.put((task, part)))
            except Exception as error:
                outcome = QualipredError(f"Cannot run a worker process ({type(error).__name__}: {error}).")
            self._ended.put((task, outcome))
        worker.reap()


class _Worker:
    """A process that is started again whenever a task has ended it."""

    def __init__(self, preload: str, modest: bool) -> None:
        self.dismissed = False
        self._code = f"import {__name__} as worker; worker.serve({preload!r}, {modest})"
        self._lock = threading.Lock()
        self._heard: float | None = None
        self._hung = self._failed_to_start = False
        self._start()

    def run(self, task: Task, give: Callable[[Part], None]) -> Any:
        try:
            self._heard, self._hung = time.monotonic(), False
            _send(task, self._tasks)
            while (outcome := pickle.load(self._outcomes)) is _ALIVE or isinstance(outcome, Part):
                self._heard, self._started = time.monotonic(), True
                if outcome is not _ALIVE:
                    give(outcome)
            return outcome
        except EOFError, OSError, pickle.UnpicklingError:
            self._heard = None
            with self._lock:
                return None if self.dismissed else self._start_again()
        finally:
            self._heard = None

    def kill_if_silent(self) -> None:
        if (heard := self._heard) is not None and time.monotonic() - heard > _PATIENCE_S:
            self._hung = True
            self._process.kill()

    def dismiss(self) -> None:
        with self._lock:
            self.dismissed = True
            self._process.kill()

    def reap(self) -> str:
        """End the process, and return the last that it printed."""
        with suppress(OSError), self._process:
            self._process.kill()
        self._process.wait()
        with self._printed as printed:
            printed.seek(max(0, printed.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
            return printed.read().decode(errors="replace")

    def _start_again(self) -> Crash | QualipredError:
        from qualipred.faults import record_fault

        what, printed = "stopped responding" if self._hung else "crashed", self.reap()
        log = record_fault(
            ChildProcessError(f"A worker {what} (status {self._process.returncode}).\n{printed}")
        )
        details = f" The details are in {log}." if log else ""
        hopeless, self._failed_to_start = self._failed_to_start and not self._started, not self._started
        self._start()
        if hopeless:
            return QualipredError(f"A worker process cannot start. Install Qualipred again.{details}")
        return Crash(
            f"Its worker process {what}, which damage to the file, a lack of memory or a fault of "
            f"Qualipred's own can cause.{details}"
        )

    def _start(self) -> None:
        self._started = False
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115 (reap closes it)
        # With -P, no module is taken from the working folder, which may be a folder of evidence.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "faulthandler", "-c", self._code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._printed,
            env=os.environ | _WORKER_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        assert self._process.stdin and self._process.stdout
        self._tasks: IO[bytes] = self._process.stdin
        self._outcomes: IO[bytes] = self._process.stdout


def serve(preload: str, modest: bool) -> None:
    """A worker's life: it imports or calls what ``preload`` names, and ends when its pipes close."""
    # Whatever a library prints must not get among the results.
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Windows and macOS favour the window by themselves.
    if modest and sys.platform == "linux":
        os.nice(10)
    last = time.monotonic()

    def beat() -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            _send(_ALIVE, outcomes)

    on_heartbeat.append(beat)
    on_part.append(lambda part: _send(part, outcomes))
    gc.disable()
    # The first task meets the same error, and reports it.
    with suppress(Exception):
        for name in preload.split():
            if callable(named := resolve_name(name)):
                named()
    gc.freeze()
    gc.enable()
    _send(_ALIVE, outcomes)
    while True:
        _send(run_guarded(pickle.load(sys.stdin.buffer)), outcomes)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
