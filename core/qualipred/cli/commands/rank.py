"""``qualipred rank``, ``assess`` and ``demo``."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import scan_options as options
from qualipred.cli.console import progress_bar, say, warn
from qualipred.output import check_output

app = typer.Typer()

ProfileName = Annotated[str, typer.Option(help="A shipped profile's name, or a profile's file.")]
Fmr = Annotated[
    float | None, typer.Option(help="The operating point, as a fraction. By default the profile's own.")
]
Out = Annotated[Path | None, typer.Option(help="The table to write: .csv, .tsv or .xlsx.")]


@app.command()
def rank(
    inputs: options.Inputs,
    profile: ProfileName = "mobilefacenet",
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
    assessor: options.Assessor = None,
    models: options.Models = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    gpu: options.Gpu = False,
) -> None:
    """Rank every face in pictures, folders and videos by how often a recognizer would miss it."""
    from qualipred.cli.ranking_summary import show_ranking
    from qualipred.faces.units import ScanSettings
    from qualipred.performance.profile import load_profile, profile_path
    from qualipred.tables.writing import write_table
    from qualipred.workflows.rank import rank_sources, shortlist
    from qualipred.workflows.scan import list_sources

    chosen = load_profile(profile)
    settings = ScanSettings(
        *(exhaustive, options.parse_time(start), options.parse_time(end), options.parse_region(region)),
        *(pixel_aspect, sequence, assessor or _assessor_of(chosen.assessor), models, gpu, workers, scheduler),
    )
    sources = list_sources(inputs, settings)
    protected = [file for source in sources for file in source.files]
    protected += [path for path in (profile_path(profile), quality, case) if path]
    if out:
        check_output(out, protected)
    with progress_bar() as progress:
        ranked = rank_sources(sources, settings, chosen, fmr, quality, case, progress)
    if out:
        write_table(shortlist(ranked.table, best) if best else ranked.table, out, protected)
    show_ranking(ranked.table, chosen, fmr, out, best or 1)
    _finish(ranked.notes, ranked.problems, (ranked.table["status"] != "unreadable").any())


@app.command()
def assess(
    inputs: options.Inputs,
    out: Out = None,
    exhaustive: options.Exhaustive = False,
    start: options.Start = None,
    end: options.End = None,
    region: options.Region = None,
    pixel_aspect: options.PixelAspect = None,
    sequence: options.Sequence = False,
    assessor: options.Assessor = None,
    models: options.Models = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    gpu: options.Gpu = False,
) -> None:
    """Measure the quality of every face, and write the table that train and predict read."""
    from qualipred.cli.ranking_summary import show_quality
    from qualipred.faces.table import face_table
    from qualipred.faces.units import ScanSettings
    from qualipred.tables.writing import write_table
    from qualipred.workflows.assess import quality_table
    from qualipred.workflows.scan import list_problems, list_sources, scan_sources

    settings = ScanSettings(
        *(exhaustive, options.parse_time(start), options.parse_time(end), options.parse_region(region)),
        *(pixel_aspect, sequence, assessor or "builtin", models, gpu, workers, scheduler),
    )
    sources = list_sources(inputs, settings)
    protected = [file for source in sources for file in source.files]
    if out:
        check_output(out, protected)
    with progress_bar() as progress:
        results = list(scan_sources(sources, settings, progress=progress))
    faces = face_table(results)
    if out:
        write_table(quality_table(faces), out, protected)
    show_quality(faces, out)
    _finish([], list_problems(results), (faces["status"] != "unreadable").any())


@app.command()
def demo(
    profile: ProfileName = "mobilefacenet", fmr: Fmr = None, out: Out = None, models: options.Models = None
) -> None:
    """Rank the built-in synthetic sample, without a display."""
    from qualipred.workflows.demo import SAMPLE_NOTE, sample_clip

    say(SAMPLE_NOTE)
    rank([sample_clip()], profile, fmr, out=out, models=models)


def _assessor_of(profile_assessor: str) -> str:
    """Imported values are laid over faces that the built-in assessor has measured."""
    from qualipred.plugins import plugin_names

    return profile_assessor if profile_assessor in plugin_names("assessor") else "builtin"


def _finish(notes: list[str], problems: list[str], anything_read: bool) -> None:
    for message in notes + problems:
        warn(message)
    if problems:
        raise typer.Exit(1 if anything_read else 2)
