"""A recognizer's scores, checked and labelled, with a summary of what the file held."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables.doubts import HOW_TO_NAME_SUBJECTS, doubt_subjects
from qualipred.tables.mating import Pictures, find_mating
from qualipred.tables.score_formats import ScoreRows, read_score_rows
from qualipred.tables.subjects import Names
from qualipred.tables.truncation import find_cut


@dataclass(frozen=True)
class ScoreOptions:
    format: str | None = None
    """long, matrix or bob. None looks at the file."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """From a column of the long table, such as probe_subject, to the file's own name for it."""
    distances: bool | None = None
    """None goes by which way the mated scores lie."""
    failure_values: tuple[float | str, ...] = ()
    """Numbers or words that mark a failed comparison, as an empty cell and NaN always do."""
    subjects: Path | None = None
    subject_pattern: str | None = None
    uncut: bool = False
    """The user's word that pairs were chosen without regard to their scores."""
    keep_self: bool = False
    """Keep each picture's comparison with itself, as a mated pair. Gallery analysis needs it."""


@dataclass(frozen=True)
class Scores:
    """Comparisons as parallel arrays, where ``probe`` and ``reference`` index the names."""

    path: Path
    probes: Names
    probe_frames: NDArray[np.float64]
    """NaN for a still picture."""
    references: Names
    probe_subjects: Names
    reference_subjects: Names
    probe: NDArray[np.int32]
    reference: NDArray[np.int32]
    score: NDArray[np.float64]
    """In the recognizer's own units, and NaN where the comparison failed."""
    mated: NDArray[np.bool_]
    distances: bool = False
    summary: tuple[str, ...] = ()
    cut: str | None = None
    """Why the list seems to have been cut at top-k or at a threshold."""
    doubt: str | None = None
    """Why the subjects seem to be wrong."""

    @property
    def similarity(self) -> NDArray[np.float64]:
        return -self.score if self.distances else self.score

    def __getitem__(self, rows: NDArray[np.bool_]) -> Scores:
        if rows.all():
            return self
        probe, reference = self.probe[rows], self.reference[rows]
        return replace(self, probe=probe, reference=reference, score=self.score[rows], mated=self.mated[rows])

    def table(self) -> pd.DataFrame:
        """The long table."""
        sides = {
            "probe": (self.probes, self.probe),
            "reference": (self.references, self.reference),
            "probe_subject": (self.probe_subjects, self.probe),
            "reference_subject": (self.reference_subjects, self.reference),
        }
        columns = {name: pd.Categorical(labels).take(codes) for name, (labels, codes) in sides.items()}
        frames = {} if np.isnan(self.probe_frames).all() else {"probe_frame": self.probe_frames[self.probe]}
        return pd.DataFrame({**columns, "score": self.score, **frames})

    def check_for_rates(self) -> None:
        """Refuse scores from which FNMR and FMR cannot both be measured."""
        if not self.mated.any():
            raise InputError(
                f"{self.path} has no mated pairs: no probe is compared with another picture of its subject. "
                f"{HOW_TO_NAME_SUBJECTS} Spell the subjects alike on both sides."
            )
        if self.mated.all():
            raise InputError(f"{self.path} has no non-mated pairs, so FMR cannot be measured.")
        if self.doubt:
            raise InputError(f"{self.path} would give wrong rates: {self.doubt}")
        if self.cut:
            raise InputError(
                f"{self.path} cannot give an FMR, because it was cut at top-k or at a threshold: {self.cut}. "
                "FMR needs the low non-mated scores too. Export every comparison, or a random sample of "
                "pairs. If the pairs were chosen without regard to their scores, say so with --uncut."
            )


def read_scores(path: Path, options: ScoreOptions | None = None) -> Scores:
    options = options or ScoreOptions()
    words = [value for value in options.failure_values if isinstance(value, str)]
    markers = [value for value in options.failure_values if not isinstance(value, str)]
    table = read_score_rows(path, options.format, options.columns, words)
    if not len(table.score):
        raise InputError(f"{path} has a header and no scores.")
    probe, probes, frames = _probes(table, path)
    reference, references = _used(table.names["reference"])
    sides = Pictures(probes, probe), Pictures(references, reference)
    mating = find_mating(table, *sides, options.subjects, options.subject_pattern, path)
    subjects = mating.probe_subjects, mating.reference_subjects
    score, failure_note = _mark_failures(table.score, markers, path)
    scores = Scores(path, probes, frames, references, *subjects, probe, reference, score, mating.mated)

    same, repeated = _self_comparisons(scores, table.format), _duplicates(scores, table.format)
    same &= not options.keep_self
    scores = scores[~(same | repeated)]
    distances, direction, auc = _direction(scores, options.distances)
    scores = replace(scores, distances=distances)
    enrolled = pd.Index(subjects[0]).isin(subjects[1])
    cut = None
    if not options.uncut and len(scores.score):
        sizes = len(references), len(set(subjects[1]))
        cut = find_cut(scores.probe, scores.similarity, scores.mated, *sizes, enrolled, table.ranked)
    kept = replace(mating, mated=scores.mated), Pictures(probes, scores.probe)
    doubt = doubt_subjects(*kept, scores.similarity, enrolled, auc)
    failed, mated_count = np.isnan(scores.score), int(scores.mated.sum())
    summary = (
        f"{path.name} ({table.format} format): {mated_count:,} mated and {len(failed) - mated_count:,} "
        f"non-mated pairs, of {len(probes):,} probes and {len(references):,} references.",
        f"Subjects: {len({*subjects[0], *subjects[1]}):,}, from {mating.source}.",
        f"Direction: {direction}.",
        f"Failed comparisons: {failed.sum():,} ({(failed & scores.mated).sum():,} mated), "
        f"counted as non-matches{failure_note}.",
        f"Left out: {(repeated & ~same).sum():,} duplicates (the first of each pair is kept) "
        f"and {same.sum():,} self-comparisons.",
    )
    return replace(scores, summary=summary, cut=cut, doubt=doubt)


