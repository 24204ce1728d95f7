"""The one writer of tables: atomic, and safe to open in a spreadsheet."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.output import OutputKind, write_each
from qualipred.output_kinds import kind_of_table, separator

FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_SHEET_ROWS = 1_048_575
_ROWS_AT_ONCE = 8192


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
    starts = range(0, max(len(frame), 1), _ROWS_AT_ONCE)
    parts = [frame.iloc[start : start + _ROWS_AT_ONCE] for start in starts]
    write_parts(lambda: parts, len(frame), path, inputs, kind or kind_of_table(list(map(str, frame.columns))))


def write_parts(
    parts: Callable[[], Iterable[pd.DataFrame]],
    rows: int,
    path: Path,
    inputs: Iterable[Path],
    kind: OutputKind,
) -> None:
    """As ``write_table``, for a table of so many ``rows`` that is made a part at a time."""
    workbook = path.suffix.lower() == ".xlsx"
    if workbook and rows > _SHEET_ROWS:
        raise InputError(f"{rows:,} rows do not fit in a worksheet. Write {path.stem}.csv instead.")

    def write(temporary: Path) -> None:
        if workbook:
            whole = pd.concat(map(_as_text, parts()))
            printable = whole.replace(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", "\ufffd", regex=True)
            with temporary.open("wb") as stream:
                printable.to_excel(stream, index=False, engine="openpyxl")
        # Excel takes UTF-8 for the system's code page unless it starts with a byte order mark.
        elif not _write_csv(parts(), temporary, separator(path), "ascii"):
            _write_csv(parts(), temporary, separator(path), "utf-8-sig")

    kind.write(path, write, inputs)


def write_tables(tables: Mapping[Path | None, Callable[[], pd.DataFrame]]) -> None:
    """Make and write each table that has a path. The failure of one does not lose the others."""
    write_each(partial(write_table, make(), path) for path, make in tables.items() if path)


def _write_csv(parts: Iterable[pd.DataFrame], path: Path, delimiter: str, encoding: str) -> bool:
    """Write the table, or return False as soon as it meets text that ``ascii`` cannot spell."""
    errors = "strict" if encoding == "ascii" else "backslashreplace"
    with suppress(UnicodeEncodeError), path.open("w", encoding=encoding, errors=errors, newline="") as file:
        for number, part in enumerate(map(_as_text, parts)):
            header = [_quoted(part.columns, delimiter)] * (not number)
            rows = zip(*_cells(part, delimiter), strict=True) if len(part) else ()
            # A row of one empty cell would pass for a blank line.
            file.writelines((delimiter.join(row) or '""') + os.linesep for row in chain(header, rows))
        return True
    return False


def _cells(table: pd.DataFrame, delimiter: str) -> Iterator[Iterable[str]]:
    """The text of each column, or of neighbouring columns of floats together."""
    for kind, run in groupby((column for _, column in table.items()), _finite_floats):
        if kind:
            # orjson spells each float as briefly as it can be read back, ten times as fast as Python does.
            spelt = orjson.dumps(np.stack(list(run), axis=1), option=orjson.OPT_SERIALIZE_NUMPY)
            yield spelt[2:-2].replace(b"null", b"").decode().replace(",", delimiter).split(f"]{delimiter}[")
            continue
        for column in run:
            if column.dtype == object:
                yield _quoted(column.to_numpy(object, na_value=""), delimiter)
            else:
                codes, cells = pd.factorize(column)
                texts = [*_quoted(cells.to_numpy(object), delimiter), ""]
                yield np.array(texts, object)[codes].tolist()


def _finite_floats(column: pd.Series) -> str:
    """The name of the column's type, if it has floats of which none is infinite."""
    finite = column.dtype in (np.float32, np.float64) and not np.isinf(column.to_numpy()).any()
    return column.dtype.name if finite else ""


def _quoted(cells: Iterable[object], delimiter: str) -> list[str]:
    """Each cell as it stands in a row of several."""
    rows: list[str] = []
    writer = csv.writer(SimpleNamespace(write=rows.append), delimiter=delimiter, lineterminator="")
    writer.writerows(("", cell) for cell in cells)
    return [row[1:] for row in rows]


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with whatever a spreadsheet would take for a formula guarded."""
    safe = frame.rename(columns=_guarded)
    for name, kind in safe.dtypes.items():
        if kind.kind == "O":
            changed = {
                cell: _guarded(cell) for cell in safe[name].unique().tolist() if _guarded(cell) is not cell
            }
            if changed:
                cells = safe[name].astype(object)
                safe[name] = cells.mask(cells.isin(changed), cells.map(changed))
    return safe


def _guarded(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. ``read_table`` takes it off."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip("'").startswith(FORMULA_START) else cell
