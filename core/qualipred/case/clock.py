"""Clock time for frames, and each camera's timeline."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from qualipred.errors import InputError
from qualipred.media.description import ClockReading

SMALLEST_GAP_S = 1.0


def parse_zone(name: str) -> tzinfo:
    """A zone's name in any letter case, or a fixed offset such as +01:00 or UTC+1."""
    if fixed := re.fullmatch(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?", name.strip(), re.IGNORECASE):
        return datetime.strptime(f"{fixed[1]}{fixed[2]:0>2}{fixed[3] or '00'}", "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        for known in available_timezones():
            if known.lower() == name.strip().lower().replace(" ", "_"):
                return ZoneInfo(known)
    raise InputError(f"There is no time zone '{name}'. Give one such as Europe/Berlin, UTC or +01:00.")


def parse_time(text: str) -> datetime:
    """Only year-first dates are taken, since 03/04 is a different day in different countries."""
    if parts := re.fullmatch(r"(\d{4})[-/.:](\d\d?)[-/.:](\d\d?)[ Tt_]+(\d\d?)(:\d\d.*)", text.strip()):
        try:
            year, month, day, hour, rest = parts.groups()
            return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2} {hour:0>2}{rest.replace(' ', '')}")
        except ValueError:
            pass
    raise InputError(f"'{text}' is not a date and time. Write it year first, as in 2024-03-09 21:45:00.")


@dataclass(frozen=True)
class Clock:
    readings: tuple[ClockReading, ...] = ()
    origin: str = ""
    offset_s: float = 0.0
    """Added to what the clock showed, to give the true time."""
    zone: str = ""

    def at(self, frame: int, time_s: float | None) -> datetime | None:
        """Without a zone the time is naive: it is what the recorder showed, wherever that was."""
        if not self.readings:
            return None
        reading = self.readings[max(0, bisect_right(self.readings, frame, key=lambda each: each.frame) - 1)]
        timed = time_s is not None and time_s == time_s and reading.time_s is not None
        if not timed and frame != reading.frame:
            return None
        elapsed = timedelta(seconds=self.offset_s + ((time_s or 0) - (reading.time_s or 0) if timed else 0))
        shown = datetime.fromisoformat(reading.at)
        zone = parse_zone(self.zone) if self.zone else shown.tzinfo
        if zone is None:
            return shown + elapsed
        # Counted in UTC, so that footage which spans a change to summer time stays right.
        return (shown.replace(tzinfo=shown.tzinfo or zone).astimezone(UTC) + elapsed).astimezone(zone)

    def instants(self, frames: NDArray[np.integer], times_s: NDArray[np.floating]) -> NDArray[np.float64]:
        """The ``instant`` of ``at`` for many frames, with NaN where it gives no time."""
        if not self.readings:
            return np.full(len(frames), np.nan)
        known = [(each.frame, each.time_s, self.at(each.frame, each.time_s)) for each in self.readings]
        first, first_s, start = np.array(
            [(*each[:2], instant(each[2])) for each in known if each[2]], float
        ).T
        which = (np.searchsorted(first, frames, "right") - 1).clip(0)
        elapsed_s = times_s - first_s[which]
        return start[which] + np.where(np.isnan(elapsed_s) & (frames == first[which]), 0, elapsed_s)

    @property
    def time_zone(self) -> tzinfo | None:
        """The zone of the times that it gives, if they have one."""
        time = self.at(self.readings[0].frame, None) if self.readings else None
        return time.tzinfo if time else None

    def check(self) -> None:
        if not abs(self.offset_s) < 100 * 366 * 86400:
            raise InputError("A clock's offset is a number of seconds, and less than a century.")
        zone = parse_zone(self.zone) if self.zone else None
        for reading in self.readings:
            shown = datetime.fromisoformat(reading.at).replace(fold=0)
            if not 1900 <= shown.year <= 2200:
                raise InputError(f"{shown} is not a plausible time for a recording.")
            if zone and not shown.tzinfo and zone.utcoffset(shown) != zone.utcoffset(shown.replace(fold=1)):
                raise InputError(
                    f"{shown} falls in a change of the clocks in {self.zone}, so it is ambiguous. "
                    "Give the zone as an offset, such as +02:00."
                )

    def describe(self) -> str:
        if not self.readings:
            return "No clock time is known."
        known = (
            parse_zone(self.zone)
            if self.zone
            else datetime.fromisoformat(self.readings[0].at).tzname() or "not known"
        )
        corrected = f", corrected by {self.offset_s:+g} s" if self.offset_s else ""
        return f"Clock time is from {self.origin}{corrected}. Time zone: {known}."


class ClockSetting(BaseModel):
    """The examiner's correction of a clock. What it leaves out stays as it was."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    anchor: ClockReading | None = None
    offset_s: float | None = None
    zone: str | None = None

    def applied(self, clock: Clock) -> Clock:
        if anchor := self.anchor:
            origin = f"the examiner, who read {anchor.at.replace('T', ' ')} at frame {anchor.frame}"
            clock = replace(clock, readings=(anchor,), origin=origin)
        return replace(clock, **self.model_dump(include={"offset_s", "zone"}, exclude_none=True))

    def describe(self) -> str:
        phrases = (
            (self.anchor, self.anchor and f"{self.anchor.at.replace('T', ' ')} at frame {self.anchor.frame}"),
            (self.offset_s, f"{self.offset_s:+g} s to correct it" if self.offset_s else "no correction"),
            (self.zone, f"zone {self.zone}" if self.zone else "no time zone"),
        )
        return ", ".join(words for value, words in phrases if words and value is not None)


@dataclass(frozen=True)
class Stretch:
    """Footage of one source, or with no source a gap, on a camera's timeline."""

    source_id: int | None
    start: datetime
    end: datetime

    def describe(self) -> tuple[str, str]:
        label = "Gap, no footage" if self.source_id is None else f"Source {self.source_id + 1}"
        return label, f"{clock_text(self.start)} to {clock_text(self.end)}"


def with_gaps(stretches: Sequence[Stretch]) -> list[Stretch]:
    """In order of time. Times with a zone and times without cannot be compared, so each kind runs alone."""
    timeline: list[Stretch] = []
    for naive in (False, True):
        reached = None
        alike = [stretch for stretch in stretches if (stretch.start.tzinfo is None) == naive]
        for stretch in sorted(alike, key=lambda stretch: instant(stretch.start)):
            if reached and instant(stretch.start) - instant(reached) > SMALLEST_GAP_S:
                timeline.append(Stretch(None, reached, stretch.start))
            timeline.append(stretch)
            reached = max(reached or stretch.end, stretch.end, key=instant)
    return timeline


def instant(time: datetime) -> float:
    """Seconds since 1970. A time without a zone counts as if it were UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def clock_text(time: datetime | None) -> str:
    return "" if time is None else (time + timedelta(microseconds=500)).isoformat(" ", "milliseconds")
