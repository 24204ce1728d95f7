"""``qualipred train``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say, show_table
from qualipred.output import check_output

app = typer.Typer()


@app.command()
def train(
    scores: shared.ScoresFile,
    quality: shared.QualityFile,
    out: Annotated[Path | None, typer.Option(help="The profile to write.")] = None,
    name: Annotated[str, typer.Option(help="The profile's name. By default its file's.")] = "",
    recognizer: Annotated[str, typer.Option(help="The recognizer's name, shown beside every rate.")] = "",
    calibration: Annotated[str, typer.Option(help="The data in a few words, shown beside every rate.")] = "",
    format: shared.Format = None,
    columns: shared.Columns = None,
    failure_values: shared.FailureValues = None,
    subjects: shared.Subjects = None,
    subject_pattern: shared.SubjectPattern = None,
    uncut: shared.Uncut = False,
    image_column: shared.ImageColumn = None,
    distances: shared.Distances = None,
    method: shared.Method = None,
    fmr: shared.Fmr = None,
    features: shared.Features = None,
    reference: shared.Reference = False,
    thresholds: shared.Thresholds = None,
    thresholds_from: shared.ThresholdsFrom = None,
    seed: shared.Seed = 0,
    regions_by: shared.RegionsBy = None,
    unbiased: shared.Unbiased = None,
    forms: shared.Forms = None,
    components: shared.Components = None,
    quantiles: shared.Quantiles = None,
    draws: shared.Draws = None,
    measures: shared.Measures = None,
) -> None:
    """Make a validated profile from tables of scores and quality values."""
    options = dict(locals())
    from qualipred.evaluation.validation import describe
    from qualipred.performance.profile import save_profile
    from qualipred.workflows.lab_tables import LabTables
    from qualipred.workflows.train import train_from_tables

    tables = LabTables(scores, quality, shared.score_options(options), image_column)
    inputs = [*tables.paths, *filter(None, [thresholds_from])]
    if out:
        check_output(out, inputs)
    name = name or (out.stem if out else "")
    with progress_bar() as progress:
        training = train_from_tables(
            tables, shared.model_choices(options), name, recognizer, calibration, progress
        )
    if out:
        save_profile(training.profile, out, inputs)
    shared.report_import(training.summary, training.notes)
    selection = training.profile.selection
    if selection.criterion == "BIC":
        say("\nBIC (larger is better)")
        cells = [["" if score != score else f"{score:.0f}" for score in row] for row in selection.scores.T]
        show_table(
            ["K", *selection.forms], [[k, *row] for k, row in zip(selection.components, cells, strict=True)]
        )
    say("\n" + "\n".join(describe(training.profile)))
