"""Fitting a profile to a new site from a small local sample."""

from dataclasses import replace

import numpy as np

from qualipred.evaluation.lab_tables import LabTables, join_tables
from qualipred.evaluation.recalibration import recalibrated
from qualipred.performance.feature_source import FeatureSource
from qualipred.performance.profile import Profile
from qualipred.progress import Progress, silent
from qualipred.workflows.train import Training


def recalibrate_from_tables(
    profile: Profile, tables: LabTables, name: str = "", sample: str = "", progress: Progress = silent
) -> Training:
    dataset = join_tables(*tables.read(progress, profile), FeatureSource.of(profile), profile.points)
    subjects = len(np.unique(dataset.data.counts.subjects))
    sample = (
        sample or f"{len(dataset.images):,} local probes of {subjects:,} subjects in {tables.scores.name}"
    )
    # The other measures have not been adjusted, so they would still describe the old site.
    local = replace(
        recalibrated(profile, dataset.data, sample), name=name or f"{profile.name}-local", measures=()
    )
    dropped = [
        f"The model of {measure.name} is not recalibrated, so it is left out." for measure in profile.measures
    ]
    return Training(local, dataset.scores.summary, dataset.notes + dropped)
