"""The case file: an append-only, hash-chained audit trail, and the bulky data that it names by hash.

Everything else about a case is derived by replaying the trail, so nothing can change without an entry.
"""

import getpass
import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from qualipred.errors import InputError
from qualipred.media.signatures import open_evidence
from qualipred.output import check_output
from qualipred.output_kinds import CASE_COPY

FORMAT_VERSION = 1
SUFFIX = ".qcase"
FIRST_HASH = "0" * 64
BUSY_TIMEOUT_S = 20.0

_APPLICATION_ID = b"QPcs"
_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE audit "
    "(seq INTEGER PRIMARY KEY, time TEXT, user TEXT, action TEXT, details TEXT, hash TEXT)",
    "CREATE TABLE blobs (sha256 TEXT PRIMARY KEY, data BLOB)",
    "CREATE TABLE head (hash TEXT)",
    "CREATE TABLE thumbnails (face_id INTEGER PRIMARY KEY, jpeg BLOB)",
    f"INSERT INTO head VALUES ('{FIRST_HASH}')",
    *(
        f"CREATE TRIGGER no_{verb} BEFORE {verb} ON audit BEGIN SELECT RAISE(ABORT, 'append only'); END"
        for verb in ("update", "delete")
    ),
)


class DamagedCase(InputError):
    """The case file is not as it was written."""


class ReadOnlyCase(InputError):
    """The case file can be read, but nothing can be added to it."""


@dataclass(frozen=True)
class Link:
    """One row of the chain, as it is stored."""

    seq: int
    time: str
    user: str
    action: str
    details: str
    hash: str


def is_case(path: Path | str) -> bool:
    with suppress(InputError), open_evidence(Path(path)) as file:
        header = file.read(72)
        return header.startswith(b"SQLite format 3\0") and header[68:] == _APPLICATION_ID
    return False


def chain_hash(previous: str, *fields: object) -> str:
    return hashlib.sha256("\n".join(map(str, (previous, *fields))).encode()).hexdigest()


