"""Online eye adjustment of every probe, and the thresholds that the adjusted recognizer needs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.gallery.eyes import search_eyes
from qualipred.gallery.metric import log_f, mate_ranks
from qualipred.performance.counts import thresholds_at
from qualipred.recognizers.recognizer import Recognizer
from qualipred.study.comparisons import Comparisons
from qualipred.study.extraction import Extractor
from qualipred.study.references import landmarks_of


@dataclass(frozen=True)
class EyeAdjustment:
    plain: Comparisons
    adjusted: Comparisons
    """Its non-mated scores come from a search without the probe's own entry, as a stranger's would."""
    probes: pd.DataFrame
    """Each probe's rank and log f before and after, and its adjusted eyes."""

    def summary(self, fmr: float) -> pd.DataFrame:
        """Rank-1 accuracy, and error rates at each variant's own threshold and at the unadjusted one."""
        variants = {"plain": (self.plain, "rank_before"), "adjusted": (self.adjusted, "rank_after")}
        usual = thresholds_at(self.plain.non_mated_scores(), [fmr])[0]
        rows = []
        for name, (comparisons, rank) in variants.items():
            threshold = thresholds_at(comparisons.non_mated_scores(), [fmr])[0]
            rows.append(
                {
                    "eyes": name,
                    "accuracy": (self.probes[rank] == 1).mean(),
                    "threshold": threshold,
                    "fnmr": (comparisons.mated_scores() < threshold).mean(),
                    "fmr_at_plain_threshold": (comparisons.non_mated_scores() >= usual).mean(),
                }
            )
        return pd.DataFrame(rows)


def adjust_eyes(
    extractor: Extractor,
    recognizer: Recognizer,
    probes: pd.DataFrame,
    entries: pd.DataFrame,
    gallery: NDArray,
) -> EyeAdjustment:
    """Search from the probes' landmarks. ``gallery`` holds the templates of ``entries``."""
    mates = pd.Index(entries["subject"]).get_indexer(pd.Index(probes["subject"]))
    before, after, stranger = np.empty((3, len(probes), len(entries)), np.float32)
    landmarks = landmarks_of(probes).copy()
    for index, row in enumerate(probes.itertuples()):
        extractor.progress("Adjusting eyes", index, len(probes))
        tried = search_eyes(extractor.picture(row)[0], landmarks[index], recognizer, gallery)
        best = tried.best()
        before[index], after[index], stranger[index] = tried.scores[
            [0, best, tried.best(without=mates[index])]
        ]
        landmarks[index] = tried.landmarks[best]
    reference_index = np.tile(np.arange(len(entries), dtype=np.int32), (len(probes), 1))
    plain = Comparisons(probes, entries, reference_index, before, reference_index == mates[:, None])
    table = probes[["image", "subject"]].assign(
        rank_before=mate_ranks(before, mates),
        rank_after=mate_ranks(after, mates),
        log_f_before=log_f(before),
        log_f_after=log_f(after),
        **dict(zip(LANDMARK_COLUMNS[:4], landmarks[:, :2].reshape(-1, 4).T, strict=True)),
    )
    return EyeAdjustment(plain, replace(plain, scores=np.where(plain.mated, after, stranger)), table)
