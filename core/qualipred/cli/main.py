"""The ``qualipred`` entry point."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from qualipred.cli import commands
from qualipred.cli.console import say, warn
from qualipred.errors import SavedElsewhere
from qualipred.faults import explain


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
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has a legacy code page, which cannot spell every file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="qualipred")
    except SavedElsewhere as error:
        warn(str(error))
        sys.exit(1)
    except Exception as error:
        warn(f"Error: {explain(error)}")
        sys.exit(2)
