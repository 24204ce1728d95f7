"""A recognizer's scores for labelled images, with the probes' quality."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from qualipred.errors import InputError
from qualipred.progress import Progress, silent
from qualipred.study.comparisons import (
    GROUP_SIZE,
    LEFT_OUT,
    MOST_PAIRS,
    Comparisons,
    add_copies,
    compare,
    enrol,
    notes,
    references_of,
    require_pairs,
)
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.opening import open_study
from qualipred.study.separation import poor_separation
from qualipred.tables.writing import quality_table


@dataclass(frozen=True)
class Scoring:
    comparisons: Comparisons
    samples: pd.DataFrame
    quality: pd.DataFrame
    """The quality table of every image and degraded probe, under the names that the scores use."""
    notes: list[str]
    summary: list[str]


def score(
    data: Path,
    recognizer: str | Path,
    settings: StudySettings | None = None,
    copies: int = 0,
    all_pairs: bool = False,
    group_size: int = GROUP_SIZE,
    progress: Progress = silent,
) -> Scoring:
    """An image that is unreadable or has no face keeps its comparisons, as failures."""
    labelled = read_labelled(data)
    subjects = labelled["subject"].nunique()
    groups = math.ceil(subjects / group_size)
    pairs = len(labelled) * (1 + copies) * (len(labelled) if all_pairs else subjects) // groups
    if pairs > MOST_PAIRS:
        raise InputError(f"That makes {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. Lower --group-size.")
    with open_study(labelled, recognizer, settings, progress) as study:
        extractor, system = study.extractor, study.recognizer
        samples = enrol(extractor, labelled, [system])
        require_pairs(samples)
        samples = add_copies(extractor, samples, cctv_alterations(copies), [system])
        counted = samples[(samples["status"] != LEFT_OUT) & (samples["subject"] != "")]
        if all_pairs:
            probes, references = counted, counted[counted["alteration"] == ""]
        else:
            probes, references = counted[~counted["reference"]], references_of(counted)
        comparisons = compare(extractor, system, probes, references, group_size)
        problem = poor_separation(comparisons, extractor, system)
        measured = samples[samples["status"] != LEFT_OUT]
        return Scoring(
            comparisons,
            samples,
            quality_table(measured, extractor.feature_names, extractor.assessor.identity),
            notes(samples) + [problem] * bool(problem),
            study.summary,
        )
