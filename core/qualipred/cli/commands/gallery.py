"""``qualipred gallery``: Wang and Ji's analysis of similarity scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli import study_options as shared
from qualipred.cli import table_options as tables
from qualipred.cli.console import progress_bar, say, show_table
from qualipred.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()
gallery = typer.Typer(help="Analyse a gallery by its similarity scores (Wang and Ji).", no_args_is_help=True)
app.add_typer(gallery, name="gallery")

OptionalData = Annotated[
    Path | None, typer.Argument(help="Labelled images, or a folder with one image of each person.")
]
ScoresFile = Annotated[
    Path | None, typer.Option("--scores", help="Scores that include gallery against gallery.")
]
Out = Annotated[Path | None, typer.Option("--out", help="The table to write.")]


def _inputs(data: Path | None, recognizer: str, scores: Path | None, *outputs: Path | None) -> list[Path]:
    if data and recognizer and not scores:
        return shared.protected_inputs(data, recognizer, *outputs)
    if scores and not data and not recognizer:
        return shared.protected_inputs(None, str(scores), *outputs)
    raise InputError("Give either DATA with --recognizer, or --scores.")


def _show(table: "pd.DataFrame") -> None:
    def cell(value: object) -> object:
        return value if not isinstance(value, float) else "" if value != value else f"{value:.4g}"

    show_table(list(table.columns), ([cell(value) for value in row] for row in table.itertuples(index=False)))


def _write(table: "pd.DataFrame", out: Path | None, inputs: list[Path], *more: Path | None) -> None:
    from qualipred.tables.writing import write_table

    if out:
        write_table(table, out, [*inputs, *filter(None, more)])


@gallery.command()
def check(
    data: OptionalData = None,
    recognizer: shared.RecognizerName = "",
    scores: ScoresFile = None,
    out: Out = None,
    format: tables.Format = None,
    columns: tables.Columns = None,
    distances: tables.Distances = None,
    failure_values: tables.FailureValues = None,
    subjects: tables.Subjects = None,
    subject_pattern: tables.SubjectPattern = None,
    option: shared.Options = None,
    models: shared.Models = None,
    cache: shared.Cache = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Measure a gallery's intrinsic performance, and list its weakest entries and likely duplicates."""
    from qualipred.workflows.gallery import check_gallery, gallery_of_images, identify_scores

    inputs = _inputs(data, recognizer, scores, out)
    with progress_bar() as progress:
        if data:
            found = gallery_of_images(
                data, recognizer, shared.study_settings(option, models, cache, no_cache), progress
            )
        elif scores:
            found = identify_scores(scores, tables.score_options(locals()))
    result = check_gallery(found)
    _write(result.entries, out, inputs, subjects)
    say(f"{len(result.entries):,} entries. Intrinsic performance (mean log f): {result.mean_log_f:.3f}.")
    say("\nThe weakest entries, which stand out least from the other people:")
    _show(result.entries.head(10).drop(columns="likely_duplicate_of"))
    say(f"\nLikely duplicates, for a person to confirm: {len(result.duplicates):,}.")
    if len(result.duplicates):
        _show(result.duplicates.head(50))
    shared.finish(found.notes, found.samples)


@gallery.command()
def tune(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE,VALUE", help="An option's values to try. pca has its own."),
    ] = None,
    out: Out = None,
    option: shared.Options = None,
    models: shared.Models = None,
    cache: shared.Cache = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Choose a recognizer's options from the gallery alone, by the largest f."""
    from qualipred.workflows.gallery import tune_on_images
    from qualipred.workflows.study import notes

    inputs = _inputs(data, recognizer, None, out)
    choices = {
        name: values.replace(",", " ").split() for name, values in shared.name_value_pairs(vary).items()
    }
    with progress_bar() as progress:
        settings = shared.study_settings(option, models, cache, no_cache)
        table, samples = tune_on_images(data, recognizer, settings, choices, progress)
    _write(table, out, inputs)
    _show(table.dropna(axis="columns", how="all"))
    chosen = table.iloc[0].drop(["mean_log_f", "accuracy"])
    say("Largest f: " + " ".join(f"--option {name}={value}" for name, value in chosen.items()))
    shared.finish(notes(samples), samples)


