"""Comparing a study's faces with each other, so that a profile also covers references of any quality."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.performance.counts import RATES, Counts, Rate, count_errors
from qualipred.performance.profile import Profile
from qualipred.performance.references import PairCounts, ReferenceModel
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import score_matrix
from qualipred.study.extraction import Extractor

_MATED_PAIRS = 50_000
_FACES_OF_A_SUBJECT = 14
_NON_MATED_FACES = 1600
_FACES_IN_A_CLUSTER = 40


def with_reference_model(
    profile: Profile, extractor: Extractor, recognizer: Recognizer, faces: pd.DataFrame
) -> Profile:
    """``faces`` are samples with the status ok, as they are and degraded. Each serves on both sides."""
    from sklearn.cluster import KMeans

    if profile.summaries is None or profile.method != "default":
        return profile
    faces = faces.sample(frac=1, random_state=profile.seed)
    values = profile.prepare(faces[profile.feature_names].to_numpy(float))[0]
    summaries = profile.support.standardise(values)[:, profile.summaries.columns]
    subjects, files = (pd.factorize(faces[name])[0] for name in ("subject", "path"))
    predicted = profile.roc(values)

    def scores(rows: NDArray) -> NDArray[np.float32]:
        return score_matrix(extractor, recognizer, faces.iloc[rows], faces.iloc[rows])

    def pairs(rate: Rate, probes: NDArray, references: NDArray, counts: Counts) -> PairCounts:
        (errors, trials), rates = counts.of(rate), getattr(predicted, rate)[probes]
        parts = rates, summaries[probes], references, errors, trials.astype(float), subjects[probes]
        return PairCounts(*(part[trials > 0] for part in parts))

    probes, references, mated = _mated_pairs(subjects, files, scores)
    if not len(mated):
        return profile
    misses = count_errors(np.arange(len(mated)), mated, np.ones(len(mated), bool), probes, profile.points)

    # False matches are too rare to count pair by pair, so references of like quality are taken together.
    some = np.arange(min(len(faces), _NON_MATED_FACES))
    clusters = KMeans(-(-len(some) // _FACES_IN_A_CLUSTER), random_state=profile.seed).fit(summaries[some])
    count, (rows, columns) = clusters.n_clusters, np.nonzero(subjects[some, None] != subjects[some])
    cells, strangers = rows * count + clusters.labels_[columns], scores(some)[rows, columns]
    matches = count_errors(cells, strangers, np.zeros(len(cells), bool), some.repeat(count), profile.points)

    sides = (
        (probes, summaries[references], misses),
        (matches.subjects, np.tile(clusters.cluster_centers_, (len(some), 1)), matches),
    )
    both = [pairs(rate, *side) for rate, side in zip(RATES, sides, strict=True)]
    return replace(profile, references=ReferenceModel.fit(profile.summaries.columns, both, profile.point()))


def _mated_pairs(
    subjects: NDArray, files: NDArray, scores: Callable[[NDArray], NDArray]
) -> tuple[NDArray, NDArray, NDArray]:
    """Probes, references and scores. The two sides of a pair never come from one file."""
    parts, total = [(np.empty(0, int), np.empty(0, int), np.empty(0))], 0
    for rows in pd.Series(subjects).groupby(subjects).indices.values():
        rows = rows[:_FACES_OF_A_SUBJECT]
        first, second = np.nonzero(files[rows, None] != files[rows])
        if len(first) and total < _MATED_PAIRS:
            parts.append((rows[first], rows[second], scores(rows)[first, second]))
            total += len(first)
    probes, references, values = map(np.concatenate, zip(*parts, strict=True))
    return probes, references, values
