"""Signs in the scores themselves that the subjects are wrong, so that any rate from them would be too."""

import numpy as np
from numpy.typing import NDArray

from qualipred.tables.mating import FOLDERS, NAMES, Mating, Pictures
from qualipred.tables.reading import listed

_MOST_WITHOUT_A_MATE = 0.2
_LEAST_FOLDER_AUC = 0.8
HOW_TO_NAME_SUBJECTS = (
    "Say which pairs are mated: in a column of 1 and 0 (--column mated=NAME), in the columns probe_subject "
    "and reference_subject, in a table (--subjects) or by a pattern in the names (--subject-pattern)."
)


def doubt_subjects(
    mating: Mating, probes: Pictures, similarity: NDArray[np.float64], enrolled: NDArray[np.bool_], auc: float
) -> str | None:
    """Why the subjects seem wrong, or None. ``enrolled`` marks the probes whose subject has a reference.

    ``auc`` is the chance that a mated score is better than a non-mated one.
    """
    mated = mating.mated
    if not mated.any() or mated.all():
        return None
    if mating.source == FOLDERS and auc < _LEAST_FOLDER_AUC and mated.sum() > 1.5 * enrolled.sum():
        return (
            "its folders do not seem to be subjects, as pairs from one folder score little better than the "
            f"rest. They may be cameras or sessions. {HOW_TO_NAME_SUBJECTS}"
        )
    if enrolled.all():
        return None
    lonely = f"{(~enrolled).sum():,} of its {len(enrolled):,} probes have no mate among the references"
    met = np.bincount(probes.codes, minlength=len(enrolled))
    # In a list of single pairs, many a probe is there only to be a stranger.
    searched = ~enrolled & (met >= len(mating.reference_subjects) / 2)
    if mating.source in (FOLDERS, NAMES) and searched.mean() > _MOST_WITHOUT_A_MATE:
        return f"with subjects guessed from {mating.source}, {lonely}. {HOW_TO_NAME_SUBJECTS}"
    # A stranger's best score is like an enrolled probe's best non-mated one. A mislabelled probe's is mated.
    best = np.full(len(enrolled), -np.inf)
    np.fmax.at(best, probes.codes[~mated], similarity[~mated])
    if not len(known := similarity[mated & ~np.isnan(similarity)]):
        return None
    high = best >= np.median(known)
    usual = (high[enrolled].sum() + 0.5) / (enrolled.sum() + 1)
    found, count = high[~enrolled].sum(), (~enrolled).sum()
    if found >= 3 and found / count > usual + max(0.15, 4 * np.sqrt(usual / count)):
        suspects = list(dict.fromkeys(mating.probe_subjects[high & ~enrolled]))
        return (
            f"{lonely}, yet {found:,} of those match some reference as well as a mate would. Their subjects "
            f"({listed(suspects)}) may be spelled otherwise for the references, or changed by a spreadsheet. "
            "Spell each subject alike on both sides, or leave those probes out."
        )
    return None
