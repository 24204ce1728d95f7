"""A lab's scores and quality tables, joined and reduced to counts for training and evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import OperatingPoints, count_errors, score_histograms
from qualipred.performance.em import Points
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.measures import Histograms
from qualipred.performance.profile import Profile
from qualipred.performance.training import TrainingData
from qualipred.progress import Progress, silent
from qualipred.quality.imported import QualityTable, read_quality
from qualipred.quality.joining import join_pictures, unused_rows
from qualipred.tables.reading import listed
from qualipred.tables.scores import ScoreOptions, Scores, read_scores

_PAIR_GROUPS = 120_000


@dataclass(frozen=True)
class LabTables:
    scores: Path
    quality: Path
    score_options: ScoreOptions = field(default_factory=ScoreOptions)
    image_column: str | None = None

    @property
    def paths(self) -> list[Path]:
        return [self.scores, self.quality, *filter(None, [self.score_options.subjects])]

    def read(
        self, progress: Progress = silent, profile: Profile | None = None
    ) -> tuple[Scores, QualityTable]:
        """With a ``profile``, refuse values from another assessor and scores that run the other way."""
        progress("Reading the tables", 0, 1)
        table, options = read_quality(self.quality, self.image_column), self.score_options
        if profile:
            profile.check_assessor(table.assessor_identity)
            options = replace(options, distances=profile.points.distances)
        scores = read_scores(self.scores, options)
        scores.check_for_rates()
        return scores, table


@dataclass(frozen=True)
class Dataset:
    data: TrainingData
    scores: Scores
    """The comparisons that were joined."""
    group: NDArray[np.int32]
    """Each one's row of ``data``: its probe or, with reference quality, a group of its probe's pairs."""
    images: NDArray[np.object_]
    table: QualityTable
    rows: NDArray[np.intp]
    """Each probe's position in the table."""
    notes: list[str]

    def labels(self, columns: Sequence[str]) -> NDArray[np.str_]:
        """'camera 05, flash 3' for each row of ``data``."""
        names = list(map(self.table.column, columns))
        rows = self.table.rows[names].iloc[self.rows].map(lambda c: f"{c:zg}" if isinstance(c, float) else c)
        return np.array([", ".join(map("{} {}".format, names, row, strict=True)) for row in rows.to_numpy()])

    def with_histograms(self) -> Dataset:
        similarity, mated = self.scores.similarity, self.scores.mated
        edges = Histograms.edges_for(similarity[mated], similarity[~mated])
        counts = score_histograms(self.group, similarity, mated, len(self.images), edges)
        return replace(self, data=replace(self.data, histograms=Histograms(counts, edges)))


def join_tables(
    scores: Scores, table: QualityTable, source: FeatureSource, points: OperatingPoints
) -> Dataset:
    values = source.values(table)
    probes = join_pictures(table, scores.probes.tolist(), scores.probe_frames, "probes")
    quality, notes = probes.take(values), list(probes.notes)
    usable = _complete(quality, probes.rows, scores.probes, table, "probes", notes)
    keep = usable[scores.probe]
    references = join_pictures(
        table, scores.references.tolist(), np.full(len(scores.references), np.nan), "references"
    )
    if source.reference:
        reference_quality = references.take(values)
        notes += references.notes
        usable = _complete(reference_quality, references.rows, scores.references, table, "references", notes)
        keep &= usable[scores.reference]
    if not keep.all():
        notes.append(
            f"Their {(~keep).sum():,} pairs ({(scores.mated & ~keep).sum():,} mated) are left out of the "
            "model."
        )
    notes += unused_rows(table, np.concatenate([probes.rows, references.rows]))
    scores = scores[keep]
    if source.reference:
        group, probe, paired = _pair_groups(scores, reference_quality)
        quality = np.column_stack([quality[probe], paired])
    else:
        present = np.zeros(len(scores.probes), bool)
        present[scores.probe] = True
        group, probe = (present.cumsum(dtype=np.int32) - 1)[scores.probe], np.flatnonzero(present)
        quality = quality[probe]
    subjects = pd.factorize(scores.probe_subjects, sort=True)[0][probe]
    counts = count_errors(group, scores.score, scores.mated, subjects, points)
    data = TrainingData(counts, quality, source.features, points)
    return Dataset(data, scores, group, scores.probes[probe], table, probes.rows[probe], notes)


def _complete(
    quality: Array,
    rows: NDArray[np.intp],
    names: NDArray[np.object_],
    table: QualityTable,
    what: str,
    notes: list[str],
) -> NDArray[np.bool_]:
    """Which pictures have every feature. The others are added to ``notes``."""
    whole = np.isfinite(quality.sum(axis=1))
    if (rows < 0).all():
        raise InputError(
            f"None of the {what} can be matched to one row of {table.path}. The scores name "
            f"{listed(names.tolist(), 2)}, "
            f"and the table names {listed(table.rows['image'].tolist(), 2)}. " + " ".join(notes)
        )
    if len(gaps := names[~whole & (rows >= 0)]):
        notes.append(f"{len(gaps):,} {what} have a missing or failed quality value: {listed(gaps.tolist())}.")
    if not whole.any():
        raise InputError(f"{table.path}: every one of the {what} lacks some feature. Choose fewer features.")
    return whole


def _pair_groups(
    scores: Scores, reference_quality: Array
) -> tuple[NDArray[np.int32], NDArray[np.intp], Array]:
    """Each comparison's group, each group's probe, and each group's mean reference quality.

    Millions of pairs cannot each be a row, so a probe's pairs with references of like quality are pooled.
    Mated pairs, being few, keep their own reference.
    """
    known = np.flatnonzero(np.isfinite(reference_quality).all(axis=1))
    cells = int(np.clip(_PAIR_GROUPS // len(scores.probes), 4, min(max(len(known), 4), 16)))
    cell = np.zeros(len(reference_quality), np.int64)
    cell[known] = Points(reference_quality[known]).seeded_labels(cells, np.random.default_rng(0))
    own = scores.mated if scores.mated.sum() <= _PAIR_GROUPS else np.zeros_like(scores.mated)
    within = np.where(own, cells + scores.reference, cell[scores.reference])
    width = cells + len(reference_quality)
    group, keys = pd.factorize(scores.probe.astype(np.int64) * width + within, sort=True)
    sizes = np.bincount(group)
    means = np.column_stack(
        [np.bincount(group, column[scores.reference]) / sizes for column in reference_quality.T]
    )
    return group.astype(np.int32), keys // width, means
