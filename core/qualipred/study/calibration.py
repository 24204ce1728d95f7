"""A profile fitted to the comparisons of a study."""

from qualipred.errors import InputError
from qualipred.evaluation.validation import train_profile
from qualipred.performance.counts import OperatingPoints
from qualipred.performance.profile import Profile, Provenance
from qualipred.performance.training import TrainSettings
from qualipred.quality.features import Feature
from qualipred.study.comparisons import Comparisons
from qualipred.study.extraction import Extractor

PAPER_FEATURES = ("yaw", "light_azimuth")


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
