"""``qualipred gallery``: Wang and Ji's analysis of similarity scores."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from qualipred.cli import study_options as shared
from qualipred.cli.console import progress_bar, say, show_frame
from qualipred.cli.gallery_options import GallerySearch, GallerySource, ScoresFile
from qualipred.cli.option_groups import name_value_pairs, with_option_groups
from qualipred.errors import InputError
from qualipred.output import check_distinct, write_each
from qualipred.output_kinds import ADJUSTED_EYES, ENTRIES, MATCHES, SCORES, TUNING

Out = Annotated[Path | None, typer.Option(help="The table to write.")]

app = typer.Typer()
gallery = typer.Typer(help="Analyse a gallery by its similarity scores (Wang and Ji).", no_args_is_help=True)
app.add_typer(gallery, name="gallery")


@gallery.command()
@with_option_groups
def check(
    source: GallerySource,
    scores: ScoresFile = None,
    out: Out = None,
    scores_out: Annotated[Path | None, typer.Option(help="The gallery's scores against itself.")] = None,
) -> None:
    """Measure a gallery's intrinsic performance, and list its weakest entries and likely duplicates."""
    from qualipred.gallery.check import check_gallery
    from qualipred.tables.writing import write_tables
    from qualipred.workflows.gallery import gallery_of_images, identify_scores

    inputs = source.inputs(scores)
    ENTRIES.check(out, inputs)
    SCORES.check(scores_out, inputs)
    check_distinct(out, scores_out)
    if scores:
        found = identify_scores(scores, source.score_options(source.distances))
    elif source.data:
        with progress_bar() as progress:
            found = gallery_of_images(source.data, source.recognizer, source.settings(), progress)
    result = check_gallery(found)
    write_tables({out: lambda: result.entries, scores_out: found.perfect_table})
    say(f"{len(result.entries):,} entries. Intrinsic performance (mean log f): {result.mean_log_f:.3f}.")
    say("\nThe weakest entries, which stand out least from the other people:")
    show_frame(result.entries.head(10).drop(columns="likely_duplicate_of"))
    say(f"\nLikely duplicates, for a person to confirm: {len(result.duplicates):,}.")
    if len(result.duplicates):
        show_frame(result.duplicates.head(50))
    shared.finish([*found.summary, *found.notes], found.samples)


@gallery.command()
@with_option_groups
def identify(
    search: GallerySearch,
    out: Out = None,
) -> None:
    """Give each query's first match in the gallery, and its metric f."""
    from qualipred.gallery.matches import first_matches
    from qualipred.tables.writing import write_tables

    MATCHES.check(out, search.inputs(search.scores))
    found = search.identification()
    table = first_matches(found)
    write_tables({out: lambda: table})
    say(f"{len(table):,} queries against {len(found.entries):,} entries.")
    if len(ranks := table["rank"].dropna()):
        say(f"Of the {len(ranks):,} whose subject is enrolled, {(ranks == 1).mean():.1%} match it first.")
    say("\nThe matches that stand out most. A first match is not evidence of identity.")
    listed = table[table["rank"].isna()] if search.queries else table
    show_frame(listed.nlargest(20, "log_f")[["image", "best_subject", "score", "log_f"]])
    shared.finish([*found.summary, *found.notes], found.samples)


@gallery.command()
@with_option_groups
def tune(
    source: GallerySource,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE,VALUE", help="An option's values to try. pca has its own."),
    ] = None,
    scores: Annotated[
        list[Path] | None, typer.Option(help="One setting's scores of the gallery against itself. Repeat it.")
    ] = None,
    out: Out = None,
) -> None:
    """Choose a recognizer's options from the gallery alone, by the largest f."""
    from qualipred.tables.writing import write_tables
    from qualipred.workflows.gallery import tune_on_images, tune_on_scores

    TUNING.check(out, source.inputs(*scores or []))
    if scores:
        tuning = tune_on_scores(scores, source.score_options(source.distances))
    elif source.data:
        given = name_value_pairs(vary, "--vary metric=l1,l2")
        choices = {name: text.replace(",", " ").split() for name, text in given.items()}
        with progress_bar() as progress:
            tuning = tune_on_images(source.data, source.recognizer, source.settings(), choices, progress)
    write_tables({out: lambda: tuning.table})
    show_frame(tuning.table.dropna(axis="columns", how="all"))
    words = (value if scores else f"--option {name}={value}" for name, value in tuning.chosen.items())
    say(f"Largest f: {' '.join(words)}")
    shared.finish(tuning.notes, tuning.samples)


