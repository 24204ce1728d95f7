"""``qualipred degrade``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import study_options as shared
from qualipred.cli.console import progress_bar, say

app = typer.Typer()


@app.command()
def degrade(
    data: shared.Data,
    out: Annotated[Path, typer.Option(help="A new folder for the probes and their list.")],
    copies: Annotated[int, typer.Option(min=1, max=20, help="Degraded copies of each probe.")] = 2,
    models: shared.Models = None,
    seed: shared.Seed = 0,
) -> None:
    """Write probes degraded to resemble CCTV, for your own recognizer to score."""
    from qualipred.study.comparisons import notes
    from qualipred.workflows.degrade import LIST_NAME, export_degraded

    with progress_bar() as progress:
        samples = export_degraded(
            data, out, copies, shared.StudyOptions(models=models, no_cache=True).settings(seed), progress
        )
    say(f"Wrote {(samples['alteration'] != '').sum():,} degraded probes to {out}.")
    say(f"{out / LIST_NAME} lists them with the originals, and marks the references.")
    shared.finish(notes(samples), samples)
