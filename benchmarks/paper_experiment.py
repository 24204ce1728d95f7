"""The experiment of Dutta et al., section 4, for every recognizer, and then their fusion.

Run ``python -m benchmarks.paper_experiment FOLDER [RECOGNIZER...]``. Each recognizer gets a subfolder with
its heatmaps, its true and predicted ROC for each pool of pose and light, and its reject curves.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.evaluation.files import write_evaluation
from qualipred.evaluation.lab_tables import LabTables
from qualipred.evaluation.metrics import eer, fnmr_at
from qualipred.evaluation.model_choices import ModelChoices
from qualipred.evaluation.pools import agrees
from qualipred.performance.fusion import fuse, normalised_scores
from qualipred.performance.profile import load_profile
from qualipred.performance.training import TrainSettings
from qualipred.study.calibration import PAPER_FEATURES
from qualipred.study.comparisons import add_copies, compare, enrol, probes_of, references_of
from qualipred.study.degradation.geometry import head_region
from qualipred.study.degradation.scene import relight
from qualipred.study.degraded_copies import Alteration, cctv_alterations
from qualipred.study.extraction import Extractor
from qualipred.study.thresholds import set_thresholds
from qualipred.tables.writing import write_table
from qualipred.workflows.evaluate import cross_validate_tables
from training.samples import CLASSICAL, RECOGNIZERS, labelled, open_extractor, open_recognizer

LAMPS = (-60, -30, 30, 60)
STRICT = ("mobilefacenet", "dlib", "clda")
"""These run at FMR 0.1%, as the paper's commercial systems and cLDA do, and the rest at 1%."""
_FIGURES = (
    "fmr",
    "probes",
    "subjects",
    "observed_fnmr",
    "predicted_fnmr",
    "ranking_gap",
    "calibration_error",
)
POOLS = ("pose", "lamp")
TRUE_ANGLES = ("true_yaw", "true_light_azimuth")


def _lit_from(azimuth: float, image: NDArray, landmarks: NDArray, rng: Generator) -> tuple[NDArray, NDArray]:
    image, landmarks = head_region(image, landmarks)
    lit = relight(image.astype(np.float32), landmarks, azimuth, 0, 0.1)
    return lit.clip(0, 255).astype(np.uint8), landmarks


def pose_and_light(extractor: Extractor, names: list[str]) -> pd.DataFrame:
    """Posed faces as they are and relit from four sides, and Yale B's frontal faces under real lamps."""
    images = pd.concat([labelled("calibration"), labelled("test")])
    posed = images["yaw"].notna() & (images["pitch"].fillna(0) == 0)
    lit = (images["light_azimuth"].abs() <= 70) & (images["light_elevation"].abs() <= 20)
    recognizers = list(map(open_recognizer, names))
    samples = enrol(extractor, images[posed | lit], recognizers)
    lamps = {Alteration(f"lamp{azimuth:+}", partial(_lit_from, azimuth)): azimuth for azimuth in LAMPS}
    relit = extractor.copies(probes_of(samples).dropna(subset="true_yaw"), list(lamps), recognizers)
    relit["true_light_azimuth"] = relit["alteration"].map(
        {lamp.name: azimuth for lamp, azimuth in lamps.items()}
    )
    samples = pd.concat([samples, relit], ignore_index=True).fillna(dict.fromkeys(TRUE_ANGLES, 0))
    return samples.assign(
        pose=45 * np.round(samples["true_yaw"] / 45).astype(int),
        lamp=30 * np.round(samples["true_light_azimuth"] / 30).astype(int),
    )


def experiment(extractor: Extractor, name: str, samples: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """The paper's two models, cross-validated by subject, at thresholds set on frontal pose and light."""
    probes = probes_of(samples)
    comparisons = compare(extractor, open_recognizer(name), probes, references_of(samples))
    points = set_thresholds(comparisons[((probes["pose"] == 0) & (probes["lamp"] == 0)).to_numpy()])
    (folder / name).mkdir(parents=True, exist_ok=True)
    tables = LabTables(folder / name / f"{name}.csv", folder / name / "quality.csv")
    write_table(comparisons.table(), tables.scores)
    write_table(probes[["image", *PAPER_FEATURES, *POOLS, *TRUE_ANGLES]], tables.quality)
    settings = TrainSettings("paper", 0.001 if name in STRICT else 0.01, forms=("VVV",), components=(9,))
    measured = ModelChoices(
        settings, PAPER_FEATURES, thresholds=tuple(zip(points.fmrs, points.thresholds, strict=True))
    )
    # The paper has a component for each of its 25 pools. Where one of those collapses, fewer serve.
    by_pool = replace(settings, forms=("VVI",), components=(15, 20, 25))
    unbiased = replace(measured, settings=by_pool, regions_by=POOLS, true_angles=TRUE_ANGLES)
    rows = []
    for assessor, choices in {"measured": measured, "unbiased": unbiased}.items():
        evaluation = cross_validate_tables(tables, choices, POOLS)
        write_evaluation(evaluation, folder / name / assessor)
        pools = evaluation.judged_pools()
        rows.append(
            {"recognizer": name, "assessor": assessor}
            | {figure: getattr(evaluation.validation, figure) for figure in _FIGURES}
            | {"pools_agreeing": f"{sum(agrees(pool, evaluation.point) for pool in pools)} of {len(pools)}"}
        )
    return pd.DataFrame(rows)


def fusion(extractor: Extractor, names: list[str]) -> pd.DataFrame:
    """The shipped profiles weigh their recognizers on the test part, as it is and degraded."""
    samples = add_copies(extractor, enrol(extractor, labelled("test")), cctv_alterations(1))
    probes, references = probes_of(samples), references_of(samples)
    compared = {name: compare(extractor, open_recognizer(name), probes, references) for name in names}
    layout = compared[names[0]]
    mated, non_mated = layout.mated, layout.compared & ~layout.mated
    teams = {
        "all": names,
        "networks": [name for name in names if name not in CLASSICAL],
        "classical": [name for name in names if name in CLASSICAL],
    }
    rows = []
    for team, members in teams.items():
        if len(members) < 2:
            continue
        profiles, scores = list(map(load_profile, members)), [compared[name].scores for name in members]
        best = min(
            members,
            key=lambda name: fnmr_at(compared[name].scores[mated], compared[name].scores[non_mated], 0.01),
        )
        methods = {
            f"best single ({best})": compared[best].scores,
            "plain sum": np.sum(
                [normalised_scores(p.points, s) for p, s in zip(profiles, scores, strict=True)], 0
            ),
            "by predicted performance": fuse(
                profiles, [probes[p.feature_names] for p in profiles], scores
            ).scores,
        }
        for method, fused in methods.items():
            pair = fused[mated], fused[non_mated]
            rows.append((team, method, eer(*pair), fnmr_at(*pair, 0.01), fnmr_at(*pair, 0.001)))
    return pd.DataFrame(rows, columns=["recognizers", "method", "eer", "fnmr_at_0.01", "fnmr_at_0.001"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(RECOGNIZERS))
    arguments = parser.parse_args()
    with open_extractor() as extractor:
        samples = pose_and_light(extractor, arguments.names)
        results = {
            "summary": pd.concat(
                experiment(extractor, name, samples, arguments.folder) for name in arguments.names
            ),
            "fusion": fusion(extractor, arguments.names),
        }
    for title, table in results.items():
        write_table(table, arguments.folder / f"{title}.csv")
        print(table.round(3).to_string(index=False), end="\n\n")