class Trail:
    """Not safe for threads by itself. Other processes may write to the same file: SQLite takes turns."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self.seq, self.last_hash = 0, FIRST_HASH
        self.problems: list[str] = []
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the case file, such as case{SUFFIX}.")
        # An empty file is what a run leaves if it is killed while it makes the case.
        unused = not path.exists() or (path.is_file() and not path.stat().st_size)
        if create and unused:
            check_output(path)
        elif not is_case(path):
            open_evidence(path).close()
            raise InputError(f"{path} is not a Qualipred case, and is left as it is. Choose another file.")
        with self._explained():
            self._connect()
            try:
                self._check_format(create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, also when the disk fills or the process dies."""
        with self._explained():
            self._database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._database.commit()
            except BaseException:
                self._database.rollback()
                raise

    def append(self, action: str, details: str) -> None:
        seq, previous = self._database.execute(
            "SELECT (SELECT coalesce(max(seq), 0) + 1 FROM audit), hash FROM head"
        ).fetchone()
        time = datetime.now(UTC).isoformat(timespec="seconds")
        fields = seq, time, current_user(), action, details
        digest = chain_hash(previous, *fields)
        self._database.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", (*fields, digest))
        self._database.execute("UPDATE head SET hash = ?", (digest,))

    def new_links(self) -> list[Link]:
        """The sound links that have not been read yet. Each broken one adds to ``problems``."""
        links = []
        query = "SELECT * FROM audit WHERE seq > ? ORDER BY seq"
        for seq, *fields, stored in self._database.execute(query, (self.seq,)).fetchall():
            digest = chain_hash(self.last_hash, seq, *fields)
            if seq != self.seq + 1:
                self.problems.append(f"The audit trail lacks entry {self.seq + 1}.")
            elif digest != stored:
                self.problems.append(f"Entry {seq} of the audit trail does not match its hash.")
            else:
                time, user, action, details = fields
                links.append(Link(seq, time, user, action, details, digest))
            self.seq, self.last_hash = seq, str(stored)
        heads = self._database.execute("SELECT hash FROM head").fetchall()
        if heads != [(self.last_hash,)] and not self.problems:
            self.problems.append(f"The audit trail ends at entry {self.seq}, which is not its recorded end.")
        return links

    def try_writing(self) -> None:
        """Raise ReadOnlyCase unless an entry could be added. Only a trial tells that on every system."""
        with self.transaction():
            self._database.execute("UPDATE head SET hash = ''")
            self._database.rollback()

    def check_structure(self) -> None:
        with self._explained():
            (verdict,) = self._database.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedCase(f"The case {self.path} is damaged ({' '.join(verdict.split())}).")

    def put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._database.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, data))
        return digest

    def get(self, digest: str) -> bytes:
        with self._explained():
            query = "SELECT rowid FROM blobs WHERE sha256 = ? AND typeof(data) = 'blob'"
            data = None
            for (row,) in self._database.execute(query, (digest,)).fetchall():
                # Unlike a query, this copies the data only once.
                with self._database.blobopen("blobs", "data", row, readonly=True) as blob:
                    data = blob.read()
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            raise DamagedCase(f"The data {digest[:12]} stored in {self.path} does not match its hash.")
        return data

    def discard(self, digest: str) -> None:
        self._database.execute("DELETE FROM blobs WHERE sha256 = ?", (digest,))

    def put_thumbnails(self, pictures: dict[int, bytes]) -> None:
        self._database.executemany("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", pictures.items())

    def thumbnail(self, face_id: int) -> bytes | None:
        row = self._database.execute("SELECT jpeg FROM thumbnails WHERE face_id = ?", (face_id,)).fetchone()
        return row and row[0]

    def continue_in(self, path: Path) -> None:
        """Copy the case to ``path`` and go on there."""
        with self._explained():
            with (
                CASE_COPY.writing(path, [self.path]) as temporary,
                closing(sqlite3.connect(temporary)) as copy,
            ):
                self._database.backup(copy)
            self.close()
            self.path = path
            self._connect()

    def _connect(self) -> None:
        # The default rollback journal keeps a case in one file, and works on network shares.
        self._database = sqlite3.connect(
            os.path.abspath(self.path),  # noqa: PTH100 (so that ":memory:" is a file name too)
            timeout=BUSY_TIMEOUT_S,
            isolation_level=None,
            check_same_thread=False,
        )
        self._database.text_factory = lambda text: text.decode(errors="replace")

    def _check_format(self, create: bool) -> None:
        if create and not self._version():
            with self.transaction():
                for statement in () if self._version() else _SCHEMA:
                    self._database.execute(statement)
        if (version := self._version()) != FORMAT_VERSION:
            raise InputError(f"{self.path} has case format {version}. Update Qualipred to open it.")

    def _version(self) -> int:
        return self._database.execute("PRAGMA user_version").fetchone()[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise InputError(f"The case {self.path} has been closed.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            remedies = {
                "FULL": "the disk is full. Free some space and go on",
                "IOERR": "its disk is full or has failed, or its network share is out of reach. "
                "Mend that, or copy the case elsewhere, and go on",
                "BUSY": "another program is writing to it. Try again when that has finished",
                "READONLY": "it is read-only. Work on a copy",
                "CANTOPEN": "it or its folder may not be written to. Work on a copy elsewhere",
            }
            kind = getattr(error, "sqlite_errorname", "_").split("_")[1]
            if kind not in remedies:
                raise DamagedCase(f"The case {self.path} is damaged ({error}). Use a backup.") from error
            message = f"Cannot use the case {self.path}: {remedies[kind]}. What it already held is safe."
            raise (ReadOnlyCase if kind in ("READONLY", "CANTOPEN") else InputError)(message) from error


def current_user() -> str:
    try:
        return getpass.getuser().encode(errors="replace").decode()
    except OSError, KeyError, ImportError:
        return ""
