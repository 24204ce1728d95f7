"""Wang and Ji's analysis of a gallery: intrinsic performance, each query's f, and the online predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.gallery.identification import Identification, check_size, from_scores
from qualipred.gallery.intrinsic import intrinsic_performance
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.gallery.predictor import PredictorSettings, rank_differences, with_quality
from qualipred.gallery.trial import Trial, run_trial
from qualipred.media.sources import find_sources
from qualipred.performance.profile import Profile
from qualipred.progress import Progress, silent
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import add_views, enrol, notes, probes_of, references_of, score_matrix
from qualipred.study.degraded_copies import cctv_views
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.references import choose_references
from qualipred.tables.scores import ScoreOptions, read_scores


def identify(extractor: Extractor, recognizer: Recognizer, samples: pd.DataFrame) -> Identification:
    """The references are the gallery, and the probes are its queries."""
    entries, queries = references_of(samples), probes_of(samples)
    check_size(len(entries), len(queries))
    perfect, actual = (score_matrix(extractor, recognizer, rows, entries) for rows in (entries, queries))
    if not (np.isfinite(perfect).all() and np.isfinite(actual).all()):
        raise InputError(f"{recognizer.name} failed on some comparisons, and the analysis needs them all.")
    return Identification(
        entries, perfect, queries, actual, notes(samples), samples, extractor.assessor.identity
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
    with Extractor(settings, progress) as extractor:
        samples = add_views(extractor, enrol(extractor, labelled, [system]), cctv_views(copies), [system])
        if unknown:
            paths = list(dict.fromkeys(str(source.path) for source in find_sources(unknown)))
            if not paths:
                raise InputError(f"{unknown[0]} holds no images.")
            strangers = pd.DataFrame({"path": paths, "subject": "", "reference": False})
            samples = pd.concat([samples, extractor.originals(strangers, [system])], ignore_index=True)
        return identify(extractor, system, samples)


def gallery_of_images(
    data: Path, recognizer: str | Path, settings: StudySettings | None = None, progress: Progress = silent
) -> Identification:
    """The gallery alone. A file enrolled under two names stays, since finding it is the point."""
    settings = settings or StudySettings()
    labelled, system = read_gallery(data), settings.recognizer(recognizer)
    with Extractor(settings, progress) as extractor:
        samples = extractor.originals(
            labelled.assign(subject=labelled["subject"].mask(labelled["subject"] == "", labelled["path"]))
        )
        samples = choose_references(samples, extractor.assessor.features)
        return identify(extractor, system, samples.drop(probes_of(samples).index))


def identify_scores(path: Path, options: ScoreOptions | None = None) -> Identification:
    return from_scores(read_scores(path, replace(options or ScoreOptions(), keep_self=True, uncut=True)))


@dataclass(frozen=True)
class GalleryCheck:
    mean_log_f: float
    entries: pd.DataFrame
    """Weakest first: image, subject, log_f, nearest, and likely_duplicate_of."""
    duplicates: pd.DataFrame
    """Likeliest first: first, second, score, and its margin over their next best scores."""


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
            "score": identification.sign * identification.perfect[first, second],
            "margin": result.margins,
        }
    )
    return GalleryCheck(result.mean_log_f, entries.sort_values("log_f", kind="stable"), duplicates)


def first_matches(identification: Identification) -> pd.DataFrame:
    """Each query's first match, its score, log f and, if the subject is enrolled, that entry's rank."""
    actual, mates = identification.actual, identification.mates
    if not len(actual):
        raise InputError("There are no queries. Give a subject a second image, or add --queries.")
    best = identification.entries.iloc[actual.argmax(1)]
    return identification.queries[["image", "subject"]].assign(
        best_match=best["image"].to_numpy(),
        best_subject=best["subject"].to_numpy(),
        score=identification.sign * actual.max(1),
        log_f=log_f(actual),
        rank=pd.arrays.IntegerArray(mate_ranks(actual, mates), mates < 0),
    )


@dataclass(frozen=True)
class SuccessPrediction:
    trial: Trial
    """Of the queries whose subject is in the gallery."""
    queries: pd.DataFrame
    """``first_matches``, with each query's part (training or test), confidence, and whether it is kept."""


def predict_success(
    identification: Identification, profile: Profile | None = None, settings: PredictorSettings | None = None
) -> SuccessPrediction:
    """Train the online predictor and apply it to every query. A profile adds its FNMR as a feature."""
    settings = settings or PredictorSettings()
    queries, mates = identification.queries, identification.mates
    known = mates >= 0
    if not known.any():
        raise InputError("The predictor needs queries whose subject is in the gallery, and there are none.")
    features = rank_differences(identification.actual, identification.perfect, settings.k, settings.m)
    if profile:
        profile.check_assessor(identification.assessor_identity)
        if lacking := [name for name in profile.feature_names if name not in queries]:
            raise InputError(f"The profile '{profile.name}' needs '{lacking[0]}', which these queries lack.")
        features = with_quality(features, profile.expected(queries[profile.feature_names].to_numpy(float)))
    table = first_matches(identification)
    ranks = table["rank"][known].to_numpy(int)
    trial = run_trial(features[known], ranks, mates[known], settings.train_share, settings.seed)
    confidence, part = trial.predictor.confidence(features), np.full(len(queries), "", object)
    part[known] = np.where(trial.tested, "test", "training")
    kept = confidence >= trial.predictor.threshold(settings.preserved)
    return SuccessPrediction(trial, table.assign(part=part, confidence=confidence, kept=kept))
