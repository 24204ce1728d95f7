"""Proving predictions: cross-validation by subject, or a finished profile tried on other data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.evaluation.metrics import auc, eer
from qualipred.evaluation.pools import LEAST_POOL_SUBJECTS, agrees, range_pools
from qualipred.evaluation.tables import adaptive_table, rate_table
from qualipred.evaluation.validation import cross_validate, describe_validation, validate, with_logistic
from qualipred.performance.counts import (
    RATES,
    STANDARD_FMRS,
    count_errors,
    operating_points,
    percent,
    too_few_pairs,
)
from qualipred.performance.evidence import Pool, Validation
from qualipred.performance.profile import Prediction, Profile
from qualipred.performance.training import FOLDS, HeldOut, TrainSettings, fit_profile
from qualipred.progress import Progress, silent
from qualipred.tables.reading import listed
from qualipred.tables.scores import ScoreOptions, read_scores
from qualipred.workflows.lab_tables import Dataset, FeatureSource, LabTables, join_tables
from qualipred.workflows.train import ModelChoices, prepare_training, provenance

MAX_POOLS = 200
_EVERYTHING = "All probes"


@dataclass(frozen=True)
class Evaluation:
    profile: Profile
    """The one that was tried or, after cross-validation, one fitted on everything, for the figures."""
    dataset: Dataset
    prediction: Prediction
    """Each probe's ROC, from a model that never saw its subject."""
    validation: Validation
    adaptive: pd.DataFrame | None
    """Each pool's rates with the fixed threshold and the adaptive one."""
    warnings: list[str]
    tested_on: str = "these data"

    @property
    def point(self) -> int:
        return self.profile.points.index(self.validation.fmr)

    def judged_pools(self) -> list[Pool]:
        return [pool for pool in self.validation.pools[1:] if pool.subjects >= LEAST_POOL_SUBJECTS]

    def describe(self) -> list[str]:
        lines, pools = describe_validation(self.validation, self.tested_on), self.judged_pools()
        if pools:
            width = np.nanmedian([np.ptp(pool.predicted_fnmr[1:, self.point]) for pool in pools])
            lines.append(
                f"  {sum(agrees(pool, self.point) for pool in pools)} of {len(pools)} pools of "
                f"{LEAST_POOL_SUBJECTS} subjects or more agree with the 95% interval, whose median width is "
                f"{100 * width:.1f} points"
            )
        return lines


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
    masks = _pools(dataset, pools or choices.regions_by or choices.true_angles)
    prediction = cross_validate(dataset.data, replace(settings, measures=()), folds, progress)
    profile = fit_profile(dataset.data, provenance(dataset), settings, progress=progress)[0]
    evaluation = _evaluate(profile, dataset, prediction, profile.point(), masks)
    held_out = HeldOut(masks[_EVERYTHING], prediction)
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
    evaluation = _evaluate(profile, dataset, profile.roc(dataset.data.quality), point, _pools(dataset, pools))
    return replace(evaluation, warnings=transfer_warnings(evaluation))


def transfer_warnings(evaluation: Evaluation) -> list[str]:
    """Say plainly where the errors seen lie outside the profile's intervals (Dutta et al., section 5)."""
    validation, point, found = evaluation.validation, evaluation.point, []
    for pool in validation.pools[:1]:
        for rate in RATES:
            if not agrees(pool, point, rate):
                seen, expected = (
                    getattr(pool, f"{kind}_{rate}")[:, point] for kind in ("observed", "predicted")
                )
                found.append(
                    f"the {rate.upper()} seen is {percent(seen[0])} ({percent(seen[1])} to "
                    f"{percent(seen[2])}), outside the predicted interval of {percent(expected[1])} to "
                    f"{percent(expected[2])}"
                )
    pools = evaluation.judged_pools()
    wrong = [pool.name for pool in pools if not agrees(pool, point)]
    if len(wrong) > max(1, 0.1 * len(pools)):
        found.append(
            f"FNMR lies outside the interval in {len(wrong)} of {len(pools)} pools ({listed(wrong, 3)})"
        )
    warnings = []
    if found:
        warnings.append(
            f"Warning: the profile does not hold on these data: {'; '.join(found)}. They differ from its "
            "calibration data in some way that its features do not measure (the unaccounted quality "
            "space), or the scores are another recognizer's. Do not quote its rates here until you have "
            "run 'qualipred recalibrate' or 'train'."
        )
    if validation.outside_range > 0.1:
        warnings.append(
            f"Warning: {percent(validation.outside_range)} of these probes are outside the range that the "
            "profile was calibrated on, so it has no validated estimate for them."
        )
    return warnings


def _evaluate(
    profile: Profile,
    dataset: Dataset,
    prediction: Prediction,
    point: int,
    pools: dict[str, NDArray[np.bool_]],
) -> Evaluation:
    data = dataset.data
    if not data.counts.mated.any() or not data.counts.non_mated.any():
        raise InputError("The probes that have quality values lack mated pairs, or non-mated ones.")
    validation = validate(prediction, data.counts, data.points, point, pools)
    adaptive = None
    if len(data.points) > 1:
        comparisons = dataset.group, dataset.scores.similarity, dataset.scores.mated
        adaptive = adaptive_table(prediction, data.counts, data.points, point, comparisons, pools)
    return Evaluation(profile, dataset, prediction, validation, adaptive, [])


def _pools(dataset: Dataset, columns: Sequence[str]) -> dict[str, NDArray[np.bool_]]:
    """Fixed by quality alone, before any error is looked at. The first holds every probe."""
    pools = {_EVERYTHING: np.ones(len(dataset.images), bool)}
    if not columns:
        features = dataset.data.features
        for feature, values in zip(features, dataset.data.quality.T, strict=True):
            pools |= range_pools(feature.name, values, 5 if len(features) <= 16 else 3)
        return pools
    labels = dataset.labels(columns)
    names, first = np.unique(labels, return_index=True)
    if len(names) > MAX_POOLS:
        raise InputError(
            f"The values of {', '.join(columns)} make {len(names):,} pools, and the limit is {MAX_POOLS}. "
            "Pool by columns of labels, or leave --pools out to cut each feature into ranges."
        )
    cells = dataset.table.rows[list(map(dataset.table.column, columns))].iloc[dataset.rows[first]]
    order = cells.reset_index(drop=True).sort_values(list(cells.columns)).index
    return pools | {str(name): labels == name for name in names[order]}
