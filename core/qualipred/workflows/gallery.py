"""Wang and Ji's analysis of a gallery: its intrinsic performance, tuning, and the online predictor."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.identification import Identification, check_size, from_scores
from qualipred.gallery.intrinsic import intrinsic_performance
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.gallery.predictor import rank_differences, with_quality
from qualipred.gallery.trial import Trial, run_trial
from qualipred.media.sources import find_sources
from qualipred.performance.profile import Profile
from qualipred.progress import Progress, silent
from qualipred.recognizers.recognizer import Recognizer
from qualipred.tables.scores import ScoreOptions, read_scores
from qualipred.workflows.examiner import Examiner, StudySettings
from qualipred.workflows.labelled import read_labelled
from qualipred.workflows.references import choose_references
from qualipred.workflows.study import add_views, enrol, notes, probes_of, references_of, score_matrix
from qualipred.workflows.views import cctv_views

MOST_SETTINGS = 200


def identify(examiner: Examiner, recognizer: Recognizer, samples: pd.DataFrame) -> Identification:
    """The references are the gallery, and the probes are its queries."""
    entries, queries = references_of(samples), probes_of(samples)
    check_size(len(entries), len(queries))
    perfect, actual = (score_matrix(examiner, recognizer, rows, entries) for rows in (entries, queries))
    if not (np.isfinite(perfect).all() and np.isfinite(actual).all()):
        raise InputError(f"{recognizer.name} failed on some comparisons, and the analysis needs them all.")
    return Identification(
        entries, perfect, queries, actual, notes(samples), samples, examiner.assessor.identity
    )


def read_gallery(data: Path) -> pd.DataFrame:
    labelled = read_labelled(data, loose_files=True)
    check_size(labelled["subject"].nunique(), len(labelled))
    return labelled


def identify_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    copies: int = 0,
    unknown: Sequence[Path] = (),
    progress: Progress = silent,
) -> Identification:
    """Enrol one image of each subject. The others are queries, as are the images of ``unknown`` people."""
    settings = settings or StudySettings()
    labelled, system = read_gallery(data), settings.recognizer(recognizer)
    with Examiner(settings, progress) as examiner:
        samples = add_views(examiner, enrol(examiner, labelled, [system]), cctv_views(copies), [system])
        if unknown:
            paths = list(dict.fromkeys(str(source.path) for source in find_sources(unknown)))
            if not paths:
                raise InputError(f"{unknown[0]} holds no images.")
            strangers = pd.DataFrame({"path": paths, "subject": "", "reference": False})
            samples = pd.concat([samples, examiner.originals(strangers, [system])], ignore_index=True)
        return identify(examiner, system, samples)


def gallery_of_images(
    data: Path, recognizer: str | Path, settings: StudySettings | None = None, progress: Progress = silent
) -> Identification:
    """The gallery alone. A file enrolled under two names stays, since finding it is the point."""
    settings = settings or StudySettings()
    labelled, system = read_gallery(data), settings.recognizer(recognizer)
    with Examiner(settings, progress) as examiner:
        samples = examiner.originals(
            labelled.assign(subject=labelled["subject"].mask(labelled["subject"] == "", labelled["path"]))
        )
        samples = choose_references(samples, examiner.assessor.features)
        return identify(examiner, system, samples.drop(probes_of(samples).index))


def identify_scores(path: Path, options: ScoreOptions | None = None) -> Identification:
    return from_scores(read_scores(path, replace(options or ScoreOptions(), keep_self=True, uncut=True)))


@dataclass(frozen=True)
class GalleryCheck:
    mean_log_f: float
    entries: pd.DataFrame
    """Weakest first: image, subject, log_f, nearest, and likely_duplicate_of."""
    duplicates: pd.DataFrame
    """Likeliest first: first, second, score, and z, its robust deviations above their other scores."""


def check_gallery(identification: Identification) -> GalleryCheck:
    result = intrinsic_performance(identification.perfect)
    names = identification.entries["image"].to_numpy()
    first, second = result.duplicates.T
    twin = np.full(len(names), "", object)
    twin[result.duplicates[::-1].ravel()] = names[result.duplicates[::-1, ::-1].ravel()]
    entries = identification.entries[["image", "subject"]].assign(
        log_f=result.log_f, nearest=names[result.nearest], likely_duplicate_of=twin
    )
    duplicates = pd.DataFrame(
        {
            "first": names[first],
            "second": names[second],
            "score": identification.perfect[first, second],
            "z": result.duplicate_z,
        }
    )
    return GalleryCheck(result.mean_log_f, entries.sort_values("log_f", kind="stable"), duplicates)


def settings_to_try(
    recognizer: str | Path, settings: StudySettings, choices: Mapping[str, Sequence[str]] | None = None
) -> list[dict[str, str]]:
    """Every combination of ``choices``, or of those that the recognizer itself suggests."""
    if not choices:
        suggested = getattr(settings.recognizer(recognizer), "tunable", {})
        choices = {name: values for name, values in suggested.items() if name not in settings.options}
    if not choices or not all(choices.values()):
        raise InputError(f"Say which options of {recognizer} to try, as in --vary NAME=VALUE,VALUE.")
    if np.prod([float(len(values)) for values in choices.values()]) > MOST_SETTINGS:
        raise InputError(f"That makes more than {MOST_SETTINGS} settings. Try fewer values.")
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def tune(
    examiner: Examiner, recognizer: str | Path, samples: pd.DataFrame, tried: list[dict[str, str]]
) -> pd.DataFrame:
    """Each setting, best first by the gallery alone, beside its accuracy on the probes if there are any."""
    systems = [
        replace(examiner.settings, options={**examiner.settings.options, **each}).recognizer(recognizer)
        for each in tried
    ]
    examiner.prepare(samples[samples["status"] == "ok"], systems)
    rows = []
    for options, system in zip(tried, systems, strict=True):
        found = identify(examiner, system, samples)
        accuracy = (mate_ranks(found.actual, found.mates) == 1).mean() if len(found.actual) else np.nan
        rows.append({**options, "mean_log_f": log_f(found.perfect).mean(), "accuracy": accuracy})
    return pd.DataFrame(rows).sort_values("mean_log_f", ascending=False, kind="stable")


def tune_on_images(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    choices: Mapping[str, Sequence[str]] | None = None,
    progress: Progress = silent,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns ``tune``'s table and the samples."""
    settings = settings or StudySettings()
    labelled, tried = read_gallery(data), settings_to_try(recognizer, settings, choices)
    with Examiner(settings, progress) as examiner:
        samples = enrol(examiner, labelled)
        return tune(examiner, recognizer, samples, tried), samples


