"""Which pairs of a scores table are mated: by what the table or the user says, or else by a guess."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables import subjects
from qualipred.tables.mated_column import NO_COLUMN, MatedColumn
from qualipred.tables.score_formats import ScoreRows
from qualipred.tables.subjects import Names

FOLDERS, NAMES = "the folder in each name", "the names themselves"
"""The two guesses."""
_COLUMNS = ("probe_subject", "reference_subject")
_MOST_MISLABELLED = 0.05


@dataclass(frozen=True)
class Pictures:
    """The probes or the references: their names, and which of them each row has."""

    names: Names
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Mating:
    probe_subjects: Names
    reference_subjects: Names
    mated: NDArray[np.bool_]
    source: str
    """Where the subjects came from, in words."""


def find_mating(
    rows: ScoreRows,
    probes: Pictures,
    references: Pictures,
    table: Path | None,
    pattern: str | None,
    path: Path,
) -> Mating:
    """``table`` and ``pattern`` are the user's own word on the subjects."""
    sides, source = _subjects(rows, probes, references, table, pattern, path)
    sides = np.split(subjects.one_spelling(np.concatenate(sides)), [len(probes.names)])
    everyone = np.concatenate(subjects.with_lost_zeros(*sides))
    people, split = pd.factorize(everyone)[0].astype(np.int32), len(probes.names)
    mated = people[:split][probes.codes] == people[split:][references.codes]
    mating, column = Mating(everyone[:split], everyone[split:], mated, source), rows.mated
    if column is None:
        return mating
    if not (differ := column.mated != mated).any():
        return replace(mating, source=f"{source}, as its column '{column.name}' confirms")
    if source in (FOLDERS, NAMES):
        if not column.may_be_a_decision:
            return _from_column(column, probes, references, path)
        # Subjects that are guessed rightly differ from a decision only where the recognizer errs.
        if differ.mean() > 4 * _MOST_MISLABELLED or not mated.any():
            raise InputError(
                f"{path}: the column '{column.name}' follows the scores exactly, so it may be the "
                f"recognizer's decision and not the truth. If it is the truth, add "
                f"--column mated={column.name}. If not, name the subjects (--subjects or --subject-pattern)."
            )
    # A vague heading over marks that are nothing like the stated subjects means something else.
    elif not column.may_be_a_decision and (column.plain or differ.mean() <= _MOST_MISLABELLED):
        row = int(differ.argmax())
        pair = mating.probe_subjects[probes.codes[row]], mating.reference_subjects[references.codes[row]]
        raise InputError(
            f"{path}: the column '{column.name}' contradicts the subjects (from {source}) in "
            f"{differ.sum():,} rows. Line {rows.names.index[row]} is marked "
            f"{'mated' if column.mated[row] else 'non-mated'}, "
            f"and its subjects are '{pair[0]}' and '{pair[1]}'. Mend one or the other, or pass the column "
            f"over with --column mated={NO_COLUMN}."
        )
    return mating


def _subjects(
    rows: ScoreRows,
    probes: Pictures,
    references: Pictures,
    table: Path | None,
    pattern: str | None,
    path: Path,
) -> tuple[list[Names], str]:
    both, split = np.concatenate([probes.names, references.names]), [len(probes.names)]
    if table:
        return np.split(subjects.from_table(both, table), split), table.name
    if pattern:
        return np.split(subjects.from_pattern(both, pattern), split), "the pattern"
    missing = [column for column in _COLUMNS if column not in rows.names]
    if not missing:
        sides = zip((probes, references), _COLUMNS, strict=True)
        named = [subjects.from_column(side.names, side.codes, rows.names[name], path) for side, name in sides]
        return named, "its columns"
    if len(missing) == 1 and rows.mated is None:
        raise InputError(f"{path} has no column '{missing[0]}'. Add it, or give the subjects another way.")
    if (folders := subjects.from_folders(both)) is not None and len(set(folders)) > 2:
        return np.split(folders, split), FOLDERS
    return [probes.names, references.names], NAMES


def _from_column(column: MatedColumn, probes: Pictures, references: Pictures, path: Path) -> Mating:
    """Pictures that a chain of mated pairs links are one subject, named after its first reference."""
    from scipy.sparse import coo_array, csgraph

    names = np.concatenate([references.names, probes.names])
    probe, split = probes.codes + len(references.names), len(references.names)
    links: list[tuple[NDArray, NDArray]] = [(probe[column.mated], references.codes[column.mated])]
    # A name on both sides is one picture, unless the two sides are numbered apart.
    twin = pd.Index(references.names).get_indexer(pd.Index(probes.names))
    if not any(name.isdecimal() for name in probes.names[twin >= 0]):
        links.append((np.flatnonzero(twin >= 0) + split, twin[twin >= 0]))
    ends = tuple(np.concatenate(side) for side in zip(*links, strict=True))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), (len(names), len(names)))
    person = csgraph.connected_components(graph, directed=False)[1]
    linked = (person[probe] == person[references.codes])[~column.mated]
    if len(linked) and linked.mean() > _MOST_MISLABELLED:
        raise InputError(
            f"{path}: the column '{column.name}' contradicts itself. Its mated pairs make one person of the "
            f"two pictures in {linked.mean():.0%} of its non-mated pairs. It should hold 1 for mated "
            f"and 0 for non-mated. If it means something else, add --column mated={NO_COLUMN}."
        )
    first = np.unique(person, return_index=True)[1][person]
    labels = np.where(first < split, names[first], names[first] + " (no reference)")
    return Mating(labels[split:], labels[:split], column.mated, f"its column '{column.name}'")
