"""The ``qualipred`` entry point."""

import importlib
import pkgutil
import sys

import typer

from qualipred.cli import commands
from qualipred.cli.console import warn
from qualipred.errors import QualipredError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Predict a face recognizer's error rates from image quality.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="qualipred")
    except (QualipredError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except Exception as error:
        warn(f"Error: Qualipred met a fault of its own ({type(error).__name__}: {error}). Please report it.")
        sys.exit(2)
