"""A profile's level and slope, refitted to a small local sample and validated on it."""

from dataclasses import replace

import numpy as np

from qualipred.errors import InputError
from qualipred.evaluation.pools import range_pools
from qualipred.evaluation.validation import validate
from qualipred.performance.adjustment import Adjustment
from qualipred.performance.counts import subject_folds
from qualipred.performance.profile import Profile
from qualipred.performance.training import FOLDS, TrainingData, join_folds


def recalibrated(profile: Profile, data: TrainingData, sample: str) -> Profile:
    """Keep the thresholds and the shape of the surface, and refit its level and slope to ``data``.

    The validation is replaced by one on the local subjects, each predicted by an adjustment that did not see
    them.
    """
    original = replace(profile, adjustment=None)
    before = original.roc(data.quality)
    inside = ~before.outside_range[:, 0]
    if inside.mean() < 0.5:
        raise InputError(
            f"{1 - inside.mean():.0%} of the local probes are outside the profile's range, which "
            "recalibration cannot extend. Train a new profile on data that cover them."
        )
    data, before = data[inside], before[inside]
    data.check(profile.default_fmr)

    def adjusted(rows: np.ndarray) -> Profile:
        return replace(
            original,
            adjustment=Adjustment.fit([before.fnmr[rows], before.fmr[rows]], data.counts[rows], sample),
        )

    folds = subject_folds(data.counts.subjects, FOLDS, profile.seed)
    held_out = join_folds(
        [adjusted(folds != fold).roc(data.quality[folds == fold]) for fold in range(FOLDS)], folds
    )
    pools = range_pools("Predicted FNMR (%)", 100 * held_out.fnmr[:, profile.point()], 3)
    validation = validate(held_out, data.counts, data.points, profile.point(), pools)
    return replace(
        adjusted(folds >= 0), validation=replace(validation, outside_range=float(1 - inside.mean()))
    )
