"""Process-wide settings, and the event loop."""

import ctypes
import gc
import os
import platform
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from qualipred.faults import explain
from qualipred.shipped import resource
from qualipred.windows import real_path
from qualipred_gui.session import Session
from qualipred_gui.window import Window


def share_the_interpreter(owner: QObject) -> None:
    """Keep the window responsive, and safe, beside threads that run Python."""
    # Painting makes hundreds of calls into Qt, and each may wait this long for a busy thread.
    sys.setswitchinterval(0.0002)
    # A collection on a job's thread would destroy Qt objects there, so the GUI thread does them all.
    gc.disable()
    timer = QTimer(owner, interval=500)
    modules = 0

    def collect() -> None:
        nonlocal modules
        # What the libraries build as they load is never garbage, and walking it would stall the window.
        if modules != len(sys.modules):
            modules = len(sys.modules)
            gc.freeze()
        _, young, middle = gc.get_count()
        gc.collect(2 if middle >= 6 else 1 if young >= 10 else 0)

    timer.timeout.connect(collect)
    timer.start()


def return_freed_memory(owner: QObject) -> None:
    """By default glibc keeps what each thread has freed, which in a large case comes to a gigabyte."""
    if platform.libc_ver()[0] == "glibc":
        libc, trim_threshold, mmap_threshold, most_arenas = ctypes.CDLL(None), -1, -3, -8
        libc.mallopt(mmap_threshold, 4 << 20)
        libc.mallopt(most_arenas, 2)
        libc.mallopt(trim_threshold, 32 << 20)
        timer = QTimer(owner, interval=1000)
        timer.timeout.connect(lambda: libc.malloc_trim(0))
        timer.start()


def run(inputs: list[Path], demo: bool, models: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Qualipred")
    application.setWindowIcon(QIcon(str(resource("icons/qualipred.svg"))))
    share_the_interpreter(application)
    return_freed_memory(application)
    if models:
        os.environ["QUALIPRED_MODELS"] = str(real_path(models))

    window = Window(Session())
    sys.excepthook = lambda kind, error, trace: window.session.warn(explain(error))
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    window.start(inputs, demo)
    return application.exec()
