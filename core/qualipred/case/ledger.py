"""A case file kept in step with its history, for any number of threads and processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from qualipred.case.history import History
from qualipred.case.software import software_versions
from qualipred.case.trail import FORMAT_VERSION, DamagedCase, Entry, Trail


class Ledger:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._history = History()
        self._lock = threading.RLock()

    @classmethod
    def open(cls, path: Path | str, create: bool = False) -> Self:
        """Opening writes nothing and needs no footage. An altered case opens, for reading only."""
        case = cls(Trail(Path(path), create))
        try:
            case.refresh()
            if create and not case._trail.seq:
                case.log("create", format=FORMAT_VERSION, software=software_versions())
        except BaseException:
            case.close()
            raise
        return case

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._trail.close()

    @property
    def path(self) -> Path:
        return self._trail.path

    @property
    def problems(self) -> list[str]:
        """Where the file differs from what its audit trail vouches for."""
        return list(self._trail.problems)

    @property
    def last_hash(self) -> str:
        return self._trail.last_hash

    def entries(self, action: str | None = None) -> list[Entry]:
        with self._lock:
            return [entry for entry in self._history.entries if action in (None, entry.action)]

    def log(self, action: str, /, **details: Any) -> None:
        """Record an event that changes nothing in the case, such as an export."""
        with self._writing():
            self._trail.append(action, details)

    def refresh(self) -> None:
        """Take in what another program has added."""
        with self._lock, self._trail.transaction(write=False):
            self._catch_up()

    def check_sound(self) -> None:
        if self.problems:
            raise DamagedCase(
                f"{self.path} has been altered or damaged, so it can only be looked at. {self.problems[0]} "
                "Use a backup, or start a new case."
            )

    def check_structure(self) -> None:
        """Raise DamagedCase for a flaw in SQLite's own parts of the file, which no hash covers."""
        with self._lock:
            self._trail.check_structure()

    def stored(self, digest: str) -> bytes:
        with self._lock:
            return self._trail.get(digest)

    def thumbnail(self, face_id: int) -> bytes | None:
        with self._lock, self._trail.transaction(write=False):
            return self._trail.thumbnail(int(face_id))

    def store_thumbnails(self, pictures: dict[int, bytes]) -> None:
        """Previews for when the footage is away. They are not evidence, and are never exported."""
        with self._writing():
            self._trail.put_thumbnails({int(face_id): jpeg for face_id, jpeg in pictures.items()})

    @property
    def undo_text(self) -> str:
        """What ``undo`` would take back, or nothing."""
        with self._lock:
            return entry.details["what"] if (entry := self._history.undoable) else ""

    @property
    def redo_text(self) -> str:
        with self._lock:
            return self._history.undone[-1].details["what"] if self._history.undone else ""

    def undo(self) -> str:
        """Take back the last decision by a further entry, and return what it was."""
        with self._writing():
            if what := self.undo_text:
                self._trail.append("undo", {"entry": self._history.standing[-1].seq, "what": what})
        return what

    def redo(self) -> str:
        with self._writing():
            if what := self.redo_text:
                self._trail.append("redo", {"entry": self._history.undone[-1].seq, "what": what})
        return what

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The history is current inside the block, and changes only once the entries are on disk."""
        with self._lock:
            with self._trail.transaction():
                self._catch_up()
                self.check_sound()
                yield
            self.refresh()

    def _catch_up(self) -> None:
        for entry in self._trail.new_entries():
            try:
                self._history.apply(entry, self._trail)
            except DamagedCase as error:
                self._trail.problems.append(f"Entry {entry.seq} of the audit trail: {error}")
            except LookupError:
                # It may rest on an entry that was altered, which has been reported already.
                if not self._trail.problems:
                    raise
