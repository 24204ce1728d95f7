"""``qualipred score``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import study_options as shared
from qualipred.cli.console import progress_bar, say
from qualipred.cli.option_groups import with_option_groups
from qualipred.output import check_distinct
from qualipred.output_kinds import QUALITY, SCORES

app = typer.Typer()


@app.command()
@with_option_groups
def score(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    study: shared.StudyOptions,
    out: Annotated[Path | None, typer.Option(help="The scores table to write.")] = None,
    quality_out: Annotated[
        Path | None, typer.Option(help="Also write the quality table, for 'train'.")
    ] = None,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Compare every image with every other, not with references.")
    ] = False,
    copies: shared.Copies = 0,
    group_size: Annotated[
        int, typer.Option(min=4, help="The most subjects that one probe is compared with.")
    ] = 500,
    assessor: shared.AssessorName = "builtin",
    seed: shared.Seed = 0,
) -> None:
    """Compare labelled images with a recognizer. Higher scores are more alike."""
    from qualipred.evaluation.metrics import eer, fnmr_at
    from qualipred.performance.counts import percent
    from qualipred.tables.writing import write_tables
    from qualipred.workflows import score as workflow

    settings = study.settings(seed, assessor)
    SCORES.check(out, [data])
    QUALITY.check(quality_out, [data])
    check_distinct(out, quality_out)
    with progress_bar() as progress:
        result = workflow.score(data, recognizer, settings, copies, all_pairs, group_size, progress)
    write_tables({out: result.comparisons.table, quality_out: lambda: result.quality})
    for line in result.summary:
        say(line)
    mated, non_mated = result.comparisons.mated_scores(), result.comparisons.non_mated_scores()
    say(f"{len(mated):,} mated and {len(non_mated):,} non-mated pairs. EER {percent(eer(mated, non_mated))}.")
    for fmr in (0.01, 0.001):
        if fmr * len(non_mated) >= 1:
            say(f"FNMR {percent(fnmr_at(mated, non_mated, fmr))} at FMR {percent(fmr)}.")
    shared.finish(result.notes, result.samples)
