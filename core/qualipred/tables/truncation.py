"""Telling a list that was cut by score from one whose pairs were chosen without regard to it.

A search returns the best k candidates, or those above a threshold. Its non-mated scores are the upper tail
alone, so an FMR computed from them is far too high. A random sample of pairs is as incomplete, and harmless.
"""

import numpy as np
from numpy.typing import NDArray

_SAMPLED_PROBES = 2000


def find_cut(
    probe: NDArray[np.integer],
    similarity: NDArray[np.float64],
    mated: NDArray[np.bool_],
    references: int,
    subjects: int,
    enrolled: NDArray[np.bool_],
    ranked: bool,
) -> str | None:
    """Why the list seems cut, or None. ``enrolled`` marks the probes whose subject has a reference."""
    rows = np.bincount(probe, minlength=len(enrolled))
    if np.median(rows) >= 0.95 * references - 1:
        return None
    sampled = probe % -(-len(rows) // _SAMPLED_PROBES) == 0
    impostors = sampled & ~mated & ~np.isnan(similarity)
    scores, owners = similarity[impostors], probe[impostors]
    if len(scores) < 30:
        return None
    # A scale that ends at 0 or ±1, or on which many scores are the lowest, has an edge of its own.
    lowest, tenth, below, above, upper, high = np.quantile(scores, [0, 0.1, 0.45, 0.55, 0.8, 0.9])
    sharp = tenth - lowest < 2 * (above - below) or tenth == lowest
    if sharp and np.abs(lowest - np.array([-1, 0])).min() <= 0.03 * (high - lowest):
        return None
    usual = int(np.bincount(rows).argmax())
    # In a top-k list a non-mated pair takes the place of a mated one that scored too low.
    lost = enrolled & (np.bincount(probe[mated], minlength=len(rows)) == 0)
    displaced = 0 < lost.sum() < 0.5 * enrolled.sum() and (rows == usual).all() and usual < 0.3 * subjects
    even = np.mean(np.abs(rows - usual) <= 1) > 0.9
    shaped = even and not sharp and _crowded_at_the_bottom(scores, owners) and _alike(scores, owners)
    if displaced or shaped or (even and (ranked or _mated_appended(probe, similarity, mated, rows > usual))):
        return f"each probe has only its best {usual} of {references:,} references"
    # At a threshold the scores are densest just where they stop.
    if sharp and tenth - lowest < 0.7 * (high - upper) and rows.std() > 0.02 * rows.mean():
        return f"the scores stop abruptly at {abs(lowest):.4g}, and most pairs are absent"
    return None


def _mated_appended(
    probe: NDArray[np.integer],
    similarity: NDArray[np.float64],
    mated: NDArray[np.bool_],
    longer: NDArray[np.bool_],
) -> bool:
    """Whether the ``longer`` lists are those whose mated pair missed the top k and was added at the end."""
    lowest = np.full((2, len(longer)), np.inf)
    chosen = longer[probe]
    np.fmin.at(lowest, (mated[chosen].astype(int), probe[chosen]), similarity[chosen])
    return bool((lowest[1] <= lowest[0])[longer].sum() >= max(0.9 * longer.sum(), 5))


def _alike(scores: NDArray[np.float64], owners: NDArray[np.integer]) -> bool:
    """A probe's top k share its cut-off, which doubles the variance between probes. A mere skew does not."""
    ranks = np.searchsorted(np.sort(scores), scores)
    sums, sizes = np.bincount(owners, (ranks - ranks.mean()) / (ranks.std() or 1)), np.bincount(owners)
    return bool(np.mean(sums[sizes > 0] ** 2 / sizes[sizes > 0]) > 1.25)


def _crowded_at_the_bottom(scores: NDArray[np.float64], owners: NDArray[np.integer]) -> bool:
    """In a whole sample a probe's lowest scores thin out. In a top-k list they are the closest together."""
    order = np.lexsort((scores, owners))
    _, starts, sizes = np.unique(owners[order], return_index=True, return_counts=True)
    starts, step = starts[sizes >= 3], np.maximum((sizes[sizes >= 3] - 1) // 3, 1)
    if len(starts) < 10:
        return False
    least, third, two_thirds = (scores[order][starts + multiple * step] for multiple in range(3))
    excess = (two_thirds - third) - (third - least)
    return bool(excess.mean() > 2.5 * excess.std() / np.sqrt(len(excess)))
