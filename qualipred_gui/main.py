"""The ``qualipred-gui`` entry point. Spawned workers import it too, so it loads Qt only when run."""

import argparse
import sys
from pathlib import Path


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="qualipred-gui", description="Open Qualipred's window.")
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="INPUT", help="videos, images, folders or a case"
    )
    parser.add_argument("--demo", action="store_true", help="open the synthetic sample clip")
    parser.add_argument("--models", type=Path, metavar="DIR", help="a folder of optional model files")
    options = parser.parse_args(arguments)

    from qualipred_gui.application import run

    sys.exit(run(options.inputs, options.demo, options.models))


if __name__ == "__main__":
    main()
