"""``qualipred gallery``: Wang and Ji's analysis of similarity scores."""

from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import gallery_options as common
from qualipred.cli import study_options as shared
from qualipred.cli import table_options as tables
from qualipred.cli.console import progress_bar, say
from qualipred.errors import InputError

app = typer.Typer()
gallery = typer.Typer(help="Analyse a gallery by its similarity scores (Wang and Ji).", no_args_is_help=True)
app.add_typer(gallery, name="gallery")


@gallery.command()
def check(
    data: common.Data = None,
    recognizer: shared.RecognizerName = "",
    scores: common.ScoresFile = None,
    out: common.Out = None,
    scores_out: Annotated[Path | None, typer.Option(help="The gallery's scores against itself.")] = None,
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

    inputs = [*common.protected_inputs(data, recognizer, [scores], out, scores_out), subjects]
    if scores:
        found = identify_scores(scores, tables.score_options(locals()))
    elif data:
        with progress_bar() as progress:
            settings = shared.study_settings(option, models, cache, no_cache)
            found = gallery_of_images(data, recognizer, settings, progress)
    result = check_gallery(found)
    common.write(result.entries, out, inputs)
    if scores_out:
        common.write(found.perfect_table(), scores_out, inputs)
    say(f"{len(result.entries):,} entries. Intrinsic performance (mean log f): {result.mean_log_f:.3f}.")
    say("\nThe weakest entries, which stand out least from the other people:")
    common.show(result.entries.head(10).drop(columns="likely_duplicate_of"))
    say(f"\nLikely duplicates, for a person to confirm: {len(result.duplicates):,}.")
    if len(result.duplicates):
        common.show(result.duplicates.head(50))
    shared.finish(found.notes, found.samples)


@gallery.command()
def identify(
    data: common.Data = None,
    recognizer: shared.RecognizerName = "",
    scores: common.ScoresFile = None,
    out: common.Out = None,
    queries: common.Queries = None,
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
    """Give each query's first match in the gallery, and its metric f."""
    from qualipred.workflows.gallery import first_matches

    inputs = [*common.protected_inputs(data, recognizer, [scores], out), subjects]
    found = common.identification(locals())
    table = first_matches(found)
    common.write(table, out, inputs, found)
    say(f"{len(table):,} queries against {len(found.entries):,} entries.")
    if len(ranks := table["rank"].dropna()):
        say(f"Of the {len(ranks):,} whose subject is enrolled, {(ranks == 1).mean():.1%} match it first.")
    say("\nThe matches that stand out most. A first match is not evidence of identity.")
    listed = table[table["rank"].isna()] if queries else table
    common.show(listed.nlargest(20, "log_f")[["image", "best_subject", "score", "log_f"]])
    shared.finish(found.notes, found.samples)


@gallery.command()
def tune(
    data: common.Data = None,
    recognizer: shared.RecognizerName = "",
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE,VALUE", help="An option's values to try. pca has its own."),
    ] = None,
    scores: Annotated[
        list[Path] | None, typer.Option(help="One setting's scores of the gallery against itself. Repeat it.")
    ] = None,
    out: common.Out = None,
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
    """Choose a recognizer's options from the gallery alone, by the largest f."""
    from qualipred.workflows.gallery_tuning import tune_on_images, tune_on_scores

    inputs = [*common.protected_inputs(data, recognizer, scores or [], out), subjects]
    if scores:
        tuning = tune_on_scores(scores, tables.score_options(locals()))
    elif data:
        choices = {
            name: text.replace(",", " ").split() for name, text in shared.name_value_pairs(vary).items()
        }
        with progress_bar() as progress:
            settings = shared.study_settings(option, models, cache, no_cache)
            tuning = tune_on_images(data, recognizer, settings, choices, progress)
    common.write(tuning.table, out, inputs)
    common.show(tuning.table.dropna(axis="columns", how="all"))
    words = (value if scores else f"--option {name}={value}" for name, value in tuning.chosen.items())
    say(f"Largest f: {' '.join(words)}")
    shared.finish(tuning.notes, tuning.samples)


@gallery.command()
def adjust(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    out: common.Out = None,
    scores_out: Annotated[Path | None, typer.Option(help="The adjusted scores table, for 'train'.")] = None,
    fmr: Annotated[float, typer.Option(min=1e-6, max=0.5, help="The FMR at which to set thresholds.")] = 0.01,
    option: shared.Options = None,
    models: shared.Models = None,
    cache: shared.Cache = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Move each probe's eyes to the alignment with the largest f, and set the threshold that this needs."""
    from qualipred.study.comparisons import notes
    from qualipred.workflows.gallery_eyes import adjust_images

    inputs = common.protected_inputs(data, recognizer, [], out, scores_out)
    with progress_bar() as progress:
        settings = shared.study_settings(option, models, cache, no_cache)
        result, samples = adjust_images(data, recognizer, settings, fmr, progress)
    common.write(result.probes, out, inputs)
    common.write(result.adjusted.table(), scores_out, inputs)
    say(f"{len(result.probes):,} probes, with thresholds at FMR {fmr:g}:")
    common.show(result.summary(fmr))
    say("The search raises strangers' scores too, so use the adjusted threshold with adjusted eyes.")
    shared.finish(notes(samples), samples)


@gallery.command()
def predict(
    data: common.Data = None,
    recognizer: shared.RecognizerName = "",
    scores: common.ScoresFile = None,
    out: common.Out = None,
    curves: Annotated[
        Path | None, typer.Option(help="The ROC and CMC curves, as a table or a .png, .pdf or .svg.")
    ] = None,
    queries: common.Queries = None,
    preserve: Annotated[float, typer.Option(help="P: the share of right matches to keep.")] = 0.9,
    train_share: Annotated[float, typer.Option(help="The share of subjects that train the predictor.")] = 0.4,
    ranks: Annotated[
        tuple[int, int], typer.Option(metavar="K M", help="The ranks that make the features.")
    ] = (20, 3),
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
    from qualipred.gallery.predictor import PredictorSettings
    from qualipred.gallery.trial import PRESERVED
    from qualipred.media.sources import find_sources
    from qualipred.performance.profile import load_profile, profile_path
    from qualipred.workflows.gallery import predict_success

    settings = PredictorSettings(preserve, train_share, *ranks, seed=seed)
    inputs = common.protected_inputs(data, recognizer, [scores], out, curves)
    if scores and profile:
        raise InputError("--profile needs images, not --scores.")
    inputs += [source.path for source in find_sources(queries or [])]
    inputs += filter(None, [subjects, profile_path(profile) if profile else None])
    model = load_profile(profile) if profile else None
    found = common.identification(locals(), model.assessor if model else "builtin")
    result = predict_success(found, model, settings)
    trial, shares = result.trial, tuple(sorted({*PRESERVED, preserve}, reverse=True))
    common.write(result.queries, out, inputs)
    if curves:
        write_curves(trial, shares, len(found.entries), curves, inputs)
    say(f"On {trial.tested.sum():,} queries of subjects that it was not trained on,")
    say(f"the predictor errs on {trial.error:.1%} and the area under its ROC is {trial.auc:.3f}.")
    common.show(trial.summary(shares))
    if len(unknown := result.queries[result.queries["part"] == ""]):
        say(f"\n{len(unknown):,} other queries. The figures above hold only for enrolled people.")
        common.show(unknown.nlargest(50, "confidence")[["image", "best_subject", "confidence", "kept"]])
    shared.finish(found.notes, found.samples)
