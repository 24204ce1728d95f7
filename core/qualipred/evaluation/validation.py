"""Training with validation by subject, and the figures that say how well a profile predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.evaluation.metrics import calibration_error, tenths
from qualipred.evaluation.pools import compare_pools, observed_rate, range_pools
from qualipred.evaluation.reject import reject_curve
from qualipred.performance.arrays import Array, expit, rounded
from qualipred.performance.counts import Counts, OperatingPoints, percent, subject_folds
from qualipred.performance.evidence import Reliability, Validation
from qualipred.performance.profile import Prediction, Profile, Provenance
from qualipred.performance.splines import fit_logistic
from qualipred.performance.training import (
    FOLDS,
    HeldOut,
    TrainingData,
    TrainSettings,
    fit_profile,
    join_folds,
)
from qualipred.progress import Progress, silent
from qualipred.quality.features import Feature


def train_profile(
    counts: Counts,
    quality: ArrayLike,
    features: Sequence[Feature],
    points: OperatingPoints,
    provenance: Provenance,
    settings: TrainSettings | None = None,
    progress: Progress = silent,
) -> Profile:
    """A validated profile from each probe's counts and its quality (probes, features)."""
    data = TrainingData(counts, np.asarray(quality, dtype=np.float64), tuple(features), points)
    return validated_profile(data, provenance, settings or TrainSettings(), progress)


def validated_profile(
    data: TrainingData, provenance: Provenance, settings: TrainSettings, progress: Progress = silent
) -> Profile:
    profile, held_out = fit_profile(data, provenance, settings, validate=True, progress=progress)
    assert held_out is not None
    point = profile.point()
    pools = range_pools("Predicted FNMR (%)", 100 * held_out.prediction.fnmr[:, point], 5)
    validation = validate(held_out.prediction, data.counts[held_out.rows], data.points, point, pools)
    return replace(profile, validation=with_logistic(validation, data, held_out, settings.seed))


def cross_validate(
    data: TrainingData, settings: TrainSettings, folds: int = FOLDS, progress: Progress = silent
) -> Prediction:
    """Each probe's ROC from a profile for which nothing at all was fitted or chosen on its subject."""
    data.check(settings.fmr)
    subjects = len(np.unique(data.counts.subjects))
    if not 2 <= folds <= subjects:
        raise InputError(f"The number of folds must be from 2 to the number of subjects, {subjects}.")
    assigned = subject_folds(data.counts.subjects, folds, settings.seed)
    parts = []
    for fold in range(folds):

        def within(stage: str, done: float, total: float, fold: int = fold) -> None:
            progress("Cross-validating", fold, folds)

        profile = fit_profile(data[assigned != fold], Provenance("", ""), settings, progress=within)[0]
        parts.append(profile.roc(data.quality[assigned == fold]))
    return join_folds(parts, assigned)


def validate(
    prediction: Prediction,
    counts: Counts,
    points: OperatingPoints,
    point: int,
    pools: Mapping[str, NDArray[np.bool_]],
) -> Validation:
    """Compare predicted ROCs (probes, points) with what happened. Probes are discarded in ranking order."""
    here = prediction[:, point]
    misses, false_matches = counts.false_non_matches[:, point], counts.false_matches[:, point]
    return Validation(
        fmr=points.fmrs[point],
        probes=len(counts),
        subjects=len(np.unique(counts.subjects)),
        mated=int(counts.mated.sum()),
        non_mated=int(counts.non_mated.sum()),
        observed_fnmr=float(misses.sum() / counts.mated.sum()),
        predicted_fnmr=float(np.average(here.fnmr, weights=counts.mated)),
        observed_fmr=float(false_matches.sum() / counts.non_mated.sum()),
        predicted_fmr=float(np.average(here.fmr, weights=counts.non_mated)),
        calibration_error=calibration_error(here.fnmr, misses, counts.mated),
        outside_range=float(here.outside_range.mean()),
        reliability=_reliability(here.fnmr[counts.mated > 0], counts[counts.mated > 0], point),
        fnmr_reject=reject_curve(here.fnmr + here.outside_range, misses, counts.mated),
        fmr_reject=reject_curve(here.fmr + here.outside_range, false_matches, counts.non_mated),
        pools=tuple(compare_pools(prediction, counts, pools)),
    )


