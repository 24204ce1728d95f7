"""Measured faces and templates on disk, so that a stopped or repeated run does only what is new."""

import io
import math
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError

KEPT_DAYS = 30
STOPPED_RUN_DAYS = 3
"""Long enough to resume after a weekend."""


class TemplateCache:
    """Arrays by key. It holds no pictures and no names, but templates are biometric data, so they expire."""

    def __init__(self, folder: Path | None, kept: bool = True) -> None:
        """Without a folder, nothing outlives ``close``. Unless ``kept``, only a stopped run does."""
        self._folder, self._kept = folder, kept
        with self._explained():
            self._database = (folder and self._open_in(folder)) or sqlite3.connect("")
            self._database.executescript(
                "PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, made_s REAL, value BLOB);"
                "CREATE INDEX IF NOT EXISTS by_age ON arrays (made_s);"
            )
            self._erase_older_than(KEPT_DAYS if kept else STOPPED_RUN_DAYS)

    def _open_in(self, folder: Path) -> sqlite3.Connection | None:
        """A run that will erase the file needs it alone. None, if another such run has it."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (path := folder / "templates.sqlite").touch(mode=0o600)
        database = sqlite3.connect(path, timeout=60 if self._kept else 0)
        try:
            if not self._kept:
                database.executescript(
                    "PRAGMA auto_vacuum = FULL; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
                )
        except sqlite3.Error as error:
            database.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return None
        return database

    def _erase_older_than(self, days: float) -> None:
        with self._database:
            self._database.execute("DELETE FROM arrays WHERE made_s < ?", [time.time() - days * 86400])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot use the template cache in {self._folder or 'the temporary folder'}: {error}. "
                "Delete it, or name another folder with --cache."
            ) from error

    def __contains__(self, key: str) -> bool:
        with self._explained():
            return self._database.execute("SELECT 1 FROM arrays WHERE key = ?", [key]).fetchone() is not None

    def read(self, keys: Iterable[str]) -> list[NDArray]:
        query = "SELECT value FROM arrays WHERE key = ?"
        with self._explained():
            return [np.load(io.BytesIO(self._database.execute(query, [key]).fetchone()[0])) for key in keys]

    def write(self, arrays: Mapping[str, NDArray]) -> None:
        with self._explained(), self._database:
            for key, array in arrays.items():
                np.save(content := io.BytesIO(), array, allow_pickle=False)
                self._database.execute(
                    "REPLACE INTO arrays VALUES (?, ?, ?)", [key, time.time(), content.getvalue()]
                )

    def close(self, stopped: bool = False) -> None:
        with self._explained(), closing(self._database):
            if not (self._kept or stopped):
                self._erase_older_than(-math.inf)
