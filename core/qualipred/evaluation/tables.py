"""An evaluation's results as tables."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.evaluation.pools import agrees, observed_rate
from qualipred.performance.adaptive import thresholds_from_roc
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES, Counts, OperatingPoints
from qualipred.performance.em import Selection
from qualipred.performance.evidence import Validation
from qualipred.performance.profile import Prediction


def rate_table(counts: Counts, points: OperatingPoints) -> pd.DataFrame:
    """The observed ROC: a row for each operating point, with both rates and their intervals."""
    rates = {
        rate + end: values
        for rate in RATES
        for end, values in zip(("", "_low", "_high"), observed_rate(counts, rate), strict=True)
    }
    return pd.DataFrame({"nominal_fmr": points.fmrs, "threshold": points.thresholds, **rates})


def summary_table(validation: Validation) -> pd.DataFrame:
    values = {field.name: getattr(validation, field.name) for field in fields(validation)}
    figures = {name: value for name, value in values.items() if isinstance(value, int | float)}
    for rate, curve in zip(RATES, (validation.fnmr_reject, validation.fmr_reject), strict=True):
        figures |= {
            f"{rate}_partial_area": curve.partial_area,
            f"{rate}_ranking_gap": np.nan if curve.gap is None else curve.gap,
        }
    return pd.DataFrame([figures])


def pool_table(validation: Validation, points: OperatingPoints) -> pd.DataFrame:
    """True against predicted ROC: a row for each pool and operating point."""
    rows = []
    for pool in validation.pools:
        for point, (fmr, threshold) in enumerate(zip(points.fmrs, points.thresholds, strict=True)):
            row = {
                "pool": pool.name,
                "probes": pool.probes,
                "subjects": pool.subjects,
                "nominal_fmr": fmr,
                "threshold": threshold,
            }
            for rate in RATES:
                for name in (f"observed_{rate}", f"predicted_{rate}"):
                    row |= zip(
                        (name, f"{name}_low", f"{name}_high"), getattr(pool, name)[:, point], strict=True
                    )
                row[f"{rate}_agrees"] = agrees(pool, point, rate)
            rows.append(row)
    return pd.DataFrame(rows)


def reject_table(validation: Validation) -> pd.DataFrame:
    fnmr, fmr = validation.fnmr_reject, validation.fmr_reject
    return pd.DataFrame(
        {
            "discarded": fnmr.discarded,
            "fnmr": fnmr.error,
            "fnmr_oracle": fnmr.oracle,
            "fmr": fmr.error,
            "fmr_oracle": fmr.oracle,
        }
    )


def reliability_table(validation: Validation) -> pd.DataFrame:
    return pd.DataFrame(vars(validation.reliability))


def selection_table(selection: Selection) -> pd.DataFrame:
    """A row for each number of components and a column for each form."""
    return pd.DataFrame(
        {"components": selection.components, **dict(zip(selection.forms, selection.scores, strict=True))}
    )


def adaptive_table(
    prediction: Prediction,
    counts: Counts,
    points: OperatingPoints,
    point: int,
    comparisons: tuple[NDArray[np.integer], Array, NDArray[np.bool_]],
    pools: Mapping[str, NDArray[np.bool_]],
) -> pd.DataFrame:
    """Each pool's observed rates under the fixed threshold and under each probe's own.

    ``comparisons`` holds each one's probe, its similarity, and whether it is mated.
    """
    probe, similarity, mated = comparisons
    thresholds = points.sign * thresholds_from_roc(prediction, points, points.fmrs[point]).threshold
    matched = similarity >= thresholds[probe]
    adapted = {"fnmr": mated & ~matched, "fmr": ~mated & matched}
    columns: dict[str, list] = {"pool": list(pools)}
    for rate in reversed(RATES):
        fixed, trials = counts.of(rate)
        own = np.bincount(probe[adapted[rate]], minlength=len(counts))
        for name, errors in (("fixed", fixed[:, point]), ("adaptive", own)):
            columns[f"{rate}_{name}"] = [
                errors[rows].sum() / total if (total := trials[rows].sum()) else np.nan
                for rows in pools.values()
            ]
    return pd.DataFrame(columns)
