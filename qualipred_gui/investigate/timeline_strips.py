"""The timeline's bars: a strip for each camera's footage, and under it one for each person that it saw."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.store import Case, CaseSource
from qualipred.media.spans import Span
from qualipred.people.best_frames import Positions
from qualipred_gui.investigate.listing import Listing

Basis = Literal["clock with a zone", "clock", "time in the file", "frames"]
"""What an axis counts. Sources that count differently cannot share one."""
FOOTAGE, UNEXAMINED, DAMAGED = 3, 4, 5
"""The kinds of a camera's bars. Those of a person's are the grades."""
_MOST_FACES = 100_000
MOST_NUMBERED = 150
_RUN = np.dtype([("camera", "i4"), ("track", "i4"), ("start", "f8"), ("end", "f8"), ("grade", "i1")])


def basis_of(source: CaseSource) -> Basis | None:
    if source.clock.readings and (
        source.clock.readings[0].time_s is not None or source.footage.kind == "image"
    ):
        return "clock with a zone" if source.clock.time_zone else "clock"
    if not source.description or source.description.frames <= 1:
        return None
    return "time in the file" if source.description.duration_s else "frames"


class SourceTimes:
    """From a source's frames to the axis and back, by way of the frames whose times are known."""

    def __init__(self, source: CaseSource, frames: NDArray, times_s: NDArray) -> None:
        assert source.description
        about, self._source, self._basis = source.description, source, basis_of(source)
        self.step = about.duration_s / about.frames if about.duration_s else float(self._basis == "frames")
        known = {0: 0.0, about.frames - 1: (about.end_s or 0) - self.step}
        for jump in about.jumps:
            known |= {jump.start: jump.start_s or 0, jump.stop - 1: jump.end_s or 0}
        known |= {each.frame: each.time_s for each in source.clock.readings if each.time_s is not None}
        # Where a frame comes twice, the face's own time is the one taken.
        self._frames, first = np.unique(np.append(frames, list(known)), return_index=True)
        self._times_s = np.append(times_s, list(known.values()))[first]
        cuts = (*(jump.stop - 1 for jump in about.jumps), *(each.frame for each in source.clock.readings[1:]))
        self._cuts = np.unique([0, *cuts, about.frames])

    def at(self, frames: NDArray) -> NDArray[np.float64]:
        if self._basis == "frames":
            return frames.astype(float)
        times_s = np.interp(frames, self._frames, self._times_s)
        return times_s if self._basis == "time in the file" else self._source.clock.instants(frames, times_s)

    def bars(self, spans: Sequence[Span] | None = None) -> NDArray[np.float64]:
        """(n, 2) on the axis, cut wherever the time jumps. By default, of the whole source."""
        pieces = [np.empty((0, 2), int)]
        for span in [Span(0, self._cuts[-1])] if spans is None else spans:
            ends = np.unique(self._cuts.clip(span.start, max(span.stop, span.start + 1)))
            pieces.append(np.column_stack([ends[:-1], ends[1:] - 1]))
        return self.at(np.vstack(pieces).ravel()).reshape(-1, 2) + np.array([0, self.step])

    def frame_at(self, value: float) -> int | None:
        for first, stop, (start, end) in zip(self._cuts, self._cuts[1:], self.bars(), strict=False):
            if start <= value <= end:
                frames = np.unique(self._frames.clip(first, stop - 1))
                return round(np.interp(value, self.at(frames), frames))
        return None


@dataclass(frozen=True)
class Strip:
    label: str
    bars: NDArray[np.float64]
    """(n, 2): where each starts and ends on the axis."""
    kinds: NDArray[np.integer]
    tracks: NDArray[np.integer] | None = None
    """Each bar's track. A camera's strip has none."""
    shared: bool = False
    """Whether it holds several tracks that are nobody's yet."""


