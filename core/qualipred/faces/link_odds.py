"""The probability that one piece of track goes on as another, from movement, appearance and its rivals.

Each cue gives a likelihood ratio of "the same person" to "someone else nearby". Belief propagation (Williams
and Lau 2014) then weighs every link against those that want the same end or the same start.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from qualipred.faces.appearance import head_patterns, is_cut, tones

LONGEST_GAP_S = 1.5

# Movement is in face widths, and growth is the logarithm of the width. The spreads are those of walkers.
_JITTER, _JITTER_OF_GROWTH = 0.12, 0.05
_SPEED, _GROWTH_RATE = 2.6, 0.35
_TURN, _TURN_OF_GROWTH = 1.15, 0.17
"""How far off a prediction from a known velocity is, for each second ahead."""
_STRANGERS = 0.012
"""How many other people's tracks start in a square face width, for each unit of growth."""
_ERRATIC = 0.02
_SEEN_AT_ONCE, _SEEN_LATER = 0.85, 0.25
# The typical difference in head pattern, face level, hair, chest and the chest's hue: for one person after a
# second, and between people. Any of them may be spoilt, as when someone passes in front.
_OWN_CHANGE = np.array([0.48, 0.22, 0.15, 0.24, 0.24])
_OTHERS_DIFFER = np.array([0.65, 0.3, 0.38, 0.65, 0.33])
_SPOILT = 0.08
_HIDDEN = 0.15
"""How often they are all spoilt, where a nearer head is close."""
_CHANGE_POWER = 0.7
# How far one head's pattern may change: at rest, for each unit of unrest, and for each width that it moves.
_STILL, _UNREST, _UNKNOWN_UNREST, _PER_STEP = 0.085, 3, 0.02, 0.6
_SAME_PLACE = 0.3
_ROUNDS, _MESSAGES = 4, 12


@dataclass(frozen=True)
class Ends:
    """The first or the last faces of pieces of track, as parallel arrays."""

    frame: NDArray[np.int64]
    clock_s: NDArray[np.float64]
    place: NDArray[np.float64]
    """(n, 3): the middle's x and y, and the logarithm of the width."""
    velocity: NDArray[np.float64]
    """(n, 3), a second: in face widths, and of growth. NaN where the piece is too short to tell."""
    unrest: NDArray[np.float64]
    """The most that the head's pattern changed from frame to frame near this end, or NaN."""
    hidden: NDArray[np.bool_]
    """Whether a nearer head may be covering part of this one."""
    samples: NDArray[np.uint8]
    scene: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, which: NDArray) -> Ends:
        return Ends(*(getattr(self, field.name)[which] for field in fields(self)))


def movement(before: NDArray, after: NDArray) -> NDArray[np.float64]:
    """The steps between places (n, 3), in face widths and growth."""
    step = after - before
    step[:, :2] /= np.exp((before[:, 2:] + after[:, 2:]) / 2)
    return step


def is_abrupt(change: NDArray, unrest: NDArray, step: NDArray) -> NDArray[np.bool_]:
    """Whether a head's pattern changed far more than its unrest or its step explains: it is another head."""
    moved = np.hypot(step[:, 0], step[:, 1]) + 2 * np.abs(step[:, 2])
    return change > np.maximum(
        _STILL + _UNREST * np.nan_to_num(unrest, nan=_UNKNOWN_UNREST), _PER_STEP * moved
    )


def likely_links(last: Ends, first: Ends, same_pieces: bool) -> tuple[NDArray, NDArray, NDArray]:
    """Candidate links from a row of ``last`` to a row of ``first``, and the probability of each.

    With ``same_pieces``, row for row they are the two ends of one piece, whose links then inform each other.
    """
    end, start = _candidates(last, first)
    gap_s, step = first.clock_s[start] - last.clock_s[end], movement(last.place[end], first.place[start])
    unaided = _density(step, gap_s, _SPEED, _GROWTH_RATE)
    at_once = first.frame[start] - last.frame[end] == 1
    looks = _appearance_ratio(last, first, end, start, gap_s, step)
    odds = np.where(at_once, _SEEN_AT_ONCE, _SEEN_LATER) * unaided / _STRANGERS * looks
    # Where one head has simply replaced another, place says nothing about who comes after.
    replaced = at_once & (looks == 0) & (np.abs(step).max(1) < _SAME_PLACE)
    odds[~at_once & (np.isin(end, end[replaced]) | np.isin(start, start[replaced]))] = 0

    def foreseen(links: NDArray, velocity: NDArray) -> NDArray[np.float64]:
        miss = step[links] - velocity * gap_s[links, None]
        ratio = _density(miss, gap_s[links], _TURN, _TURN_OF_GROWTH) / unaided[links]
        return np.nan_to_num(ratio * (1 - _ERRATIC) + _ERRATIC, nan=1)

    every = np.arange(len(end))
    known = foreseen(every, last.velocity[end]), foreseen(every, first.velocity[start])
    chance = _marginals(odds * _combined(*known), end, start)
    if not same_pieces:
        return end, start, chance
    # A piece too short to have a velocity borrows one from the likely links at its other end.
    into, out_of = _meeting(start, end, np.isnan(last.velocity[:, 0]))
    velocity = step / gap_s[:, None]
    forwards, backwards = foreseen(out_of, velocity[into]) - 1, foreseen(into, velocity[out_of]) - 1
    for _ in range(_ROUNDS):
        from_before = known[0] + np.bincount(out_of, chance[into] * forwards, len(end))
        from_after = known[1] + np.bincount(into, chance[out_of] * backwards, len(end))
        chance = _marginals(
            odds * _combined(from_before.clip(_ERRATIC), from_after.clip(_ERRATIC)), end, start
        )
    return end, start, chance


