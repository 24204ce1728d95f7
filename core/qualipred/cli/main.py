"""The ``qualipred`` entry point."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from qualipred.cli import commands
from qualipred.cli.console import confirmed, say, warn
from qualipred.errors import MissingDetector, SavedElsewhere
from qualipred.faults import explain
from qualipred.windows import output_encoding, shell_arguments


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"Qualipred {version('qualipred')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Predict a face recognizer's error rates from image quality."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # A sixth of the start-up, and most of the exit, went to looking for garbage among the libraries.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        # NumPy's idle threads would spin for a tenth of a second at a time, on cores that the workers need.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A legacy code page cannot spell every file's name.
            stream.reconfigure(encoding=output_encoding(stream), errors="backslashreplace")
    try:
        _run(shell_arguments() if arguments is None else arguments)
    except SavedElsewhere as error:
        warn(str(error))
        sys.exit(1)
    except Exception as error:
        warn(f"Error: {explain(error)}")
        sys.exit(2)


def _run(arguments: list[str]) -> None:
    try:
        build_app()(arguments, prog_name="qualipred")
    except MissingDetector:
        from qualipred.faces.models import DETECTOR_OFFER, YUNET, fetch_model

        if not confirmed(f"{DETECTOR_OFFER} Download it now?"):
            raise
        warn(f"Saved {fetch_model(YUNET)}.")
        build_app()(arguments, prog_name="qualipred")