class Strips:
    def __init__(self, case: Case, listing: Listing, basis: Basis) -> None:
        ranking = self.ranking = listing.ranking
        self.basis = basis
        sources = [each for each in ranking.sources.values() if basis_of(each) == basis and each.description]
        self.elsewhere = sum(basis_of(each) not in (basis, None) for each in ranking.sources.values())
        positions = self._sample(listing, [each.id for each in sources])
        of_source = pd.Series(positions).groupby(ranking.source_id[positions]).indices
        self.times: dict[int, SourceTimes] = {}
        self.camera_of = {each.id: _camera(each, basis) for each in sources}
        footage: dict[str, list[tuple[NDArray, int]]] = {}
        times_s, grades = ranking.column("time_s", positions), ranking.grades(positions)
        runs = [np.empty(0, _RUN)]
        for source in sources:
            rows = of_source.get(source.id, np.empty(0, np.intp))
            own = positions[rows]
            times = self.times[source.id] = SourceTimes(source, ranking.frame[own], times_s[rows])
            runs.append(_runs(source.id, times, ranking.track[own], ranking.frame[own], grades[rows]))
            footage.setdefault(self.camera_of[source.id], []).extend(_footage_bars(case, source, times))
        bars = pd.DataFrame(np.concatenate(runs)).dropna().sort_values("track", kind="stable")
        self.bars = bars.assign(camera=bars["camera"].map(self.camera_of))
        """A row for each run of one grade in a track."""
        by_camera = dict(iter(self.bars.groupby("camera", sort=False)))
        everything = np.vstack([np.empty((0, 2)), *(bars for each in footage.values() for bars, _ in each)])
        self.extent = (np.nanmin(everything), np.nanmax(everything)) if len(everything) else (0.0, 1.0)
        self.strips: list[Strip] = []
        for camera, parts in footage.items():
            kinds = np.concatenate([np.full(len(bars), kind) for bars, kind in parts])
            self.strips.append(Strip(camera, np.vstack([bars for bars, _ in parts]), kinds))
            if camera in by_camera:
                self.strips += self._people_strips(by_camera[camera])

    def _sample(self, listing: Listing, source_ids: list[int]) -> Positions:
        """By track and time. Of a large case, each track's ends and best face, and faces at intervals."""
        ranking = listing.ranking
        wanted = (
            listing.passing
            & np.isin(np.arange(max(ranking.sources, default=0) + 1), source_ids)[ranking.source_id]
        )
        by_track = ranking.by_track()
        positions, is_best = by_track[wanted[by_track]], np.zeros_like(wanted)
        is_best[ranking.faces.track_bests] = True
        track, wanted = ranking.track[positions], is_best[positions]
        wanted[:: 1 + len(positions) // _MOST_FACES] = wanted[-1:] = True
        changes = track[1:] != track[:-1]
        wanted[1:] |= changes
        wanted[:-1] |= changes
        return positions[wanted].astype(np.intp)

    def _people_strips(self, bars: pd.DataFrame) -> list[Strip]:
        """A strip for each name and each group. Tracks that are nobody's yet share as few as they fit in."""
        ranking = self.ranking
        tracks = bars.groupby("track").agg(start=("start", "min"), end=("end", "max")).sort_values("start")
        gap = 0.035 * (self.extent[1] - self.extent[0]) * (len(tracks) <= MOST_NUMBERED)
        strip_of: dict[int, tuple[bool, int]] = {}
        own_strips: dict[int, int] = {}
        free: list[int] = []
        busy: list[tuple[float, int]] = []
        for track, start, end in tracks.itertuples():
            number = ranking.person_of_track[track]
            if number >= 0 and (ranking.persons.named[number] or ranking.persons.suggested[number]):
                strip_of[track] = False, own_strips.setdefault(number, len(own_strips))
                continue
            while busy and busy[0][0] + gap <= start:
                heapq.heappush(free, heapq.heappop(busy)[1])
            strip_of[track] = True, heapq.heappop(free) if free else len(busy)
            heapq.heappush(busy, (end, strip_of[track][1]))
        labels = [ranking.persons[number].label for number in own_strips]
        places = bars["track"].map(
            {track: place + shared * len(labels) for track, (shared, place) in strip_of.items()}
        )
        labels.append("Other tracks" if labels else "Tracks")
        spans, grades, numbers = (
            bars[["start", "end"]].to_numpy(),
            bars["grade"].to_numpy(),
            bars["track"].to_numpy(),
        )
        return [
            Strip(
                labels[place] if place < len(labels) else "",
                spans[rows],
                grades[rows],
                numbers[rows],
                place >= len(own_strips),
            )
            for place, rows in sorted(places.groupby(places).indices.items())
        ]

    def face_at(self, track: int, value: float) -> int:
        """The position of a track's face that is nearest to a place on the axis."""
        positions, away = self.ranking.of_track(track), []
        for source_id in np.unique(sources := self.ranking.source_id[positions]):
            frames = self.ranking.frame[positions[sources == source_id]]
            times = self.times.get(source_id)
            away.append(np.abs(times.at(frames) - value) if times else np.full(len(frames), np.inf))
        return int(positions[np.concatenate(away).argmin()])


def _runs(source_id: int, times: SourceTimes, track: NDArray, frame: NDArray, grade: NDArray) -> NDArray:
    """The runs of one grade in a track, from one source's faces by track and frame."""
    start = times.at(frame)
    gaps = np.diff(start, append=0)
    # A face lasts until its track's next, unless the recording jumps in between.
    joined = (
        (np.diff(track, append=-1) == 0) & (gaps >= 0) & (gaps <= 3 * times.step * np.diff(frame, append=0))
    )
    end = start + np.where(joined, gaps, times.step)
    last = np.flatnonzero(~joined | (np.diff(grade, append=-1) != 0))
    first = np.append(0, last + 1)[:-1]
    columns = np.full(len(first), source_id), track[first], start[first], end[last], grade[first]
    return np.rec.fromarrays(list(columns), dtype=_RUN)


def _camera(source: CaseSource, basis: Basis) -> str:
    if source.footage.kind == "image":
        return source.camera or "Photos"
    # Without a clock each file starts at 0, so one camera's files would lie on each other.
    return (source.camera if basis.startswith("clock") else "") or source.footage.name


def _footage_bars(case: Case, source: CaseSource, times: SourceTimes) -> list[tuple[NDArray, int]]:
    if source.footage.kind == "image":
        return [(times.bars(), FOOTAGE)]
    coverage = case.coverage(source.id)
    lost = [*coverage.damaged, *(loss.span for loss in coverage.losses)]
    return [(times.bars(), FOOTAGE), (times.bars(coverage.skipped), UNEXAMINED), (times.bars(lost), DAMAGED)]
