"""From labelled images to a recognizer's validated profile."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from qualipred.errors import InputError
from qualipred.performance.profile import Profile
from qualipred.performance.training import TrainSettings
from qualipred.progress import Progress, silent
from qualipred.study.calibration import describe_data, fit, modelled_features
from qualipred.study.comparisons import (
    GROUP_SIZE,
    MOST_PAIRS,
    add_copies,
    compare,
    enrol,
    notes,
    probes_of,
    references_of,
    require_pairs,
)
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.opening import open_study
from qualipred.study.poor_references import with_reference_model
from qualipred.study.separation import poor_separation
from qualipred.study.thresholds import choose_thresholds
from qualipred.windows import real_path

DEGRADED_COPIES = 2


@dataclass(frozen=True)
class Calibration:
    profile: Profile
    samples: pd.DataFrame
    """Every image and degraded probe, with its status."""
    notes: list[str]
    summary: list[str]


def calibrate(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    training: TrainSettings | None = None,
    copies: int = DEGRADED_COPIES,
    feature_names: tuple[str, ...] = (),
    name: str = "",
    progress: Progress = silent,
) -> Calibration:
    """``copies`` degraded copies of each probe join the probes as they are."""
    settings = settings or StudySettings()
    training = training or TrainSettings(seed=settings.seed)
    labelled = read_labelled(data)
    with open_study(labelled, recognizer, settings, progress) as study:
        extractor, system = study.extractor, study.recognizer
        features = modelled_features(extractor, training.method, feature_names)
        samples = enrol(extractor, labelled, [system])
        require_pairs(samples)
        references = references_of(samples)
        group_size = min(GROUP_SIZE, MOST_PAIRS // (len(samples) * (1 + copies)))
        undegraded = compare(extractor, system, probes_of(samples), references, group_size)
        if problem := poor_separation(undegraded, extractor, system):
            raise InputError(f"{problem} No profile was made.")
        points, doubts = choose_thresholds(extractor, system, undegraded, training.fmr)
        comparisons = undegraded
        if copies:
            samples = add_copies(extractor, samples, cctv_alterations(copies), [system])
            comparisons = compare(extractor, system, probes_of(samples), references, group_size)
        words = describe_data(comparisons, real_path(data).name)
        profile = fit(
            extractor, comparisons, points, features, name or system.name, study.described, words, training
        )
        if copies:
            profile = with_reference_model(
                profile, extractor, system, pd.concat([references, comparisons.probes])
            )
    return Calibration(profile, samples, notes(samples) + doubts, study.summary)
