"""How alike two faces must be: for one comparison, and for the many comparisons of a grouping."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from qualipred.errors import InputError
from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile, load_profile, shipped_profiles
from qualipred.recognizers.onnx_embedding import OnnxEmbedding
from qualipred.recognizers.recognizer import Recognizer

SFACE_THRESHOLD = 0.363
"""The cosine that OpenCV publishes with SFace. It is taken to stand for an FMR of about 0.1%."""
_SFACE_FMR = 0.001
_SFACE_SPREAD = 128**-0.5
"""The standard deviation of the cosine between random directions in its 128 dimensions."""
_LOOSEST_GROUPING_FMR = 1e-4
_FALSE_JOINS = 0.002
"""Allowed in a case, times the root of its number of tracks: 0.01 for 25 tracks, and 0.14 for 5,000."""
_FEWEST_SCORES = 20


@dataclass(frozen=True)
class Threshold:
    score: float
    origin: str
    """Where it comes from, in words that follow 'The threshold is that'."""
    fmr: float
    spread: float
    """The standard deviation of non-mated scores."""


def own_profile(recognizer: Recognizer, offered: Profile) -> Profile | None:
    """The profile that was calibrated on this recognizer: the one on offer, or else a shipped one."""
    if offered.recognizer == recognizer.name:
        return offered
    return (
        load_profile(recognizer.name, offered.assessor_identity)
        if recognizer.name in shipped_profiles()
        else None
    )


def match_threshold(recognizer: Recognizer, offered: Profile, fmr: float | None = None) -> Threshold:
    """The score from which one pair of faces counts as a match."""
    if (profile := own_profile(recognizer, offered)) is None:
        if not isinstance(recognizer, OnnxEmbedding):
            raise InputError(
                f"No threshold is known for the recognizer {recognizer.name}. Make its profile with "
                "'qualipred calibrate', and rank with that."
            )
        origin = "which OpenCV publishes for SFace"
        if not re.search(r"(?<![a-z])sface", recognizer.name.lower()):
            origin += f", for want of a profile of {recognizer.name}"
        return Threshold(SFACE_THRESHOLD, origin, _SFACE_FMR, _SFACE_SPREAD)
    points = profile.points
    point = profile.point(fmr if fmr in points.fmrs else None)
    scores, deviates = points.similarities, -ndtri(points.fmrs)
    spread = np.ptp(scores) / np.ptp(deviates) if len(points) > 1 else 0.0
    origin = f"of the profile {profile.name}, for a false match rate of {percent(points.fmrs[point])}"
    return Threshold(float(scores[point]), origin, points.fmrs[point], float(spread))


def grouping_threshold(single: Threshold, count: int, sample: NDArray[np.floating]) -> float:
    """The mean score from which some of ``count`` tracks are suggested as one person.

    Chance matches grow with the number of pairs, so each pair is allowed an FMR that shrinks with it. The
    score of that FMR is read off a normal tail: the recognizer's own, or that of a ``sample`` of the case's
    scores if it is higher, as where everyone passes one camera in one light.
    """
    pairs = max(count * (count - 1) / 2, 1)
    deviate = -ndtri(min(_FALSE_JOINS * np.sqrt(max(count, 1)) / pairs, _LOOSEST_GROUPING_FMR))
    threshold = single.score + single.spread * (deviate + ndtri(single.fmr))
    # Where most pairs match, the case shows few people and says little about strangers.
    if (sample < threshold).sum() >= max(_FEWEST_SCORES, len(sample) / 2):
        # A second round takes in the strangers that lay above the first threshold.
        for _ in range(2):
            low, middle, high = np.quantile(sample[sample < threshold], ndtr([-1, 0, 1]))
            threshold = max(threshold, middle + deviate * (high - low) / 2)
    return float(threshold)
