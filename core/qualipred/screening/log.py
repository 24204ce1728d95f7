"""The screening log: measurements and waivers that outlast a restart, in one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from qualipred.errors import InputError
from qualipred.screening.checks import CHECK_NAMES
from qualipred.screening.verdict import Measurement

_APPLICATION_ID, _FORMAT_VERSION = 0x51505343, 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS photos (source TEXT PRIMARY KEY, meter TEXT NOT NULL, measurement TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS waivers (
    target TEXT NOT NULL, "check" TEXT NOT NULL, reason TEXT NOT NULL, operator TEXT NOT NULL,
    time TEXT NOT NULL, kind TEXT NOT NULL, source TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS waivers_by_target ON waivers (target);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT_VERSION};
COMMIT;
"""
_HISTORY = """
WITH own AS (SELECT rowid AS id, target FROM waivers WHERE kind = 'exemption' AND source = :source)
SELECT * FROM waivers
WHERE target IN (:sha256, :applicant) OR rowid IN (SELECT id FROM own)
    OR (kind = 'withdrawal' AND target IN (SELECT target FROM own))
ORDER BY rowid
"""
_MEASUREMENT = TypeAdapter(Measurement)


@dataclass(frozen=True)
class Waiver:
    """An override holds for one photo's exact bytes, an exemption for all of an applicant's photos."""

    target: str
    check: str
    reason: str
    operator: str
    time: str
    kind: str
    """override, exemption or withdrawal"""
    source: str


class ScreeningLog:
    """Every call is one transaction on a connection of its own, so any thread may make it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._connect() as database:
            (application,) = database.execute("PRAGMA application_id").fetchone()
            if application != _APPLICATION_ID and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise InputError(f"{path} is not a screening log. Choose another name.")
            if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT_VERSION:
                raise InputError(f"{path} was written by a later Qualipred. Upgrade to open it.")
            database.executescript(_SCHEMA)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            raise InputError(f"Cannot use the screening log {self.path}: {error}.") from error

    def record(self, measurement: Measurement, meter: str) -> None:
        """``meter`` identifies the software and profile that measured."""
        row = (measurement.source, meter, _MEASUREMENT.dump_json(measurement).decode())
        with self._connect() as database:
            database.execute("INSERT OR REPLACE INTO photos VALUES (?, ?, ?)", row)

    def measurements(self, meter: str | None = None) -> list[Measurement]:
        """The latest measurement of each photo, oldest first; by one meter alone if it is given."""
        query = "SELECT measurement FROM photos WHERE meter = coalesce(?, meter) ORDER BY rowid"
        with self._connect() as database:
            return [_MEASUREMENT.validate_json(text) for (text,) in database.execute(query, (meter,))]

    def override(self, photo: Measurement, check: str, reason: str, operator: str) -> None:
        self._append([photo.sha256], photo, check, reason, operator, "override")

    def exempt(self, photo: Measurement, check: str, reason: str, operator: str) -> None:
        self._append([photo.applicant], photo, check, reason, operator, "exemption")

    def withdraw(self, photo: Measurement, check: str, reason: str, operator: str) -> None:
        """End the override or exemption. Both it and its withdrawal stay in the history."""
        targets = [photo.sha256, photo.applicant, *(waiver.target for waiver in self.history(photo))]
        self._append(list(dict.fromkeys(targets)), photo, check, reason, operator, "withdrawal")

    def _append(
        self, targets: list[str], photo: Measurement, check: str, reason: str, operator: str, kind: str
    ) -> None:
        if check not in CHECK_NAMES:
            raise InputError(f"There is no check named '{check}'.")
        if not reason.strip():
            raise InputError(f"Give a reason for the {kind}; it is kept in the log.")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        rows = [(target, check, reason, operator, now, kind, photo.source) for target in targets]
        with self._connect() as database:
            database.executemany("INSERT INTO waivers VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def history(self, photo: Measurement) -> list[Waiver]:
        """A photo keeps the exemptions that were given on it, even if its applicant has another name now."""
        with self._connect() as database:
            return [Waiver(*row) for row in database.execute(_HISTORY, vars(photo))]

    def waivers(self, photo: Measurement) -> dict[str, str]:
        """The waivers in force, as ``judge`` takes them."""
        latest = {(waiver.target, waiver.check): waiver for waiver in self.history(photo)}
        return {waiver.check: waiver.reason for waiver in latest.values() if waiver.kind != "withdrawal"}
