"""Decide each source's way up and shape from its units' votes, and scan it again if it needs correcting.

Every source is first scanned as its file declares it, which costs upright footage nothing. The decision does
not depend on the order of the results: one unit that is plainly upright settles it, and otherwise all vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from qualipred.faces.units import Unit, UnitResult
from qualipred.faces.votes import elected, settled
from qualipred.media.correction import Correction
from qualipred.media.sources import Source


@dataclass
class Sifted:
    kept: list[UnitResult] = field(default_factory=list)
    again: list[Unit] = field(default_factory=list)
    """Units to scan, each with its correction decided."""
    corrected: dict[Source, Correction] = field(default_factory=dict)
    upright: list[Source] = field(default_factory=list)
    """Sources that have just been found to need no correction."""


@dataclass
class _Undecided:
    units: list[Unit] = field(default_factory=list)
    awaited: int = 0
    held: list[UnitResult] = field(default_factory=list)


class CorrectionFinder:
    """Holds back the faces of a source until it is known that they were found in the right picture."""

    def __init__(self) -> None:
        self._undecided: dict[Source, _Undecided] = {}

    def expect(self, units: Sequence[Unit], finished: Sequence[UnitResult]) -> None:
        """Announce all units of some sources. Faces that an earlier run kept show how that run decided."""
        for unit in units:
            if unit.is_polled:
                source = self._undecided.setdefault(unit.source, _Undecided())
                source.units.append(unit)
                source.awaited += 1
        for result in finished:
            if earlier := self._undecided.get(result.unit.source):
                earlier.awaited -= 1
                if len(result.faces) or not earlier.awaited:
                    del self._undecided[result.unit.source]

    def sift(self, results: Sequence[UnitResult]) -> Sifted:
        sifted = Sifted()
        for result in results:
            unit = result.unit
            if (source := self._undecided.get(unit.source)) is None:
                _release([result], sifted)
                continue
            source.awaited -= 1
            (source.held if result.votes or len(result.faces) else sifted.kept).append(result)
            upright = settled(result.votes, unit.correction) == unit.correction
            if upright or not source.awaited:
                del self._undecided[unit.source]
                votes = [vote for each in source.held for vote in each.votes]
                found = elected(votes, unit.correction, unit.source.kind == "image")
                if upright or found == unit.correction:
                    _release(source.held, sifted)
                    sifted.upright.append(unit.source)
                else:
                    sifted.corrected[unit.source] = found
                    sifted.again += [replace(each, decided=found) for each in source.units]
        return sifted


def _release(results: Sequence[UnitResult], sifted: Sifted) -> None:
    """The source stays as it is, so a unit that stopped because it thought otherwise is scanned again."""
    for result in results:
        if result.abandoned:
            sifted.again.append(replace(result.unit, decided=result.unit.correction))
        else:
            sifted.kept.append(result)
