"""What a worker does: cut a source into units, and turn a unit into measured faces."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from qualipred.errors import InputError
from qualipred.faces.boxes import Box, Rectangle, middle
from qualipred.faces.stills import StillFace, StillFaces, search_stills
from qualipred.faces.tracking import Follower, SeenFrame
from qualipred.faces.units import FaceRows, ScanSettings, Unit, UnitResult
from qualipred.faces.votes import settled
from qualipred.faces.way_up import Poll
from qualipred.media.description import Description, describe, describe_image
from qualipred.media.frame import Brightness
from qualipred.media.frames import Frame, Loss, Span, SpanReader, key_frame_before, plan_spans, video_index
from qualipred.media.images import StillFrame, opened_image
from qualipred.media.sources import Source
from qualipred.quality.pixel_measures import interlacing
from qualipred.scanning.measured_faces import MeasuredFaces
from qualipred.scanning.networks import Networks, load_networks
from qualipred.scanning.order import likely_first
from qualipred.scanning.tasks import heartbeat, sent_ahead

# Each unit starts with a full search, so units should be long, yet many enough to keep every worker busy.
_UNITS_PER_FILE = 24
_LEAST_UNIT_FRAMES = 120
_MOST_UNIT_FRAMES = 1500
_SEQUENCE_UNIT_FRAMES = 50
_COMBED = 0.25
_SMALL_PICTURE_PIXELS = 500_000


def plan_units(source: Source, settings: ScanSettings) -> list[Unit] | UnitResult:
    """The units of a video or a sequence, the likeliest first. If it has none, the result that says why."""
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
    keys = [key_frame_before(source, span.start) for span in spans]
    order = likely_first(_bytes_a_frame(source, spans))
    return [Unit(source, spans[number], settings, key_frame=keys[number]) for number in order]


def _bytes_a_frame(source: Source, spans: Sequence[Span]) -> list[float]:
    """Between key frames, whose size says nothing of movement."""
    if source.kind != "video":
        return [1] * len(spans)
    index = video_index(source)
    sizes = np.zeros(len(index) + 1)
    sizes[index.number] = index.size
    sizes[index.entry_frames] = 0
    return [sizes[span.start : span.stop].mean() for span in spans]


def scan_units(units: Sequence[Unit], at_once: bool = True) -> list[UnitResult]:
    """The units' results. Those of a run of footage are sent ahead ``at_once``, as each unit ends."""
    results = []
    with closing(SpanReader(heartbeat)) as reader:
        searched = _search_small_pictures(units)
        upright: set[Source] = set()
        for unit in units:
            asked = replace(unit, decided=unit.correction) if unit.source in upright else unit
            result = scan_unit(asked, reader, searched.pop(unit, None))
            if unit.span and settled(result.votes, unit.correction) == unit.correction:
                upright.add(unit.source)
            if not (at_once and unit.span and unit is not units[-1] and sent_ahead(result)):
                results.append(result)
    return results


class _Searched(NamedTuple):
    description: Description
    frame: Frame
    found: StillFaces


def _search_small_pictures(units: Sequence[Unit]) -> dict[Unit, _Searched]:
    """Together they take half the time. Whatever is amiss with one is left for ``scan_unit`` to report."""
    read: dict[Unit, tuple[Description, Frame]] = {}
    for unit in (unit for unit in units if unit.source.kind == "image"):
        with suppress(InputError), opened_image(path := unit.source.path) as image:
            about = describe_image(image, path)
            if about.frames == 1 and about.width * about.height <= _SMALL_PICTURE_PIXELS:
                read[unit] = about, StillFrame(path, 0, image).corrected(unit.correction)
    if not read:
        return {}
    networks = load_networks(units[0].settings)
    found = search_stills([frame for _, frame in read.values()], networks.detector, networks.analyser)
    return {unit: _Searched(*picture, its) for (unit, picture), its in zip(read.items(), found, strict=True)}


