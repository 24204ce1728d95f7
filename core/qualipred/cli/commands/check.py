"""``qualipred check``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli.console import progress_bar, say, show_table
from qualipred.cli.scan_options import Models

app = typer.Typer()


@app.command()
def check(
    out: Annotated[
        Path | None,
        typer.Option(help="The record, as a PDF. By default it goes among Qualipred's own files."),
    ] = None,
    models: Models = None,
) -> None:
    """Check this installation against stored answers, and write a one-page record."""
    from qualipred.installation.record import check_installation
    from qualipred.output_kinds import CHECK_RECORD

    CHECK_RECORD.check(out)
    with progress_bar() as progress:
        record = check_installation(models, progress)
    say("".join(f"{name}: {fact}\n" for name, fact in record.facts.items()))
    show_table(("Stage", "Result", "Found"), ((each.stage, each.mark, each.found) for each in record.results))
    say(f"\n{record.verdict}")
    say(f"Saved the record as {record.save(out)}.")
    if not record.passed:
        raise typer.Exit(1)
