"""The four tables of Wang and Ji's slides, and the search for duplicates, on the test subjects.

Run ``python -m benchmarks.gallery [tuning] [eyes] [prediction] [duplicates]``.
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from qualipred.faces.alignment import LANDMARK_COLUMNS, similarity, transform
from qualipred.gallery.adjustment import adjust_eyes
from qualipred.gallery.identification import Identification
from qualipred.gallery.images import identify
from qualipred.gallery.intrinsic import intrinsic_performance
from qualipred.gallery.matches import predict_success
from qualipred.gallery.metric import log_f
from qualipred.gallery.predictor import PredictorSettings
from qualipred.gallery.trial import Trial
from qualipred.gallery.tuning import settings_to_try, tune
from qualipred.performance.profile import Profile, load_profile
from qualipred.study.comparisons import add_copies, enrol, probes_of, references_of, score_matrix
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor
from qualipred.study.references import landmarks_of
from training.samples import labelled, open_extractor, open_recognizer

_UNDEGRADED = ("ORL", "Yale B", "CFP frontal", "LFW")
_SMALL = "ORL, as its own gallery"
_ADJUSTED_PROBES = {"pca": 600, "mobilefacenet": 200}
_EYE_ERROR = 0.06
"""Of the eye distance, along each axis: an eye finder of the slides' time."""
_PREDICTED = (
    ("pca", "CFP frontal"),
    ("pca", "LFW"),
    ("isv", "CFP frontal"),
    ("isv", "LFW"),
    ("dlib", "Degraded"),
    ("mobilefacenet", "Degraded"),
)
_SPLITS = 5


@cache
def query_sets(extractor: Extractor) -> dict[str, pd.DataFrame]:
    """One gallery of all the test subjects, with each set of queries in turn."""
    samples = add_copies(extractor, enrol(extractor, labelled("test")), cctv_alterations(1))
    plain = samples["alteration"] == ""
    chosen = {
        "ORL": plain & (samples["set"] == "orl"),
        "Yale B": plain & samples["set"].isin(["yaleb", "yaleb-full"]),
        "CFP frontal": plain & (samples["true_view"] == "frontal"),
        "LFW": plain & (samples["set"] == "lfw"),
        "Degraded": ~plain & samples["set"].isin(["lfw", "cfp"]),
    }
    sets = {name: samples[samples["reference"] | rows] for name, rows in chosen.items()}
    return sets | {_SMALL: samples[chosen["ORL"]]}


def tuning(extractor: Extractor) -> pd.DataFrame:
    """The accuracy of the PCA setting that the gallery chose, among those of all the settings."""
    tried, rows = settings_to_try("pca", extractor.settings), []
    for name in _UNDEGRADED:
        samples = query_sets(extractor)[name]
        result = tune(extractor, "pca", samples, tried)
        accuracy = result.table["accuracy"]
        rows.append(
            {
                "queries": name,
                "n": len(probes_of(samples)),
                "chosen": ", ".join(result.chosen.values()),
                "accuracy": accuracy.iloc[0],
                "lowest": accuracy.min(),
                "highest": accuracy.max(),
                "rank correlation with f": accuracy.corr(result.table["mean_log_f"], "spearman"),
            }
        )
    return pd.DataFrame(rows)


def _with_eye_errors(probes: pd.DataFrame) -> pd.DataFrame:
    rng, moved = np.random.default_rng(0), []
    for landmarks, distance in zip(landmarks_of(probes), probes["eye_distance_px"], strict=True):
        eyes = landmarks[:2] + rng.normal(0, _EYE_ERROR * distance, (2, 2))
        moved.append(transform(landmarks, similarity(landmarks[:2], eyes)).ravel())
    return probes.assign(**dict(zip(LANDMARK_COLUMNS, np.transpose(moved), strict=True)))


