"""What the heatmap shows of one person: its axes, the person's frames, the best of them, and the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qualipred.people.best_frames import Positions, best_frames
from qualipred.performance.limits import limiting_pair
from qualipred.performance.surface import Surface, calibrated_range, mapped_range, nearness, surface
from qualipred.screening.grades import shortfalls
from qualipred.screening.tolerances import surface_grades
from qualipred_gui.investigate.listing import Listing
from qualipred_gui.investigate.ranking import Ranking, Row

Span = tuple[float, float]
_MOST_OWN, _MOST_OTHERS, _MOST_BLENDED = 400, 1500, 150
_CELLS = 40
"""Of each axis. Beyond ``_MOST_OWN`` frames, only the best in each cell is drawn."""
_LEAST_SHARE, _PADDING = 0.3, 0.12
_BETTER = 0.75
"""A frame of the same grade is worth pointing to if its rate is at most this share of the selected one's."""


@dataclass(frozen=True)
class Dots:
    positions: Positions
    points: NDArray[np.float64]
    """(2, n), in feature units."""
    grades: NDArray[np.int8]


class PersonMap:
    """Without ``names``, the axes are the two qualities that most hold back all but the worst frames."""

    def __init__(self, listing: Listing, face: Row | None, names: tuple[str, str] | None) -> None:
        ranking = self.ranking = listing.ranking
        self.listing = listing
        self.frames = np.empty(0, np.intp)
        """All of the person's, in order of preference."""
        if face and face.is_face:
            self.frames = ranking.faces.in_preference(ranking.of_person(face.position))
        usable = _some(self.frames[: (3 * len(self.frames) + 3) // 4], 100)
        self.names = names or _limiting(ranking, usable)
        others = _some(np.flatnonzero(listing.passing & ranking.is_face), _MOST_OTHERS)
        # The worst tenth would squeeze the frames that are worth choosing between into a corner.
        spanned = self.frames[: len(self.frames) - len(self.frames) // 10]
        spanned = np.append(spanned, face.position) if face and face.is_face else spanned
        self.spans = [_span(ranking, name, spanned) for name in self.names]
        shown = self.frames[listing.passing[self.frames]]
        self.best = self._dots(best_frames(ranking.faces, shown, 3) if len(shown) else shown)
        self.own = self._dots(np.union1d(self.best.positions, self._thinned(shown)))
        others = others[~np.isin(others, self.frames)]
        self.others = self._dots(others[self.within(others)])

    def _values(self, positions: Positions) -> NDArray[np.float64]:
        if not len(positions):
            return np.empty((2, 0))
        return np.array([self.ranking.column(name, positions) for name in self.names], float)

    def points(self, positions: Positions) -> NDArray[np.float64]:
        """Faces beyond an axis lie along its end."""
        return self._values(positions).clip(*np.array(self.spans).T[..., None])

    def point_of(self, position: int) -> NDArray[np.float64]:
        return self.points(np.array([position]))[:, 0]

    def within(self, positions: Positions) -> NDArray[np.bool_]:
        return (self._values(positions) == self.points(positions)).all(axis=0)

    def _dots(self, positions: Positions) -> Dots:
        positions = positions[np.isfinite(self.points(positions)).all(axis=0)]
        return Dots(positions, self.points(positions), self.ranking.grades(positions))

    def _shares(self, positions: Positions) -> NDArray[np.float64]:
        low, high = np.array(self.spans).T[..., None]
        return (self.points(positions) - low) / (high - low)

    def _thinned(self, positions: Positions) -> Positions:
        if len(positions) <= _MOST_OWN:
            return positions
        across, up = (np.nan_to_num(self._shares(positions)) * _CELLS).astype(int)
        return positions[np.sort(np.unique(up * (_CELLS + 1) + across, return_index=True)[1])]

    def better_than(self, position: int) -> int | None:
        """The nearest frame of a better grade, or else with a clearly lower rate, or else the best."""
        frames, grade = self.own.positions, self.ranking.grades(np.array([position]))[0]
        if not len(self.best.positions) or position == self.best.positions[0]:
            return None
        rates = self.ranking.column("fnmr", np.append(frames, position))
        clearly_lower = self.ranking.in_range[frames] & (rates[:-1] <= _BETTER * rates[-1])
        for wanted in (self.own.grades < grade, (self.own.grades == grade) & clearly_lower):
            if wanted.any():
                offsets = self._shares(frames[wanted]) - self._shares(np.array([position]))
                return int(frames[wanted][np.hypot(*offsets).argmin()])
        best = int(self.best.positions[0])
        return best if self.best.grades[0] < grade or best < position else None

    def surface_through(self, frames: Positions, size: int) -> tuple[Surface, NDArray[np.int8]]:
        """The map and its grades, with the other qualities of each cell from the ``frames`` near it."""
        frames = _some(self._thinned(frames), _MOST_BLENDED)
        ranking, points = self.ranking, self.points(frames)
        weights = nearness(points, ranking.column("fnmr", frames), size, *self.spans)
        grid = surface(
            ranking.profile, *self.names, ranking.fmr, weights @ ranking.quality(frames), size, *self.spans
        )
        measures = {name: weights @ ranking.column(name, frames) for name in ranking.faces.faces.features}
        return grid, surface_grades(grid, self.names, ranking.policy, measures)

    def surface_in_general(self, averaged: bool, size: int) -> tuple[Surface, NDArray[np.int8]]:
        profile = self.ranking.profile
        through = None if averaged else profile.support.typical
        grid = surface(profile, *self.names, self.ranking.fmr, through, size, *self.spans)
        return grid, surface_grades(grid, self.names, self.ranking.policy, {})


def _some(positions: Positions, most: int) -> Positions:
    return positions[:: 1 + len(positions) // most]


def _limiting(ranking: Ranking, frames: Positions) -> tuple[str, str]:
    """By the predicted rates, but size comes first where the best frame fails the policy by size alone."""
    names = limiting_pair(ranking.profile, ranking.quality(frames), ranking.fmr)
    failed = shortfalls(ranking.faces.row(frames[0]), ranking.policy.limits) if len(frames) else []
    too_small = [each.check.name for each in failed] == ["eye_distance_px"]
    if too_small and "face_size_px" in ranking.profile.feature_names:
        others = sorted(
            (name for name in names if name != "face_size_px"), key=lambda name: name.endswith("_px")
        )
        return "face_size_px", (others or names)[0]
    return names


def _span(ranking: Ranking, name: str, frames: Positions) -> Span:
    """The frames and the ideal, with some room round them, within what the profile was calibrated on."""
    profile = ranking.profile
    (least, most), whole = mapped_range(profile, name), calibrated_range(profile, name)
    values = np.asarray(ranking.column(name, frames) if len(frames) else [], float)
    if not len(values := values[np.isfinite(values)]):
        return whole
    ideal = profile.features[profile.feature_names.index(name)].ideal
    values = np.append(values, [] if ideal is None else [ideal]).clip(least, most)
    low, high = values.min(), values.max()
    width = max((high - low) * (1 + 2 * _PADDING), _LEAST_SHARE * (whole[1] - whole[0]))
    start = max(min((low + high - width) / 2, most - width), least)
    return float(start), float(min(start + width, most))
