"""``qualipred recalibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say
from qualipred.output import check_output

app = typer.Typer()


@app.command()
def recalibrate(
    profile: Annotated[str, typer.Option(help="A shipped profile's name, or a file.")],
    scores: shared.ScoresFile,
    quality: shared.QualityFile,
    out: Annotated[Path | None, typer.Option(help="The local profile to write.")] = None,
    name: Annotated[str, typer.Option(help="The new profile's name. By default its file's.")] = "",
    sample: Annotated[str, typer.Option(help="The local data in a few words, shown beside every rate.")] = "",
    format: shared.Format = None,
    columns: shared.Columns = None,
    failure_values: shared.FailureValues = None,
    subjects: shared.Subjects = None,
    subject_pattern: shared.SubjectPattern = None,
    uncut: shared.Uncut = False,
    image_column: shared.ImageColumn = None,
) -> None:
    """Fit a profile's level and slope to a small sample of local scores."""
    options = dict(locals())
    from qualipred.evaluation.validation import describe
    from qualipred.performance.profile import load_profile, profile_path, save_profile
    from qualipred.workflows.lab_tables import LabTables
    from qualipred.workflows.recalibrate import recalibrate_from_tables

    tables = LabTables(scores, quality, shared.score_options(options), image_column)
    inputs = [*tables.paths, profile_path(profile)]
    if out:
        check_output(out, inputs)
    with progress_bar() as progress:
        local = recalibrate_from_tables(
            load_profile(profile), tables, name or (out.stem if out else ""), sample, progress
        )
    if out:
        save_profile(local.profile, out, inputs)
    shared.report_import(local.summary, local.notes)
    say("\n" + "\n".join(describe(local.profile)))
