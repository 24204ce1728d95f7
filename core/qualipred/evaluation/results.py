"""Predictions set against the errors seen in a lab's tables, pool by pool."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.evaluation.lab_tables import Dataset
from qualipred.evaluation.pools import LEAST_POOL_SUBJECTS, agrees, range_pools
from qualipred.evaluation.tables import adaptive_table
from qualipred.evaluation.validation import describe_validation, validate
from qualipred.performance.counts import RATES, percent
from qualipred.performance.evidence import Pool, Validation
from qualipred.performance.profile import Prediction, Profile
from qualipred.tables.reading import listed

MAX_POOLS = 200
ALL_PROBES = "All probes"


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


def compare_with_errors(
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


def quality_pools(dataset: Dataset, columns: Sequence[str]) -> dict[str, NDArray[np.bool_]]:
    """Fixed by quality alone, before any error is looked at. The first holds every probe."""
    pools = {ALL_PROBES: np.ones(len(dataset.images), bool)}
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
