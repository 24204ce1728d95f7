"""Each query's first match, and whether the online predictor trusts it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.identification import Identification
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.gallery.predictor import PredictorSettings, rank_differences, with_quality
from qualipred.gallery.trial import Trial, run_trial
from qualipred.performance.profile import Profile


def first_matches(identification: Identification) -> pd.DataFrame:
    """Each query's first match, its score, log f and, if the subject is enrolled, that entry's rank."""
    actual, mates = identification.actual, identification.mates
    if not len(actual):
        raise InputError("There are no queries. Give a subject a second image, or add --queries.")
    best = identification.entries.iloc[actual.argmax(1)]
    return identification.queries[["image", "subject"]].assign(
        best_match=best["image"].to_numpy(),
        best_subject=best["subject"].to_numpy(),
        score=identification.sign * actual.max(1),
        log_f=log_f(actual),
        rank=pd.arrays.IntegerArray(mate_ranks(actual, mates), mates < 0),
    )


@dataclass(frozen=True)
class SuccessPrediction:
    trial: Trial
    """The trial on the queries whose subject is in the gallery."""
    queries: pd.DataFrame
    """``first_matches``, with each query's part (training or test), confidence, and whether it is kept."""


def predict_success(
    identification: Identification, profile: Profile | None = None, settings: PredictorSettings | None = None
) -> SuccessPrediction:
    """Train the online predictor and apply it to every query. A profile adds its FNMR as a feature."""
    settings = settings or PredictorSettings()
    queries, mates = identification.queries, identification.mates
    known = mates >= 0
    if not known.any():
        raise InputError("The predictor needs queries whose subject is in the gallery, and there are none.")
    features = rank_differences(identification.actual, identification.perfect, settings.k, settings.m)
    if profile:
        profile.check_assessor(identification.assessor_identity)
        if lacking := [name for name in profile.feature_names if name not in queries]:
            raise InputError(f"The profile '{profile.name}' needs '{lacking[0]}', which these queries lack.")
        features = with_quality(features, profile.expected(queries[profile.feature_names].to_numpy(float)))
    table = first_matches(identification)
    ranks = table["rank"][known].to_numpy(int)
    trial = run_trial(features[known], ranks, mates[known], settings.train_share, settings.seed)
    confidence, part = trial.predictor.confidence(features), np.full(len(queries), "", object)
    part[known] = np.where(trial.tested, "test", "training")
    kept = confidence >= trial.predictor.threshold(settings.preserved)
    return SuccessPrediction(trial, table.assign(part=part, confidence=confidence, kept=kept))
