"""Proving predictions: cross-validation by subject, or a finished profile tried on other data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from qualipred.errors import InputError
from qualipred.evaluation.lab_tables import LabTables, join_tables
from qualipred.evaluation.metrics import auc, eer
from qualipred.evaluation.model_choices import ModelChoices, prepare_training, provenance
from qualipred.evaluation.results import (
    ALL_PROBES,
    Evaluation,
    compare_with_errors,
    quality_pools,
    transfer_warnings,
)
from qualipred.evaluation.tables import rate_table
from qualipred.evaluation.validation import cross_validate, with_logistic
from qualipred.performance.counts import (
    STANDARD_FMRS,
    count_errors,
    operating_points,
    too_few_pairs,
)
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.profile import Profile
from qualipred.performance.training import FOLDS, HeldOut, TrainSettings, fit_profile
from qualipred.progress import Progress, silent
from qualipred.tables.scores import ScoreOptions, read_scores


@dataclass(frozen=True)
class ScoreRates:
    """What a scores file shows with no quality values."""

    summary: tuple[str, ...]
    roc: pd.DataFrame
    eer: float
    auc: float


def score_rates(path: Path, options: ScoreOptions | None = None, fmr: float | None = None) -> ScoreRates:
    """The observed rates at the standard operating points that the pairs support, and at ``fmr``."""
    scores = read_scores(path, options)
    scores.check_for_rates()
    non_mated = scores.score[~scores.mated]
    if fmr is not None and TrainSettings(fmr=fmr).fmr * len(non_mated) < 1 - 1e-9:
        raise InputError(f"{path}: {too_few_pairs(len(non_mated), fmr)}")
    points = operating_points(non_mated, (*STANDARD_FMRS, *filter(None, [fmr])), scores.distances)
    counts = count_errors(scores.probe, scores.score, scores.mated, scores.probe_subjects, points)
    kinds = scores.similarity[scores.mated], points.sign * non_mated
    return ScoreRates(scores.summary, rate_table(counts, points), eer(*kinds), auc(*kinds))


def cross_validate_tables(
    tables: LabTables,
    choices: ModelChoices | None = None,
    pools: Sequence[str] = (),
    folds: int = FOLDS,
    progress: Progress = silent,
) -> Evaluation:
    """``pools`` are columns whose values together name each pool. By default features are cut in five."""
    choices = replace(choices or ModelChoices(), besides=tuple(pools))
    dataset, _, settings = prepare_training(tables, choices, progress)
    masks = quality_pools(dataset, pools or choices.regions_by or choices.true_angles)
    prediction = cross_validate(dataset.data, replace(settings, measures=()), folds, progress)
    profile = fit_profile(dataset.data, provenance(dataset), settings, progress=progress)[0]
    evaluation = compare_with_errors(profile, dataset, prediction, profile.point(), masks)
    held_out = HeldOut(masks[ALL_PROBES], prediction)
    validation = with_logistic(evaluation.validation, dataset.data, held_out, settings.seed)
    return replace(evaluation, validation=validation, tested_on="held-out subjects")


def try_profile(
    profile: Profile,
    tables: LabTables,
    fmr: float | None = None,
    pools: Sequence[str] = (),
    progress: Progress = silent,
) -> Evaluation:
    """Test a profile on other data, at its own thresholds."""
    point = profile.point(fmr)
    dataset = join_tables(*tables.read(progress, profile), FeatureSource.of(profile), profile.points)
    evaluation = compare_with_errors(
        profile, dataset, profile.roc(dataset.data.quality), point, quality_pools(dataset, pools)
    )
    return replace(evaluation, warnings=transfer_warnings(evaluation))
