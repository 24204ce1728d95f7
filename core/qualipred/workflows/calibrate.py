"""From labelled images to a recognizer's validated profile."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.evaluation.metrics import eer
from qualipred.evaluation.validation import train_profile
from qualipred.performance.counts import (
    STANDARD_FMRS,
    OperatingPoints,
    operating_points,
    percent,
    too_few_pairs,
)
from qualipred.performance.profile import Profile, Provenance
from qualipred.performance.training import TrainSettings
from qualipred.progress import Progress, silent
from qualipred.quality.features import Feature
from qualipred.recognizers.onnx_embedding import OnnxEmbedding
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import (
    GROUP_SIZE,
    MOST_PAIRS,
    Comparisons,
    add_views,
    compare,
    enrol,
    notes,
    probes_of,
    references_of,
    require_pairs,
)
from qualipred.study.degraded_copies import cctv_views
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.references import unlike_a_portrait

DEGRADED_COPIES = 2
PAPER_FEATURES = ("yaw", "light_azimuth")
# On the best probes a face network errs in a few per cent of pairs, and eigenfaces in a third.
_WORST_NETWORK_EER = 0.2
_WORST_EER = 0.44
# Given pixels on the wrong scale, a network may still part easy photos, but in the third decimal.
_ALIKE_COSINE = 0.98
_FALSE_MATCHES_WANTED = 30
_MOST_STAND_INS = 1000


@dataclass(frozen=True)
class Calibration:
    profile: Profile
    samples: pd.DataFrame
    """Every image and degraded probe, with its status."""
    notes: list[str]


def calibrate(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    training: TrainSettings | None = None,
    copies: int = DEGRADED_COPIES,
    feature_names: tuple[str, ...] = (),
    name: str = "",
    progress: Progress = silent,
) -> Calibration:
    """``copies`` degraded views of each probe join the probes as they are."""
    settings = settings or StudySettings()
    training = training or TrainSettings(seed=settings.seed)
    labelled, system = read_labelled(data), settings.recognizer(recognizer)
    with Extractor(settings, progress) as extractor:
        features = modelled_features(extractor, training.method, feature_names)
        samples = enrol(extractor, labelled, [system])
        require_pairs(samples)
        references = references_of(samples)
        group_size = min(GROUP_SIZE, MOST_PAIRS // (len(samples) * (1 + copies)))
        undegraded = compare(extractor, system, probes_of(samples), references, group_size)
        if problem := poor_separation(undegraded, extractor, system):
            raise InputError(f"{problem} No profile was made.")
        points, doubts = _thresholds(extractor, system, undegraded, training.fmr)
        comparisons = undegraded
        if copies:
            samples = add_views(extractor, samples, cctv_views(copies), [system])
            comparisons = compare(extractor, system, probes_of(samples), references, group_size)
        words = describe_data(comparisons, data.resolve().name)
        options = ", ".join(f"{key}={value}" for key, value in settings.options.items())
        described = f"{system.name} ({options})" if options else system.name
        profile = fit(
            extractor, comparisons, points, features, name or system.name, described, words, training
        )
    return Calibration(profile, samples, notes(samples) + doubts)


def _thresholds(
    extractor: Extractor, recognizer: Recognizer, undegraded: Comparisons, fmr: float
) -> tuple[OperatingPoints, list[str]]:
    """A set too small for ``fmr`` against its references alone also compares its probes with each other."""
    pairs = len(undegraded.non_mated_scores())
    if fmr * pairs >= _FALSE_MATCHES_WANTED:
        return set_thresholds(undegraded, fmr), []
    doubt = (
        f"The threshold for an FMR of {percent(fmr)} is rough: it takes {_FALSE_MATCHES_WANTED / fmr:,.0f} "
        f"non-mated pairs to set it well, and the references give {pairs:,}."
    )
    if fmr * pairs < 1:
        everything = pd.concat([undegraded.references, undegraded.probes])
        undegraded = compare(extractor, recognizer, undegraded.probes, everything.head(_MOST_STAND_INS))
        doubt += " Other subjects' probes served as references too."
    return set_thresholds(undegraded, fmr), [doubt]


def modelled_features(
    extractor: Extractor, method: str = "default", names: tuple[str, ...] = ()
) -> list[Feature]:
    known = {feature.name: feature for feature in extractor.assessor.features}
    if not names and method == "paper" and known.keys() >= set(PAPER_FEATURES):
        names = PAPER_FEATURES
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"The assessor has no feature '{unknown[0]}'. Choose from {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(names)] or [
        each for each in known.values() if each.modelled
    ]


def poor_separation(comparisons: Comparisons, extractor: Extractor, recognizer: Recognizer) -> str:
    """Why the scores are not worth a profile, or nothing if they are."""
    rows = np.flatnonzero(comparisons.undegraded & (comparisons.probes["status"] == "ok"))
    order = np.argsort(
        unlike_a_portrait(comparisons.probes.iloc[rows], extractor.assessor.features).to_numpy()
    )
    # Half of a small set, and a fifth of a large one, which may be mostly side views.
    better = comparisons[rows[order[: max(20, min(len(rows) // 2, 150), len(rows) // 5)]]]
    error = eer(better.mated_scores(), better.non_mated_scores())
    network = recognizer if isinstance(recognizer, OnnxEmbedding) else None
    if error > (_WORST_NETWORK_EER if network else _WORST_EER):
        sign = f"the equal error rate is {percent(error)} on the best probes, and chance is 50%"
    elif network and (cosine := np.nanmedian(better.non_mated_scores())) > _ALIKE_COSINE:
        sign = f"different people have a median cosine of {cosine:.4f}, so every face looks the same to it"
    else:
        return ""
    advice = network.advice if network else "Check that each subject's images show one person."
    return f"The scores of {recognizer.name} hardly separate: {sign}. {advice}"


def set_thresholds(comparisons: Comparisons, fmr: float = 0.001) -> OperatingPoints:
    """Thresholds come from undegraded probes alone, as a vendor's would."""
    scores = comparisons[comparisons.undegraded].non_mated_scores()
    if fmr * len(scores) < 1:
        raise InputError(too_few_pairs(len(scores), fmr))
    return operating_points(scores, (*STANDARD_FMRS, fmr))


def describe_data(comparisons: Comparisons, source: str) -> str:
    photos = f"photos of {len(comparisons.references):,} people ({source})"
    return photos if comparisons.undegraded.all() else f"{photos}, as they are and degraded to resemble CCTV"


def fit(
    extractor: Extractor,
    comparisons: Comparisons,
    points: OperatingPoints,
    features: list[Feature],
    name: str,
    recognizer: str,
    calibration: str,
    training: TrainSettings,
) -> Profile:
    quality = comparisons.probes[[feature.name for feature in features]].to_numpy(float)
    provenance = Provenance(
        name, recognizer, calibration, extractor.settings.assessor, extractor.assessor.identity
    )
    return train_profile(
        comparisons.counts(points), quality, features, points, provenance, training, extractor.progress
    )
