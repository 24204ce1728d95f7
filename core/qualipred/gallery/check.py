"""A gallery's weakest entries and likely duplicates, by name."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qualipred.gallery.identification import Identification
from qualipred.gallery.intrinsic import intrinsic_performance


@dataclass(frozen=True)
class GalleryCheck:
    mean_log_f: float
    entries: pd.DataFrame
    """Weakest first: image, subject, log_f, nearest, and likely_duplicate_of."""
    duplicates: pd.DataFrame
    """Likeliest first: first, second, score, and its margin over their next best scores."""


def check_gallery(identification: Identification) -> GalleryCheck:
    result = intrinsic_performance(identification.perfect)
    names = identification.entries["image"].to_numpy()
    first, second = result.duplicates.T
    twin = np.full(len(names), "", object)
    twin[result.duplicates[::-1].ravel()] = names[result.duplicates[::-1, ::-1].ravel()]
    entries = identification.entries[["image", "subject"]].assign(
        log_f=result.log_f, nearest=names[result.nearest], likely_duplicate_of=twin
    )
    duplicates = pd.DataFrame(
        {
            "first": names[first],
            "second": names[second],
            "score": identification.sign * identification.perfect[first, second],
            "margin": result.margins,
        }
    )
    return GalleryCheck(result.mean_log_f, entries.sort_values("log_f", kind="stable"), duplicates)
