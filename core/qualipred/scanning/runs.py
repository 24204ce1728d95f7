"""Share out the units of a long group of pictures, which can only be decoded from its key frame onwards."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from qualipred.faces.units import Unit

_DECODING_SHARE = 0.33
"""Of the work on footage with people in it."""
_MOST_RUNS = 6
"""More would save almost nothing, since the last has all of the group to decode."""


def runs_of(units: Sequence[Unit], workers: float) -> list[list[Unit]]:
    """One source's units as runs, each to be scanned in one pass. Ordinary units stay single and in order.

    A long group is split among its share of the ``workers``. Each run first decodes all that lies before it,
    so the later ones are shorter, and all end together.
    """
    groups: dict[object, list[Unit]] = {}
    for unit in units:
        groups.setdefault(unit if unit.key_frame is None else unit.key_frame, []).append(unit)
    runs = []
    for group in groups.values():
        group.sort(key=lambda unit: unit.span.start if unit.span else 0)
        count = int(np.clip(round(workers * len(group) / len(units)), 1, _MOST_RUNS))
        ends = 1 - (1 - _DECODING_SHARE) ** np.arange(count + 1)
        cuts = np.unique(np.round(ends / ends[-1] * len(group)).astype(int))
        runs += [group[start:stop] for start, stop in pairwise(cuts)]
    return runs
