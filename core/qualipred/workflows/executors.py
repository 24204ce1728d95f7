"""Where tasks run. A task that kills or hangs its process is reported, and the others go on."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Protocol

from qualipred.errors import QualipredError

MOST_DEFAULT_WORKERS = 4
"""Keeps a scan under a gigabyte."""

_WORKER_ENVIRONMENT = {
    # There is a process for each core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # By default glibc hands each picture's memory back to the system, and pays to fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_environment_lock = threading.Lock()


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
    if scheduler:
        from qualipred.workflows.cluster import DaskExecutor

        return DaskExecutor(scheduler)
    return InlineExecutor() if workers == 0 else ProcessPool(workers or default_workers())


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


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    task: Task | None = None
    heard: float = field(default_factory=time.monotonic)


class ProcessPool:
    """Spawned processes with one task each, so that it is known which task a crash belongs to."""

    def __init__(self, size: int, patience_s: float = 600) -> None:
        self._size = size
        self._patience_s = patience_s
        self._workers: list[_Worker] = []
        self._waiting: deque[Task] = deque()

    def submit(self, task: Task) -> None:
        self._waiting.append(task)
        self._dispatch()

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        busy = [worker for worker in self._workers if worker.task]
        ready = wait([worker.pipe for worker in busy], timeout_s)
        ended = []
        for worker in busy:
            outcome = self._hear(worker) if worker.pipe in ready else self._check_patience(worker)
            if outcome is not _ALIVE and worker.task:
                ended.append((worker.task, checked(outcome)))
                worker.task = None
        self._dispatch()
        return ended

    def close(self) -> None:
        self._waiting.clear()
        for worker in self._workers:
            worker.process.kill()
        for worker in list(self._workers):
            self._retire(worker)

    def _hear(self, worker: _Worker) -> Any:
        try:
            message = worker.pipe.recv()
        except (EOFError, OSError):
            self._retire(worker)
            return Crash("the process that was decoding it crashed")
        worker.heard = time.monotonic()
        return message

    def _check_patience(self, worker: _Worker) -> Any:
        if time.monotonic() - worker.heard < self._patience_s:
            return _ALIVE
        self._retire(worker)
        return Crash("the decoder stopped responding")

    def _retire(self, worker: _Worker) -> None:
        worker.process.kill()
        worker.process.join()
        worker.pipe.close()
        self._workers.remove(worker)

    def _dispatch(self) -> None:
        while self._waiting:
            worker = next((worker for worker in self._workers if worker.task is None), None)
            if worker is None and len(self._workers) == self._size:
                return
            worker = worker or self._start()
            try:
                worker.pipe.send(self._waiting[0])
            except OSError:
                self._retire(worker)
            else:
                worker.task, worker.heard = self._waiting.popleft(), time.monotonic()

    def _start(self) -> _Worker:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        # Libraries read these as they load, and a spawned process takes no environment but its parent's.
        with _environment_lock:
            before = {name: os.environ.get(name) for name in _WORKER_ENVIRONMENT}
            os.environ.update(_WORKER_ENVIRONMENT)
            try:
                process.start()
            finally:
                for name, value in before.items():
                    if value is None:
                        del os.environ[name]
                    else:
                        os.environ[name] = value
        theirs.close()
        self._workers.append(_Worker(process, ours))
        return self._workers[-1]


_ALIVE = Ellipsis
_on_heartbeat: list[Callable[[], None]] = []


def heartbeat() -> None:
    """A long task calls this often, to show that it has not hung and to end if nobody waits for it."""
    for beat in _on_heartbeat:
        beat()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    last = time.monotonic()

    def beat() -> None:
        nonlocal last
        if time.monotonic() - last > 1:
            last = time.monotonic()
            pipe.send(_ALIVE)

    _on_heartbeat.append(beat)
    try:
        while True:
            pipe.send(run_guarded(pipe.recv()))
    except (EOFError, OSError):
        return
