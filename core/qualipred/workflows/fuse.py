"""One scores table from several recognizers' tables, weighted by each one's predicted performance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.errors import InputError
from qualipred.evaluation.metrics import eer, fnmr_at
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.fusion import fuse, normalised_scores
from qualipred.performance.profile import Profile
from qualipred.quality.imported import read_quality
from qualipred.quality.joining import join_pictures
from qualipred.tables.pairs import same_pairs
from qualipred.tables.scores import ScoreOptions, read_scores


@dataclass(frozen=True)
class Fused:
    scores: pd.DataFrame
    """The long table, with a column of weights for each recognizer."""
    comparison: pd.DataFrame | None
    """Where the subjects are known: EER and FNMR for each recognizer, their plain sum, and the fusion."""
    notes: list[str]


def fuse_tables(
    profiles: Sequence[Profile],
    score_paths: Sequence[Path],
    quality_paths: Sequence[Path],
    options: ScoreOptions | None = None,
    fmr: float = 0.001,
) -> Fused:
    """Fuse the pairs of the first table. One that another table lacks is a failed comparison there."""
    if len(profiles) < 2 or len(score_paths) != len(profiles) or len(quality_paths) not in (1, len(profiles)):
        raise InputError(
            "Fusion takes two or more profiles, a scores table for each in the same order, "
            "and one quality table for all or one for each."
        )
    tables = [read_quality(path) for path in quality_paths] * (len(profiles) // len(quality_paths))
    lists = [
        read_scores(path, replace(options or ScoreOptions(), distances=profile.points.distances))
        for profile, path in zip(profiles, score_paths, strict=True)
    ]
    first, notes, qualities, scores = lists[0], [], [], []
    for profile, table, each in zip(profiles, tables, lists, strict=True):
        profile.check_assessor(table.assessor_identity)
        if (source := FeatureSource.of(profile)).reference:
            raise InputError(
                f"Fusion weighs by the probe's quality, and '{profile.name}' needs the reference's too."
            )
        joined = join_pictures(table, first.probes.tolist(), first.probe_frames, "probes")
        qualities.append(joined.take(source.values(table)))
        unknown = np.isnan(qualities[-1]).any(axis=1)
        if unknown.all():
            raise InputError(f"No probe has quality values in {table.path}. " + " ".join(joined.notes))
        notes += joined.notes
        if unknown.any():
            notes.append(f"{unknown.sum():,} probes without quality values are weighted as typical ones.")
        rows = same_pairs(first, each)
        if (rows < 0).all():
            raise InputError(f"{each.path} and {first.path} have no pair in common.")
        if (lacking := (rows < 0).sum()) + (extra := len(each.score) - (rows >= 0).sum()):
            notes.append(
                f"{each.path.name} lacks {lacking:,} pairs of {first.path.name}, and has {extra:,} others, "
                "which are not fused."
            )
        scores.append(np.where(rows >= 0, each.score[rows], np.nan))
    fusion = fuse(profiles, qualities, scores, first.probe)

    labels = [
        p.name if [q.name for q in profiles].count(p.name) == 1 else f"{p.name}_{n}"
        for n, p in enumerate(profiles, 1)
    ]
    frame = first.table().assign(score=fusion.scores)
    frame = frame.assign(
        **{f"weight_{label}": fusion.weights[first.probe, n].round(4) for n, label in enumerate(labels)}
    )
    comparison = None
    if first.mated.any() and not (first.cut or first.doubt) and np.count_nonzero(~first.mated) * fmr >= 1:
        normal = [
            normalised_scores(profile.points, each) for profile, each in zip(profiles, scores, strict=True)
        ]
        systems = zip(
            [*labels, "plain sum", "weighted by prediction"],
            [*normal, np.nansum(normal, axis=0), fusion.scores],
            strict=True,
        )
        comparison = pd.DataFrame(
            [
                (name, eer(s[first.mated], s[~first.mated]), fnmr_at(s[first.mated], s[~first.mated], fmr))
                for name, s in systems
            ],
            columns=["system", "eer", "fnmr"],
        )
    return Fused(frame, comparison, list(dict.fromkeys(notes)))