def _combined(from_before: NDArray, from_after: NDArray) -> NDArray[np.float64]:
    """The two predictions of one step are not independent."""
    return (from_before * from_after) ** 0.75


def _candidates(last: Ends, first: Ends) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs close enough in time and place. The clock never runs backwards."""
    order = np.argsort(first.clock_s, kind="stable")
    low = np.searchsorted(first.clock_s[order], last.clock_s, "right")
    high = np.searchsorted(first.clock_s[order], last.clock_s + LONGEST_GAP_S, "right")
    end, start = ranges(low, high)
    start = order[start]
    step, gap_s = movement(last.place[end], first.place[start]), first.clock_s[start] - last.clock_s[end]
    near = (np.hypot(step[:, 0], step[:, 1]) < 1 + 9 * gap_s) & (np.abs(step[:, 2]) < 0.5 + gap_s)
    return end[near], start[near]


def _meeting(start: NDArray, end: NDArray, wanted: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each link into a wanted piece with each link out of it. ``end`` is sorted."""
    low = np.searchsorted(end, start)
    return ranges(low, np.where(wanted[start], np.searchsorted(end, start, "right"), low))


def ranges(low: NDArray, high: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's number, with each value from its ``low`` to its ``high - 1``."""
    counts = high - low
    rows = np.arange(len(low)).repeat(counts)
    return rows, np.arange(len(rows)) + (high - np.cumsum(counts))[rows]


def _density(miss: NDArray, gap_s: NDArray, speed: float, growth_rate: float) -> NDArray[np.float64]:
    """Student's t with six degrees of freedom in three dimensions, which widens with time."""
    spread, of_growth = _JITTER + speed * gap_s, _JITTER_OF_GROWTH + growth_rate * gap_s
    distance = (miss[:, 0] ** 2 + miss[:, 1] ** 2) / spread**2 + (miss[:, 2] / of_growth) ** 2
    return 0.071 / (spread**2 * of_growth) * (1 + distance / 6) ** -4.5


def _appearance_ratio(
    last: Ends, first: Ends, end: NDArray, start: NDArray, gap_s: NDArray, step: NDArray
) -> NDArray[np.float64]:
    """Each difference is taken as exponential. The ratio is 0 across a cut or an abrupt change of head."""
    # A crowd has far more links than ends, so looks are found for each end, and cuts for each two frames.
    pattern = 1 - np.vecdot(head_patterns(last.samples)[end], head_patterns(first.samples)[start])
    tone = np.abs(tones(last.samples)[end] - tones(first.samples)[start])
    differences = np.column_stack([pattern, tone[:, :3], np.hypot(tone[:, 3], tone[:, 4])])
    own = np.minimum(_OWN_CHANGE * (gap_s[:, None] + 0.05) ** _CHANGE_POWER, _OTHERS_DIFFER)
    ratios = _OTHERS_DIFFER / own * np.exp(differences / _OTHERS_DIFFER - differences / own)
    ratio = np.nanprod(ratios * (1 - _SPOILT) + _SPOILT, axis=1)
    ratio[is_abrupt(pattern, np.fmax(last.unrest[end], first.unrest[start]), step)] = 0
    ratio = np.where(last.hidden[end] | first.hidden[start], ratio * (1 - _HIDDEN) + _HIDDEN, ratio)
    frames = last.frame[end] << 32 | first.frame[start]
    _, one, alike = np.unique(frames, return_index=True, return_inverse=True)
    return np.where(is_cut(last.scene[end[one]], first.scene[start[one]])[alike], 0, ratio)


def _marginals(odds: NDArray, end: NDArray, start: NDArray) -> NDArray[np.float64]:
    """The probability of each link, when every end and every start has at most one."""
    free = np.ones(len(odds))
    for _ in range(_MESSAGES):
        wish = odds / (1 + np.bincount(end, odds * free)[end] - odds * free)
        free = 1 / (1 + np.bincount(start, wish)[start] - wish)
    return odds * free / (1 + np.bincount(end, odds * free)[end])
