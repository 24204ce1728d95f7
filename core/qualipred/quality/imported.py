"""Quality values from any tool's table, OFIQ's included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.quality.features import BUILTIN_FEATURES, COMMON_FEATURES, Feature
from qualipred.tables.cells import parse_numbers, why_not_a_number
from qualipred.tables.identifiers import is_identifier
from qualipred.tables.layout import column_key, is_number
from qualipred.tables.reading import TableFile, listed, numbers
from qualipred.tables.subjects import IMAGE_COLUMNS

BOX = ("x", "y", "w", "h")
KEYS = ("frame", *BOX)
_TEXT = ("status", "assessor", "message", "subject")
_BOOKKEEPING = ("id", "index", "subject_id", "rank", "track", "time_s", "assessment_time_in_ms")
_UNNAMED = ("column 1", "Unnamed: 0")
_NOT_FEATURES = set(map(column_key, (*KEYS, *_TEXT, *_BOOKKEEPING, *_UNNAMED)))
_OFIQ_SUFFIX = re.compile(r"\.(scalar|native)$", re.IGNORECASE)
_OFIQ_SUMMARY = column_key("UnifiedQualityScore")
_OFIQ_BARE_HEADER = ["filename", "assessmenttimeinms"]
_MOST_MISSING = 0.2
"""A column with more gaps than this would cost too many probes to be chosen unasked."""


@dataclass(frozen=True)
class QualityTable:
    path: Path
    rows: pd.DataFrame
    """Indexed by line. ``image``, ``status`` and ``message`` are always there."""
    assessor_identity: str
    """Empty unless Qualipred wrote the table."""
    ofiq: bool

    @property
    def builtin(self) -> bool:
        """Whether the columns are those of the built-in assessor."""
        return all(feature.name in self.rows for feature in COMMON_FEATURES if feature.modelled)

    def has(self, name: str) -> bool:
        return self._find(name) is not None

    def column(self, name: str) -> str:
        """The table's own spelling of ``name``."""
        if (found := self._find(name)) is None:
            others = [column for column in self.rows.columns if column not in ("image", *_TEXT)]
            raise InputError(f"{self.path} has no column '{name}'. Its columns are: {listed(others, 30)}.")
        return found

    def values(self, names: Sequence[str]) -> NDArray[np.float64]:
        """(rows, names), with NaN for whatever is empty, infinite or failed."""
        values = np.column_stack([numbers(self.rows, self.column(name), self.path) for name in names])
        return np.where(np.isfinite(values), values, np.nan)

    def without_stray_words(self, names: Sequence[str]) -> QualityTable:
        """Mark as unreadable, with a message, the rows that have a word among the numbers of ``names``."""
        rows = self.rows.copy()
        for name in map(self.column, names):
            if rows[name].dtype.kind not in "fiu":
                values, bad = parse_numbers(rows[name])
                # A column with more words than numbers is the wrong column, which ``values`` refuses.
                if bad.sum() <= values.notna().sum():
                    words = rows[name][bad]
                    why = {word: why_not_a_number(word) for word in words.unique()}
                    rows.loc[bad, "message"] = [
                        f"line {line}, column '{name}' is not numeric: {why[word]}"
                        for line, word in words.items()
                    ]
                    rows[name], rows.loc[bad, "status"] = values, Status.UNREADABLE
        return replace(self, rows=rows)

    def numeric_columns(self) -> list[str]:
        numeric = self.rows.select_dtypes("number").columns
        return [name for name in numeric if column_key(name) not in _NOT_FEATURES]

    def choose_features(
        self, names: Sequence[str] = (), besides: Sequence[str] = ()
    ) -> tuple[list[Feature], list[str]]:
        """The features ``names``, or else every column that can serve, with a note for each that cannot."""
        builtin = {feature.name: feature for feature in BUILTIN_FEATURES}
        modelled = [name for name, feature in builtin.items() if feature.modelled and name in self.rows]
        if names:
            columns = list(dict.fromkeys(map(self.column, names)))
            if keys := [name for name in columns if name in ("image", *KEYS)]:
                raise InputError(
                    f"The column '{keys[0]}' says which face a row describes. It cannot be a feature."
                )
        else:
            passed_over = _NOT_FEATURES | {"image"} | set(map(column_key, besides))
            columns = [
                name
                for name in (modelled if self.builtin else self.rows)
                if column_key(name) not in passed_over
            ]
            # OFIQ's scalars fold left and right together, and add nothing to the raw values.
            columns = [
                name
                for name in columns
                if not (self.ofiq and name.removesuffix(".scalar") in set(columns) - {name})
            ]
        problems = {name: problem for name in columns if (problem := self._problem(name, asked=bool(names)))}
        notes = [f"The column '{name}' {problem}" for name, problem in problems.items()]
        if (names and notes) or len(notes) == len(columns):
            raise InputError(
                f"{self.path} cannot serve as it is. "
                + (". ".join(notes) or "It has no numeric column")
                + "."
            )
        features = [
            builtin[name]
            if self.builtin and name in builtin
            else Feature(name, summary=self.ofiq and column_key(name) == _OFIQ_SUMMARY)
            for name in columns
            if name not in problems
        ]
        return features, [f"{note}, so it is not used." for note in notes]

    def _find(self, name: str) -> str | None:
        key = column_key(name.removesuffix(".native") if self.ofiq else name)
        alike = [column for column in self.rows.columns if column_key(column) == key]
        return name if name in alike else next(iter(alike), None)

    def _problem(self, name: str, asked: bool) -> str | None:
        column = self.rows[name]
        # A few stray words among numbers are a fault to report, below. A column of words is a label.
        if (
            column.dtype.kind not in "fiu"
            and not asked
            and column[column != ""].head(500).map(is_number).mean() < 0.5
        ):
            return "is not numeric"
        values = self.values([name])[self.rows["status"] == Status.OK, 0]
        missing = np.isnan(values)
        if missing.all():
            return "is empty"
        if np.ptp(values[~missing]) == 0:
            return "is constant"
        if not asked and not (self.ofiq or self.builtin) and is_identifier(name, values[~missing]):
            return "is an identifier or a row number"
        return (
            f"is missing in {missing.mean():.0%} of the rows"
            if missing.mean() > _MOST_MISSING and not asked
            else None
        )


