"""When a person was in view: a stretch of one source, from the first face to the last."""

from dataclasses import dataclass

import pandas as pd

VISIT_COLUMNS = ("source_id", "frame", "time_s", "track")
_LONGEST_PAUSE_S = 3.0


@dataclass(frozen=True)
class Visit:
    source_id: int
    first_frame: int
    last_frame: int
    in_s: float
    out_s: float
    """Times into the source, NaN where it has none."""
    tracks: tuple[int, ...]


def visits(faces: pd.DataFrame) -> list[Visit]:
    """In order of source and time. Tracks that follow each other within a few seconds are one visit."""
    by_track = faces.sort_values(["source_id", "frame"]).groupby(["source_id", "track"], sort=False)
    found: list[Visit] = []
    for (source_id, track), rows in by_track:
        frames, times = rows["frame"].to_numpy(int).tolist(), rows["time_s"].tolist()
        new = Visit(int(source_id), frames[0], frames[-1], times[0], times[-1], (int(track),))
        if found and _continues(old := found[-1], new):
            end = max(old, new, key=lambda each: each.last_frame)
            found[-1] = Visit(
                old.source_id, old.first_frame, end.last_frame, old.in_s, end.out_s, old.tracks + new.tracks
            )
        else:
            found.append(new)
    return found


def _continues(old: Visit, new: Visit) -> bool:
    near = new.first_frame <= old.last_frame + 1 or 0 <= new.in_s - old.out_s <= _LONGEST_PAUSE_S
    return old.source_id == new.source_id and near
