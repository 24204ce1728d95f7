"""The column in which a scores table says, in whatever words, which pairs are mated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables.layout import column_key

NO_COLUMN = "none"
"""As the column's name, it says that the table has none."""

_MATED_WORDS = {"mated", "mate", "genuine", "gen", "client", "target", "same", "sameperson", "samesource"}
_NON_MATED_WORDS = {"nonmated", "nonmate", "unmated", "impostor", "imposter", "imp", "nontarget"}
_NON_MATED_WORDS |= {"different", "diff", "differentperson", "differentsource"}
_YES = {"1", "1.0", "+1", "true", "t", "yes", "y", "x", "positive", "pos", "match"}
_YES |= {"wahr", "ja", "vrai", "oui"}
_NO = {"0", "0.0", "-1", "-1.0", "false", "f", "no", "n", "negative", "neg", "falsch", "nein", "faux", "non"}
_NO |= {"nonmatch", "nomatch", "mismatch"}

_PLAIN_HEADINGS = _MATED_WORDS | {"samesubject", "sameid", "sameidentity", "mating"}
_VAGUE_HEADINGS = {"label", "truelabel", "truth", "groundtruth", "gt", "ytrue", "y", "actual", "expected"}
_VAGUE_HEADINGS |= {"labels", "class", "truematch"}
_DECISION_HEADINGS = {"match", "matched", "matching"}
"""These may head the recognizer's own decision as well as the truth."""


@dataclass(frozen=True)
class MatedColumn:
    name: str
    mated: NDArray[np.bool_]
    plain: bool
    """The user named it, or its heading can mean nothing else."""
    may_be_a_decision: bool
    """Its heading could mean the recognizer's verdict, and a threshold on the scores would give it."""


def find_mated_column(
    frame: pd.DataFrame, unused: Sequence[str], named: str | None, score: NDArray[np.float64], path: Path
) -> MatedColumn | None:
    """The column ``named``, or else the ``unused`` one whose heading or words tell. All are categorical."""
    if named == NO_COLUMN:
        return None
    for name in [named] if named else sorted(unused, key=lambda name: _heading(name) in _DECISION_HEADINGS):
        heading, cells = _heading(name), frame[name].cat.remove_unused_categories()
        plain = bool(named) or heading in _PLAIN_HEADINGS | _NON_MATED_WORDS
        told = plain or heading in _VAGUE_HEADINGS | _DECISION_HEADINGS
        if len(cells.cat.categories) > 12 and not plain:
            continue
        meanings = [_meaning(word, told, heading in _NON_MATED_WORDS) for word in cells.cat.categories]
        if "" in cells.cat.categories and len(set(meanings) - {None}) == 1:
            # Only one kind of pair is marked.
            meanings[cells.cat.categories.get_loc("")] = True not in meanings
        if None in meanings and plain:
            line = (cells == cells.cat.categories[meanings.index(None)]).idxmax()
            raise InputError(
                f"{path}, line {line}: column '{name}' says '{cells[line][:60]}', which is neither mated nor "
                f"non-mated. Write 1 or 0, or pass the column over with --column mated={NO_COLUMN}."
            )
        if None not in meanings and (plain or len(set(meanings)) == 2):
            mated = np.array(meanings, bool)[cells.cat.codes.to_numpy()]
            decision = not named and heading in _DECISION_HEADINGS and _parted(score, mated)
            return MatedColumn(name, mated, plain, decision)
    return None


def _heading(name: str) -> str:
    """The heading without the words and remarks that say nothing: 'Is mated pair? (1/0)' is 'mated'."""
    return re.sub(r"^is|(pairs?|flag|attempt|comparison|trial|status)?\??(\(.*\))?$", "", column_key(name))


def _meaning(cell: str, told: bool, inverse: bool) -> bool | None:
    """Yes and no mean something only under a heading that ``told`` what is asked."""
    word = cell.casefold() if cell.startswith("-") else column_key(cell)
    if word in _MATED_WORDS | _NON_MATED_WORDS:
        return word in _MATED_WORDS
    return (word in _YES) != inverse if told and word in _YES | _NO else None


def _parted(score: NDArray[np.float64], mated: NDArray[np.bool_]) -> bool:
    yes, no = (score[rows & ~np.isnan(score)] for rows in (mated, ~mated))
    return bool(len(yes) and len(no) and (yes.min() >= no.max() or yes.max() <= no.min()))
