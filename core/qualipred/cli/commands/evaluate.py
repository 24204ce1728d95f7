"""``qualipred evaluate``."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say, show_summary, show_table, warn
from qualipred.cli.model_options import ModelOptions
from qualipred.cli.option_groups import names, with_option_groups
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.evaluation.results import Evaluation
    from qualipred.workflows.evaluate import ScoreRates

app = typer.Typer()


@app.command()
@with_option_groups
def evaluate(
    scores: shared.ScoresFile,
    reading: shared.TableReading,
    model: ModelOptions,
    quality: Annotated[
        Path | None, typer.Option(help="Quality values from any tool. Without them, the scores' own rates.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="Try this profile, and do not cross-validate.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the tables and figures.")] = None,
    pools: Annotated[
        list[str] | None, typer.Option(help="Columns of labels that define the quality pools.")
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Folds of subjects. By default 5.")] = None,
    distances: shared.Distances = None,
) -> None:
    """Test predictions against real errors: by cross-validation, or of a profile on other data."""
    shapes_a_model = model.shape_a_model or folds is not None
    if quality is None and (profile or pools or shapes_a_model):
        raise InputError("To test a model or a profile, give the probes' quality values too (--quality).")
    if profile and shapes_a_model:
        raise InputError(
            "A profile is tried as it is. Leave out the options that shape a model, or --profile."
        )
    from qualipred.evaluation.files import check_evaluation_folder, write_evaluation, write_rates
    from qualipred.performance.training import FOLDS
    from qualipred.workflows.evaluate import cross_validate_tables, score_rates, try_profile

    if out:
        check_evaluation_folder(out, list(filter(None, [scores, quality])))
    if quality is None:
        rates = score_rates(scores, reading.score_options(distances), model.fmr)
        if out:
            write_rates(rates.roc, out)
        return _show_rates(rates)
    tables = reading.tables(scores, quality, distances)
    with progress_bar() as progress:
        if profile:
            tried = shared.profile_for(profile, quality, reading.image_column)
            evaluation = try_profile(tried, tables, model.fmr, names(pools), progress)
        else:
            count = FOLDS if folds is None else folds
            evaluation = cross_validate_tables(tables, model.choices(), names(pools), count, progress)
        if out:
            progress("Drawing the figures", 0, 1)
            write_evaluation(evaluation, out)
    show_summary(evaluation.dataset.scores.summary, evaluation.dataset.notes)
    _show(evaluation)


def _show_rates(rates: ScoreRates) -> None:
    from qualipred.performance.counts import percent

    say("\n".join(rates.summary) + "\n")
    rows = [
        [percent(row[0]), f"{row[1]:.6g}", _with_interval(row[2:5]), _with_interval(row[5:8])]
        for row in rates.roc.to_numpy()
    ]
    show_table(["Set for FMR", "Threshold", "FNMR", "FMR"], rows)
    say(f"\nEER {percent(rates.eer)}, AUC {rates.auc:.4f}. Add --quality to model these errors.")


def _with_interval(rates: Iterable[float]) -> str:
    from qualipred.performance.counts import percent

    return "{} ({} to {})".format(*map(percent, rates))


def _show(evaluation: Evaluation) -> None:
    from qualipred.evaluation.pools import agrees
    from qualipred.performance.counts import percent

    point = evaluation.point
    rows = [
        [
            pool.name,
            pool.subjects,
            _with_interval(pool.observed_fnmr[:, point]),
            _with_interval(pool.predicted_fnmr[:, point]),
            "yes" if agrees(pool, point) else "NO",
        ]
        for pool in evaluation.validation.pools
    ]
    say(f"\nFNMR with the threshold fixed for FMR {percent(evaluation.validation.fmr)}")
    show_table(["Pool", "Subjects", "Observed", "Predicted", "Agrees"], rows)
    say("\n" + "\n".join(evaluation.describe()))
    for warning in evaluation.warnings:
        warn(warning)
