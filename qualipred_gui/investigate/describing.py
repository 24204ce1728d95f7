"""Faces and frames in the window's words."""

from qualipred.case.clock import clock_text
from qualipred.case.store import CaseSource
from qualipred.performance.wording import elapsed
from qualipred_gui.investigate.ranking import Ranking, Row


def day_and_time(source: CaseSource, frame: int, time_s: float | None, decimals: int = 2) -> tuple[str, str]:
    """By the clock if it is known. Or else no day, and the time into the file if there is one."""
    timed = time_s is not None and time_s == time_s
    if clock := source.clock.at(frame, time_s):
        day, time = clock_text(clock).split()
        return day, time[: len("21:45:00") + (1 + decimals) * timed]
    return "", elapsed(time_s or 0, decimals) if timed else ""


def moment(source: CaseSource, frame: int, time_s: float | None, decimals: int = 2) -> str:
    return " ".join(day_and_time(source, frame, time_s, decimals)).strip()


def when(ranking: Ranking, face: Row) -> tuple[str, str]:
    return day_and_time(ranking.sources[int(face["source_id"])], int(face["frame"]), float(face["time_s"]))


def frame_and_time(ranking: Ranking, face: Row, dated: bool = True) -> str:
    """'Frame 67 · 0:02.68', or for a photo at most its clock time."""
    about, (day, time) = ranking.sources[int(face["source_id"])].description, when(ranking, face)
    frame = f"Frame {face['frame']:,}" if about and about.frames > 1 else ""
    return " · ".join(filter(None, (frame, f"{day * dated} {time}".strip())))


def origin(ranking: Ranking, row: Row) -> str:
    source = ranking.sources[int(row["source_id"])]
    return source.camera or source.footage.name


def whereabouts(ranking: Ranking, row: Row) -> str:
    moment = frame_and_time(ranking, row) if row.is_face else ""
    return " · ".join(filter(None, (moment, origin(ranking, row))))


def track_name(row: Row) -> str:
    return f"{row['person']} · track {row['track']}" if row["person"] else f"Track {row['track']}"


def remarks(row: Row) -> list[str]:
    flags = {"manual": "placed by hand", "damaged": "damaged frame", "repeated": "repeated frame"}
    return [words for name, words in flags.items() if row[name]]
