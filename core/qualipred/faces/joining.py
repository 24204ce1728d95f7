"""Join the tracks of a source's units into the source's own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.linking import LooseEnd, as_they_start, chained, links_across
from qualipred.faces.place_linking import link_by_place
from qualipred.faces.units import FaceRows
from qualipred.media.spans import Span

_TRACK_BITS = 32


class Border(NamedTuple):
    """What joining needs to know of a unit."""

    span: Span | None
    is_whole: bool | None
    """None if version 0.1 scanned it, and False if a later scan has taken some of its faces away."""
    loose_ends: Callable[[], Sequence[LooseEnd]]


def piece_numbers(unit: int, track: NDArray) -> NDArray[np.int64]:
    """Numbers that keep the tracks of different units apart."""
    return track + (unit << _TRACK_BITS)


def join_tracks(faces: FaceRows, units: Sequence[Border]) -> NDArray[np.int64]:
    """Number a source's tracks from 0, as they start. Its faces are by frame, with ``piece_numbers``."""
    starting = {unit.span.start: number for number, unit in enumerate(units) if unit.span and unit.is_whole}
    links = [np.empty((0, 2), np.int64)]
    for number, unit in enumerate(units):
        if unit.span and unit.is_whole and (following := starting.pop(unit.span.stop, None)) is not None:
            before, after = links_across(unit.loose_ends(), units[following].loose_ends())
            links.append(np.c_[piece_numbers(number, before), piece_numbers(following, after)])
    pieces, piece = np.unique(faces.track, return_inverse=True)
    track = chained(len(pieces), *np.searchsorted(pieces, np.concatenate(links)).T)[piece]
    present = np.unique(pieces >> _TRACK_BITS)
    if all(units[number].is_whole for number in present):
        return as_they_start(track)
    # Appearance has already been heard within a unit, and between whole units.
    judged = [0 if unit.is_whole is None else -1 if unit.is_whole else 1 + n for n, unit in enumerate(units)]
    return link_by_place(
        faces.frame, faces.time_s, faces.boxes, track, np.take(judged, faces.track >> _TRACK_BITS)
    )