@dataclass(frozen=True)
class SuccessPrediction:
    trial: Trial
    """Of the queries whose subject is in the gallery."""
    queries: pd.DataFrame
    """Every query: image, subject, part, best_match, best_subject, log_f, confidence, kept and correct."""


def predict_success(
    identification: Identification,
    profile: Profile | None = None,
    preserved: float = 0.9,
    train_share: float = 0.4,
    seed: int = 0,
) -> SuccessPrediction:
    """Train the online predictor and apply it to every query. A profile adds its FNMR as a feature."""
    if not (0 < preserved <= 1 and 0 < train_share < 1):
        raise InputError("P and the training share are fractions between 0 and 1, such as 0.9 for 90%.")
    queries, mates = identification.queries, identification.mates
    known = mates >= 0
    if not known.any():
        raise InputError("The predictor needs queries whose subject is in the gallery, and there are none.")
    features = rank_differences(identification.actual, identification.perfect)
    if profile:
        profile.check_assessor(identification.assessor_identity)
        if lacking := [name for name in profile.feature_names if name not in queries]:
            raise InputError(f"The profile '{profile.name}' needs '{lacking[0]}', which these queries lack.")
        features = with_quality(features, profile.expected(queries[profile.feature_names].to_numpy(float)))
    ranks = mate_ranks(identification.actual[known], mates[known])
    trial = run_trial(features[known], ranks, mates[known], train_share, seed)
    confidence = trial.predictor.confidence(features)
    best = identification.entries.iloc[identification.actual.argmax(1)]
    part, correct = np.full(len(queries), "", object), np.full(len(queries), None, object)
    part[known], correct[known] = np.where(trial.tested, "test", "training"), ranks == 1
    table = queries[["image", "subject"]].assign(
        part=part,
        best_match=best["image"].to_numpy(),
        best_subject=best["subject"].to_numpy(),
        log_f=log_f(identification.actual),
        confidence=confidence,
        kept=confidence >= trial.predictor.threshold(preserved),
        correct=correct,
    )
    return SuccessPrediction(trial, table)
