"""``qualipred models``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli.console import say, show_table
from qualipred.cli.scan_options import Models
from qualipred.errors import InputError

app = typer.Typer()
models_app = typer.Typer(help="List or fetch the optional model files.")
app.add_typer(models_app, name="models")


@models_app.callback(invoke_without_command=True)
def by_default(context: typer.Context, models: Models = None) -> None:
    context.obj = models
    if context.invoked_subcommand is None:
        list_models(context)


@models_app.command("list")
def list_models(context: typer.Context, models: Models = None) -> None:
    """Show which optional models are present, and which detector will be used."""
    from qualipred.faces.detection import load_detector
    from qualipred.faces.models import MODELS, find_model, model_folders

    models = models or context.obj
    rows = [(m.name, m.purpose, find_model(m, models) or "not fetched") for m in MODELS.values()]
    show_table(("Model", "Purpose", "File"), rows)
    say(f"\nLooked in: {', '.join(map(str, model_folders(models)))}")
    say(f"Detector in use: {load_detector(models).name}")


@models_app.command()
def fetch(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A name from 'qualipred models'.")] = "yunet",
    copy_of: Annotated[Path | None, typer.Option("--from", help="Take this file; use no network.")] = None,
    models: Models = None,
) -> None:
    """Download a model from Hugging Face and check its hash."""
    from qualipred.faces.models import MODELS, fetch_model

    if name.lower() not in MODELS:
        raise InputError(f"There is no model '{name}' to fetch. Choose one of: {', '.join(MODELS)}.")
    say(f"Saved {fetch_model(MODELS[name.lower()], models or context.obj, copy_of)}.")
