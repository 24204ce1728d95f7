"""Where tasks run. A task that kills or hangs its process is reported, and the others go on."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import IO, Any, Protocol

from qualipred.errors import QualipredError

MOST_DEFAULT_WORKERS = 4
"""Keeps a scan under a gigabyte."""

_SCAN_MODULE = "qualipred.scanning.worker"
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
_on_heartbeat: list[Callable[[], None]] = []


@dataclass(frozen=True, eq=False)
class Task:
    function: str
    """As ``module:name``, so that only the workers need to import it."""
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        module, name = self.function.split(":")
        return getattr(import_module(module), name)(*self.arguments)


@dataclass(frozen=True)
class Crash:
    """Stands for the result of a task that ended its process, hung, or met a fault of the program's own."""

    cause: str


class Executor(Protocol):
    def submit(self, task: Task) -> None: ...

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        """The tasks that end within the time, with their results. A task's QualipredError is raised."""
        ...

    def close(self) -> None:
        """Stop at once, whatever is still running."""


def run_guarded(task: Task) -> Any:
    """A task's result, its QualipredError, or a Crash."""
    try:
        return task.run()
    except QualipredError as error:
        return error
    except MemoryError:
        return Crash("there was not enough memory")
    except Exception as error:
        return Crash(f"Qualipred met a fault of its own ({type(error).__name__}: {error})")


def checked(outcome: Any) -> Any:
    if isinstance(outcome, QualipredError):
        raise outcome
    return outcome


def open_executor(workers: int | None = None, scheduler: str | None = None) -> Executor:
    """Local workers start at once, and load their libraries while the caller loads its own."""
    if scheduler:
        from qualipred.scanning.cluster import DaskExecutor

        return DaskExecutor(scheduler)
    return InlineExecutor() if workers == 0 else ProcessPool(workers or default_workers(), _SCAN_MODULE)


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_WORKERS)


class InlineExecutor:
    """Runs tasks in this process: no start-up cost, and no shelter from a crash."""

    def __init__(self) -> None:
        self._waiting: deque[Task] = deque()

    def submit(self, task: Task) -> None:
        self._waiting.append(task)

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        task = self._waiting.popleft()
        return [(task, task.run())]

    def close(self) -> None:
        self._waiting.clear()


class ProcessPool:
    """New interpreters with one task each, so that it is known which task a crash belongs to.

    Unlike those of ``multiprocessing``, they do not run the caller's script again.
    """

    def __init__(self, size: int, preload: str = __name__, patience_s: float = 600) -> None:
        self._patience_s = patience_s
        self._waiting: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._ended: queue.SimpleQueue[tuple[Task, Any]] = queue.SimpleQueue()
        self._workers = [_Worker(preload) for _ in range(size)]
        self._threads = [threading.Thread(target=self._feed, args=(w,), daemon=True) for w in self._workers]
        for thread in self._threads:
            thread.start()

    def submit(self, task: Task) -> None:
        self._waiting.put(task)

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        for worker in self._workers:
            worker.kill_if_silent(self._patience_s)
        try:
            task, outcome = self._ended.get(timeout=timeout_s)
        except queue.Empty:
            return []
        return [(task, checked(outcome))]

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()

    def _feed(self, worker: "_Worker") -> None:
        while (task := self._waiting.get()) and not worker.dismissed:
            try:
                outcome = worker.run(task)
            except Exception as error:
                outcome = QualipredError(f"Cannot run a worker process ({type(error).__name__}: {error}).")
            self._ended.put((task, outcome))
        worker.reap()


class _Worker:
    """A process that is started again whenever a task has ended it."""

    def __init__(self, preload: str) -> None:
        self.dismissed = False
        self._preload = preload
        self._lock = threading.Lock()
        self._heard: float | None = None
        self._hung = False
        self._start()

    def run(self, task: Task) -> Any:
        try:
            self._heard, self._hung = time.monotonic(), False
            _send(task, self._tasks)
            while (outcome := pickle.load(self._outcomes)) is _ALIVE:
                self._heard = time.monotonic()
            return outcome
        except (EOFError, OSError, pickle.UnpicklingError):
            self._heard = None
            self.reap()
            with self._lock:
                if not self.dismissed:
                    self._start()
            return Crash("the decoder stopped responding" if self._hung else "its worker process crashed")
        finally:
            self._heard = None

    def kill_if_silent(self, patience_s: float) -> None:
        if (heard := self._heard) is not None and time.monotonic() - heard > patience_s:
            self._hung = True
            self._process.kill()

    def dismiss(self) -> None:
        with self._lock:
            self.dismissed = True
            self._process.kill()

    def reap(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        # With -P, no module is taken from the working folder, which may be a folder of evidence.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve({self._preload!r})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _WORKER_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        assert self._process.stdin and self._process.stdout
        self._tasks, self._outcomes = self._process.stdin, self._process.stdout


def heartbeat() -> None:
    """A long task calls this often, to show that it has not hung and to end if nobody waits for it."""
    for beat in _on_heartbeat:
        beat()


def serve(preload: str) -> None:
    """A worker's life: it ends when its pipes close."""
    # Whatever a library prints must not get among the results.
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    last = time.monotonic()

    def beat() -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            _send(_ALIVE, outcomes)

    _on_heartbeat.append(beat)
    # The first task meets the same error, and reports it.
    with suppress(Exception):
        import_module(preload)
    while True:
        _send(run_guarded(pickle.load(sys.stdin.buffer)), outcomes)


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
