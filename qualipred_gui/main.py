"""The ``qualipred-gui`` entry point. Spawned workers import it too, so it loads Qt only when run."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from qualipred.errors import InputError
from qualipred.windows import shell_arguments, show_last_words

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_HEADLESS = "'qualipred demo' and 'qualipred rank' need no window."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.format_usage()}{message}")


def main(arguments: list[str] | None = None) -> None:
    try:
        sys.exit(_start(shell_arguments() if arguments is None else arguments))
    except Exception as error:
        words = f"{type(error).__name__}: {error}"
        # What has failed may be a library that the fault log needs.
        try:
            words = import_module("qualipred.faults").explain(error)
        finally:
            show_last_words(words)
            sys.exit(2)


def _start(arguments: list[str]) -> int:
    parser = _Parser(prog="qualipred-gui", description="Open Qualipred's window.")
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="INPUT", help="videos, images, folders or a case"
    )
    parser.add_argument("--demo", action="store_true", help="open the synthetic sample clip")
    parser.add_argument("--models", type=Path, metavar="DIR", help="a folder of optional model files")
    options = parser.parse_args(arguments)
    if sys.platform == "linux":
        _check_display()

    from qualipred_gui.application import run

    return run(options.inputs, options.demo, options.models)


def _check_display() -> None:
    """Without a display Qt would abort, and without its system libraries it would say little of use."""
    if not any(map(os.environ.get, _DISPLAYS)):
        raise InputError(f"There is no display to open a window on. {_HEADLESS}")
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        remedy = "Install the libraries that the README names."
        raise InputError(f"Qt cannot start: {error}. {remedy} {_HEADLESS}") from error


if __name__ == "__main__":
    main()
