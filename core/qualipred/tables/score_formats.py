"""The three layouts of a scores file: a long table, a labelled matrix, and Bob's text."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables.cells import parse_numbers
from qualipred.tables.layout import column_key, is_number
from qualipred.tables.mated_column import NO_COLUMN, MatedColumn, find_mated_column
from qualipred.tables.reading import TableFile, numbers

FORMATS = ("long", "matrix", "bob")
ALIASES = {
    "probe": ("probe", "probe_image", "probe_name", "probe_file", "query", "probe_template_id", "probe_key"),
    "reference": (
        "reference",
        "reference_image",
        "reference_name",
        "gallery",
        "bio_ref_template_id",
        "bio_ref_key",
        "bio_ref_reference_id",
    ),
    "probe_subject": ("probe_subject", "probe_subject_id", "query_subject", "probe_reference_id"),
    "reference_subject": (
        "reference_subject",
        "reference_subject_id",
        "gallery_subject",
        "bio_ref_subject_id",
        "bio_ref_reference_id",
    ),
    "score": ("score", "similarity", "distance"),
    "probe_frame": ("probe_frame", "frame"),
    "mated": (),
}
"""Each column of the long table, and the other names under which it is recognised."""
_LABELS = "\0probe"
_BOB_COLUMNS = {
    4: ["reference_subject", "probe_subject", "probe", "score"],
    5: ["reference_subject", "reference", "probe_subject", "probe", "score"],
}


@dataclass(frozen=True)
class ScoreRows:
    """A file's rows as they came. Each name column is categorical."""

    format: str
    names: pd.DataFrame
    """probe and reference, and any of probe_subject, reference_subject and probe_frame."""
    score: NDArray[np.float64]
    ranked: bool = False
    """The file has a rank column, as the candidate list of a search does."""
    mated: MatedColumn | None = None


def open_scores(path: Path, columns: Mapping[str, str]) -> tuple[TableFile, dict[str, str]]:
    """Find the header, and which of its columns plays each part. ``columns`` overrides the guess."""
    if unknown := [part for part in columns if part not in ALIASES]:
        raise InputError(
            f"A scores table has no part called '{unknown[0]}'. Choose from {', '.join(ALIASES)}."
        )
    table = TableFile(path, [*(name for names in ALIASES.values() for name in names), *columns.values()])
    table.require([name for name in columns.values() if name != NO_COLUMN])
    guessed = {part: next((n for n in names if n in table.columns), "") for part, names in ALIASES.items()}
    return table, {
        part: name for part, name in guessed.items() if name and name not in columns.values()
    } | dict(columns)


def guess_format(table: TableFile, parts: Mapping[str, str]) -> str:
    header = table.layout.header
    if len(parts) > 1:
        return "long"
    if len(header) in _BOB_COLUMNS and header[0] and (is_number(header[-1]) or header[-1].lower() == "nan"):
        return "bob"
    words = parse_numbers(pd.Series(table.layout.first_row, dtype=object), ",")[1].sum()
    return "matrix" if words <= 1 + len(header) // 6 and (len(header) > 5 or not header[0]) else "long"


def read_score_rows(
    path: Path, format: str | None, columns: Mapping[str, str], failures: Collection[str] = ()
) -> ScoreRows:
    """``failures`` are words that stand in place of a score."""
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no scores format '{format}'. Choose from {', '.join(FORMATS)}.")
    table, parts = open_scores(path, columns)
    mated = parts.pop("mated", None)
    format = format or guess_format(table, parts)
    if format == "matrix":
        return _read_matrix(table, parts.get("probe"), failures)
    if format == "bob":
        if (names := _BOB_COLUMNS.get(len(table.columns))) is None:
            raise InputError(
                f"{path} is not a Bob scores file: it has {len(table.columns)} columns, not 4 or 5."
            )
        frame = table.read(names[:-1], names)
        parts = {"reference": "reference_subject"} | {name: name for name in names}
    else:
        parts = {part: part for part in ("probe", "reference", "score")} | parts
        table.require(parts.values())
        # Unused columns are read as labels too, which is the form that takes least memory.
        frame = table.read([name for name in table.columns if name != parts["score"]])
    names_frame = pd.DataFrame(
        {part: frame[name] for part, name in parts.items() if part != "score"}, copy=False
    )
    for part in names_frame.columns.drop("probe_frame", errors="ignore"):
        if (empty := names_frame[part] == "").any():
            raise InputError(f"{path}, line {empty.idxmax()}: the cell in column '{parts[part]}' is empty.")
    ranked = "rank" in map(column_key, table.columns)
    score = numbers(frame, parts["score"], path, failures)
    unused = [name for name in frame if name not in parts.values() and frame[name].dtype == "category"]
    return ScoreRows(format, names_frame, score, ranked, find_mated_column(frame, unused, mated, score, path))


def _read_matrix(table: TableFile, labels: str | None, failures: Collection[str]) -> ScoreRows:
    """References along the top, and probes down the column ``labels`` or else the first."""
    # R and some others leave the corner out altogether, so that the header is one cell short.
    cornerless = (
        table.columns[0] and len(table.layout.first_row) > len(table.columns) and table.layout.first_row[-1]
    )
    if cornerless:
        table.columns.insert(0, "")
    table.columns[table.columns.index(labels) if labels else 0] = _LABELS
    frame = table.read([_LABELS])
    probes = frame.pop(_LABELS)
    # A column of remarks has words and no number, unless its words mark failures.
    marks = [word.casefold() for word in failures]
    worded = [name for name in frame if frame[name].dtype.kind not in "fiu"]
    remarks = [
        name
        for name in worded
        if parse_numbers(frame[name], ",")[0].isna().all()
        and not frame[name].str.casefold().isin(marks).any()
    ]
    frame = frame.drop(columns=remarks if len(remarks) < frame.shape[1] / 2 else [])
    references = frame.columns
    if (empty := probes == "").any():
        raise InputError(f"{table.path}, line {empty.idxmax()}: this row of the matrix has no label.")
    if all(dtype.kind in "fiu" for dtype in frame.dtypes):
        scores = frame.to_numpy(np.float64)
    else:
        scores = np.column_stack([numbers(frame, name, table.path, failures) for name in references])
    rows = np.repeat(probes.cat.codes.to_numpy(), len(references))
    columns = np.tile(np.arange(len(references), dtype=np.int32), len(probes))
    names = {
        "probe": pd.Categorical.from_codes(rows, probes.cat.categories),
        "reference": pd.Categorical.from_codes(columns, references),
    }
    return ScoreRows("matrix", pd.DataFrame(names, copy=False), scores.ravel())