@gallery.command()
def adjust(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    out: Out = None,
    scores_out: Annotated[Path | None, typer.Option(help="The adjusted scores table, for 'train'.")] = None,
    fmr: Annotated[float, typer.Option(min=1e-6, max=0.5, help="The FMR at which to set thresholds.")] = 0.01,
    option: shared.Options = None,
    models: shared.Models = None,
    cache: shared.Cache = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Move each probe's eyes to the alignment with the largest f, and set the threshold that this needs."""
    from qualipred.workflows.gallery_eyes import adjust_images
    from qualipred.workflows.study import notes

    inputs = _inputs(data, recognizer, None, out, scores_out)
    with progress_bar() as progress:
        result, samples = adjust_images(
            data, recognizer, shared.study_settings(option, models, cache, no_cache), progress
        )
    summary = result.summary(fmr)
    _write(result.probes, out, inputs)
    _write(result.adjusted.table(), scores_out, inputs)
    say(f"{len(result.probes):,} probes, with thresholds at FMR {fmr:g}:")
    _show(summary)
    say("The search raises strangers' scores too, so use the adjusted threshold with adjusted eyes.")
    shared.finish(notes(samples), samples)


@gallery.command()
def predict(
    data: OptionalData = None,
    recognizer: shared.RecognizerName = "",
    scores: ScoresFile = None,
    out: Out = None,
    curves: Annotated[
        Path | None, typer.Option(help="The ROC and CMC curves, as a table or a .png, .pdf or .svg.")
    ] = None,
    queries: Annotated[list[Path] | None, typer.Option(help="Images of unknown people to identify.")] = None,
    preserve: Annotated[float, typer.Option(help="P: the share of right matches to keep.")] = 0.9,
    train_share: Annotated[float, typer.Option(help="The share of subjects that train the predictor.")] = 0.4,
    profile: Annotated[str, typer.Option(help="A profile whose predicted FNMR joins the features.")] = "",
    copies: shared.Copies = 0,
    format: tables.Format = None,
    columns: tables.Columns = None,
    distances: tables.Distances = None,
    failure_values: tables.FailureValues = None,
    subjects: tables.Subjects = None,
    subject_pattern: tables.SubjectPattern = None,
    option: shared.Options = None,
    models: shared.Models = None,
    cache: shared.Cache = None,
    no_cache: shared.NoCache = False,
    seed: shared.Seed = 0,
) -> None:
    """Predict from the scores whether each query's first match is right."""
    from qualipred.gallery.curves import write_curves
    from qualipred.gallery.trial import PRESERVED
    from qualipred.media.sources import find_sources
    from qualipred.performance.profile import load_profile, profile_path
    from qualipred.workflows.gallery import identify_images, identify_scores, predict_success

    inputs = _inputs(data, recognizer, scores, out, curves)
    if scores and (queries or profile or copies):
        raise InputError("--queries, --profile and --degrade need images, not --scores.")
    inputs += [source.path for source in find_sources(queries or [])]
    inputs += filter(None, [subjects, profile_path(profile) if profile else None])
    model = load_profile(profile) if profile else None
    with progress_bar() as progress:
        if data:
            settings = shared.study_settings(
                option, models, cache, no_cache, seed, model.assessor if model else "builtin"
            )
            found = identify_images(data, recognizer, settings, copies, queries or [], progress)
        elif scores:
            found = identify_scores(scores, tables.score_options(locals()))
    result = predict_success(found, model, preserve, train_share, seed)
    trial, shares = result.trial, tuple(sorted({*PRESERVED, preserve}, reverse=True))
    _write(result.queries, out, inputs)
    if curves:
        write_curves(trial, shares, len(found.entries), curves, inputs)
    say(f"On {trial.tested.sum():,} queries of subjects that it was not trained on,")
    say(f"the predictor errs on {trial.error:.1%} and the area under its ROC is {trial.auc:.3f}.")
    _show(trial.summary(shares))
    if len(unknown := result.queries[result.queries["part"] == ""]):
        say(f"\n{len(unknown):,} other queries. The figures above hold only for enrolled people.")
        _show(
            unknown.sort_values("confidence", ascending=False).head(50)[
                ["image", "best_subject", "confidence", "kept"]
            ]
        )
    shared.finish(found.notes, found.samples)