@gallery.command()
@with_option_groups
def adjust(
    data: shared.Data,
    recognizer: shared.RecognizerName,
    study: shared.StudyOptions,
    out: Out = None,
    scores_out: Annotated[Path | None, typer.Option(help="The adjusted scores table, for 'train'.")] = None,
    fmr: Annotated[float, typer.Option(min=1e-6, max=0.5, help="The FMR at which to set thresholds.")] = 0.01,
) -> None:
    """Move each probe's eyes to the alignment with the largest f, and set the threshold that this needs."""
    from qualipred.study.comparisons import notes
    from qualipred.tables.writing import write_tables
    from qualipred.workflows.gallery import adjust_images

    ADJUSTED_EYES.check(out, [data])
    SCORES.check(scores_out, [data])
    check_distinct(out, scores_out)
    with progress_bar() as progress:
        result, samples, summary = adjust_images(data, recognizer, study.settings(), fmr, progress)
    write_tables({out: lambda: result.probes, scores_out: result.adjusted.table})
    say(f"{len(result.probes):,} probes, with thresholds at FMR {fmr:g}:")
    show_frame(result.summary(fmr))
    say("The search moves strangers' scores too, so use the adjusted threshold with adjusted eyes.")
    shared.finish(summary + notes(samples), samples)


@gallery.command()
@with_option_groups
def predict(
    search: GallerySearch,
    out: Out = None,
    curves: Annotated[
        Path | None, typer.Option(help="The ROC and CMC curves, as a table or a .png, .pdf or .svg.")
    ] = None,
    preserve: Annotated[float, typer.Option(help="P: the share of right matches to keep.")] = 0.9,
    train_share: Annotated[float, typer.Option(help="The share of subjects that train the predictor.")] = 0.4,
    ranks: Annotated[
        tuple[int, int], typer.Option(metavar="K M", help="The ranks that make the features.")
    ] = (20, 3),
    profile: Annotated[str, typer.Option(help="A profile whose predicted FNMR joins the features.")] = "",
) -> None:
    """Predict from the scores whether each query's first match is right."""
    from qualipred.gallery.curves import curves_kind, write_curves
    from qualipred.gallery.matches import predict_success
    from qualipred.gallery.predictor import PredictorSettings
    from qualipred.gallery.trial import PRESERVED
    from qualipred.performance.profile import load_profile
    from qualipred.quality.assessor import exact_name
    from qualipred.tables.writing import write_table

    settings = PredictorSettings(preserve, train_share, *ranks, seed=search.seed)
    MATCHES.check(out, search.inputs(search.scores))
    if curves:
        curves_kind(curves).check(curves)
    check_distinct(out, curves)
    if search.scores and profile:
        raise InputError("--profile needs images, not --scores.")
    model = load_profile(profile) if profile else None
    found = search.identification(exact_name(model.assessor, model.assessor_identity) if model else "builtin")
    result = predict_success(found, model, settings)
    trial, shares = result.trial, tuple(sorted({*PRESERVED, preserve}, reverse=True))
    writes = [partial(write_table, result.queries, out)] if out else []
    writes += [partial(write_curves, trial, shares, len(found.entries), curves)] if curves else []
    write_each(writes)
    say(f"On {trial.tested.sum():,} queries of subjects that it was not trained on,")
    say(f"the predictor errs on {trial.error:.1%} and the area under its ROC is {trial.auc:.3f}.")
    show_frame(trial.summary(shares))
    if len(unknown := result.queries[result.queries["part"] == ""]):
        say(f"\n{len(unknown):,} other queries. The figures above hold only for enrolled people.")
        show_frame(unknown.nlargest(50, "confidence")[["image", "best_subject", "confidence", "kept"]])
    shared.finish([*found.summary, *found.notes], found.samples)