def read_quality(path: Path, image_column: str | None = None) -> QualityTable:
    """Read a row a face: ``image``, the optional keys frame, x, y, w and h, and any other columns."""
    candidates = (image_column,) if image_column else IMAGE_COLUMNS
    table = TableFile(path, [*candidates, *KEYS, *_TEXT])
    image = next((name for name in candidates if name in table.columns), candidates[0])
    table.require([image])
    if list(map(column_key, table.layout.header)) == _OFIQ_BARE_HEADER:
        raise InputError(
            f"{path} is OFIQ's output, but its header lacks the measures: OFIQ names them from the first "
            "picture, and that one was unreadable. Remove that picture and run OFIQ again, or copy in the "
            "header of another run with the same settings."
        )
    rows = table.read([image, *_TEXT])
    rows = rows.astype({name: str for name in (image, *_TEXT) if name in rows})
    rows = rows.rename(columns={"image": "image (other)", image: "image"} if image != "image" else {})
    if rows.empty:
        raise InputError(f"{path} has a header and no rows.")
    if (unnamed := rows["image"] == "").any():
        raise InputError(f"{path}, line {unnamed.idxmax()}: the cell in column '{image}' is empty.")
    for key in KEYS:
        if key in rows:
            rows[key] = numbers(rows, key, path)
    rows = rows.rename(columns=_usual_spellings(rows.columns.tolist()))
    ofiq = any(name.endswith(".scalar") for name in rows.columns)
    stated = rows["status"].str.lower() if "status" in rows else pd.Series("", index=rows.index)
    status = stated.where(stated.isin([Status.NO_FACE, Status.UNREADABLE]), Status.OK)
    if ofiq:
        rows, status = _without_failed_measures(rows, path)
    identities = set(rows["assessor"]) - {""} if "assessor" in rows else set()
    if len(identities) > 1:
        raise InputError(
            f"{path} mixes values from the assessors {listed(sorted(identities))}. Measure them again."
        )
    return QualityTable(
        path, rows.assign(status=status, message=rows.get("message", "")), next(iter(identities), ""), ofiq
    )


def _usual_spellings(columns: Sequence[str]) -> dict[str, str]:
    """Undo a change of letter case in the headings by which OFIQ and the built-in assessor are known."""
    ours = {column_key(feature.name): feature.name for feature in BUILTIN_FEATURES}
    keys = {column_key(name): name for name in columns}
    if all(column_key(feature.name) in keys for feature in COMMON_FEATURES if feature.modelled):
        return {name: ours[key] for key, name in keys.items() if key in ours and ours[key] not in columns}
    return {name: _OFIQ_SUFFIX.sub(lambda suffix: suffix[0].lower(), name) for name in columns}


def _without_failed_measures(rows: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """OFIQ gives a failed measure a raw 0 and a scalar of −1, and an unreadable image a short row."""
    rows = rows.rename(columns=lambda name: name.removesuffix(".native")).copy()
    scalars = [name for name in rows.columns if name.endswith(".scalar")]
    # In a short row even the cells that are there stand under the wrong headings.
    short = np.isnan(numbers(rows, scalars[-1], path))
    whole = rows[~short]
    for scalar in scalars:
        measured = numbers(whole, scalar, path) >= 0
        for name in (scalar, scalar.removesuffix(".scalar")):
            if name in rows:
                rows[name] = pd.Series(numbers(whole, name, path), index=whole.index).where(measured)
    nothing = rows[scalars].isna().all(axis=1)
    return rows, pd.Series(
        np.select([short, nothing], [Status.UNREADABLE, Status.NO_FACE], Status.OK), index=rows.index
    )
