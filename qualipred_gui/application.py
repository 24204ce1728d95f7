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


def return_freed_memory() -> None:
    """By default glibc keeps what each thread has freed, which in a large case comes to a gigabyte."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, most_arenas = -1, -3, -8
        for option, value in ((trim_threshold, 8 << 20), (mmap_threshold, 1 << 20), (most_arenas, 2)):
            ctypes.CDLL(None).mallopt(option, value)


def run(inputs: list[Path], demo: bool, models: Path | None) -> int:
    return_freed_memory()
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Qualipred")
    application.setWindowIcon(QIcon(str(resource("icons/qualipred.svg"))))
    share_the_interpreter(application)
    if models:
        os.environ["QUALIPRED_MODELS"] = str(models.resolve())

    window = Window(Session())
    sys.excepthook = lambda kind, error, trace: window.session.warn(explain(error))
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    window.start(inputs, demo)
    return application.exec()