def _used(column: pd.Series) -> tuple[NDArray[np.int32], Names]:
    """Codes and names, in the order of the names, so that the order of the rows changes nothing."""
    codes, names = column.cat.codes.to_numpy(), column.cat.categories.to_numpy(object)
    present = np.zeros(len(names), bool)
    present[codes] = True
    kept = np.flatnonzero(present)
    kept = kept[np.argsort(names[kept])]
    recoded = np.zeros(len(names), np.int32)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], names[kept]


def _probes(table: ScoreRows, path: Path) -> tuple[NDArray[np.int32], Names, NDArray[np.float64]]:
    """A probe is a picture, or one frame of a video."""
    probe, names = _used(table.names["probe"])
    if "probe_frame" not in table.names:
        return probe, names, np.full(len(names), np.nan)
    frame, labels = _used(table.names["probe_frame"])
    numbers = pd.to_numeric(labels, errors="coerce").astype(np.float64)
    if len(bad := labels[np.isnan(numbers) & (labels != "")]):
        raise InputError(f"{path}: the frame '{bad[0]}' is not a number.")
    codes, pairs = pd.factorize(probe.astype(np.int64) * len(labels) + frame, sort=True)
    return codes.astype(np.int32), names[pairs // len(labels)], numbers[pairs % len(labels)]


def _mark_failures(
    score: NDArray[np.float64], stated: list[float], path: Path
) -> tuple[NDArray[np.float64], str]:
    failed, note = ~np.isfinite(score) | np.isin(score, stated), ""
    if not stated and (negative := score[score < 0]).size and (negative == -1).all():
        # Left alone, such a marker would be the best possible distance.
        failed |= score == -1
        note = " (−1 is taken to mark a failure, since no other score is negative)"
    score = np.where(failed, np.nan, score) if failed.any() else score
    if failed.all() or np.nanmin(score) == np.nanmax(score):
        raise InputError(f"{path}: the score column is {'empty' if failed.all() else 'constant'}.")
    return score, note


def _self_comparisons(scores: Scores, format: str) -> NDArray[np.bool_]:
    """Pairs with one name on both sides, if they score as a picture does against itself.

    Otherwise the name is a subject's, or the two sides are numbered apart, as Bob's templates are.
    """
    twin = pd.Index(scores.references).get_indexer(pd.Index(scores.probes)).astype(np.int32)
    same = twin[scores.probe] == scores.reference
    if format == "bob" or not same.any() or not scores.mated[same].all():
        return np.zeros(len(same), bool)
    scored = ~np.isnan(scores.score)
    own, others = scores.score[same & scored], scores.score[scores.mated & ~same & scored]
    if not len(own):
        return same
    if not len(others):
        return same & (np.ptp(own) <= 1e-4 * np.ptp(scores.score[scored]))
    # Which way is better shows against the mass of the scores, which are non-mated.
    sign = np.sign(np.median(own) - np.nanmedian(scores.score[:: 1 + len(same) // 200_000]))
    return same & (np.median(sign * own) >= np.quantile(sign * others, 0.95))


def _duplicates(scores: Scores, format: str) -> NDArray[np.bool_]:
    pairs = scores.probe.astype(np.int64) * len(scores.references) + scores.reference
    ordered = np.sort(pairs)
    repeated = np.zeros(len(pairs), bool)
    if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        rows = np.flatnonzero(np.isin(pairs, twice))
        # Bob's four columns do not name the reference, so a subject may rightly come twice with two scores.
        keys = {"pair": pairs[rows]} | ({"score": scores.score[rows]} if format == "bob" else {})
        repeated[rows] = pd.DataFrame(keys).duplicated().to_numpy()
    return repeated


def _direction(scores: Scores, stated: bool | None) -> tuple[bool, str, float]:
    """Whether the scores are distances, that in words, and how often a mated one is the better."""
    words = {False: "similarities (higher is a better match)", True: "distances (lower is a better match)"}
    mated, others = (
        part[~np.isnan(part)]
        for part in (
            scores.score[scores.mated],
            scores.score[~scores.mated][:: 1 + len(scores.score) // 200_000],
        )
    )
    if not len(mated) or not len(others):
        return bool(stated), words[bool(stated)], np.nan
    others.sort()
    wins = np.mean([np.searchsorted(others, mated, side).mean() for side in ("left", "right")]) / len(others)
    clear = abs(wins - 0.5) > 3 * np.sqrt((1 / len(mated) + 1 / len(others)) / 12)
    seen = bool(wins < 0.5 and clear)
    if stated is not None and clear and stated != seen:
        raise InputError(
            f"{scores.path} should hold {words[stated]}, but its mated scores are the "
            f"{'lower' if seen else 'higher'} ones. Check the direction, the subjects and the recognizer."
        )
    distances = seen if stated is None else stated
    medians = f"median {np.median(mated):.4g} mated and {np.median(others):.4g} non-mated"
    said = f"{words[distances]}; {medians}{'' if clear else ', which hardly differ'}"
    return distances, said, float(1 - wins if distances else wins)
