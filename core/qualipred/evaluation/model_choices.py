"""What a user chooses to model, turned into the features and operating points of a lab's tables."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qualipred.errors import InputError
from qualipred.evaluation.lab_tables import Dataset, LabTables, join_tables
from qualipred.performance.counts import (
    STANDARD_FMRS,
    OperatingPoints,
    operating_points,
    percent,
    too_few_pairs,
)
from qualipred.performance.feature_source import FeatureSource, with_true_angles
from qualipred.performance.profile import Provenance
from qualipred.performance.training import TrainSettings
from qualipred.progress import Progress, silent
from qualipred.quality.features import Feature
from qualipred.quality.imported import QualityTable
from qualipred.quality.joining import join_pictures
from qualipred.quality.unbiased import UnbiasedAssessor
from qualipred.tables.identifiers import numbers_subjects
from qualipred.tables.scores import Scores, read_scores

_PAPER_FEATURES = ("yaw", "light_azimuth")
_PAPER_OFIQ_FEATURES = ("HeadPoseYaw", "IlluminationUniformity")


@dataclass(frozen=True)
class ModelChoices:
    """What to model, beyond the method's own settings."""

    settings: TrainSettings = field(default_factory=TrainSettings)
    features: tuple[str, ...] = ()
    reference: bool = False
    regions_by: tuple[str, ...] = ()
    """Columns of labels, for the paper's regions by label."""
    true_angles: tuple[str, ...] = ()
    """Columns for the unbiased assessor."""
    thresholds: tuple[tuple[float | None, float], ...] = ()
    """The vendor's: each a nominal FMR, or None to measure it, and a threshold."""
    thresholds_from: Path | None = None
    """Other scores to set the thresholds on, such as those of undegraded pictures."""
    besides: tuple[str, ...] = ()
    """Columns that are labels, and so not features unless named in ``features``."""
    nearest_fmr: bool = False
    """If the vendor has no threshold at the FMR of the settings, take the nearest."""


def provenance(dataset: Dataset, name: str = "", recognizer: str = "", calibration: str = "") -> Provenance:
    table, scores = dataset.table, dataset.scores.path
    subjects = len(np.unique(dataset.data.counts.subjects))
    return Provenance(
        name or scores.stem,
        recognizer or name or scores.stem,
        calibration or f"the scores of {subjects:,} subjects in {scores.name}",
        "builtin" if table.builtin else "OFIQ" if table.ofiq else "imported",
        table.assessor_identity,
    )


def prepare_training(
    tables: LabTables, choices: ModelChoices, progress: Progress = silent
) -> tuple[Dataset, FeatureSource, TrainSettings]:
    settings = choices.settings
    if choices.regions_by and settings.method != "paper":
        raise InputError("Regions by label belong to the paper's method. Add --method paper.")
    scores, table = tables.read(progress)
    source, notes = _choose_source(table, scores, choices)
    points = _choose_points(scores, tables, choices)
    if choices.nearest_fmr:
        settings = replace(settings, fmr=min(points.fmrs, key=lambda fmr: abs(math.log(fmr / settings.fmr))))
    expected = settings.fmr * np.count_nonzero(~scores.mated)
    if expected < 30:
        notes.append(
            f"There are few non-mated pairs for an FMR of {percent(settings.fmr)}: they should give about "
            f"{expected:.2g} false matches, and it takes 30 to measure that rate to within a third."
        )
    if not choices.thresholds and points.fmrs[0] > STANDARD_FMRS[0]:
        notes.append(
            f"There are too few non-mated pairs for operating points below FMR {percent(points.fmrs[0])}."
        )
    dataset = join_tables(scores, table, source, points)
    dataset = replace(dataset, notes=notes + dataset.notes)
    if choices.regions_by:
        dataset = replace(dataset, data=replace(dataset.data, labels=dataset.labels(choices.regions_by)))
    return dataset.with_histograms() if settings.measures else dataset, source, settings


def _choose_source(
    table: QualityTable, scores: Scores, choices: ModelChoices
) -> tuple[FeatureSource, list[str]]:
    names, notes = choices.features, []
    if (
        not names
        and (table.builtin or table.ofiq)
        and (choices.settings.method == "paper" or choices.true_angles)
    ):
        names = _PAPER_FEATURES if table.builtin else _PAPER_OFIQ_FEATURES
        notes.append(f"As in the paper, the features are pose and light: {', '.join(names)}.")
    besides = [*choices.besides, *choices.regions_by, *choices.true_angles]
    features, skipped = table.choose_features(names, besides)
    if not (names or table.builtin or table.ofiq) and (people := _subject_numbers(table, scores, features)):
        features, skipped = table.choose_features(names, besides + people)
        skipped += [f"The column '{name}' numbers the subjects, so it is not used." for name in people]
    unbiased = None
    if choices.true_angles:
        measured = [feature.name for feature in features]
        unbiased = UnbiasedAssessor.fit(
            measured, choices.true_angles, with_true_angles(table, measured, choices.true_angles)
        )
    return FeatureSource(tuple(features), choices.reference, unbiased), notes + skipped


def _subject_numbers(table: QualityTable, scores: Scores, features: list[Feature]) -> list[str]:
    names = [feature.name for feature in features if not (table.values([feature.name]) % 1 > 0).any()]
    if not names:
        return []
    values = join_pictures(table, scores.probes.tolist(), scores.probe_frames, "probes").take(
        table.values(names)
    )
    return [
        name
        for name, each in zip(names, values.T, strict=True)
        if numbers_subjects(each, scores.probe_subjects)
    ]


def _choose_points(scores: Scores, tables: LabTables, choices: ModelChoices) -> OperatingPoints:
    if choices.thresholds and choices.thresholds_from:
        raise InputError("Give the thresholds, or the scores to set them on, and not both.")
    if choices.thresholds_from:
        scores = read_scores(
            choices.thresholds_from, replace(tables.score_options, distances=scores.distances)
        )
        scores.check_for_rates()
    non_mated = scores.score[~scores.mated]
    if not choices.thresholds:
        if len(non_mated) * choices.settings.fmr < 1 - 1e-9:
            raise InputError(f"{scores.path}: {too_few_pairs(len(non_mated), choices.settings.fmr)}")
        return operating_points(non_mated, (*STANDARD_FMRS, choices.settings.fmr), scores.distances)
    labelled: dict[float, float] = {}
    for nominal, threshold in choices.thresholds:
        if not np.nanmin(scores.score) <= threshold <= np.nanmax(scores.score):
            raise InputError(
                f"The threshold {threshold:g} is outside the scores of {scores.path}, "
                f"which run from {np.nanmin(scores.score):g} to {np.nanmax(scores.score):g}."
            )
        matches = np.count_nonzero(non_mated <= threshold if scores.distances else non_mated >= threshold)
        fmr = nominal or float(f"{max(float(matches), 0.5) / len(non_mated):.3g}")
        if labelled.setdefault(fmr, threshold) != threshold:
            raise InputError(
                f"Two thresholds have the FMR {fmr:g}. Give each as FMR=THRESHOLD, with its own FMR."
            )
    return OperatingPoints(
        tuple(sorted(labelled)), tuple(labelled[fmr] for fmr in sorted(labelled)), scores.distances
    )
