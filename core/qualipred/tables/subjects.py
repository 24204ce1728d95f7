"""Whose picture each name is: from a column, a second table, a pattern, or the folder."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.tables.names import match_names, path_parts
from qualipred.tables.reading import TableFile, listed

IMAGE_COLUMNS = (
    *("image", "Filename", "path", "file", "source", "image_name", "image_path", "file_path"),
    *("image_id", "img", "photo", "picture", "probe", "name"),
)
"""What the column of image names may be called, most likely first."""

type Names = NDArray[np.object_]
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0)?")


def one_spelling(subjects: Names) -> Names:
    """'Zoë' and 'ZOË' are one person, however the accent is encoded. The first spelling stands for all."""
    first: dict[str, str] = {}
    keys = (unicodedata.normalize("NFKC", subject).casefold().replace("’", "'") for subject in subjects)
    return np.array([first.setdefault(*pair) for pair in zip(keys, subjects, strict=True)], dtype=object)


def with_lost_zeros(ours: Names, theirs: Names) -> tuple[Names, Names]:
    """Spell a number in ``theirs`` as ``ours`` does, where a spreadsheet has made 5 or 5.0 of one side's 005.

    A side that has both 5 and 005 means two people by them.
    """

    def spellings(side: Names) -> dict[str, list[str]]:
        found = defaultdict(list)
        for label in dict.fromkeys(side):
            if number := _WHOLE_NUMBER.fullmatch(label):
                found[number[1]].append(label)
        return found

    own = spellings(ours)
    same = {
        labels[0]: own[number][0]
        for number, labels in spellings(theirs).items()
        if len(labels) == len(own[number]) == 1
    }
    return ours, np.array([same.get(label, label) for label in theirs], dtype=object)


def from_column(names: Names, codes: NDArray[np.integer], column: pd.Series, path: Path) -> Names:
    """The one subject of each name, where ``codes`` says which name each row of ``column`` has."""
    people, labels = pd.factorize(one_spelling(column.cat.categories.to_numpy(object)))
    stated = people.astype(np.int32)[column.cat.codes.to_numpy()]
    subject = np.zeros(len(names), dtype=stated.dtype)
    subject[codes] = stated
    if (conflict := subject[codes] != stated).any():
        row = conflict.argmax()
        raise InputError(
            f"{path}, line {column.index[row]}: '{names[codes[row]]}' has the subject '{column.iloc[row]}' "
            f"here and '{labels[subject[codes[row]]]}' elsewhere. Give each image a name of "
            "its own."
        )
    return labels[subject]


def from_table(names: Names, path: Path) -> Names:
    table = TableFile(path, [*IMAGE_COLUMNS, "subject"])
    image = next((name for name in IMAGE_COLUMNS if name in table.columns), "image")
    table.require([image, "subject"])
    rows = table.read([image, "subject"])[[image, "subject"]].astype(str).drop_duplicates()
    rows = rows[rows["subject"] != ""]
    if (twice := rows[image].duplicated()).any():
        raise InputError(
            f"{path}, line {twice.idxmax()}: '{rows[image][twice.idxmax()]}' already has another subject."
        )
    distinct, codes = np.unique(names, return_inverse=True)
    found = match_names(distinct.tolist(), rows[image].tolist())
    if (found < 0).any():
        raise InputError(f"{path} gives no single subject for {listed(distinct[found < 0].tolist())}.")
    return rows["subject"].to_numpy(object)[found[codes]]


def from_pattern(names: Names, pattern: str) -> Names:
    """The group 'subject', the first group or the whole match: in the file's name, else in its path."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"The subject pattern '{pattern}' is not a regular expression: {error}.") from error
    group = expression.groupindex.get("subject", min(expression.groups, 1))
    paths = [name.replace("\\", "/") for name in names]
    in_files = [expression.search(path.rpartition("/")[2]) for path in paths]
    in_paths = [expression.search(path) for path in paths]
    matches = in_files if all(in_files) else in_paths
    if missed := [name for name, match in zip(names, matches, strict=True) if not (match and match[group])]:
        raise InputError(f"The subject pattern '{pattern}' finds no subject in {listed(missed)}.")
    return np.array([match[group] for match in matches if match], dtype=object)


def from_folders(names: Names) -> Names | None:
    """The folder that each picture is in, if every name has one."""
    parts = [path_parts(name) for name in names]
    return (
        np.array([each[-2] for each in parts], dtype=object) if all(len(each) > 1 for each in parts) else None
    )
