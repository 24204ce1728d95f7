"""The one writer of tables: atomic, and safe to open in a spreadsheet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.output import OutputKind, write_each
from qualipred.output_kinds import kind_of_table, separator

FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_SHEET_ROWS = 1_048_575


def scores_table(
    probes: pd.DataFrame, references: pd.DataFrame, rows: NDArray, columns: NDArray, scores: NDArray
) -> pd.DataFrame:
    """Each score beside its probe and reference. Names are categories, so millions of rows stay small."""
    sides = {"probe": (probes, rows), "reference": (references, columns)}
    names = {
        side + suffix: pd.Categorical(table[column]).take(index)
        for suffix, column in (("", "image"), ("_subject", "subject"))
        for side, (table, index) in sides.items()
    }
    return pd.DataFrame({**names, "score": scores})


def quality_table(faces: pd.DataFrame, features: Sequence[str], assessor: str) -> pd.DataFrame:
    """The table that ``train`` and ``predict`` read. Its only numeric columns are keys and features."""
    columns = ["image", "frame", "x", "y", "w", "h", *features, "status", "assessor", "message"]
    return faces.assign(assessor=assessor).filter(columns)


def write_table(
    frame: pd.DataFrame, path: Path, inputs: Iterable[Path] = (), kind: OutputKind | None = None
) -> None:
    """Write CSV, TSV or a workbook, by the suffix. The columns tell the kind, unless it is given."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(frame) > _SHEET_ROWS:
        raise InputError(f"{len(frame):,} rows do not fit in a worksheet. Write {path.stem}.csv instead.")
    safe = frame.rename(columns=_guarded)
    for name in safe.columns:
        if safe[name].dtype.kind == "O":
            changed = {cell: _guarded(cell) for cell in safe[name].unique() if _guarded(cell) is not cell}
            if changed:
                cells = safe[name].astype(object)
                safe[name] = cells.mask(cells.isin(changed), cells.map(changed))

    def write(temporary: Path) -> None:
        if suffix == ".xlsx":
            printable = safe.replace(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", "\ufffd", regex=True)
            with temporary.open("wb") as stream:
                printable.to_excel(stream, index=False, engine="openpyxl")
        else:
            # Excel takes UTF-8 for the system's code page unless it starts with a byte order mark.
            encoding = "utf-8" if _is_ascii(safe) else "utf-8-sig"
            safe.to_csv(
                temporary, index=False, sep=separator(path), encoding=encoding, errors="backslashreplace"
            )

    (kind or kind_of_table([str(name) for name in safe.columns])).write(path, write, inputs)


def write_tables(tables: Mapping[Path | None, Callable[[], pd.DataFrame]]) -> None:
    """Make and write each table that has a path. The failure of one does not lose the others."""
    write_each(partial(write_table, make(), path) for path, make in tables.items() if path)


def _is_ascii(frame: pd.DataFrame) -> bool:
    words = (frame[name].unique() for name in frame.columns if frame[name].dtype.kind == "O")
    return all(str(cell).isascii() for cell in chain(frame.columns, *words))


def _guarded(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. ``read_table`` takes it off."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip("'").startswith(FORMULA_START) else cell
