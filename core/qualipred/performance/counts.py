"""Operating points, and scores reduced to counts of errors for each probe and threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError

STANDARD_FMRS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
"""Dutta et al., section 4.2."""

Rate = Literal["fnmr", "fmr"]
RATES: tuple[Rate, Rate] = ("fnmr", "fmr")
_BLOCK = 1 << 20


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"


@dataclass(frozen=True)
class OperatingPoints:
    """Thresholds in the recognizer's own units, strictest first. A score at the threshold is a match."""

    fmrs: tuple[float, ...]
    thresholds: tuple[float, ...]
    distances: bool = False

    def __post_init__(self) -> None:
        if not self.fmrs or len(self.fmrs) != len(self.thresholds) or not np.isfinite(self.thresholds).all():
            raise InputError("Each operating point needs one FMR and one finite threshold.")
        if (np.diff(self.fmrs) <= 0).any() or (np.diff(self.similarities) > 0).any():
            raise InputError("The thresholds must get looser as their FMR rises. Check their order and sign.")

    def __len__(self) -> int:
        return len(self.fmrs)

    @property
    def sign(self) -> int:
        """What turns the recognizer's scores into similarities, and back."""
        return -1 if self.distances else 1

    @property
    def similarities(self) -> NDArray[np.float64]:
        return self.sign * np.array(self.thresholds)

    def index(self, fmr: float) -> int:
        for index, known in enumerate(self.fmrs):
            if math.isclose(fmr, known, rel_tol=1e-6):
                return index
        raise InputError(
            f"There is no operating point at FMR {fmr:g}. "
            f"Choose from {', '.join(f'{known:g}' for known in self.fmrs)} (fractions, not percentages)."
        )


def thresholds_at(non_mated: ArrayLike, fmrs: Sequence[float]) -> NDArray[np.float64]:
    """The loosest thresholds on similarities whose FMR is at most each of ``fmrs``. NaN never matches."""
    scores = np.sort(np.asarray(non_mated, dtype=np.float64), axis=None)
    total = len(scores)
    scores = scores[: np.searchsorted(scores, np.inf)]
    if not len(scores):
        raise InputError("There are no non-mated scores, so no threshold can be set.")
    allowed = np.floor(np.array(fmrs) * total + 1e-9).astype(int)
    rejected = scores[np.maximum(len(scores) - 1 - allowed, 0)]
    # Just above the highest score that must fail, by a step that survives being written as text.
    step = 1e-7 * np.maximum(np.abs(rejected), np.abs(rejected).max() * 1e-3 or 1.0)
    above = np.searchsorted(scores, rejected, side="right")
    gap = np.where(above < len(scores), scores[np.minimum(above, len(scores) - 1)] - rejected, np.inf)
    return rejected + np.minimum(step, gap / 2)


def operating_points(
    non_mated: ArrayLike, fmrs: Sequence[float] = STANDARD_FMRS, distances: bool = False
) -> OperatingPoints:
    """Set a threshold at each FMR for which there are enough non-mated scores to see one false match."""
    scores = np.asarray(non_mated)
    supported = sorted({fmr for fmr in fmrs if fmr * scores.size >= 1 - 1e-9})
    if not supported:
        raise InputError(too_few_pairs(scores.size, max(fmrs)))
    thresholds = -thresholds_at(-scores, supported) if distances else thresholds_at(scores, supported)
    return OperatingPoints(tuple(supported), tuple(thresholds.tolist()), distances)


def too_few_pairs(pairs: int, fmr: float) -> str:
    return (
        f"There are too few non-mated pairs ({pairs:,}) for an FMR of {percent(fmr)}: it takes at least "
        f"{math.ceil(1 / fmr):,}, and {math.ceil(30 / fmr):,} to set it well. Add pairs or ask for a higher "
        "FMR."
    )


@dataclass(frozen=True)
class Counts:
    """All that a model needs to know of the scores: a row a probe, a column an operating point."""

    subjects: NDArray[Any]
    mated: NDArray[np.int64]
    non_mated: NDArray[np.int64]
    false_non_matches: NDArray[np.int64]
    false_matches: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.subjects)

    def __getitem__(self, rows: Any) -> Counts:
        return Counts(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def concatenate(parts: Sequence[Counts]) -> Counts:
        return Counts(*(np.concatenate([getattr(p, field.name) for p in parts]) for field in fields(Counts)))

    def of(self, rate: Rate) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Errors (probes, points) and trials (probes,)."""
        return (
            (self.false_non_matches, self.mated) if rate == "fnmr" else (self.false_matches, self.non_mated)
        )

    def subject_codes(self) -> NDArray[np.intp]:
        return np.unique(self.subjects, return_inverse=True)[1]


def score_histograms(
    probe: NDArray[np.integer],
    scores: NDArray[np.floating],
    mated: NDArray[np.bool_],
    probes: int,
    edges: ArrayLike,
) -> NDArray[np.int64]:
    """Counts (probes, non-mated or mated, bins) between rising ``edges``. Failures go in the lowest."""
    edges = np.asarray(edges, dtype=np.float64)
    bins = len(edges) + 1
    totals = np.zeros(probes * 2 * bins, dtype=np.int64)
    for start in range(0, len(scores), _BLOCK):
        block = slice(start, start + _BLOCK)
        position = np.searchsorted(edges, scores[block], side="right")
        position[np.isnan(scores[block])] = 0
        cell = (probe[block].astype(np.int64) * 2 + mated[block]) * bins + position
        totals += np.bincount(cell, minlength=len(totals))
    return totals.reshape(probes, 2, bins)


def count_errors(
    probe: NDArray[np.integer],
    scores: NDArray[np.floating],
    mated: NDArray[np.bool_],
    subjects: ArrayLike,
    points: OperatingPoints,
) -> Counts:
    """Equation 4 for a list of comparisons, where ``probe`` indexes ``subjects``. NaN never matches."""
    subjects = np.asarray(subjects)
    similarities = -scores if points.distances else scores
    histograms = score_histograms(probe, similarities, mated, len(subjects), points.similarities[::-1])
    totals = histograms.sum(axis=2)
    matches = histograms[:, :, ::-1].cumsum(axis=2)[:, :, :-1]
    return Counts(subjects, totals[:, 1], totals[:, 0], totals[:, 1:] - matches[:, 1], matches[:, 0])


def count_matrix(
    scores: NDArray[np.floating],
    mated: NDArray[np.bool_],
    subjects: ArrayLike,
    points: OperatingPoints,
    valid: NDArray[np.bool_] | None = None,
) -> Counts:
    """``count_errors`` for a (probes, references) matrix, of which only the ``valid`` cells were compared."""
    rows, columns = np.nonzero(np.ones(scores.shape, bool) if valid is None else valid)
    return count_errors(rows, scores[rows, columns], mated[rows, columns], subjects, points)


def subject_folds(subjects: NDArray[Any], folds: int, seed: int) -> NDArray[np.intp]:
    """A fold for each probe, with all of a subject's probes in one."""
    unique, codes = np.unique(subjects, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(unique)) % folds)[codes]
