"""Tables of what was predicted for each probe and what happened, and the figures drawn from them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.evaluation.metrics import calibration_error
from qualipred.evaluation.reject import ranking_gap
from qualipred.performance.profile import Profile
from qualipred.study.comparisons import Comparisons

RESAMPLES = 200
GOOD_FNMR = 0.1


def with_predictions(probes: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """``ours`` is the order of a ranking, in which the faces outside the range come last."""
    prediction = profile.predict(probes[profile.feature_names].to_numpy(float))
    return probes.assign(
        predicted=prediction.fnmr,
        outside=prediction.outside_range,
        ours=prediction.fnmr + prediction.outside_range,
    )


def outcomes(comparisons: Comparisons, profile: Profile) -> pd.DataFrame:
    """The probes, with whether each was missed and what was predicted."""
    counts = comparisons.counts(profile.points)
    missed = counts.false_non_matches[:, profile.point()] / counts.mated
    return with_predictions(comparisons.probes, profile).assign(missed=missed)


def resamples(table: pd.DataFrame) -> list[NDArray]:
    """Row positions of bootstrap samples by subject."""
    rng, groups = np.random.default_rng(0), list(table.groupby("subject").indices.values())
    return [
        np.concatenate([groups[at] for at in rng.integers(len(groups), size=len(groups))])
        for _ in range(RESAMPLES)
    ]


def interval(value: float, drawn: NDArray) -> str:
    return "{:.3f} ({:.3f}–{:.3f})".format(value, *np.nanpercentile(drawn, [2.5, 97.5]))


def ranking(table: pd.DataFrame) -> dict[str, str]:
    missed, draws = table["missed"].to_numpy(), [np.arange(len(table)), *resamples(table)]
    ours, peer = (
        np.array([ranking_gap(badness[rows], missed[rows]) for rows in draws])
        for badness in (table["ours"].to_numpy(), table["lightqnet"].to_numpy())
    )
    ratio = ours / np.where(peer > 0, peer, np.nan)
    return {
        "probes, subjects": f"{len(table)}, {table['subject'].nunique()}",
        "FNMR seen, predicted": f"{missed.mean():.3f}, {table['predicted'].mean():.3f}",
        "calibration error": f"{calibration_error(table['predicted'], missed):.3f}",
        "outside": f"{table['outside'].mean():.3f}",
        "gap ours, LightQNet": f"{ours[0]:.3f}, {peer[0]:.3f}",
        "gap ratio": interval(ratio[0], ratio[1:]) if np.isfinite(ratio[0]) else "",
    }


def good_faces(table: pd.DataFrame) -> dict[str, str]:
    """The faces that get used: those within the range that are rated under 10%."""
    good = table[table["ours"] < GOOD_FNMR]
    seen, predicted = good[["missed", "predicted"]].mean()
    return {"good: count, seen, predicted": f"{len(good)}, {seen:.3f}, {predicted:.3f}"}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)
