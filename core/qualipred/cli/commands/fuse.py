"""``qualipred fuse``."""

from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import show_summary, show_table
from qualipred.cli.option_groups import with_option_groups
from qualipred.output_kinds import SCORES

app = typer.Typer()


@app.command()
@with_option_groups
def fuse(
    profile: Annotated[list[str], typer.Option(help="A recognizer's profile. Give two or more.")],
    scores: Annotated[
        list[Path], typer.Option(help="Each recognizer's scores, in the order of the profiles.")
    ],
    quality: Annotated[
        list[Path], typer.Option(help="The probes' quality: one table, or one for each profile.")
    ],
    reading: shared.ScoreReading,
    out: Annotated[Path | None, typer.Option(help="The fused scores table to write.")] = None,
    fmr: Annotated[float, typer.Option(min=1e-9, max=0.999, help="Where to compare the systems.")] = 0.001,
) -> None:
    """Fuse several recognizers' scores, weighting each by its predicted performance on each probe."""
    from qualipred.performance.counts import percent
    from qualipred.tables.writing import write_table
    from qualipred.workflows.fuse import fuse_tables

    SCORES.check(out, scores)
    fused = fuse_tables(
        list(map(shared.profile_for, profile, cycle(quality))), scores, quality, reading.score_options(), fmr
    )
    if out:
        write_table(fused.scores, out)
    show_summary([f"Fused {len(fused.scores):,} pairs."], fused.notes)
    if fused.comparison is not None:
        rows = [
            [name, percent(eer), percent(fnmr)]
            for name, eer, fnmr in fused.comparison.itertuples(index=False)
        ]
        show_table(["System", "EER", f"FNMR at FMR {percent(fmr)}"], rows)
