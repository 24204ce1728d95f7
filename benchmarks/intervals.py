"""A shipped profile on subjects that it never saw: python -m benchmarks.intervals [RECOGNIZER...]

For each recognizer: how its intervals hold in pools of quality, what the adaptive threshold does to each
pool's FMR, and what a model loses when pose and light have no sign.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.recovery import PAPER
from qualipred.evaluation.metrics import calibration_error
from qualipred.evaluation.pools import LEAST_POOL_SUBJECTS, agrees, compare_pools, range_pools
from qualipred.evaluation.reject import ranking_gap
from qualipred.evaluation.tables import adaptive_table
from qualipred.performance.profile import DEFAULT_PROFILE, Profile, Provenance, load_profile
from qualipred.performance.training import TrainingData, TrainSettings, fit_profile
from qualipred.quality.features import Feature
from qualipred.study.calibration import PAPER_FEATURES
from qualipred.study.comparisons import Comparisons
from training.profiles import study
from training.samples import open_extractor, open_recognizer


def feature_pools(profile: Profile, test: Comparisons) -> dict[str, NDArray[np.bool_]]:
    """The pools of ``qualipred evaluate``: each feature in fifths, fixed before any error is seen."""
    parts = (range_pools(name, test.probes[name].to_numpy(float), 5) for name in profile.feature_names)
    return {name: rows for part in parts for name, rows in part.items()}


def intervals(profile: Profile, test: Comparisons) -> dict[str, object]:
    quality, counts, point = test.probes[profile.feature_names], test.counts(profile.points), profile.point()
    pools = compare_pools(profile.roc(quality), counts, feature_pools(profile, test))
    pools = [pool for pool in pools if pool.subjects >= LEAST_POOL_SUBJECTS]
    predicted, errors = profile.predict(quality), counts.false_non_matches[:, point]
    return {
        "probes": len(counts),
        "subjects": len(np.unique(counts.subjects)),
        "pools": len(pools),
        "fnmr_agrees": sum(agrees(pool, point) for pool in pools),
        "fmr_agrees": sum(agrees(pool, point, "fmr") for pool in pools),
        "median_width": np.median([np.ptp(pool.predicted_fnmr[1:, point]) for pool in pools]),
        "gap": ranking_gap(predicted.fnmr + predicted.outside_range, errors),
        "gap_of_utility": ranking_gap(-quality["utility"], errors),
        "calibration_error": calibration_error(predicted.fnmr, errors),
        "outside_range": predicted.outside_range.mean(),
    }


def adaptive(profile: Profile, test: Comparisons) -> dict[str, object]:
    """The lowest and highest FMR among the pools, and the overall FNMR, under each kind of threshold."""
    pools = {"all": np.ones(len(test.probes), bool)} | feature_pools(profile, test)
    pairs = np.nonzero(test.compared)[0], test.scores[test.compared].astype(float), test.mated[test.compared]
    roc, counts = profile.roc(test.probes[profile.feature_names]), test.counts(profile.points)
    table = adaptive_table(roc, counts, profile.points, profile.point(), pairs, pools)
    figures: dict[str, object] = {}
    for kind in ("fixed", "adaptive"):
        percents = 100 * table[f"fmr_{kind}"]
        figures[f"fmr_percent_{kind}"] = f"{percents[0]:.3f} ({percents.min():.3f} to {percents.max():.3f})"
        figures[f"fnmr_{kind}"] = table[f"fnmr_{kind}"][0]
    return figures


def signs(profile: Profile, calibration: Comparisons, test: Comparisons) -> dict[str, object]:
    """Models of yaw and light azimuth alone, as they are and folded, on undegraded probes."""
    calibration, test = calibration[calibration.undegraded], test[test.undegraded]
    known, new = (part.probes[list(PAPER_FEATURES)].to_numpy(float) for part in (calibration, test))
    errors = test.counts(profile.points).false_non_matches[:, profile.point()]
    data = TrainingData(
        calibration.counts(profile.points), known, tuple(map(Feature, PAPER_FEATURES)), profile.points
    )
    figures: dict[str, object] = {
        "fnmr_left": errors[new[:, 0] < -15].mean(),
        "fnmr_right": errors[new[:, 0] > 15].mean(),
    }
    for kind, fold in (("signed", np.positive), ("unsigned", np.abs)):
        for settings in (TrainSettings(), PAPER):
            model = fit_profile(replace(data, quality=fold(known)), Provenance("", ""), settings)[0]
            figures[f"brier_{settings.method}_{kind}"] = np.mean((model.expected(fold(new)) - errors) ** 2)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[DEFAULT_PROFILE])
    with open_extractor() as extractor:
        for name in parser.parse_args().names:
            profile, recognizer = load_profile(name), open_recognizer(name)
            calibration, test = (study(extractor, recognizer, part) for part in ("calibration", "test"))
            subsets = {"all": test, "undegraded": test[test.undegraded], "degraded": test[~test.undegraded]}
            results = (
                {subset: intervals(profile, part) for subset, part in subsets.items()},
                {name: adaptive(profile, test)},
                {name: signs(profile, calibration, test)},
            )
            for rows in results:
                print(pd.DataFrame.from_dict(rows, orient="index").round(4).to_string(), flush=True)


if __name__ == "__main__":
    main()
