"""``qualipred rank``, ``assess`` and ``demo``."""

from contextlib import closing
from inspect import unwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli import scan_options as options
from qualipred.cli.console import progress_bar, say, warn
from qualipred.cli.option_groups import with_option_groups
from qualipred.faces.status import Status
from qualipred.output_kinds import RANKING

if TYPE_CHECKING:
    from qualipred.faces.table import FaceTable
    from qualipred.scanning.tasks import Executor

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
@with_option_groups
def rank(
    context: typer.Context,
    scan: options.ScanOptions,
    inputs: options.Inputs = None,
    profile: ProfileName = None,
    fmr: Fmr = None,
    policy: Annotated[
        str | None, typer.Option(help="Grade by default, strict, or a TOML file. By default the case's.")
    ] = None,
    quality: Annotated[Path | None, typer.Option(help="A table of another tool's quality values.")] = None,
    case: Annotated[Path | None, typer.Option(help="Keep the work in this case, or resume it.")] = None,
    out: Out = None,
    best: Annotated[
        int | None, typer.Option(min=1, help="Keep only each track's best so many faces, without repeats.")
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="Give the rates against this photo, from its quality alone.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(help="Have this face recognizer, such as sface, group tracks into people.")
    ] = None,
) -> None:
    """Rank every face in pictures, folders and videos by how often a recognizer would miss it."""
    RANKING.check(out, filter(None, [*(inputs or []), quality, case, reference]))
    executor = _started(context, scan) if inputs else None
    from qualipred.cli.ranking_summary import show_ranking
    from qualipred.workflows.rank_job import RankJob, run_rank_job

    with progress_bar() as progress:
        job = RankJob(
            inputs or [], scan.settings(), profile, fmr, quality, case, out, best, policy, reference, group
        )
        ranked = run_rank_job(job, progress, executor)
    show_ranking(ranked, out, best or 1)
    _finish(ranked.notes, ranked.problems, ranked.faces.faces)


@app.command()
@with_option_groups
def assess(
    context: typer.Context,
    scan: options.ScanOptions,
    inputs: options.Inputs,
    out: Out = None,
    assessor: Annotated[str, typer.Option(help="An assessor plug-in's name.")] = "builtin",
    profile: Annotated[
        str | None, typer.Option(help="Measure with the assessor that this profile needs.")
    ] = None,
) -> None:
    """Measure the quality of every face, and write the table that train and predict read."""
    executor = _started(context, scan)
    from qualipred.cli.ranking_summary import show_quality
    from qualipred.performance.profile import load_profile
    from qualipred.quality.assessor import exact_name
    from qualipred.workflows import assess as workflow

    if profile:
        model = load_profile(profile)
        assessor = exact_name(model.assessor, model.assessor_identity)
    with progress_bar() as progress:
        faces, problems = workflow.assess(inputs or [], scan.settings(assessor), out, progress, executor)
    show_quality(faces, out)
    _finish([], problems, faces)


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
    unwrap(rank)(context, options.ScanOptions(models=models), [sample_clip()], profile, fmr, out=out)


def _started(context: typer.Context, scan: options.ScanOptions) -> Executor:
    """Called before the slow imports, so that the workers make theirs meanwhile."""
    from qualipred.scanning.executors import open_executor

    return context.with_resource(closing(open_executor(scan.workers, scan.scheduler)))


def _finish(notes: list[str], problems: list[str], faces: FaceTable) -> None:
    for message in notes + problems:
        warn(message)
    if problems:
        raise typer.Exit(2 if (faces.rows["status"] == Status.UNREADABLE).all() else 1)
