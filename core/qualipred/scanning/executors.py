"""Where tasks run: in worker processes, on a cluster, on threads or at once. All follow one protocol."""

import os
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

import psutil

from qualipred.scanning.tasks import Executor, Task

TICK_S = 0.1
"""How often a caller that waits for tasks gets to report progress, or to cancel."""
WORKER_BYTES = 330_000_000
"""What a worker needs for 1080p footage or for large photos."""
_SHARE_OF_FREE_MEMORY = 0.6
_PRELOADED = "qualipred.scanning.worker: qualipred.media.video: qualipred.scanning.networks:load_networks"


def open_executor(workers: int | None = None, scheduler: str | None = None, modest: bool = False) -> Executor:
    """Local workers load their libraries while the caller loads its own. ``modest`` ones give way to it."""
    if scheduler:
        from qualipred.scanning.cluster import DaskExecutor

        return DaskExecutor(scheduler)
    if workers == 0:
        return InlineExecutor()
    from qualipred.scanning.processes import ProcessPool

    return ProcessPool(workers or default_workers(), _PRELOADED, modest=modest)


def default_workers() -> int:
    """One for each core that this process may use, as far as the free memory allows."""
    cores = os.process_cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available * _SHARE_OF_FREE_MEMORY / WORKER_BYTES)))


def in_order(
    executor: Executor, tasks: Iterable[Task], waiting: Callable[[], object], ahead: int = 256
) -> Iterator[Any]:
    """Each task's outcome, in the tasks' order. ``waiting`` is called often, and may raise to stop."""
    tasks = iter(tasks)
    running: deque[Task] = deque()
    ended: dict[Task, Any] = {}
    while True:
        for task in islice(tasks, ahead - len(running)):
            executor.submit(task)
            running.append(task)
        if not running:
            return
        while running[0] not in ended:
            waiting()
            ended.update(executor.collect(TICK_S))
        yield ended.pop(running.popleft())


class InlineExecutor:
    """Runs tasks in the caller's thread: no start-up cost, and no shelter from a crash."""

    def __init__(self) -> None:
        self._waiting: deque[Task] = deque()

    def submit(self, task: Task) -> None:
        self._waiting.append(task)

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        task = self._waiting.popleft()
        return [(task, task.run())]

    def close(self) -> None:
        self._waiting.clear()


class ThreadPool:
    """Runs tasks on threads: for a short job, or one that calls a plug-in which this process holds."""

    def __init__(self, size: int | None = None) -> None:
        self._pool = ThreadPoolExecutor(size or default_workers())
        self._ended: queue.SimpleQueue[tuple[Task, Future]] = queue.SimpleQueue()

    def submit(self, task: Task) -> None:
        self._pool.submit(task.run).add_done_callback(lambda future: self._ended.put((task, future)))

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        try:
            task, future = self._ended.get(timeout=timeout_s)
        except queue.Empty:
            return []
        return [(task, future.result())]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
