"""``qualipred train``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say, show_summary, show_table
from qualipred.cli.model_options import MODEL_PANEL, ModelOptions
from qualipred.cli.option_groups import option_in, with_option_groups
from qualipred.output_kinds import PROFILE

app = typer.Typer()


@app.command()
@with_option_groups
def train(
    scores: shared.ScoresFile,
    quality: shared.QualityFile,
    reading: shared.TableReading,
    model: ModelOptions,
    out: Annotated[Path | None, typer.Option(help="The profile to write.")] = None,
    name: Annotated[str, typer.Option(help="The profile's name. By default its file's.")] = "",
    recognizer: Annotated[str, typer.Option(help="The recognizer's name, shown beside every rate.")] = "",
    calibration: Annotated[str, typer.Option(help="The data in a few words, shown beside every rate.")] = "",
    distances: shared.Distances = None,
    measures: Annotated[
        list[str] | None, option_in(MODEL_PANEL, "Also model eer, auc or cllr.", "--measure")
    ] = None,
) -> None:
    """Make a validated profile from tables of scores and quality values."""
    from qualipred.evaluation.validation import describe
    from qualipred.performance.profile import save_profile
    from qualipred.workflows.train import train_from_tables

    PROFILE.check(out, [scores, quality])
    tables = reading.tables(scores, quality, distances)
    name = name or (out.stem if out else "")
    with progress_bar() as progress:
        training = train_from_tables(tables, model.choices(measures), name, recognizer, calibration, progress)
    if out:
        save_profile(training.profile, out)
    show_summary(training.summary, training.notes)
    selection = training.profile.selection
    if selection.criterion == "BIC":
        say("\nBIC (larger is better)")
        cells = [["" if score != score else f"{score:.0f}" for score in row] for row in selection.scores.T]
        show_table(
            ["K", *selection.forms], [[k, *row] for k, row in zip(selection.components, cells, strict=True)]
        )
    say("\n" + "\n".join(describe(training.profile)))
