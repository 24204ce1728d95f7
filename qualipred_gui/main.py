"""The ``qualipred-gui`` entry point. Spawned workers import it too, so it loads Qt only when run."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_HEADLESS = "'qualipred demo' and 'qualipred rank' need no window."


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="qualipred-gui", description="Open Qualipred's window.")
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="INPUT", help="videos, images, folders or a case"
    )
    parser.add_argument("--demo", action="store_true", help="open the synthetic sample clip")
    parser.add_argument("--models", type=Path, metavar="DIR", help="a folder of optional model files")
    options = parser.parse_args(arguments)

    # Either would otherwise end in Qt's abort or a traceback.
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAYS)):
        parser.exit(2, f"There is no display to open a window on. {_HEADLESS}\n")
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        parser.exit(
            2, f"Qt cannot start: {error}. Install the libraries that the README names. {_HEADLESS}\n"
        )

    from qualipred_gui.application import run

    sys.exit(run(options.inputs, options.demo, options.models))


if __name__ == "__main__":
    main()
