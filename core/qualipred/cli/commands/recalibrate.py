"""``qualipred recalibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say, show_summary
from qualipred.cli.option_groups import with_option_groups
from qualipred.output_kinds import PROFILE

app = typer.Typer()


@app.command()
@with_option_groups
def recalibrate(
    profile: Annotated[str, typer.Option(help="A shipped profile's name, or a file.")],
    scores: shared.ScoresFile,
    quality: shared.QualityFile,
    reading: shared.TableReading,
    out: Annotated[Path | None, typer.Option(help="The local profile to write.")] = None,
    name: Annotated[str, typer.Option(help="The new profile's name. By default its file's.")] = "",
    sample: Annotated[str, typer.Option(help="The local data in a few words, shown beside every rate.")] = "",
) -> None:
    """Fit a profile's level and slope to a small sample of local scores."""
    from qualipred.evaluation.validation import describe
    from qualipred.performance.profile import profile_path, save_profile
    from qualipred.workflows.recalibrate import recalibrate_from_tables

    PROFILE.check(out, [scores, quality, profile_path(profile)])
    tables = reading.tables(scores, quality)
    base = shared.profile_for(profile, quality, reading.image_column)
    with progress_bar() as progress:
        local = recalibrate_from_tables(base, tables, name or (out.stem if out else ""), sample, progress)
    if out:
        save_profile(local.profile, out)
    show_summary(local.summary, local.notes)
    say("\n" + "\n".join(describe(local.profile)))
