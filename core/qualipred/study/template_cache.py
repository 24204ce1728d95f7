"""Measured faces and templates on disk, so that a stopped or repeated run does only what is new."""

import io
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from qualipred.errors import InputError

KEPT_DAYS = 30


def default_cache_folder() -> Path:
    return platformdirs.user_cache_path("qualipred", appauthor=False) / "templates"


class TemplateCache:
    """Arrays by key. It holds no pictures and no names, but templates are biometric data, so they expire."""

    def __init__(self, folder: Path | None) -> None:
        """Without a folder, nothing outlives ``close``."""
        self._folder = folder
        with self._explained():
            if folder:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / "templates.sqlite" if folder else "", timeout=60)
            self._database.executescript(
                "PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, made_s REAL, value BLOB);"
                "CREATE INDEX IF NOT EXISTS by_age ON arrays (made_s);"
            )
            with self._database:
                self._database.execute(
                    "DELETE FROM arrays WHERE made_s < ?", [time.time() - KEPT_DAYS * 86400]
                )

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

    def close(self) -> None:
        self._database.close()
