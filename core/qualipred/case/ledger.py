"""A case file kept in step with its history, for any number of threads and processes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, overload

import pandas as pd

from qualipred.case.entries import Created, Decision, Entry, Event, Redone, Undone
from qualipred.case.entries.event import read_entry
from qualipred.case.history import History
from qualipred.case.software import software_versions
from qualipred.case.trail import FORMAT_VERSION, DamagedCase, ReadOnlyCase, Trail


class Ledger(ABC):
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._history = History(self.stored)
        self._lock = threading.RLock()
        self._opened_at = 0

    @classmethod
    def open(cls, path: Path | str, create: bool = False) -> Self:
        """Opening writes nothing and needs no footage. An altered case opens, for reading only."""
        case = cls(Trail(Path(path), create))
        try:
            case.refresh()
            if create and not case._trail.seq:
                case.log(Created(format=FORMAT_VERSION, software=software_versions()))
            case._opened_at = case._trail.seq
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

    @overload
    def entries(self) -> list[Entry[Event]]: ...
    @overload
    def entries[Kind: Event](self, kind: type[Kind]) -> list[Entry[Kind]]: ...
    def entries(self, kind: type = Event) -> list[Entry]:
        """The audit trail, oldest first, or those of its entries whose event is of one kind."""
        with self._lock:
            return [entry for entry in self._history.entries if isinstance(entry.event, kind)]

    def standing[Kind: Event](self, kind: type[Kind]) -> list[Entry[Kind]]:
        """The decisions of one kind that have not been undone."""
        with self._lock:
            standing = {seq for seq, _ in self._history.standing}
            return [entry for entry in self.entries(kind) if entry.seq in standing]

    def latest[Kind: Event](self, kind: type[Kind]) -> Entry[Kind] | None:
        return self._history.latest(kind)

    def describe(self, entry: Entry[Event]) -> str:
        with self._lock:
            return entry.event.describe(self._history)

    def trail_table(self) -> pd.DataFrame:
        """Every entry's fields as they were hashed, and its sentence."""
        fields = ("seq", "time", "user", "action", "details", "hash")
        return pd.DataFrame(
            {name: getattr(entry, name) for name in fields} | {"description": self.describe(entry)}
            for entry in self.entries()
        )

    def log(self, event: Event) -> None:
        with self._writing():
            self._append(event)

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

    def check_writable(self) -> None:
        """Refuse, before long work, a case that could not record it."""
        with self._lock:
            self.check_sound()
            self._trail.try_writing()

    @property
    def read_only(self) -> bool:
        """Whether the case can only be looked at: it is write-protected, or has been altered."""
        try:
            self.check_writable()
        except ReadOnlyCase, DamagedCase:
            return True
        return False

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

    @abstractmethod
    def keep_track_numbers(self) -> None:
        """Fix the tracks' present numbers for good. Whatever could renumber them calls this first."""

    @property
    def undo_text(self) -> str:
        """What ``undo`` would take back, or nothing."""
        last = self._last(self._history.standing, self._opened_at)
        return last[1].what if last else ""

    @property
    def redo_text(self) -> str:
        last = self._last(self._history.undone, self._opened_at)
        return last[1].what if last else ""

    def undo(self, earlier: bool = False) -> str:
        """Take back the last decision by a further entry, and return what it was.

        A stray key must not reach yesterday's work, so a decision from before the case was opened is taken
        back only with ``earlier``.
        """
        self.keep_track_numbers()
        with self._writing():
            if last := self._last(self._history.standing, 0 if earlier else self._opened_at):
                self._append(Undone(entry=last[0], what=last[1].what))
        return last[1].what if last else ""

    def redo(self) -> str:
        self.keep_track_numbers()
        with self._writing():
            if last := self._last(self._history.undone, self._opened_at):
                self._append(Redone(entry=last[0], what=last[1].what))
        return last[1].what if last else ""

    def _last(self, decisions: list[tuple[int, Decision]], after: int) -> tuple[int, Decision] | None:
        with self._lock:
            reachable = decisions and decisions[-1][0] > max(after, self._history.measured_since)
            return decisions[-1] if reachable else None

    def _append(self, event: Event) -> None:
        """Add an event to the trail. Call it only inside ``_writing``."""
        self._trail.append(event.action, event.stored_text())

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
        for link in self._trail.new_links():
            try:
                self._history.apply(read_entry(link, self._trail), self._trail)
            except DamagedCase as error:
                self._trail.problems.append(f"Entry {link.seq} of the audit trail: {error}")
            except LookupError:
                # It may rest on an entry that was altered, which has been reported already.
                if not self._trail.problems:
                    raise
