"""Where a policy's limits on the rates fall among the qualities: on a heatmap, and along one feature."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array, logit
from qualipred.performance.limits import mended_values
from qualipred.performance.profile import RATE_COLUMNS, Prediction, Profile
from qualipred.performance.surface import Surface
from qualipred.screening.grades import grade_codes
from qualipred.screening.policy import Limit, Policy

_DRAWS, _FEWEST_FIT, _TAIL = 4000, 50, 0.02


def _grades(rates: Prediction, measures: Mapping[str, Array], policy: Policy) -> NDArray[np.int8]:
    columns = {**measures, **{name: getattr(rates, name).ravel() for name in RATE_COLUMNS}}
    return grade_codes(columns, ~rates.outside_range.ravel(), policy)


def surface_grades(
    grid: Surface, names: tuple[str, str], policy: Policy, measures: Mapping[str, Array]
) -> NDArray[np.int8]:
    """Each cell's grade, or -1 where it has no rate. ``measures`` are those of the cells' own faces."""
    moved = dict(zip(names, (values.ravel() for values in np.meshgrid(grid.x, grid.y)), strict=True))
    if "face_size_px" in moved and {"face_size_px", "eye_distance_px"} <= measures.keys():
        moved["eye_distance_px"] = (
            measures["eye_distance_px"] * moved["face_size_px"] / measures["face_size_px"]
        )
    grades = _grades(grid.prediction, {**measures, **moved}, policy).reshape(len(grid.y), len(grid.x))
    return np.where(grid.prediction.outside_range, np.int8(-1), grades)


def tolerances(profile: Profile, fmr: float | None, policy: Policy) -> dict[str, tuple[float, Limit | None]]:
    """For each feature, its best value, and the limit within which nearly all faces fit to submit lie.

    The faces are drawn from the calibration data's density. Where too few of them are fit, there is no limit.
    """
    faces, support = profile.support.sample(_DRAWS), profile.support
    rates = profile.predict(faces, fmr)
    fit = faces[_grades(rates, dict(zip(profile.feature_names, faces.T, strict=True)), policy) == 0]
    errors = logit(rates.fnmr) + logit(rates.fmr)
    rising = (faces - faces.mean(axis=0)).T @ errors > 0
    mended = mended_values(profile, fmr)
    bests = np.where(np.isnan(mended), np.where(rising, support.low, support.high), mended)
    found: dict[str, tuple[float, Limit | None]] = {}
    for column, (name, best) in enumerate(zip(profile.feature_names, bests.tolist(), strict=True)):
        limit = None
        if len(fit) >= _FEWEST_FIT:
            low, high = np.quantile(fit[:, column], [_TAIL, 1 - _TAIL])
            # There is no limit on the side where the best value is the last one.
            near = 0.1 * (support.high[column] - support.low[column])
            limit = Limit(
                low=min(low, best) if best - support.low[column] > near else None,
                high=max(high, best) if support.high[column] - best > near else None,
            )
        found[name] = best, limit
    return found
