"""``qualipred evaluate``."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qualipred.cli import table_options as shared
from qualipred.cli.console import progress_bar, say, show_table, warn
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.workflows.evaluate import Evaluation

app = typer.Typer()

_TRAINING_ONLY = (
    "method", "features", "reference", "thresholds", "thresholds_from", "regions_by", "unbiased",
    "forms", "components", "quantiles", "draws", "folds",
)  # fmt: skip


@app.command()
def evaluate(
    scores: shared.ScoresFile,
    quality: Annotated[
        Path | None, typer.Option(help="Quality values from any tool. Without them, the scores' own rates.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="Try this profile, and do not cross-validate.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the tables and figures.")] = None,
    pools: Annotated[
        list[str] | None, typer.Option(help="Columns of labels that define the quality pools.")
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Folds of subjects. By default 5.")] = None,
    format: shared.Format = None,
    columns: shared.Columns = None,
    failure_values: shared.FailureValues = None,
    subjects: shared.Subjects = None,
    subject_pattern: shared.SubjectPattern = None,
    uncut: shared.Uncut = False,
    image_column: shared.ImageColumn = None,
    distances: shared.Distances = None,
    method: shared.Method = None,
    fmr: shared.Fmr = None,
    features: shared.Features = None,
    reference: shared.Reference = False,
    thresholds: shared.Thresholds = None,
    thresholds_from: shared.ThresholdsFrom = None,
    seed: shared.Seed = 0,
    regions_by: shared.RegionsBy = None,
    unbiased: shared.Unbiased = None,
    forms: shared.Forms = None,
    components: shared.Components = None,
    quantiles: shared.Quantiles = None,
    draws: shared.Draws = None,
) -> None:
    """Test predictions against real errors: by cross-validation, or of a profile on other data."""
    options = dict(locals())
    if quality is None:
        return _scores_alone(options)
    from qualipred.performance.profile import load_profile, profile_path
    from qualipred.performance.training import FOLDS
    from qualipred.workflows.evaluate import cross_validate_tables, try_profile
    from qualipred.workflows.evaluation_files import check_folder, write_evaluation
    from qualipred.workflows.lab_tables import LabTables

    if profile and any(options[name] for name in _TRAINING_ONLY):
        raise InputError(
            "A profile is tried as it is. Leave out the options that shape a model, or --profile."
        )
    tables = LabTables(scores, quality, shared.score_options(options), image_column)
    inputs = [*tables.paths, *filter(None, [thresholds_from, profile_path(profile) if profile else None])]
    if out:
        check_folder(out, inputs)
    with progress_bar() as progress:
        if profile:
            evaluation = try_profile(load_profile(profile), tables, fmr, shared.names(pools), progress)
        else:
            choices, count = shared.model_choices(options), FOLDS if folds is None else folds
            evaluation = cross_validate_tables(tables, choices, shared.names(pools), count, progress)
        if out:
            progress("Drawing the figures", 0, 1)
            write_evaluation(evaluation, out, inputs)
    shared.report_import(evaluation.dataset.scores.summary, evaluation.dataset.notes)
    _show(evaluation)


def _scores_alone(options: dict[str, Any]) -> None:
    from qualipred.performance.counts import percent
    from qualipred.tables.writing import write_table
    from qualipred.workflows.evaluate import score_rates
    from qualipred.workflows.evaluation_files import check_folder

    if any(options[name] for name in ("profile", "pools", *_TRAINING_ONLY)):
        raise InputError("To test a model or a profile, give the probes' quality values too (--quality).")
    inputs, out = [options["scores"], *filter(None, [options["subjects"]])], options["out"]
    if out:
        check_folder(out, inputs)
    rates = score_rates(options["scores"], shared.score_options(options), options["fmr"])
    if out:
        out.mkdir(parents=True, exist_ok=True)
        write_table(rates.roc, out / "rates.csv", inputs)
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


def _show(evaluation: "Evaluation") -> None:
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
