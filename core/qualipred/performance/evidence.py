"""What a profile records of its own testing. The evaluation package computes it, and the window draws it."""

from dataclasses import dataclass

import numpy as np

from qualipred.performance.arrays import Array


@dataclass(frozen=True)
class RejectCurve:
    """The error among the comparisons that remain as the worst probes are discarded."""

    discarded: Array
    error: Array
    oracle: Array
    """The same for a ranking that knows each probe's errors."""
    partial_area: float
    """Under ``error``, up to a fifth discarded."""
    gap: float | None
    """0 for the oracle's ranking and 1 for chance. None if no ranking could do better than chance."""


@dataclass(frozen=True)
class Pool:
    """Observed against predicted rates for a group of probes.

    Each array is (3, operating points): the rate, then the ends of its 95% interval.
    """

    name: str
    probes: int
    subjects: int
    observed_fnmr: Array
    predicted_fnmr: Array
    observed_fmr: Array
    predicted_fmr: Array


@dataclass(frozen=True)
class Reliability:
    """Tenths of the probes, sorted by predicted FNMR."""

    predicted: Array
    observed: Array
    observed_low: Array
    observed_high: Array

    @property
    def floor(self) -> float:
        """Where log axes end, and a tenth with no error is drawn: just under the least rate above zero."""
        rates = np.concatenate([self.predicted, self.observed, self.observed_high])
        return float(max(rates[rates > 0].min() / 2, 1e-6))


@dataclass(frozen=True)
class Validation:
    """Figures at one operating point, from subjects that the model predicting them was not fitted on."""

    fmr: float
    probes: int
    subjects: int
    mated: int
    non_mated: int
    observed_fnmr: float
    predicted_fnmr: float
    observed_fmr: float
    predicted_fmr: float
    calibration_error: float
    outside_range: float
    """The share of probes marked so."""
    reliability: Reliability
    fnmr_reject: RejectCurve
    fmr_reject: RejectCurve
    pools: tuple[Pool, ...]
    logistic_ranking_gap: float | None = None
    logistic_calibration_error: float | None = None
    """Of a plain logistic regression on the features and their squares, for comparison."""

    @property
    def ranking_gap(self) -> float | None:
        return self.fnmr_reject.gap
