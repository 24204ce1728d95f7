"""Work off the GUI thread. Every callback is made on the GUI thread."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from qualipred.errors import Cancelled, MissingDetector
from qualipred.faults import explain

_LONGEST_PAINTING_S = 0.5


class Job:
    """One long piece of work. ``progress`` is what the core's functions take."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.stage = ""
        self.fraction: float | None = None
        self.cancelled = False
        self.again: Callable[[], object] | None = None
        """Starts the same work afresh, if it can be."""
        self._first = (0.0, 0.0)

    def progress(self, stage: str, done: float, total: float) -> None:
        if self.cancelled:
            raise Cancelled("Stopped.")
        fraction = min(done / total, 1) if total else None
        # Time left is reckoned from the first real step, which leaves out starting up and resumed work.
        if stage != self.stage or not self.fraction:
            self._first = (time.monotonic(), fraction or 0)
        self.stage, self.fraction = stage, fraction

    def cancel(self) -> None:
        self.cancelled = True

    def left_s(self) -> float | None:
        started, first = self._first
        elapsed = time.monotonic() - started
        if self.fraction is None or self.fraction <= first or elapsed < 1:
            return None
        return elapsed * (1 - self.fraction) / (self.fraction - first)


class Jobs(QObject):
    """Runs jobs on threads, and ends them all when the window closes."""

    changed = Signal()
    failed = Signal(str)
    lacked_detector = Signal(Job)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: dict[Job, threading.Thread] = {}
        self._lanes: list[Lane] = []
        self._closed = False
        self.painted = threading.Event()
        self.painted.set()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread, have ``call`` made on the GUI thread."""
        self._posted.emit(call)

    def paint_first(self) -> None:
        """Hold back the lanes' next work until the window is painted, which busy threads slow severalfold."""

        def paint() -> None:
            QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
            self.painted.set()

        self.painted.clear()
        QTimer.singleShot(0, self, paint)

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def start(
        self,
        title: str,
        work: Callable[[Job], Any],
        done: Callable[[Any], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """``done`` gets the result of work that succeeds; ``ended`` follows whatever happened."""
        job = Job(title)

        def finish(result: Any, error: Exception | None) -> None:
            self.running.pop(job).join()
            self.changed.emit()
            if isinstance(error, MissingDetector):
                self.lacked_detector.emit(job)
            elif error is not None and not isinstance(error, Cancelled):
                self.failed.emit(explain(error))
            if error is None and done:
                done(result)
            if ended:
                ended()

        def run() -> None:
            outcome = _attempt(lambda: work(job))
            self.post(lambda: finish(*outcome))

        self.running[job] = threading.Thread(target=run, name=title)
        self.running[job].start()
        self.changed.emit()
        return job

    def lane(self, owner: QObject) -> Lane:
        """A new lane of jobs. It ends with its owner, which then gets no more results."""
        lane = Lane(self)
        self._lanes.append(lane)
        owner.destroyed.connect(lambda: lane.close(wait=False))
        return lane

    @property
    def idle(self) -> bool:
        return not self.running and not any(lane.busy for lane in self._lanes)

    def close(self) -> None:
        self._closed = True
        self.painted.set()
        for job in self.running:
            job.cancel()
        for thread in self.running.values():
            thread.join()
        for lane in self._lanes:
            lane.close()


class Lane:
    """Short pieces of work, in order on one thread."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._thread = ThreadPoolExecutor(1)
        self._waiting: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._submitted = 0
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._submitted > 0 and not self._closed

    def request(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Work that only shows something, and so replaces the request that is still waiting."""
        if self.busy:
            self._waiting = (work, done)
        else:
            self.commit(work, done)

    def commit(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Work that is always done, even if the window closes first."""

        def finish(result: Any, error: Exception | None) -> None:
            if self._closed:
                return
            try:
                if error is None:
                    done(result)
                else:
                    self._jobs.failed.emit(explain(error))
            finally:
                self._submitted -= 1
                if self._waiting and not self.busy:
                    waiting, self._waiting = self._waiting, None
                    self.commit(*waiting)

        def run() -> None:
            self._jobs.painted.wait(_LONGEST_PAINTING_S)
            outcome = _attempt(work)
            self._jobs.post(lambda: finish(*outcome))

        if not self._closed:
            self._submitted += 1
            self._thread.submit(run)

    def close(self, wait: bool = True) -> None:
        self._closed = True
        self._thread.shutdown(wait)


def _attempt(work: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return work(), None
    except Exception as error:
        return None, error
