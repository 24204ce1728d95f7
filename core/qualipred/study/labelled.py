"""Labelled images, from a folder with one subfolder per subject or from a table."""

from pathlib import Path

import pandas as pd

from qualipred.errors import InputError
from qualipred.media.sources import find_sources
from qualipred.tables.reading import read_table
from qualipred.tables.subjects import one_spelling

MOST_IMAGES = 200_000


def read_labelled(data: Path, loose_files: bool = False) -> pd.DataFrame:
    """Return ``path``, ``subject`` and ``reference`` (whether the user chose it as one), a row an image.

    With ``loose_files``, an image that lies directly in the folder is a subject of its own, as in a gallery.
    """
    if not data.exists():
        raise InputError(f"{data} does not exist.")
    table = _from_folder(data, loose_files) if data.is_dir() else _from_table(data)
    if table.empty:
        raise InputError(f"{data} holds no images.")
    if len(table) > MOST_IMAGES:
        raise InputError(
            f"{data} holds {len(table):,} images, and the limit is {MOST_IMAGES:,}. Use a sample."
        )
    return table.reset_index(drop=True)


def _from_folder(folder: Path, loose_files: bool) -> pd.DataFrame:
    paths = list(dict.fromkeys(source.path for source in find_sources([folder])))
    places = [path.relative_to(folder).parts or (folder.name,) for path in paths]
    loose = [path for path, place in zip(paths, places, strict=True) if len(place) == 1]
    if loose and not loose_files and len(loose) == len(paths):
        raise InputError(
            f"{folder} has no subfolders of images. Give each subject a subfolder, or use a table with the "
            "columns path and subject."
        )
    subjects = [place[0] if len(place) > 1 or loose_files else "" for place in places]
    return pd.DataFrame({"path": list(map(str, paths)), "subject": subjects, "reference": False})


def _from_table(path: Path) -> pd.DataFrame:
    table = read_table(path, ["path", "subject"], ["reference"], text=["path", "subject", "reference"])
    table = table.reindex(columns=["path", "subject", "reference"]).astype(object).fillna("").astype(str)
    table = table[table["path"] != ""]
    marks = table["reference"].str.lower()
    chosen = marks.isin(["1", "1.0", "true", "yes", "y", "x"])
    unclear = marks[~chosen & ~marks.isin(["", "0", "0.0", "false", "no", "n"])]
    if len(unclear):
        raise InputError(f"The column reference of {path} must hold yes or no, not '{unclear.iloc[0]}'.")
    # A table written on Windows must work elsewhere.
    names = [Path(name.replace("\\", "/")) for name in table["path"]]
    # Paths start at the table's folder or, in a table where none does, at the working folder.
    starts = (path.parent, Path())
    start = next((each for each in starts if any((each / name).is_file() for name in names)), path.parent)
    paths = [str(start / name) for name in names]
    subjects = one_spelling(table["subject"].to_numpy(object))
    return table.assign(path=paths, subject=subjects, reference=chosen).drop_duplicates(["path", "subject"])
