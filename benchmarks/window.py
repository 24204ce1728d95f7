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
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.inputs import DOORWAY, WORK, crowd, kept_as
from benchmarks.scenes import write_looped
from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings, Unit
from qualipred.media.description import describe
from qualipred.media.sources import Source
from qualipred.media.spans import Span
from qualipred.quality.assessor import load_assessor
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan
from qualipred_gui.application import share_the_interpreter
from qualipred_gui.investigate.workspace import Investigate
from qualipred_gui.session import Session
from qualipred_gui.window import Window

FACES = 200_000
_TRIES = 40
_LEFT, _PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
clock = time.perf_counter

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


def _write_large_case(path: Path) -> None:
    """The doorway, looped. Its faces are found once and repeated, each time with a little scatter."""
    settings, rng, once = ScanSettings(), np.random.default_rng(0), describe(Source(DOORWAY, "video"))
    results = list(scan([DOORWAY], settings))
    loops = ceil(FACES / sum(len(result.faces) for result in results))
    source = Source(kept_as(f"doorway-{loops}.mp4")(lambda to: write_looped(to, DOORWAY, loops))(), "video")
    description, spread = describe(source), 0.05 * np.vstack([r.faces.features for r in results]).std(axis=0)
    with Case.open(path, create=True) as case:
        case.begin([source], settings)
        for loop in range(loops):
            shifted, start, start_s = [], loop * once.frames, loop * (once.duration_s or 0)
            for result in results:
                assert result.unit.span
                span, faces = (
                    Span(start + result.unit.span.start, start + result.unit.span.stop),
                    result.faces,
                )
                features = faces.features + (spread * rng.normal(size=faces.features.shape)).astype(
                    np.float32
                )
                faces = replace(
                    faces, frame=faces.frame + start, time_s=faces.time_s + start_s, features=features
                )
                unit = Unit(source, span, settings)
                shifted.append(
                    replace(result, unit=unit, faces=faces, examined=(span,), description=description)
                )
            case.add(shifted)
        kept_ranking(case)


def large_case() -> Path:
    return kept_as(f"large-{load_assessor().identity}.qcase")(_write_large_case)()


def _wait(done: Callable[[], object]) -> float:
    """Run the event loop until ``done``, and return its longest stall."""
    loop, timer, ticks = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer), [clock()]

    def tick() -> None:
        ticks.append(clock())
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


def _open_large(desk: Investigate) -> float:
    began = clock()
    desk.open_paths([shutil.copyfile(large_case(), desk.session.folder / "large.qcase")])
    _wait(lambda: desk.model.ranking)
    opened = clock() - began
    _wait(lambda: desk.session.jobs.idle)
    return opened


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


def _relistings(desk: Investigate, acts: list[Callable[[], object]]) -> list[float]:
    seconds = []
    for act in acts:
        _wait(lambda: desk.session.jobs.idle)
        before, began = desk.model.listing, clock()
        act()
        _wait(partial(lambda before: desk.model.listing is not before, before))
        QApplication.processEvents()
        seconds.append(clock() - began)
    return seconds


def large() -> Iterator[str]:
    large_case()
    rng = np.random.default_rng(0)
    with _desk() as desk:
        yield _row("Open the case", [_open_large(desk)])
        model, cards, plot = desk.model, desk.ranked.cards, desk.heatmap.plot
        yield _row("Switch to every face", _relistings(desk, [partial(desk.ranked.tabs.setCurrentIndex, 1)]))
        assert model.ranking and len(model.ranking.ids) >= FACES

        def wheel(number: int) -> None:
            at, turn = QPointF(50, 50), QPoint(0, -360)
            event = QWheelEvent(
                at, at, QPoint(), turn, Qt.MouseButton.NoButton, _PLAIN, Qt.ScrollPhase(0), False
            )
            QApplication.sendEvent(cards.viewport(), event)

        def dot() -> QPoint:
            point = plot.points[:, rng.integers(plot.points.shape[1])].tolist()
            return plot.mapFromScene(plot.view.mapViewToScene(QPointF(*point)))

        def hover(number: int) -> None:
            QTest.mouseMove(plot.viewport(), at := dot())
            plot.pointed.emit(plot.place_of(QPointF(at)))

        bar = cards.verticalScrollBar()
        actions: dict[str, Callable[[int], object]] = {
            "Scroll with the wheel": wheel,
            "Drag the scroll bar": lambda number: bar.setValue(int(rng.integers(bar.maximum()))),
            "Select a card": lambda n: QTest.mouseClick(
                cards.viewport(), _LEFT, pos=QPoint(99, 40 + n % 6 * 82)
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
        profiles = desk.session.library.profiles
        changes = [partial(model.set_profile, each, each.default_fmr) for each in profiles[::-1]]
        yield _row("Change profile", _relistings(desk, [*changes]))
        points = [partial(model.set_profile, profiles[0], fmr) for fmr in profiles[0].points.fmrs]
        yield _row("Change operating point", _relistings(desk, [*points]))
        filters = [partial(model.set_filters, ranges={"yaw": (-limit, limit)}) for limit in (5, 20, 40, 90)]
        yield _row("Change filter", _relistings(desk, [*filters]))
        yield f"| Memory at the end | | {psutil.Process().memory_info().rss / 1e6:.0f} MB |"


def _longest_stall(clip: Path, beside_large: bool) -> float:
    with _desk() as desk:
        if beside_large:
            _open_large(desk)
        desk.open_paths([clip])
        return _wait(lambda: desk.session.jobs.idle)


def analysis() -> Iterator[str]:
    for name, clip, beside_large in (("a new case", crowd(), False), ("the large case", DOORWAY, True)):
        stalls = [_longest_stall(clip, beside_large) for _ in range(5)]
        yield _row(f"Longest stall while analysing {clip.name} into {name}", stalls)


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
    print("| Action | Median | Slowest |\n|---|---|---|")
    for name in names or sections:
        for line in sections[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
