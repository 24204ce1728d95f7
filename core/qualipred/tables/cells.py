"""Cells as people and spreadsheets write them, turned into numbers and labels."""

import numpy as np
import pandas as pd

from qualipred.tables.layout import NEGATIVE
from qualipred.tables.writing import FORMULA_START

_MISSING = ("", "nan", "-nan", "na", "n/a", "null", "none", "-", "–", "—")
_SHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#num!")


def parse_numbers(column: pd.Series, decimal: str = ".") -> tuple[pd.Series, pd.Series]:
    """The values, and which cells are neither a number nor a way of writing 'missing'."""
    cells = column.astype(object).fillna("").astype(str).str.strip().str.lower().str.replace("−", "-")
    missing = cells.isin(_MISSING + _SHEET_ERRORS)
    cells = cells.str.replace(r"^'|(?<=\d)[\s'’](?=\d{3}\b)", "", regex=True)
    cells = cells.str.replace(*NEGATIVE, regex=True)
    percent = cells.str.endswith("%")
    cells = cells.str.rstrip("% \u00a0\u202f")
    # 1,234 alone is ambiguous. The file's decimal mark settles it, or else another cell such as 0,5.
    has_comma, has_point = (cells.str.contains(mark, regex=False) for mark in ",.")
    if decimal == "," or (has_comma & ~_grouped(cells, ",", ".")).any():
        thousands = _grouped(cells, ".", ",")
        thousands &= has_comma | (thousands == has_point).all()
        cells = cells.mask(thousands, cells.str.replace(".", "", regex=False)).str.replace(",", ".")
    elif has_point.any():
        cells = cells.str.replace(",", "")
    values = pd.to_numeric(cells.mask(missing), errors="coerce").astype(np.float64)
    return values.mask(percent, values / 100), values.isna() & ~missing


def _grouped(cells: pd.Series, between: str, decimal: str) -> pd.Series:
    return cells.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{between}]\d{{3}})+([{decimal}]\d*)?")


def why_not_a_number(cell: str) -> str:
    if parse_numbers(pd.Series([cell]), ",")[1].any():
        return f"'{cell[:60]}' is not a number"
    return (
        f"'{cell[:60]}' could have a decimal comma or a thousands separator. "
        "Write numbers with a point and no separator"
    )


def unguarded(cell: str) -> str:
    """Undo the apostrophe with which ``write_table`` keeps a spreadsheet from running text."""
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(FORMULA_START) else cell


def tidy_labels(column: pd.Series) -> pd.Series:
    """Trimmed text as a categorical column, so that each label is handled once however many rows have it."""
    raw, labels = pd.factorize(column)
    recoded, unique = pd.factorize(
        np.array([*(unguarded(str(label).strip()) for label in labels), ""], dtype=object)
    )
    codes = recoded.astype(np.int32)[raw]
    return pd.Series(pd.Categorical.from_codes(codes, unique), index=column.index)