def scan_unit(unit: Unit, reader: SpanReader, searched: _Searched | None = None) -> UnitResult:
    """Find and measure the faces of a unit. The same unit always gives the same result."""
    networks = load_networks(unit.settings)
    names = tuple(feature.name for feature in networks.assessor.features)
    measured = MeasuredFaces(networks.assessor, unit.source.kind != "image")
    lost: list[Loss] = []
    examined: list[Span] = []
    damaged: list[Span] = []
    error, description = "", None
    asked = unit.settings.rotate is None, unit.may_be_squeezed, _is_combed if unit.may_be_combed else None
    poll = Poll(networks.detector, networks.analyser, unit.correction, *asked) if unit.is_polled else None
    try:
        description = searched.description if searched else describe(unit.source)
        frames = (
            [searched.frame] if searched else reader.frames(unit.source, unit.span, unit.correction, lost)
        )
        for seen in _see(unit, frames, networks, searched.found if searched else None):
            heartbeat()
            if poll and not poll.verdict:
                _take_votes(poll, seen, unit)
                if poll.verdict not in (None, unit.correction):
                    return UnitResult(unit, FaceRows.empty(), votes=tuple(poll.votes), abandoned=True)
            measured.add(seen)
            _extend(examined, seen.frame)
            if seen.frame.damaged:
                _extend(damaged, seen.frame)
    except InputError as failure:
        error = str(failure)
    faces, ends = measured.linked()
    spans = tuple(examined), tuple(damaged), tuple(lost)
    tools = names, networks.assessor.identity, networks.detector.name
    votes = tuple(poll.votes if poll else ())
    return UnitResult(unit, faces, *spans, error, *tools, description, votes, loose_ends=ends)


def _see(
    unit: Unit, frames: Iterable[Frame], networks: Networks, found: StillFaces | None
) -> Iterator[SeenFrame]:
    settings = unit.settings
    region = None
    if settings.region:
        x, y, width, height = settings.region
        region = Rectangle(x, y, x + width, y + height)
    frames = (_holding(frame, region, unit) for frame in frames)
    follower = Follower(networks.detector, networks.analyser, region)
    seen = map(follower.still, frames, repeat(found)) if unit.source.kind == "image" else follower.run(frames)
    return map(follower.complete, seen) if settings.exhaustive else seen


def _is_combed(frame: Frame, box: Box) -> bool:
    """Judged on the stored lines, since a stretch would blend the fields."""
    luma = frame.luma()
    centre, across, down = middle(box), luma.shape[1] / frame.width, len(luma) / frame.height
    centre = complex(centre.real * across, centre.imag * down)
    lines, _ = Brightness(luma).around(centre, box[2] * across / 3, box[3] * down / 3)
    on_its_side = frame.aspect_for(2) < frame.aspect_for(1)
    return interlacing(np.ascontiguousarray(lines.T if on_its_side else lines)) > _COMBED


def _take_votes(poll: Poll, seen: SeenFrame, unit: Unit) -> None:
    if unit.source.kind == "image":
        faces = [StillFace(each.face, each.detector_score) for each in seen.sightings]
        poll.examine(seen.frame, faces, seen.proposals)
    else:
        poll.watch(seen)


def _holding(frame: Frame, region: Rectangle | None, unit: Unit) -> Frame:
    """A region that misses the picture must not pass for one with nobody in it."""
    if region and not region.within(Rectangle(0, 0, frame.width, frame.height)).area:
        size = f"{frame.width} × {frame.height}"
        raise InputError(f"{unit.source.path} was not examined: the region lies outside its {size} picture.")
    return frame


def _extend(spans: list[Span], frame: Frame) -> None:
    if spans and spans[-1].stop == frame.index:
        spans[-1] = Span(spans[-1].start, frame.index + 1, spans[-1].start_s, frame.time_s)
    else:
        spans.append(Span(frame.index, frame.index + 1, frame.time_s, frame.time_s))
