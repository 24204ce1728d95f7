"""The comparisons that two scores tables have in common."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.tables.names import match_names
from qualipred.tables.scores import Scores


def same_pairs(first: Scores, other: Scores) -> NDArray[np.intp]:
    """For each comparison of ``first``, its position in ``other``, or −1."""
    if other is first:
        return np.arange(len(first.score))

    def renamed(
        ours: NDArray[np.object_], theirs: NDArray[np.object_]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        (our_codes, our_names), (their_codes, their_names) = pd.factorize(ours), pd.factorize(theirs)
        return match_names(our_names.tolist(), their_names.tolist())[our_codes], their_codes

    images = renamed(first.probes, other.probes)
    ours, theirs = (
        pd.MultiIndex.from_arrays([image, np.nan_to_num(side.probe_frames)])
        for image, side in zip(images, (first, other), strict=True)
    )
    probe = theirs.get_indexer(ours)[first.probe]
    reference = renamed(first.references, other.references)[0][first.reference]
    width = len(other.references)
    keys, rows = np.unique(other.probe.astype(np.int64) * width + other.reference, return_index=True)
    found = pd.Index(keys).get_indexer(pd.Index(probe * width + reference))
    return np.where((probe >= 0) & (reference >= 0) & (found >= 0), rows[found], -1)
