"""``qualipred fuse``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import show_table
from qualipred.output import check_output

app = typer.Typer()


@app.command()
def fuse(
    profile: Annotated[list[str], typer.Option(help="A recognizer's profile. Give two or more.")],
    scores: Annotated[
        list[Path], typer.Option(help="Each recognizer's scores, in the order of the profiles.")
    ],
    quality: Annotated[
        list[Path], typer.Option(help="The probes' quality: one table, or one for each profile.")
    ],
    out: Annotated[Path | None, typer.Option(help="The fused scores table to write.")] = None,
    fmr: Annotated[float, typer.Option(min=1e-9, max=0.999, help="Where to compare the systems.")] = 0.001,
    format: shared.Format = None,
    columns: shared.Columns = None,
    failure_values: shared.FailureValues = None,
    subjects: shared.Subjects = None,
    subject_pattern: shared.SubjectPattern = None,
) -> None:
    """Fuse several recognizers' scores, weighting each by its predicted performance on each probe."""
    options = dict(locals())
    from qualipred.performance.counts import percent
    from qualipred.performance.profile import load_profile, profile_path
    from qualipred.tables.writing import write_table
    from qualipred.workflows.fuse import fuse_tables

    inputs = [*scores, *quality, *map(profile_path, profile), *filter(None, [subjects])]
    if out:
        check_output(out, inputs)
    fused = fuse_tables(
        [load_profile(name) for name in profile], scores, quality, shared.score_options(options), fmr
    )
    if out:
        write_table(fused.scores, out, inputs)
    shared.report_import([f"Fused {len(fused.scores):,} pairs."], fused.notes)
    if fused.comparison is not None:
        rows = [
            [name, percent(eer), percent(fnmr)]
            for name, eer, fnmr in fused.comparison.itertuples(index=False)
        ]
        show_table(["System", "EER", f"FNMR at FMR {percent(fmr)}"], rows)
