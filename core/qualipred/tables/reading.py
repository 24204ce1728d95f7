"""The one reader of tables: delimited text as people and spreadsheets save it, and Excel workbooks."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables.cells import parse_numbers, tidy_labels, unguarded, why_not_a_number
from qualipred.tables.layout import TableLayout, column_key, find_header, find_layout, is_number
from qualipred.tables.plain_text import text_encoding

MAX_FILE_BYTES = 8 << 30
MAX_WORKBOOK_BYTES = 1 << 30
"""Of a workbook once unpacked."""
_HEAD_LINES = 60
_NOT_TEXT = "{} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8' or as .xlsx."
_FOOTERS = ("total", "grand total", "sum", "average", "mean", "```")
_NO_WORD = re.compile(r"[-+\d.,e\s]*|[-+]?(inf|infinity|nan|true|false)", re.IGNORECASE)


class TableFile:
    """A table whose header has been found, so that a caller can decide what kind it is before reading it."""

    def __init__(self, path: Path, expected: Collection[str] = ()) -> None:
        self.path = path
        with _explained(path):
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB, the limit for a table.")
            if path.suffix.lower() in (".xls", ".ods", ".numbers"):
                raise InputError(
                    f"{path} is a kind of workbook that cannot be read. Save it as .xlsx or CSV."
                )
            self._open: Callable[[], IO[str]]
            if path.suffix.lower() in (".xlsx", ".xlsm"):
                text = _sheet_as_text(path, expected)
                self._open = lambda: io.StringIO(text, newline="")
            else:
                open_file: Callable[..., Any] = partial(
                    gzip.open if path.suffix.lower() == ".gz" else open, path
                )
                with open_file("rb") as stream:
                    encoding = text_encoding(stream)
                self._open = lambda: open_file("rt", encoding=encoding, newline="")
            with self._open() as stream:
                lines = list(islice(stream, _HEAD_LINES))
        if any("\0" in line for line in lines):
            raise InputError(_NOT_TEXT.format(path))
        self.layout: TableLayout = find_layout(lines, expected) if lines else TableLayout(",", 0, [], ".", [])
        if not self.layout.header:
            raise InputError(f"{path} is empty.")
        spelling = {column_key(name): name for name in expected}
        self.columns = [spelling.get(column_key(name), unguarded(name)) for name in self.layout.header]

    def require(self, names: Collection[str]) -> None:
        if missing := [name for name in names if name not in self.columns]:
            raise InputError(
                f"{self.path} has no column {', '.join(map(repr, missing))}. "
                f"Its columns are: {listed([name for name in self.columns if name], 30)}."
            )

    def read(self, text: Collection[str] = (), names: Sequence[str] | None = None) -> pd.DataFrame:
        """The rows by line number. ``text`` columns are categorical, and others numbers if they can be.

        ``names`` are for a file with no header, whose first row is data.
        """
        columns = [name or f"column {index + 1}" for index, name in enumerate(names or self.columns)]
        if (repeated := pd.Index(columns).duplicated()).any():
            raise InputError(f"{self.path} has two columns named '{columns[repeated.argmax()]}'. Rename one.")
        skipped = self.layout.header_line + (names is None)
        # Spare columns take trailing separators, and show rows that have more cells than the header.
        spare = ["\0spare 1", "\0spare 2"]
        # Categories are quickest, but pandas turns 007 into 7 in a column where no cell is a word.
        first = zip(columns, self.layout.first_row, strict=False)
        worded = {name for name, cell in first if not _NO_WORD.fullmatch(cell)}
        with _explained(self.path), self._open() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("ignore", pd.errors.ParserWarning)
            for _ in range(skipped):
                stream.readline()
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if self.layout.separator == " " else self.layout.separator,
                header=None,
                names=columns + spare,
                index_col=False,
                dtype={name: "category" if name in worded else object for name in text if name in columns}
                | dict.fromkeys(spare, "category"),
                decimal=self.layout.decimal,
                keep_default_na=False,
                na_values={name: [""] if name in text else ["", "nan", "NaN"] for name in columns + spare},
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        frame.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(frame))
        if (overfull := frame[spare].notna().any(axis=1)).any():
            raise InputError(
                f"{self.path}, line {overfull.idxmax()}: there are more cells than the header has columns. "
                f"Put quotes round any cell that contains '{self.layout.separator}'."
            )
        unnamed = [name for name, given in zip(columns, names or self.columns, strict=True) if not given]
        frame = frame.drop(columns=spare + [name for name in unnamed if frame[name].isna().all()])
        skip = frame.isna().all(axis=1)
        if names is None and all(dtype.kind == "O" for dtype in frame.dtypes):
            # Files that were joined end to end repeat their header.
            named = [pair for pair in zip(columns, self.layout.header, strict=False) if pair[1]]
            skip |= np.all([frame[name] == heading for name, heading in named], axis=0)
        if names is None and len(frame) > 1 and pd.isna(frame.iat[0, 0]):
            # A row of units under the header has no name and no number.
            skip.iloc[0] = not any(is_number(str(cell)) for cell in frame.iloc[0])
        if len(frame) and not skip.all():
            last = skip[::-1].idxmin()
            skip[last] = str(frame.at[last, frame.columns[0]]).strip(" :").lower() in _FOOTERS
        if skip.any():
            frame = frame[~skip]
        for name in frame.columns:
            if name in text:
                frame[name] = tidy_labels(frame[name])
            elif frame[name].dtype.kind not in "fiu":
                values, bad = parse_numbers(frame[name], self.layout.decimal)
                frame[name] = tidy_labels(frame[name]).astype(str) if bad.any() else values
        return frame


def read_table(
    path: Path, required: Collection[str] = (), optional: Collection[str] = (), text: Collection[str] = ()
) -> pd.DataFrame:
    """Read a table, indexed by line number.

    Columns named in any argument are matched whatever their case and spacing, and come back spelled as
    asked. ``text`` columns stay text, so that '007' and 'NA' survive. Others are numbers if they can be.
    """
    table = TableFile(path, [*required, *optional, *text])
    table.require(required)
    frame = table.read(text)
    return frame.astype({name: str for name in text if name in frame})


def numbers(
    frame: pd.DataFrame, column: str, path: Path, missing: Collection[str] = ()
) -> NDArray[np.float64]:
    """A column that must be numeric, with NaN for empty cells and for the words ``missing``."""
    if frame[column].dtype.kind in "fiu":
        return frame[column].to_numpy(np.float64)
    stated = frame[column].str.casefold().isin([word.casefold() for word in missing])
    values, bad = parse_numbers(frame[column].mask(stated))
    if bad.any():
        line = bad.idxmax()
        problem = why_not_a_number(str(frame[column][line]))
        raise InputError(f"{path}, line {line}: column '{column}' is not numeric: {problem}.")
    return values.to_numpy(np.float64)


def listed(names: Sequence[object], most: int = 5, width: int = 120) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(str(name)[:width] for name in names[:most]) + rest


def _sheet_as_text(path: Path, expected: Collection[str]) -> str:
    """The visible sheet that has most of the expected columns, as CSV."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{path} unpacks to more than 1 GB, the limit for a workbook. Save it as CSV.")
    keys = {column_key(name) for name in expected}

    def rows(sheet: openpyxl.worksheet.worksheet.Worksheet) -> Iterator[list[str]]:
        sheet.reset_dimensions()
        for row in sheet.iter_rows(values_only=True):
            yield ["" if cell is None else str(cell).replace("\n", " ") for cell in row]

    def merit(sheet: openpyxl.worksheet.worksheet.Worksheet) -> tuple[bool, int, bool]:
        head = list(islice(rows(sheet), _HEAD_LINES))
        header = head[find_header(head, expected)] if head else []
        return sheet.sheet_state == "visible", len(keys & set(map(column_key, header))), len(head) > 3

    text = io.StringIO()
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            csv.writer(text).writerows(rows(max(book.worksheets, key=merit)))
        except (KeyError, ValueError, SyntaxError, TypeError) as error:
            raise zipfile.BadZipFile from error
    return text.getvalue()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(_NOT_TEXT.format(path)) from error
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is not an Excel workbook, or is damaged or password-protected.") from error
    except (pd.errors.ParserError, EOFError) as error:
        raise InputError(
            f"{path} is not a regular table: {str(error).split('C error: ')[-1].strip()}."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