def _reliability(predicted: Array, counts: Counts, point: int) -> Reliability:
    bins = tenths(predicted)
    observed = np.array([observed_rate(counts[bins == b], "fnmr")[:, point] for b in range(bins.max() + 1)])
    means = np.bincount(bins, predicted * counts.mated) / np.bincount(bins, counts.mated)
    return Reliability(rounded(means), *rounded(observed.T))


def logistic_predictions(data: TrainingData, point: int, seed: int) -> Array:
    """FNMR out of fold from a plain logistic regression on the features and their squares."""
    spread = data.quality.std(axis=0)
    standard = ((data.quality - data.quality.mean(axis=0)) / np.where(spread > 0, spread, 1)).T
    terms = np.vstack([np.ones(len(data.counts)), standard, standard**2])
    groups = np.minimum(np.arange(len(terms)), 1)
    errors, trials = data.counts.false_non_matches[:, point].astype(float), data.counts.mated.astype(float)
    folds, subjects = subject_folds(data.counts.subjects, FOLDS, seed), data.counts.subject_codes()
    predicted = np.zeros(len(folds))
    for fold in range(FOLDS):
        rest = folds != fold
        fit = fit_logistic(
            terms[:, rest], errors[rest], trials[rest], subjects[rest], groups, np.array([0.01, 0.1])
        )
        predicted[~rest] = expit(fit.coefficients @ terms[:, ~rest])
    return predicted


def with_logistic(validation: Validation, data: TrainingData, held_out: HeldOut, seed: int) -> Validation:
    """Both models rank the probes outside the range last, so that their gaps can be compared."""
    point = data.points.index(validation.fmr)
    predicted = logistic_predictions(data, point, seed)[held_out.rows]
    counts, outside = data.counts[held_out.rows], held_out.prediction.outside_range[:, point]
    outcome = counts.false_non_matches[:, point], counts.mated
    return replace(
        validation,
        logistic_ranking_gap=reject_curve(predicted + outside, *outcome).gap,
        logistic_calibration_error=calibration_error(predicted, *outcome),
    )


def describe(profile: Profile) -> list[str]:
    """A profile and its validation, in lines to print."""
    form, components = profile.selection.chosen
    lines = [
        f"Profile '{profile.name}': {profile.recognizer} at FMR {percent(profile.default_fmr)} "
        f"(threshold {profile.threshold():.6g}), calibrated on {profile.calibration}.",
        f"Features: {', '.join(profile.feature_names)}.",
        f"Method: paper, with {components} components of form {form}."
        if profile.method == "paper"
        else "Method: default.",
    ]
    if profile.adjustment:
        lines.append(f"Recalibrated on {profile.adjustment.sample}.")
    return lines + (describe_validation(profile.validation) if profile.validation else [])


def describe_validation(validation: Validation, tested_on: str = "held-out subjects") -> list[str]:
    def gap(value: float | None) -> str:
        return "undefined" if value is None else f"{value:.3f}"

    lines = [
        f"On {tested_on} ({validation.subjects:,} subjects, {validation.mated:,} mated and "
        f"{validation.non_mated:,} non-mated pairs):",
        f"  FNMR {percent(validation.observed_fnmr)} observed, {percent(validation.predicted_fnmr)} "
        "predicted",
        f"  FMR {percent(validation.observed_fmr)} observed, {percent(validation.predicted_fmr)} predicted",
        f"  ranking gap {gap(validation.ranking_gap)} (0 is the oracle, 1 is chance)",
        f"  calibration error {validation.calibration_error:.4f}",
        f"  outside the range {percent(validation.outside_range)}",
    ]
    if validation.logistic_calibration_error is not None:
        lines.append(
            f"  a logistic regression, for comparison: ranking gap {gap(validation.logistic_ranking_gap)}, "
            f"calibration error {validation.logistic_calibration_error:.4f}"
        )
    return lines
