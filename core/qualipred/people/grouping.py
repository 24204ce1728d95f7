"""Suggest which tracks are one person: average linkage of a recognizer's scores, within what is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from qualipred.errors import InputError
from qualipred.people.best_frames import UNSUITABLE, best_frames_of_each, source_keys
from qualipred.people.persons import Person, Persons
from qualipred.people.templates import Templates
from qualipred.people.thresholds import grouping_threshold, match_threshold
from qualipred.performance.wording import counted
from qualipred.progress import Progress, silent
from qualipred.ranking import RankedFaces

MAX_TRACKS = 50_000
FACES_OF_EACH = 3
_MOST_AT_ONCE = 512
_FAR = 1e12
"""A distance that no average brings under a threshold."""

Scores = Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.floating]]
"""The scores of some items against some others."""


@dataclass(frozen=True)
class Grouping:
    groups: list[list[int]]
    """For each suggestion, one face of each of its tracks."""
    threshold: float
    compared: int
    too_poor: int
    unread: int
    """These three count tracks."""
    problems: list[str]

    @property
    def summary(self) -> str:
        joined = sum(map(len, self.groups))
        text = f"Of {counted(self.compared, 'track')} compared, " + (
            f"{joined:,} form {counted(len(self.groups), 'suggested group')}."
            if joined
            else "no two are alike enough to group."
        )
        return text + (
            f" Too poor to compare, and left apart: {counted(self.too_poor, 'track')}."
            if self.too_poor
            else ""
        )


def suggest_groups(
    ranking: RankedFaces,
    templates: Templates,
    apart: Sequence[Sequence[Sequence[int]]] = (),
    progress: Progress = silent,
) -> Grouping:
    """Group a ranking's tracks afresh. A named person counts as one track, and dismissed ones are left out.

    Each of ``apart`` is a split by the examiner, as the faces of its parts, which are not joined again.
    """
    if ranking.profile.reference is not None:
        # Whether two tracks can be compared does not depend on anybody's reference photo.
        ranking = RankedFaces(
            ranking.faces, replace(ranking.profile, reference=None), ranking.fmr, ranking.policy
        )
    single = match_threshold(templates.recognizer, ranking.profile)
    everyone = Persons(ranking, suggestions=False)
    usable = everyone.at(ranking.column("grade", everyone.bests).codes < UNSUITABLE)
    if len(usable) > MAX_TRACKS:
        raise InputError(
            f"At most {MAX_TRACKS:,} tracks can be grouped, not {len(usable):,}. Divide the case."
        )
    picks: list[NDArray[np.intp]] = []
    for chosen in best_frames_of_each(ranking, [each.positions for each in usable], FACES_OF_EACH):
        progress("Choosing faces to compare", len(picks), len(usable))
        picks.append(chosen)
    found, problems = templates.of(ranking, np.concatenate([np.empty(0, np.intp), *picks]), progress)
    own = [[found[position] for position in each.tolist() if position in found] for each in picks]
    compared = [person for person, each in zip(usable, own, strict=True) if each]
    scores = _mean_scores(templates, [each for each in own if each])

    count = len(compared)
    sample = np.random.default_rng(0).permutation(count)[:_MOST_AT_ONCE]
    sampled = scores(sample, sample)[np.triu_indices(len(sample), 1)] if count > 1 else np.empty(0)
    threshold = grouping_threshold(single, count, sampled)
    labels = cluster(count, scores, threshold, _known_to_differ(ranking, compared, apart), progress)
    ids = ranking.ids
    groups = [
        [face for member in members for face in ids[compared[member].track_positions].tolist()]
        for members in _members(labels)
    ]
    everything, good, read = (sum(len(each.tracks) for each in some) for some in (everyone, usable, compared))
    return Grouping(groups, threshold, read, everything - good, good - read, problems)


def cluster(
    count: int,
    scores: Scores,
    threshold: float,
    differ: Callable[[NDArray[np.intp]], NDArray[np.bool_]],
    progress: Progress = silent,
) -> NDArray[np.intp]:
    """A label for each item. Two clusters join if their mean score reaches the threshold and none ``differ``.

    No cluster spans two sets with no such score between them, so each set is worked alone, in little memory.
    """
    labels = np.arange(count)
    for rows in _blocks(np.arange(count)):
        progress("Comparing tracks", rows[0], count)
        later = np.arange(rows[0], count)
        one, other = np.nonzero(scores(rows, later) >= threshold)
        links = sparse.coo_array(
            (np.ones(len(one), bool), (labels[rows[one]], labels[later[other]])), (count, count)
        )
        labels = connected_components(links, directed=False)[1][labels].astype(np.intp)
    for members in _members(labels):
        progress("Comparing tracks", count, count)
        distances = np.vstack([threshold - scores(rows, members).astype(float) for rows in _blocks(members)])
        distances[differ(members)] = _FAR
        condensed = squareform(distances, checks=False)
        # The linkage takes no negative distance.
        shift = max(-condensed.min(), 0)
        parts = fcluster(linkage(condensed + shift, "average"), shift, "distance")
        labels[members] = labels.max() + parts
    return labels


def _blocks(items: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    return (items[start : start + _MOST_AT_ONCE] for start in range(0, len(items), _MOST_AT_ONCE))


def _members(labels: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The items of each label that has more than one."""
    return [rows for rows in pd.Series(labels).groupby(labels).indices.values() if len(rows) > 1]


def _mean_scores(templates: Templates, own: list[list[NDArray]]) -> Scores:
    """The mean over all pairs of two items' templates, which is steadier than any one pair's score."""
    sizes = np.array([len(each) for each in own])
    if templates.are_vectors:
        # The mean of dot products is the dot product of the means.
        means = np.array([np.mean(each, axis=0) for each in own])
        return lambda rows, columns: means[rows] @ means[columns].T

    def scores(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.floating]:
        sums = templates.recognizer.compare(
            *(np.stack([t for n in items for t in own[n]]) for items in (rows, columns))
        )
        for axis, items in enumerate((rows, columns)):
            sums = np.add.reduceat(sums, sizes[items].cumsum() - sizes[items], axis)
        return sums / np.outer(sizes[rows], sizes[columns])

    return scores


def _known_to_differ(
    ranking: RankedFaces, items: list[Person], apart: Sequence[Sequence[Sequence[int]]]
) -> Callable[[NDArray[np.intp]], NDArray[np.bool_]]:
    """Items are different people if they share a frame, have different names, or were split."""
    named, ids = np.array([bool(item.name) for item in items]), pd.Index(ranking.ids)
    item_at = np.full(len(ranking) + 1, -1, np.int32)
    for number, item in enumerate(items):
        item_at[item.positions] = number
    parts_of_splits = np.full((len(apart), len(items) + 1), -1)
    for part_of, parts in zip(parts_of_splits, apart, strict=True):
        for number, faces in enumerate(parts):
            part_of[item_at[ids.get_indexer(faces)]] = number

    def differ(members: NDArray[np.intp]) -> NDArray[np.bool_]:
        positions = np.concatenate([items[member].positions for member in members])
        owner = np.arange(len(members)).repeat([len(items[member].positions) for member in members])
        moment = (source_keys(ranking, positions) << 32) + ranking.column("frame", positions).to_numpy(
            np.int64
        )
        seen = sparse.csr_array((np.ones(len(owner), bool), (owner, pd.factorize(moment)[0])))
        known = (seen @ seen.T).toarray() | np.outer(named[members], named[members])
        for part in parts_of_splits[:, members]:
            if (part >= 0).any():
                known |= (part[:, None] != part) & (np.minimum.outer(part, part) >= 0)
        return known

    return differ
