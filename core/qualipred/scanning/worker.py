"""What a worker does: cut a source into units, and turn a unit into measured faces."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.faces.analyser import Analyser, Analysis
from qualipred.faces.boxes import Rectangle
from qualipred.faces.detection import Detector, load_detector
from qualipred.faces.tracking import Follower, SeenFrame
from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult
from qualipred.faces.way_up import Poll
from qualipred.media.description import describe
from qualipred.media.frames import Frame, Loss, Span, plan_spans, read_frames, video_index
from qualipred.media.sources import Source
from qualipred.quality.assessor import Assessor, load_assessor
from qualipred.scanning.executors import heartbeat

# Each unit starts with a full search, so units should be long, yet many enough to keep every worker busy.
_UNITS_PER_FILE = 24
_LEAST_UNIT_FRAMES = 120
_MOST_UNIT_FRAMES = 1500
_SEQUENCE_UNIT_FRAMES = 50


@dataclass(frozen=True)
class Networks:
    detector: Detector
    analyser: Analyser
    assessor: Assessor


def load_networks(settings: ScanSettings) -> Networks:
    return _thread_networks(settings.models_dir, settings.gpu, settings.assessor, threading.get_ident())


@lru_cache(maxsize=16)
def _thread_networks(models_dir: Path | None, gpu: bool, assessor: str, thread: int) -> Networks:
    return Networks(load_detector(models_dir, gpu), Analyser(), load_assessor(assessor))


def plan_units(source: Source, settings: ScanSettings) -> list[Unit] | UnitResult:
    """The units of a video or a sequence. If it has none, the result that says why."""
    whole = Unit(source, None, settings)
    try:
        frames = _SEQUENCE_UNIT_FRAMES
        if source.kind == "video":
            index = video_index(source)
            least = _LEAST_UNIT_FRAMES * (2 if index.width * index.height > 1_000_000 else 1)
            frames = min(max(len(index) // _UNITS_PER_FILE, least), _MOST_UNIT_FRAMES)
        spans = plan_spans(source, frames, settings.start_s, settings.end_s)
        if not spans:
            return UnitResult(whole, FaceRows.empty(), description=describe(source))
    except InputError as error:
        return UnitResult(whole, FaceRows.empty(), error=str(error))
    return [Unit(source, span, settings) for span in spans]


def scan_units(units: Sequence[Unit]) -> list[UnitResult]:
    return [scan_unit(unit) for unit in units]


def scan_unit(unit: Unit) -> UnitResult:
    """Find and measure the faces of a unit. The same unit always gives the same result."""
    networks = load_networks(unit.settings)
    names = tuple(feature.name for feature in networks.assessor.features)
    parts = [FaceRows.empty(len(names))]
    lost: list[Loss] = []
    examined: list[Span] = []
    damaged: list[Span] = []
    error, description = "", None
    asked = unit.settings.rotate is None, unit.may_be_squeezed
    poll = Poll(networks.detector, networks.analyser, unit.correction, *asked) if unit.is_polled else None
    try:
        description = describe(unit.source)
        frames = read_frames(unit.source, unit.span, unit.correction, lost)
        previous: dict[int, NDArray] = {}
        for seen in _see(unit, frames, networks):
            heartbeat()
            if poll and not poll.verdict:
                _take_votes(poll, seen, unit)
                if poll.verdict not in (None, unit.correction):
                    return UnitResult(unit, FaceRows.empty(), votes=tuple(poll.votes), abandoned=True)
            if seen.sightings:
                parts.append(_measure(seen, networks.assessor, previous))
                previous = dict(zip(parts[-1].track.tolist(), parts[-1].features, strict=True))
            _extend(examined, seen.frame)
            if seen.frame.damaged:
                _extend(damaged, seen.frame)
    except InputError as failure:
        error = str(failure)
    faces = FaceRows.concatenate(parts)
    spans = tuple(examined), tuple(damaged), tuple(lost)
    tools = names, networks.assessor.identity, networks.detector.name
    return UnitResult(unit, faces, *spans, error, *tools, description, tuple(poll.votes if poll else ()))


def face_rows(frame: Frame, faces: Analysis, features: NDArray) -> FaceRows:
    """The rows of one frame's faces, each a track of its own."""
    count = len(faces)
    return FaceRows(
        frame=np.full(count, frame.index, np.int64),
        time_s=np.full(count, np.nan if frame.time_s is None else frame.time_s),
        picture_type=np.full(count, frame.picture_type, "U1"),
        damaged=np.full(count, frame.damaged),
        repeated=np.zeros(count, bool),
        track=np.arange(count),
        boxes=faces.boxes.astype(np.float32),
        landmarks=faces.landmarks.astype(np.float32),
        confidence=faces.confidence,
        detector_score=np.full(count, np.nan, np.float32),
        features=np.array(features, np.float32),
    )


def _see(unit: Unit, frames: Iterable[Frame], networks: Networks) -> Iterator[SeenFrame]:
    settings = unit.settings
    region = None
    if settings.region:
        x, y, width, height = settings.region
        region = Rectangle(x, y, x + width, y + height)
    frames = (_holding(frame, region, unit) for frame in frames)
    follower = Follower(networks.detector, networks.analyser, region)
    seen = map(follower.still, frames) if unit.source.kind == "image" else follower.run(frames)
    return map(follower.complete, seen) if settings.exhaustive else seen


def _take_votes(poll: Poll, seen: SeenFrame, unit: Unit) -> None:
    boxes = np.array([sighting.box for sighting in seen.sightings]).reshape(-1, 4)
    scores = np.array([sighting.detector_score for sighting in seen.sightings])
    (poll.examine if unit.source.kind == "image" else poll.watch)(seen.frame, boxes, scores, seen.doubtful)


def _holding(frame: Frame, region: Rectangle | None, unit: Unit) -> Frame:
    """A region that misses the picture must not pass for one with nobody in it."""
    if region and not region.within(Rectangle(0, 0, frame.width, frame.height)).area:
        size = f"{frame.width} × {frame.height}"
        raise InputError(f"{unit.source.path} was not examined: the region lies outside its {size} picture.")
    return frame


def _measure(seen: SeenFrame, assessor: Assessor, previous: dict[int, NDArray]) -> FaceRows:
    """A repeated face takes the features of the one that it repeats."""
    sightings = seen.sightings
    faces = Analysis.concatenate([sighting.face for sighting in sightings])
    repeated = np.array([sighting.repeated for sighting in sightings])
    features = np.empty((len(faces), len(assessor.features)), np.float32)
    if not repeated.all():
        features[~repeated] = assessor.assess(seen.frame, faces[~repeated] if repeated.any() else faces)
    for row in np.flatnonzero(repeated):
        features[row] = previous[sightings[row].track]
    return replace(
        face_rows(seen.frame, faces, features),
        repeated=repeated,
        track=np.array([sighting.track for sighting in sightings], np.int64),
        detector_score=np.array([sighting.detector_score for sighting in sightings], np.float32),
    )


def _extend(spans: list[Span], frame: Frame) -> None:
    if spans and spans[-1].stop == frame.index:
        spans[-1] = Span(spans[-1].start, frame.index + 1, spans[-1].start_s, frame.time_s)
    else:
        spans.append(Span(frame.index, frame.index + 1, frame.time_s, frame.time_s))
