"""How quickly the window answers: python -m benchmarks.window [start] [large] [analysis]

It opens a real window, so on a machine without a display put xvfb-run in front.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.inputs import DOORWAY, WORK, crowd, kept_as
from benchmarks.large_case import FACES
from qualipred.quality.assessor import load_assessor
from qualipred_gui.application import return_freed_memory, share_the_interpreter
from qualipred_gui.investigate.workspace import Investigate
from qualipred_gui.session import Session
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.window import Window

_WRITING = sys.executable, "-m", "benchmarks.large_case"
_RELINKING = sys.executable, "-m", "qualipred", "case", "relink"
"""Each in a process of its own, so that its memory is not counted as the window's."""
_TRIES = 40
_LEFT, _PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
clock = time.perf_counter
_PROCESS, _PEAK = psutil.Process(), [0]

# The app's own entry point, which says when its window is first painted and when it can first be used.
_STARTING = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from qualipred_gui.main import main
from qualipred_gui.window import Window

def painted(window, event, said=[]):
    if not said:
        said.append(print(flush=True))
    if window.findChild(QWidget, "workspace") and len(said) == 1:
        said.append(QTimer.singleShot(0, lambda: (print(flush=True), window.close())))

Window.paintEvent = painted
main([])
"""


def large_case() -> Path:
    """Its footage stays beside it."""
    folder = kept_as(f"large-{load_assessor().identity}")
    return (
        folder(lambda path: subprocess.run([*_WRITING, path / "large.qcase"], check=True))() / "large.qcase"
    )


def _wait(done: Callable[[], object]) -> float:
    """Run the event loop until ``done``, and return its longest stall."""
    loop, timer, ticks = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer), [clock()]

    def tick() -> None:
        ticks.append(clock())
        # Asking at every tick would take a tenth of a core.
        if len(ticks) % 10 == 2:
            _PEAK[0] = max(_PEAK[0], _PROCESS.memory_info().rss)
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start(2)
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


@contextmanager
def _desk() -> Iterator[Investigate]:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        window = Window(Session(Path(folder)))
        window.session.announced.connect(lambda message: print(message.text, file=sys.stderr))
        window.resize(1366, 728)
        window.show()
        window.start([], False)
        began = time.monotonic()
        _wait(lambda: time.monotonic() - began > 1.5 and window.session.jobs.idle)
        try:
            yield window.workspace("Investigate")
        finally:
            window.close()


@contextmanager
def _large_copy() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        copy = shutil.copyfile(large_case(), Path(folder) / "large.qcase")
        subprocess.run([*_RELINKING, copy, large_case().parent], check=True, stdout=subprocess.DEVNULL)
        yield copy


def _until_ranked(desk: Investigate, act: Callable[[], object]) -> tuple[float, float]:
    """The seconds until the first cards are drawn, and until the whole case is ranked."""
    _wait(lambda: desk.session.jobs.idle)
    model, before, began = desk.model, id(desk.model.listing), clock()
    act()
    _wait(lambda: id(model.listing) != before and model.listing)
    QApplication.processEvents()
    first = clock() - began
    _wait(lambda: model.ranking and model.ranking.complete)
    return first, clock() - began


def _row(name: str, seconds: list[float]) -> str:
    return f"| {name} | {1000 * np.median(seconds):.0f} ms | {1000 * max(seconds):.0f} ms |"


def _answers(act: Callable[[int], object], gap_s: float = 0.06) -> list[float]:
    """From each event to the end of the painting that it causes. Earlier ones are still loading."""
    seconds = []
    for number in range(_TRIES):
        began = clock()
        act(number)
        QApplication.processEvents()
        seconds.append(clock() - began)
        _wait(partial(lambda until: time.monotonic() > until, time.monotonic() + gap_s))
    return seconds


def _rankings(name: str, desk: Investigate, acts: list[Callable[[], object]]) -> Iterator[str]:
    first, whole = zip(*(_until_ranked(desk, act) for act in acts), strict=True)
    yield _row(name, list(first))
    if np.median(whole) > 1.5 * np.median(first):
        yield _row("… and until every face is ranked", list(whole))


def _previewed(desk: Investigate) -> float:
    _wait(lambda: desk.session.jobs.idle)
    desk.commands.report.trigger()
    began = clock()
    desk.findChildren(Form)[-1].confirm.click()
    _wait(lambda: any(form.windowTitle().startswith("Preview") for form in desk.findChildren(Form)))
    return clock() - began


def large() -> Iterator[str]:
    rng = np.random.default_rng(0)
    with _large_copy() as path, _desk() as desk:
        model, cards, plot = desk.model, desk.ranked.cards, desk.heatmap.plot
        yield from _rankings("Open the case, until its first cards", desk, [partial(desk.open_paths, [path])])
        yield from _rankings("Switch to every face", desk, [partial(desk.ranked.tabs.setCurrentIndex, 1)])
        assert model.ranking and len(model.ranking.ids) >= FACES

        def wheel(number: int) -> None:
            at, turn = QPointF(50, 50), QPoint(0, -360)
            event = QWheelEvent(
                at, at, QPoint(), turn, Qt.MouseButton.NoButton, _PLAIN, Qt.ScrollPhase(0), False
            )
            QApplication.sendEvent(cards.viewport(), event)

        def dot() -> QPoint:
            assert plot.faces
            point = rng.choice(plot.faces.own.points, axis=1).tolist()
            return plot.mapFromScene(plot.view.mapViewToScene(QPointF(*point)))

        def hover(number: int) -> None:
            QTest.mouseMove(plot.viewport(), at := dot())
            plot.pointed.emit(plot.place_of(QPointF(at)))

        bar = cards.verticalScrollBar()
        actions: dict[str, Callable[[int], object]] = {
            "Scroll with the wheel": wheel,
            "Drag the scroll bar": lambda number: bar.setValue(int(rng.integers(bar.maximum()))),
            "Select a card": lambda n: QTest.mouseClick(
                cards.viewport(), _LEFT, pos=QPoint(99, 40 + n % 6 * 88)
            ),
            "Select on the heatmap": lambda number: QTest.mouseClick(plot.viewport(), _LEFT, pos=dot()),
            "Hover on the heatmap": hover,
        }
        for name, act in actions.items():
            yield _row(name, _answers(act))

        def shown(number: int) -> None:
            cards.selectRow(int(rng.integers(cards.count)))
            _wait(lambda: desk.viewer.shot and desk.viewer.shot.place == desk.viewer.place)

        yield _row("Select, until its frame is decoded and shown", _answers(shown))
        identity = load_assessor().identity
        profiles = [each for each in desk.session.library.profiles if each.assessor_identity == identity]
        changes = [partial(model.set_profile, each, each.default_fmr) for each in profiles[::-1][-3:]]
        yield from _rankings("Change profile", desk, [*changes])
        filters = [partial(model.set_filters, ranges={"yaw": (-limit, limit)}) for limit in (5, 20, 40, 90)]
        yield from _rankings("Change filter", desk, [*filters, model.clear_filters])
        yield from _rankings("Open the review grid", desk, [desk.ranked.review.trigger])
        yield _row("Mark a track as reviewed", _answers(lambda number: desk.marks.reviewed.trigger()))
        _wait(lambda: desk.session.jobs.idle)
        yield from _rankings("… until the counts have followed", desk, [desk.marks.dismiss.trigger])
        desk.ranked.review.trigger()
        yield _row("Preview the report", [_previewed(desk)])
        yield f"| Most memory | | {_PEAK[0] / 1e6:.0f} MB |"


def _examined(clip: Path, case: Path | None) -> tuple[float, float]:
    """The seconds until all of a clip's faces are ranked, and the longest stall."""
    with _desk() as desk:
        if case:
            _until_ranked(desk, partial(desk.open_paths, [case]))
        model, began = desk.model, clock()
        desk.open_paths([clip])
        stalls = [_wait(lambda: model.scans), _wait(lambda: not model.scans)]
        ranked: list[float] = []
        model.when_ranked(lambda: ranked.append(clock()))
        stalls.append(_wait(lambda: desk.session.jobs.idle))
        return ranked[0] - began, max(stalls)


def analysis() -> Iterator[str]:
    seconds, stalls = zip(*(_examined(crowd(), None) for _ in range(3)), strict=True)
    yield _row("Examine the crowd, until all of it is ranked", list(seconds))
    yield _row("Longest stall meanwhile", list(stalls))
    with _large_copy() as path:
        yield _row("Longest stall while a clip is added to the large case", [_examined(DOORWAY, path)[1]])


def start() -> Iterator[str]:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(5):
            began, command = clock(), [sys.executable, "-c", _STARTING]
            own = os.environ | {"XDG_DATA_HOME": folder}
            with subprocess.Popen(command, stdout=subprocess.PIPE, env=own) as app:
                assert app.stdout
                seconds.append([clock() - began for _ in app.stdout])
    for name, column in zip(
        ("Start, until the window appears", "Start, until it is ready"),
        zip(*seconds, strict=True),
        strict=True,
    ):
        yield _row(name, list(column))


def main(names: list[str]) -> None:
    sections = {section.__name__: section for section in (start, large, analysis)}
    WORK.mkdir(parents=True, exist_ok=True)
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    share_the_interpreter(application)
    return_freed_memory(application)
    print("| Action | Median | Slowest |\n|---|---|---|")
    for name in names or sections:
        for line in sections[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