def eyes(extractor: Extractor) -> pd.DataFrame:
    rows = []
    for system, name in [*(("pca", name) for name in (*_UNDEGRADED, _SMALL)), ("mobilefacenet", "Degraded")]:
        samples, recognizer = query_sets(extractor)[name], open_recognizer(system)
        probes = probes_of(samples).sample(frac=1, random_state=0).head(_ADJUSTED_PROBES[system])
        entries = references_of(samples)
        starts = {"our landmarks": probes} | (
            {"misplaced": _with_eye_errors(probes)} if system == "pca" else {}
        )
        for start, faces in starts.items():
            result = adjust_eyes(
                extractor, recognizer, faces, entries, extractor.templates(entries, recognizer)
            )
            plain, adjusted = result.summary(0.001).itertuples()
            rows.append(
                {
                    "recognizer": system,
                    "queries": name,
                    "n": len(faces),
                    "start": start,
                    "accuracy": plain.accuracy,
                    "adjusted": adjusted.accuracy,
                    "FMR % if the threshold stays": 100 * adjusted.fmr_at_plain_threshold,
                    "FNMR": plain.fnmr,
                    "FNMR adjusted": adjusted.fnmr,
                }
            )
    return pd.DataFrame(rows)


def _mean(trials: list[Trial], figure: str) -> float:
    return float(np.mean([getattr(trial, figure) for trial in trials]))


def _trials(found: Identification, profile: Profile | None, share: float) -> list[Trial]:
    splits = (PredictorSettings(train_share=share, seed=seed) for seed in range(_SPLITS))
    return [predict_success(found, profile, settings).trial for settings in splits]


def prediction(extractor: Extractor) -> pd.DataFrame:
    """Means over random splits of the subjects."""
    rows = []
    for recognizer, name in _PREDICTED:
        found = identify(extractor, open_recognizer(recognizer), query_sets(extractor)[name])
        profile = load_profile(recognizer)
        trials = {share: _trials(found, None, share) for share in (0.2, 0.4, 0.6)}
        combined = _trials(found, profile, 0.4)
        summary = (
            pd.concat([trial.summary() for trial in trials[0.4]]).groupby("preserved", sort=False).mean()
        )
        success = combined[0].ranks == 1
        rows.append(
            {"recognizer": recognizer, "queries": name, "n": len(success)}
            | {f"P={share:g}": value for share, value in summary["accuracy"].items()}
            | {"kept at 0.9": summary["successes_kept"].iloc[1]}
            | {f"error {share}": _mean(each, "error") for share, each in trials.items()}
            | {
                "AUC": _mean(trials[0.4], "auc"),
                "with quality": _mean(combined, "auc"),
                "f alone": roc_auc_score(success, log_f(found.actual)),
                "quality alone": roc_auc_score(
                    success, -profile.expected(found.queries[profile.feature_names])
                ),
            }
        )
    return pd.DataFrame(rows)


def duplicates(extractor: Extractor) -> pd.DataFrame:
    """Enrol 40 of LFW's test subjects a second time, from another photo."""
    images = labelled("test")
    samples = enrol(extractor, images[images["set"] == "lfw"])
    again = probes_of(samples).drop_duplicates("subject").sample(40, random_state=0)
    entries, rows = pd.concat([references_of(samples), again]), []
    for name in ("mobilefacenet", "dlib", "isv"):
        pairs = intrinsic_performance(
            score_matrix(extractor, open_recognizer(name), entries, entries)
        ).duplicates
        first, second = entries["subject"].to_numpy()[pairs.T]
        rows.append((name, len(entries), len(again), (first == second).sum(), (first != second).sum()))
    return pd.DataFrame(rows, columns=["recognizer", "entries", "duplicates", "found", "false alarms"])


TABLES = {table.__name__: table for table in (tuning, eyes, prediction, duplicates)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    with open_extractor() as extractor:
        for title in parser.parse_args().tables:
            print(title, TABLES[title](extractor).round(3).to_string(index=False), "", sep="\n", flush=True)
