"""Where a policy's limits on the rates fall among the qualities: on a heatmap, and along one feature."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from qualipred.performance.arrays import Array
from qualipred.performance.limits import mended_values, with_summaries_following
from qualipred.performance.profile import RATE_COLUMNS, Prediction, Profile
from qualipred.performance.surface import Surface, calibrated_range
from qualipred.screening.grades import grade_codes
from qualipred.screening.policy import Limit, Policy

_STEPS = 161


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
    """For each feature, its best value, and the limit past which it keeps a good face from ``submit``.

    There is no limit where even an ideal face would not be fit to submit.
    """
    typical, mended = profile.support.typical[None], mended_values(profile, fmr)
    ideal = with_summaries_following(profile, typical, np.where(np.isnan(mended), typical, mended))
    found: dict[str, tuple[float, Limit | None]] = {}
    for column, name in enumerate(profile.feature_names):
        values = np.linspace(*calibrated_range(profile, name), _STEPS)
        faces = ideal.repeat(_STEPS, axis=0)
        faces[:, column] = values
        rates = profile.predict(with_summaries_following(profile, ideal, faces, held=[column]), fmr)
        start = np.abs(values - ideal[0, column]).argmin()
        best = (
            values[[0, -1]][(rates.fnmr * rates.fmr)[[0, -1]].argmin()]
            if np.isnan(mended[column])
            else mended[column]
        )
        # One fault in an otherwise ideal face is rare in calibration data, so the range is not tested.
        known = Prediction(**vars(rates) | {"outside_range": np.zeros(_STEPS, bool)})
        failing = np.flatnonzero(_grades(known, {name: values}, policy))
        below, above = failing[failing < start], failing[failing > start]
        limit = Limit(
            low=values[below[-1] + 1] if len(below) else None,
            high=values[above[0] - 1] if len(above) else None,
        )
        found[name] = float(best), None if start in failing else limit
    return found
