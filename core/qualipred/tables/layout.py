"""Where a table starts in a file that a person or a spreadsheet saved, and how it is punctuated."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

SEPARATORS = ",;\t|"
NEGATIVE = r"^(?:\(\s*([\d.,][^()]*?)\s*\)|([\d.,]+)-)(\s*%)?$", r"-\1\2\3"
"""Accountants' negative numbers, (1.5) and 1.5-, and what they are replaced with."""
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class TableLayout:
    separator: str
    """A space stands for any run of white space."""
    header_line: int
    """How many lines come before the header."""
    header: list[str]
    decimal: str
    first_row: list[str]


def column_key(name: str) -> str:
    """The spelling under which 'Probe Subject' and 'probe_subject' are one column."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def _signed(cell: str) -> str:
    return re.sub(*NEGATIVE, cell.strip())


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_signed(cell)) is not None


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The index of the header: the row with most expected names, else the first as full as the data."""
    keys = {column_key(name) for name in expected}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return 0
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    # A matrix has an empty corner, so its header may be one cell short.
    wide = [index for index, count in enumerate(filled) if count >= max(usual - 1, min(2, max(filled)))]
    named = {index: len(keys & {column_key(cell) for cell in rows[index]}) for index in range(len(rows))}
    best = max(named, key=lambda index: (named[index], index in wide))
    return best if named[best] or not wide else wide[0]


def find_layout(lines: Sequence[str], expected: Collection[str]) -> TableLayout:
    """Choose the separator under which the header has the expected names and the rows agree with it."""
    keys = {column_key(name) for name in expected}
    candidates = []
    for separator in SEPARATORS + " ":
        rows = [_split(line, separator) for line in lines]
        start = find_header(rows, expected)
        header, body = rows[start], [row for row in rows[start + 1 :] if any(row)]
        width = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
        agreeing = sum(len(row) >= width and not any(row[width:]) for row in body) / max(len(body), 1)
        named = len(keys & {column_key(cell) for cell in header})
        merit = (width > 1 and separator != " ", named, agreeing > 0.5, width)
        if separator == " " and not any(map(is_number, [cell for row in body for cell in row])):
            continue
        candidates.append((merit, separator, start, header[:width], body))
    _, separator, start, header, body = max(candidates, key=lambda candidate: candidate[0])
    return TableLayout(separator, start, header, _decimal_mark(body, separator), body[0] if body else [])


def _decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str:
    """1,234 and 1.234 could be either. The other numbers settle it, or else a spreadsheet's semicolons."""
    figures = [_signed(cell) for row in rows for cell in row if is_number(cell)]
    telling = "".join(cell for cell in figures if not _THOUSANDS.fullmatch(cell))
    every = "".join(figures)
    commas = "," in telling or (separator == ";" and "," in every and "." not in every)
    return "," if commas and "." not in telling else "."


def _split(line: str, separator: str) -> list[str]:
    text = " ".join(line.split()) if separator == " " else line
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        # A very wide row under the wrong separator is one cell, longer than the csv module allows.
        cells = [text]
    return [cell.strip() for cell in cells]
