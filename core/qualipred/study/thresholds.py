"""A recognizer's operating points, set on the undegraded probes of a study."""

import pandas as pd

from qualipred.errors import InputError
from qualipred.performance.counts import (
    STANDARD_FMRS,
    OperatingPoints,
    operating_points,
    percent,
    too_few_pairs,
)
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import Comparisons, compare
from qualipred.study.extraction import Extractor

_FALSE_MATCHES_WANTED = 30
_MOST_STAND_INS = 1000


def choose_thresholds(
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


def set_thresholds(comparisons: Comparisons, fmr: float = 0.001) -> OperatingPoints:
    """Thresholds come from undegraded probes alone, as a vendor's would."""
    scores = comparisons[comparisons.undegraded].non_mated_scores()
    if fmr * len(scores) < 1:
        raise InputError(too_few_pairs(len(scores), fmr))
    return operating_points(scores, (*STANDARD_FMRS, fmr))
