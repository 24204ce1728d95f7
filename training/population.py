"""FairFace as the broad population, on which thresholds are set and against which each FMR is counted."""

import pandas as pd

from qualipred.performance.counts import Counts, OperatingPoints
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import compare
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor
from qualipred.study.thresholds import set_thresholds
from training.data import images

CHILDREN = ("0-2", "3-9", "10-19")
"""The published ages that are not wholly adult."""
_REFERENCES_MET = 800


def population(extractor: Extractor, recognizers: list[Recognizer], part: str, photos: int) -> pd.DataFrame:
    """The faces of a part's first photos, each as it is and degraded."""
    labelled = images(part, ["fairface"]).drop(columns=["family", "part"]).head(photos)
    originals = extractor.originals(labelled, recognizers)
    samples = pd.concat([originals, extractor.copies(originals, cctv_alterations(1), recognizers)])
    return samples[samples["status"] == "ok"].reset_index(drop=True)


def good_photos(samples: pd.DataFrame) -> pd.DataFrame:
    """Nearly frontal, sharp and uncovered. A limit on `utility` would thin out the children."""
    return samples.query(
        "alteration == '' and abs(yaw) < 30 and abs(pitch) < 25 and resolution_px > 40 and occlusion < 0.2"
    )


def adult_thresholds(extractor: Extractor, recognizer: Recognizer, people: pd.DataFrame) -> OperatingPoints:
    adults = people[(people["alteration"] == "") & ~people["age"].isin(CHILDREN)]
    return set_thresholds(compare(extractor, recognizer, adults, good_photos(adults), len(adults)))


def against_strangers(
    extractor: Extractor,
    recognizer: Recognizer,
    probes: pd.DataFrame,
    people: pd.DataFrame,
    points: OperatingPoints,
) -> Counts:
    """Each probe's false matches with good photos of anyone, of any age."""
    return compare(extractor, recognizer, probes, good_photos(people), _REFERENCES_MET).counts(points)
