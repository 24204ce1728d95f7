"""The scores that Wang and Ji's analysis starts from: a gallery against itself, and queries against it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.gallery.metric import FEWEST_ENTRIES
from qualipred.tables.scores import Scores
from qualipred.tables.writing import scores_table

MOST_ENTRIES = 10_000
MOST_SCORES = 200_000_000


@dataclass(frozen=True)
class Identification:
    """``entries`` and ``queries`` have at least ``image`` and ``subject``, which is empty where unknown."""

    entries: pd.DataFrame
    perfect: NDArray[np.floating]
    """(entries, entries)."""
    queries: pd.DataFrame
    actual: NDArray[np.floating]
    """(queries, entries)."""
    notes: list[str]
    samples: pd.DataFrame | None = None
    """Every image that was examined, unless the scores were imported."""
    assessor_identity: str = ""
    self_scores_guessed: bool = False
    sign: int = 1
    """−1 turns these similarities back into the distances that were imported."""
    summary: Sequence[str] = ()
    """What was decided on the user's behalf."""

    @property
    def mates(self) -> NDArray[np.intp]:
        """Each query's own entry, or −1."""
        return pd.Index(self.entries["subject"]).get_indexer(pd.Index(self.queries["subject"]))

    def perfect_table(self) -> pd.DataFrame:
        """The perfect-recognition similarity scores as a scores table."""
        rows, columns = np.indices(self.perfect.shape).reshape(2, -1)
        return scores_table(self.entries, self.entries, rows, columns, self.sign * self.perfect.ravel())


def check_size(entries: int, queries: int) -> None:
    if entries > MOST_ENTRIES or entries * (entries + queries) > MOST_SCORES:
        raise InputError(
            f"{entries:,} gallery entries and {queries:,} queries are too many. The limits are "
            f"{MOST_ENTRIES:,} entries and {MOST_SCORES:,} scores."
        )
    if entries < FEWEST_ENTRIES:
        raise InputError(
            f"A gallery needs faces of at least {FEWEST_ENTRIES} people, and this has {entries}."
        )


def from_scores(scores: Scores) -> Identification:
    """The references are the gallery. Probes with a reference's name give its scores against itself."""
    references = pd.DataFrame({"image": scores.references, "subject": scores.reference_subjects})
    probes = pd.DataFrame({"image": scores.probes, "subject": scores.probe_subjects})
    worked = np.bincount(scores.reference, ~np.isnan(scores.score), len(references)) > 0
    entries = references[worked].drop_duplicates("subject")
    check_size(len(entries), len(probes))
    notes = []
    if len(entries) < len(references):
        notes.append(
            f"The gallery has {len(entries):,} of the {len(references):,} references: for each subject, the "
            "first by name that has scores."
        )
    column = pd.Index(entries.index).get_indexer(pd.RangeIndex(len(references)))[scores.reference]
    cells = scores.probe[column >= 0], column[column >= 0]
    # NaN is a pair that the table lacks, and minus infinity one that failed.
    matrix = np.full((len(probes), len(entries)), np.nan)
    matrix[cells] = np.where(np.isnan(scores.score), -np.inf, scores.similarity)[column >= 0]

    entry = pd.Index(entries["image"]).get_indexer(pd.Index(probes["image"]))
    perfect = np.full((len(entries), len(entries)), np.nan)
    perfect[entry[entry >= 0]] = matrix[entry >= 0]
    perfect = np.where(np.isnan(perfect), perfect.T, perfect)
    # Similarities that are never positive are negated distances, and a distance to oneself is 0.
    unscored, highest = np.flatnonzero(np.isnan(perfect.diagonal())), np.nanmax(matrix).clip(min=0)
    if len(unscored):
        perfect[unscored, unscored] = highest
        notes.append(
            f"{len(unscored):,} entries have no score against themselves, so this stands in as the best: "
            f"{0.0 - highest if scores.distances else highest:.6g}. That changes log f alone."
        )
    _require_all(perfect, entries, entries, scores, "the gallery against itself, as in 'score --all-pairs'")
    _require_same_images(perfect, scores)
    usable = (entry < 0) & np.isfinite(matrix).any(1)
    _require_all(matrix[usable], probes[usable], entries, scores, "each query against the whole gallery")
    if failed := ((entry < 0) & ~usable).sum():
        notes.append(f"{failed:,} queries have no score against the gallery, and are left out.")
    lowest = matrix[np.isfinite(matrix)].min()
    perfect, actual = perfect.clip(lowest), matrix[usable].clip(lowest)
    guessed, sign = bool(len(unscored) and highest), -1 if scores.distances else 1
    return Identification(
        entries, perfect, probes[usable], actual, notes, self_scores_guessed=guessed, sign=sign
    )


def _require_all(
    matrix: NDArray, rows: pd.DataFrame, columns: pd.DataFrame, scores: Scores, need: str
) -> None:
    if (lacking := np.isnan(matrix)).any():
        row, column = np.unravel_index(lacking.argmax(), matrix.shape)
        raise InputError(
            f"{scores.path} lacks {lacking.sum():,} scores, such as '{rows['image'].iloc[int(row)]}' against "
            f"'{columns['image'].iloc[int(column)]}'. The analysis needs {need}."
        )


def _require_same_images(perfect: NDArray, scores: Scores) -> None:
    """Refuse probes against references that only look like a gallery, both being labelled by subject."""
    known = np.isfinite(perfect) & np.isfinite(perfect.T)
    np.fill_diagonal(known, False)
    forward, backward = perfect[known], perfect.T[known]
    if not known.any() or not np.ptp(forward):
        raise InputError(f"{scores.path} has no gallery-against-gallery scores that differ.")
    if np.corrcoef(forward, backward)[0, 1] < 0.8 and (perfect.diagonal() < perfect.max(1)).mean() > 0.02:
        raise InputError(
            f"In {scores.path}, many entries do not match themselves best, so its rows and columns seem "
            "to be different images under the same names. The analysis needs the gallery against itself."
        )
