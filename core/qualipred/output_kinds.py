"""Each kind of output: its extensions, and how an earlier one is known by its content."""

import csv
import re
import tomllib
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from qualipred.output import OutputKind

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
FIGURE_MARK = "Drawn by Qualipred"
"""Every figure has this as the title or description in its metadata."""
_MOST_BYTES_READ = 32 << 20


@dataclass(frozen=True)
class _HasColumns:
    names: frozenset[str]

    def __call__(self, path: Path) -> bool:
        return self.names <= set(_header(path))


def table_kind(name: str, columns: Collection[str]) -> OutputKind:
    """A kind of table, known by columns that every one of them has and that no other table has together."""
    return OutputKind(name, TABLE_SUFFIXES, _HasColumns(frozenset(columns)))


def _header(path: Path) -> list[str]:
    """The first row of a table as we write one. A workbook that has gained a sheet is no longer ours."""
    if path.suffix.lower() != ".xlsx":
        line = _start(path).partition(b"\n")[0].decode("utf-8-sig", "replace")
        return next(csv.reader([line.strip()[:100_000].replace("\r", " ")], delimiter=separator(path)))
    import openpyxl

    try:
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True).worksheets
            return list(map(str, next(sheets[0].values, ()))) if len(sheets) == 1 else []
    except zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError:
        return []


def separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_BYTES_READ)


def _is_profile(path: Path) -> bool:
    return re.search(rb'"format"\s*:\s*"qualipred-profile"', _start(path)) is not None


def _is_policy(path: Path) -> bool:
    try:
        return "limits" in map(str.lower, tomllib.loads(_start(path).decode("utf-8-sig")))
    except ValueError:
        return False


RANKING = table_kind("ranking", ["rank", "source", "fnmr", "eye_l_x"])
VERDICTS = table_kind("table of verdicts", ["source", "verdict", "reasons", "fnmr"])
QUALITY = table_kind("quality table", ["image", "status", "assessor"])
SCORES = table_kind("scores table", ["probe", "reference", "probe_subject", "reference_subject", "score"])
PREDICTIONS = table_kind("table of predictions", ["image", "fnmr", "fnmr_low", "fmr_high", "status"])
SOURCES = table_kind("table of sources", ["Number", "Source", "SHA-256", "Coverage"])
ENTRIES = table_kind("table of gallery entries", ["image", "log_f", "likely_duplicate_of"])
MATCHES = table_kind("table of first matches", ["image", "log_f", "best_match"])
TUNING = table_kind("table of settings", ["mean_log_f", "accuracy"])
ADJUSTED_EYES = table_kind("table of adjusted eyes", ["image", "log_f_before", "log_f_after"])
PEOPLE = table_kind("table of people", ["person", "state", "resembles", "tracks"])
SEARCH = table_kind("table of a search", ["match", "track", "frame_in", "score"])
_TABLES = (
    RANKING,
    PEOPLE,
    SEARCH,
    VERDICTS,
    QUALITY,
    SCORES,
    PREDICTIONS,
    SOURCES,
    ENTRIES,
    MATCHES,
    TUNING,
    ADJUSTED_EYES,
)

PROFILE = OutputKind("profile", (".json",), _is_profile)
POLICY = OutputKind("policy", (".toml",), _is_policy)
FIGURE = OutputKind("figure", (".png", ".pdf", ".svg"), lambda path: FIGURE_MARK.encode() in _start(path))
# A case holds decisions, and each report is recorded in a case by its hash, so neither is ever replaced.
REPORT = OutputKind("report", (".pdf",))
CHECK_RECORD = OutputKind("record of a check", (".pdf",))
CASE_COPY = OutputKind("copy of the case", (".qcase",))


def kind_of_table(columns: Collection[str]) -> OutputKind:
    """The kind that a table with these columns is of. Any other table is a kind of its own."""
    known = (
        kind for kind in _TABLES if isinstance(kind.wrote, _HasColumns) and kind.wrote.names <= {*columns}
    )
    return next(known, table_kind("table with these columns", columns))
