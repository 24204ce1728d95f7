"""``qualipred rank``, ``assess`` and ``demo``."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli import scan_options as options
from qualipred.cli.console import progress_bar, say, warn
from qualipred.output import check_output

if TYPE_CHECKING:
    from qualipred.scanning.executors import Executor

app = typer.Typer()

ProfileName = Annotated[
    str | None,
    typer.Option(help="A shipped profile's name or a file. By default the case's, or mobilefacenet."),
]
Fmr = Annotated[
    float | None, typer.Option(help="The operating point, as a fraction. By default the profile's own.")
]
Out = Annotated[Path | None, typer.Option(help="The table to write: .csv, .tsv or .xlsx.")]


@app.command()
def rank(
    context: typer.Context,
    inputs: options.Inputs = None,
    profile: ProfileName = None,
    fmr: Fmr = None,
    quality: Annotated[Path | None, typer.Option(help="A table of another tool's quality values.")] = None,
    case: Annotated[Path | None, typer.Option(help="Keep the work in this case, or resume it.")] = None,
    out: Out = None,
    best: Annotated[
        int | None, typer.Option(min=1, help="Keep only each track's best so many faces, without repeats.")
    ] = None,
    exhaustive: options.Exhaustive = False,
    start: options.Start = None,
    end: options.End = None,
    region: options.Region = None,
    pixel_aspect: options.PixelAspect = None,
    sequence: options.Sequence = False,
    models: options.Models = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    gpu: options.Gpu = False,
) -> None:
    """Rank every face in pictures, folders and videos by how often a recognizer would miss it."""
    executor = _started(context, workers, scheduler) if inputs else None
    from qualipred.cli.ranking_summary import show_ranking
    from qualipred.workflows.rank_job import RankJob, run_rank_job

    settings = options.scan_settings(locals())
    with progress_bar() as progress:
        job = RankJob(inputs or [], settings, profile, fmr, quality, case, out, best)
        ranked = run_rank_job(job, progress, executor)
    show_ranking(ranked.table, ranked.profile, ranked.fmr, out, best or 1)
    _finish(ranked.notes, ranked.problems, (ranked.table["status"] != "unreadable").any())


@app.command()
def assess(
    context: typer.Context,
    inputs: options.Inputs,
    out: Out = None,
    exhaustive: options.Exhaustive = False,
    start: options.Start = None,
    end: options.End = None,
    region: options.Region = None,
    pixel_aspect: options.PixelAspect = None,
    sequence: options.Sequence = False,
    assessor: Annotated[str, typer.Option(help="An assessor plug-in's name.")] = "builtin",
    models: options.Models = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    gpu: options.Gpu = False,
) -> None:
    """Measure the quality of every face, and write the table that train and predict read."""
    executor = _started(context, workers, scheduler)
    from qualipred.cli.ranking_summary import show_quality
    from qualipred.faces.table import face_table
    from qualipred.tables.writing import write_table
    from qualipred.workflows.assess import quality_table
    from qualipred.workflows.scan import list_problems, list_sources, scan_sources

    settings = options.scan_settings(locals())
    sources = list_sources(inputs or [], settings)
    protected = [file for source in sources for file in source.files]
    if out:
        check_output(out, protected)
    with progress_bar() as progress:
        results = list(scan_sources(sources, settings, progress=progress, executor=executor))
    faces = face_table(results)
    if out:
        write_table(quality_table(faces), out, protected)
    show_quality(faces, out)
    _finish([], list_problems(results), (faces["status"] != "unreadable").any())


@app.command()
def demo(
    context: typer.Context,
    profile: ProfileName = None,
    fmr: Fmr = None,
    out: Out = None,
    models: options.Models = None,
) -> None:
    """Rank the built-in synthetic sample, without a display."""
    from qualipred.workflows.demo import SAMPLE_NOTE, sample_clip

    say(SAMPLE_NOTE)
    rank(context, [sample_clip()], profile, fmr, out=out, models=models)


def _started(context: typer.Context, workers: int | None, scheduler: str | None) -> "Executor":
    """Called before the slow imports, so that the workers make theirs meanwhile."""
    from qualipred.scanning.executors import open_executor

    return context.with_resource(closing(open_executor(workers, scheduler)))


def _finish(notes: list[str], problems: list[str], anything_read: bool) -> None:
    for message in notes + problems:
        warn(message)
    if problems:
        raise typer.Exit(1 if anything_read else 2)
